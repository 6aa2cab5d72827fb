#include "workspace/changes/log_format.hpp"

#include <re2/re2.h>

#include "base/text.hpp"

namespace rein::workspace {
namespace {

std::string fields_of(const PathVersion& version) {
  if (!version.exists()) return "-";
  return fmt::format("{:o},{},{},{},{},{},{},{},{},{},{}", version.mode, version.size,
                     version.inode, version.modified, version.changed, version.owner, version.group,
                     version.digest, version.head_log, version.pack, version.offset);
}

bool parse(const std::string& fields, PathVersion& version) {
  static const RE2 form(
      R"((\d+),(\d+),(\d+),(-?\d+),(-?\d+),(\d+),(\d+),(\w*),(\d+),([\w.-]*),(\d+))");
  return fields == "-" ||
         RE2::FullMatch(fields, form, RE2::Octal(&version.mode), &version.size, &version.inode,
                        &version.modified, &version.changed, &version.owner, &version.group,
                        &version.digest, &version.head_log, &version.pack, &version.offset);
}

}  // namespace

std::string change_line(const std::string& path, const Change& change) {
  // The leading NUL terminates a previous line that a full disk cut short. The path's length shows
  // whether a line is complete.
  return fmt::format("{}{} {:d}{:d}{:d} {} {} {} {}\n", '\0', change.order, change.settled,
                     change.shared, change.uncertain, fields_of(change.before),
                     fields_of(change.after), path.size(), path);
}

ChangeLog::Changes parse_change_lines(std::string_view text) {
  static const RE2 form(R"((?s)(\d+) ([01]{3}) (\S+) (\S+) (\d+) (/.*)\n)", RE2::Latin1);
  ChangeLog::Changes changes;
  for (const std::string_view line : split(text, '\0')) {
    Change change;
    std::string flags;
    std::string before;
    std::string after;
    std::size_t length = 0;
    std::string path;
    if (!RE2::FullMatch(line, form, &change.order, &flags, &before, &after, &length, &path) ||
        path.size() != length || !parse(before, change.before) || !parse(after, change.after))
      continue;
    change.settled = flags[0] == '1';
    change.shared = flags[1] == '1';
    change.uncertain = flags[2] == '1';
    changes.insert_or_assign(std::move(path), std::move(change));
  }
  return changes;
}

}  // namespace rein::workspace
