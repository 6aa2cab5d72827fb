#pragma once

#include "api/plugin.hpp"

namespace rein::session {

/// Presents a flat list of plug-ins as one. Each is asked in order, and of two commands with the
/// same name the earlier one wins.
std::shared_ptr<Plugin> combine(Plugins plugins);

}  // namespace rein::session
