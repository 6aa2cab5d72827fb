#pragma once

#include "config/agent_file.hpp"

namespace rein::session {

/// The providers that an agent file may name.
const config::ProviderNames& provider_names();

}  // namespace rein::session
