#pragma once

#include "api/workspace.hpp"

namespace rein {

/// Calls `work`, which runs a program that walks `folder` and reads its ignore files, as ripgrep
/// and git do. Such a program never ends if one of them is a pipe or a device. So if `work` is
/// slow, this looks for such a file meanwhile. On finding one, it stops `work` and fails with the
/// path.
Result<> stop_if_stalled(Workspace& workspace, const std::string& folder,
                         const std::function<void(const std::stop_token&)>& work,
                         const std::stop_token& stop);

/// Runs such a program. If ripgrep stalls, it runs again without the nested ignore files, after a
/// call of `restart`, which must discard the output so far. Any other program fails then.
Result<Exit> run_search(Workspace& workspace, const std::string& folder, Program program,
                        const OutputSink& sink, const std::function<void()>& restart,
                        const std::stop_token& stop);

}  // namespace rein
