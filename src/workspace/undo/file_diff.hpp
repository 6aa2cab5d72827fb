#pragma once

#include <functional>

#include "workspace/changes/path_version.hpp"

namespace rein::undo {

/// One side of a comparison. `read` is called only if the version has content of a comparable size.
struct DiffSide {
  workspace::PathVersion version;
  std::function<Result<std::string>()> read;
};

/// One file's part of a diff in git's format. Empty if neither side is a file or a link, or if the
/// two are the same. If `is_secret` accepts either side's text, only the file's name is given.
std::string file_diff(const std::string& name, const DiffSide& before, const DiffSide& after,
                      const std::function<bool(std::string_view text)>& is_secret = {});

}  // namespace rein::undo
