#pragma once

#include "api/workspace.hpp"

namespace rein {

/// Runs a program that walks `folder` and reads its ignore files, as ripgrep and git do. Such a
/// program never ends if one of them is a pipe or a device. So if it is slow, this looks for one
/// meanwhile, and on finding it stops the program. ripgrep then runs again without the nested
/// ignore files, after a call of `restart`, which must discard the output so far.
Result<Exit> run_search(Workspace& workspace, const std::string& folder, Program program,
                        const OutputSink& sink, const std::function<void()>& restart,
                        const std::stop_token& stop);

}  // namespace rein
