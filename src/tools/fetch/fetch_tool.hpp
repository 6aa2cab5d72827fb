#pragma once

#include <memory>

#include "api/tool.hpp"

namespace rein::fetch {

/// It works from the host, outside the sandbox, so each host that it reaches passes the gate.
std::unique_ptr<Tool> make_tool();

}  // namespace rein::fetch
