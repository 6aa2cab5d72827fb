#include "tools/bounded_output.hpp"

#include <map>
#include <ranges>

#include "base/limits.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::tools {
namespace {

/// Repairs UTF-8 and caps long lines. Repair can triple the size of binary output, so do it before
/// truncating.
std::string readable(std::string_view bytes) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(bytes, '\n'))
    lines.push_back(cap_line(line, line.size()));
  return join(lines, "\n");
}

/// Empties the oldest saved output files until the rest fit within their limit.
void drop_old_output(Workspace& workspace, const std::string& spared) {
  std::multimap<WallTime, std::pair<std::string, std::uint64_t>, std::greater<>> newest_first;
  for (const std::string& name :
       workspace.list(workspace.scratch()).value_or(std::vector<std::string>()))
    if (const std::string path = fmt::format("{}/{}", workspace.scratch(), name);
        path != spared && name.ends_with(".txt"))
      if (const auto info = workspace.stat(path); info && info->size > limits::kib)
        newest_first.emplace(info->modified, std::pair(path, info->size));
  std::uint64_t total = 0;
  for (const auto& [path, size] : std::views::values(newest_first)) {
    total += size;
    if (total > limits::older_saved_output)
      std::ignore =
          workspace.write(path, "[This output was removed, to make room for newer output.]");
  }
}

}  // namespace

std::string cap_line(std::string_view line, std::uint64_t size) {
  const std::string_view kept = utf8::head(line, limits::line);
  std::string text = utf8::repair(kept);
  if (kept.size() < size)
    text += fmt::format("{}{} of {} bytes]", line_cut_mark, kept.size(), size);
  return text;
}

void BoundedOutput::add(std::string_view bytes) {
  total_ += bytes.size();
  if (total_ <= limit_) {
    head_ += bytes;
    return;
  }
  if (file_.empty()) {
    save(head_);
    tail_ = head_;
    head_ += bytes.substr(0, limit_ - head_.size());
  }
  save(bytes);
  tail_ += utf8::tail(bytes, limit_);
  if (tail_.size() > 2 * limit_) tail_.erase(0, tail_.size() - limit_);
}

void BoundedOutput::save(std::string_view bytes) {
  if (file_.empty()) file_ = fmt::format("{}/{}.txt", workspace_->scratch(), random_id(6));
  bytes = bytes.substr(0, limits::saved_output - saved_);
  if (bytes.empty() || !saving_) return;
  // Clean up only for large files, since in a remote workspace every file check starts a program.
  constexpr std::uint64_t large = 256 * limits::kib;
  if (saved_ < large && saved_ + bytes.size() >= large) drop_old_output(*workspace_, file_);
  saving_ = workspace_->append(file_, bytes);
  saved_ += bytes.size();
}

std::string BoundedOutput::where_saved() const {
  if (!saving_) return fmt::format("The rest is lost: {}", saving_.error().message);
  return fmt::format("Read or grep {} in {}", saved_ < total_ ? "the first 64 MiB" : "all of it",
                     file_);
}

Result<ToolOutput> BoundedOutput::result() {
  std::string shown = REIN_TRY(text());
  return ToolOutput{.text = std::move(shown), .saved = file_};
}

Result<std::string> BoundedOutput::text() {
  const std::size_t room = std::max(limit_, 2 * room_for_notes) - room_for_notes;
  std::string head = readable(head_);
  const bool cut_lines = !file_.empty() || head != utf8::repair(head_);
  if (!cut_lines && head.size() <= room) return head;
  if (file_.empty()) save(head_);
  if (!saving_ && saving_.error().cause == Cause::disk_full)
    return std::unexpected(saving_.error());
  if (tail_.empty() && head.size() <= room)
    return fmt::format("{}\n[Long lines were cut. {}]", head, where_saved());
  return fmt::format(
      "{}\n[Output cut: {} bytes in all, over the limit of {}. {}]\n{}", utf8::head(head, room / 2),
      total_, limit_, where_saved(),
      utf8::tail(tail_.empty() ? head : readable(utf8::tail(tail_, room / 2)), room / 2));
}

Result<ToolOutput> bounded(std::string text, const ToolContext& context) {
  BoundedOutput output(context.workspace, context.output_limit);
  output.add(context.secrets.redact(std::move(text)));
  return output.result();
}

Result<ToolOutput> within_limit(ToolOutput output, const ToolContext& context) {
  if (output.text.size() <= context.output_limit) return output;
  ToolOutput shown = REIN_TRY(bounded(std::move(output.text), context));
  output.text = std::move(shown.text);
  output.saved = std::move(shown.saved);
  return output;
}

}  // namespace rein::tools
