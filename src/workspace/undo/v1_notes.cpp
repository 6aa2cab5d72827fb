#include "workspace/undo/v1_notes.hpp"

#include "base/encoding.hpp"
#include "base/text.hpp"

namespace rein::undo {
namespace {

WallTime time_in(std::string_view digits) {
  return WallTime(std::chrono::nanoseconds(parse_integer(digits).value_or(0)));
}

}  // namespace

std::string commit_of(const std::string& id) { return id.substr(0, id.find('@')); }

WallTime time_of(const std::string& id) { return time_in(id.substr(id.find('@') + 1)); }

bool SnapshotNotes::ignores(const std::string& path) const {
  for (std::size_t at = path.find('/'); at != std::string::npos; at = path.find('/', at + 1))
    if (ignored.contains(path.substr(0, at + 1))) return true;
  return ignored.contains(path);
}

/// Fields that start with a letter and end in NUL, as base64.
Result<SnapshotNotes> SnapshotNotes::decode(std::string_view message) {
  SnapshotNotes notes;
  const std::string fields = REIN_TRY(from_base64(message));
  for (const std::string_view field : split(fields, '\0')) {
    if (field.empty()) continue;
    const std::string rest(field.substr(1));
    if (field[0] == 'F') notes.follows = rest;
    if (field[0] == 'L') notes.left_out.insert(rest);
    if (field[0] == 'I') notes.ignored.insert(rest);
    if (field[0] == 'A')
      notes.arrivals[rest.substr(rest.find(' ') + 1)] = time_in(rest.substr(0, rest.find(' ')));
  }
  return notes;
}

}  // namespace rein::undo
