#pragma once

#include <memory>

#include "api/checkpoints.hpp"

namespace rein::undo {

/// Checkpoints for a project of which nothing can be saved, because of `why`. They record nothing,
/// and so ask for a permit before each call that may change the project.
std::unique_ptr<Checkpoints> make_unrecorded(Error why);

}  // namespace rein::undo
