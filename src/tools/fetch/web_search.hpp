#pragma once

#include <memory>

#include "api/tool.hpp"
#include "base/net/url.hpp"

namespace rein::fetch {

/// Makes the `web_search` tool, which asks the SearXNG server at `service`. The user has chosen
/// that server and the tool contacts no other, so a search needs no approval.
std::unique_ptr<Tool> make_web_search(net::Url service);

}  // namespace rein::fetch
