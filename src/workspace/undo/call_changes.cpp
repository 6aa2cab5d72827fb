#include "workspace/undo/call_changes.hpp"

#include "api/workspace.hpp"
#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "policy/secret_values.hpp"
#include "workspace/undo/ignore_rules.hpp"

namespace rein::undo {
namespace {

constexpr std::size_t most_kept_bytes = 16 * limits::mib;
constexpr std::size_t most_compared_files = 200;
constexpr std::size_t most_for_one_file = 12 * limits::kib;
constexpr std::size_t most_for_all_files = 32 * limits::kib;

/// Cuts at the end of a line, so that one large file leaves room for the others.
std::string shortened(std::string diff) {
  if (diff.size() <= most_for_one_file) return diff;
  const std::size_t end = diff.rfind('\n', most_for_one_file) + 1;
  const std::size_t rest = split_lines(std::string_view(diff).substr(end)).size();
  diff.resize(end);
  return fmt::format("{}[Not shown: {}.]\n", diff, plural(rest, "more line"));
}

}  // namespace

void CallChanges::note(const std::string& path, const DiffSide* current) {
  if (!is_within(path, root_) || path == root_ || !workspace::git_folder_of(path).empty() ||
      workspace::is_tool_cache(std::string_view(path).substr(root_.size())))
    return;
  const auto [entry, is_new] = before_.try_emplace(path);
  if (!is_new || current == nullptr) return;
  const std::uint64_t size = current->version.size;
  Result<std::string> text = fail("there is no copy");
  if (current->version.has_content() && size <= limits::mib &&
      kept_bytes_ + size <= most_kept_bytes && !workspace::is_rebuildable(path, root_)) {
    kept_bytes_ += size;
    text = current->read();
  }
  entry->second = {current->version, [text = std::move(text)] { return text; }};
}

std::string CallChanges::diff(const SavedCopy& saved, const ChangeWatch::IsHidden& hidden) const {
  if (before_.empty()) return {};
  // Redact whole files: a secret of several lines would not be recognised behind the diff's marks.
  const auto redacted = [](DiffSide side) {
    side.read = [read = std::move(side.read)]() -> Result<std::string> {
      return redact_all(REIN_TRY(read()));
    };
    return side;
  };
  IgnoreRules rules(root_);
  std::string text;
  std::size_t compared = 0;
  std::size_t left_out = 0;
  workspace::PathReader reader;
  std::string folder;
  bool is_generated = false;
  for (const auto& [path, kept] : before_) {
    if (std::string parent = os::parent_of(path); parent != folder) {
      folder = std::move(parent);
      is_generated = workspace::is_rebuildable(path, root_);
    }
    if (is_generated || rules.ignores(path)) continue;
    const DiffSide before = kept ? *kept : saved(path);
    const workspace::PathVersion now = reader.stamp(path);
    if (!before.version.has_content() && !now.has_content()) continue;
    if (text.size() >= most_for_all_files || compared == most_compared_files) {
      left_out += same_stamp(before.version, now) ? 0 : 1;
      continue;
    }
    if (hidden(path)) continue;
    ++compared;
    DiffSide after{now, [&] { return content_of(path, now, now.size); }};
    // Timestamps are too coarse to show a quick change of the same size, so compare the bytes.
    if (now.has_content() && now.size <= limits::mib) after.version.modified = -1;
    // A script may have generated secrets that the redactor has not heard of.
    const auto is_secret = [&](std::string_view content) {
      return policy::is_env_file(path) || content.contains("PRIVATE KEY-----");
    };
    text += shortened(file_diff(path.substr(root_ == "/" ? 1 : root_.size() + 1), redacted(before),
                                redacted(std::move(after)), is_secret));
  }
  return left_out == 0 ? text
                       : fmt::format("{}[Not shown: {}.]\n", text, plural(left_out, "more file"));
}

}  // namespace rein::undo
