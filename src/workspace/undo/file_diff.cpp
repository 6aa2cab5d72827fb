#include "workspace/undo/file_diff.hpp"

#include "base/diff.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace rein::undo {

std::string file_diff(const std::string& name, const DiffSide& before, const DiffSide& after,
                      const std::function<bool(std::string_view text)>& is_secret) {
  const workspace::PathVersion& old = before.version;
  const workspace::PathVersion& now = after.version;
  if ((!old.has_content() && !now.has_content()) || same_content(old, now)) return {};
  // A newline in a name must not start a line that passes for part of the diff.
  const std::string shown = replace_all(name, "\n", "\\n");
  std::string text = fmt::format("diff --git a/{0} b/{0}\n", shown);
  if (!old.has_content())
    text += fmt::format("new file mode {:o}\n", now.mode);
  else if (!now.has_content())
    text += fmt::format("deleted file mode {:o}\n", old.mode);
  else if (old.mode != now.mode)
    text += fmt::format("old mode {:o}\nnew mode {:o}\n", old.mode, now.mode);
  if (std::max(old.size, now.size) > limits::mib)
    return text + "The file is too large to compare\n";
  const auto old_text = old.has_content() ? before.read() : "";
  const auto new_text = now.has_content() ? after.read() : "";
  if (!old_text || !new_text) return text + "There is no copy to compare\n";
  if (old.mode == now.mode && *old_text == *new_text) return {};
  if (old_text->contains('\0') || new_text->contains('\0')) return text + "Binary files differ\n";
  if (is_secret && (is_secret(*old_text) || is_secret(*new_text)))
    return text + "The content is not shown, since it may be secret\n";
  const std::string hunks = unified_diff(*old_text, *new_text);
  if (hunks.empty()) return text;
  return fmt::format("{}--- {}\n+++ {}\n{}", text, old.has_content() ? "a/" + shown : "/dev/null",
                     now.has_content() ? "b/" + shown : "/dev/null", hunks);
}

}  // namespace rein::undo
