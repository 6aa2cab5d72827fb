#pragma once

#include "workspace/changes/change_log.hpp"

/// The stored form of changes, which docs/undo.md describes. No I/O.
namespace rein::workspace {

std::string change_line(const std::string& path, const Change& change);

/// The last line for each path wins. Incomplete or damaged lines are skipped.
ChangeLog::Changes parse_change_lines(std::string_view text);

}  // namespace rein::workspace
