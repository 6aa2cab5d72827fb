#pragma once

#include "base/secrets.hpp"
#include "models/local/model_catalog.hpp"

namespace rein::local {

/// Returns the catalog's models that this machine can serve, best first: they fit its memory, cores
/// and disk, an engine for them is installed or can be, and the hub offers them. It asks the hub,
/// so call it only once the user wants a download. If there is none, the error says why.
Result<std::vector<LocalModel>> servable_models(const std::string& cache, const Secrets& secrets,
                                                const std::stop_token& stop);

}  // namespace rein::local
