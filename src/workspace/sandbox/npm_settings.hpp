#pragma once

#include "workspace/sandbox/layout.hpp"

namespace rein::sandbox {

/// `~/.npmrc` is hidden because of its tokens. This writes a copy without them into `folder`, and
/// returns the variables that make npm, pnpm and Yarn read it. Returns none if no copy is needed.
std::vector<std::string> share_npm_settings(const LayoutRequest& request, const Layout& layout,
                                            const std::string& folder);

}  // namespace rein::sandbox
