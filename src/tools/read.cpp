#include <algorithm>

#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "tools/bounded_output.hpp"
#include "tools/builtin.hpp"
#include "tools/file_access.hpp"
#include "tools/line_numbers.hpp"
#include "tools/static_tool.hpp"

namespace rein::tools {
namespace {

/// Picks a range of lines from text that arrives in blocks, in bounded memory.
class Excerpt {
 public:
  Excerpt(std::size_t first, std::size_t count, std::size_t room, bool numbered)
      : first_(first), count_(count), room_(room), numbered_(numbered) {}

  /// Returns false once no more input is needed.
  bool feed(std::string_view block) {
    while (!block.empty() && !more_) {
      more_ = shown_ == count_;
      if (more_) break;
      const auto end = block.find('\n');
      const std::string_view piece = block.substr(0, end);
      line_size_ += piece.size();
      if (number_ >= first_) line_ += piece.substr(0, longest_kept - line_.size());
      if (end == std::string_view::npos) break;
      block.remove_prefix(end + 1);
      end_line("\n");
    }
    return !more_;
  }

  Result<std::string> finish(std::string_view name) {
    if (!more_ && line_size_ > 0) end_line("");
    if (shown_ == 0 && number_ == 1) return "[the file is empty]";
    if (shown_ == 0)
      return fail(fmt::format("{} has only {}", name, plural(number_ - 1, "line")),
                  "Give a smaller offset.");
    const auto note = [&](const std::string& text) {
      text_ += (text_.ends_with('\n') ? "" : "\n") + text;
    };
    if (cut_line_ > 0)
      note(fmt::format("[To see more of a cut line, use bash: sed -n {}p FILE | cut -b {}-{}]",
                       cut_line_, limits::line + 1, 2 * limits::line));
    if (more_)
      note(fmt::format("[Lines {} to {} are shown{}. Go on with offset {}.]", first_,
                       first_ + shown_ - 1, shown_ < count_ ? ", up to the output limit" : "",
                       first_ + shown_));
    return std::move(text_);
  }

  /// The range of lines that were shown in full.
  [[nodiscard]] LineRange lines() const {
    return {first_, cut_line_ > 0 ? cut_line_ - 1 : more_ ? first_ + shown_ - 1 : LineRange::end};
  }

 private:
  static constexpr std::size_t longest_kept = limits::line + 4;

  void end_line(std::string_view ending) {
    if (number_ >= first_) {
      if (line_.size() == line_size_ && line_.ends_with('\r')) line_.resize(--line_size_);
      std::string capped = cap_line(line_, line_size_);
      if (numbered_) capped.insert(0, fmt::format("{}{}", number_, line_number_mark));
      more_ = shown_ > 0 && text_.size() + capped.size() >= room_;
      if (more_) return;
      if (line_size_ > limits::line && cut_line_ == 0) cut_line_ = number_;
      text_.append(capped).append(ending);
      ++shown_;
    }
    ++number_;
    line_.clear();
    line_size_ = 0;
  }

  std::size_t first_;
  std::size_t count_;
  std::size_t room_;
  bool numbered_;
  std::size_t number_ = 1;
  std::size_t shown_ = 0;
  std::size_t cut_line_ = 0;
  std::uint64_t line_size_ = 0;
  std::string line_;
  std::string text_;
  bool more_ = false;
};

/// The block size for reading a large file. Small blocks are faster locally, because the allocator
/// reuses their memory instead of mapping it afresh. In a remote workspace, each read starts a
/// program.
std::size_t block_size(Workspace& workspace) {
  return workspace.is_remote() ? limits::mib : 64 * limits::kib;
}

class ReadTool final : public StaticTool {
 public:
  ReadTool()
      : StaticTool("read",
                   "Read a text file or an image. The N→ before each line is its number, and not "
                   "part of the file.",
                   R"({"type":"object","properties":{
                      "path":{"type":"string"},
                      "offset":{"type":"integer","minimum":0,"description":"First line, from 1"},
                      "limit":{"type":"integer","minimum":1,"description":"Number of lines"}},
                      "required":["path"]})") {}

  [[nodiscard]] Result<Effect> effect(json::View arguments) const override {
    return Effect{Effect::Kind::read, arguments["path"].string()};
  }

  Result<ToolOutput> run(json::View arguments, const ToolContext& context) override {
    Workspace& workspace = context.workspace;
    if (const auto info = workspace.stat(context.target);
        info && info->kind == FileInfo::Kind::folder)
      return list(context);
    LoadedFile file = REIN_TRY(load_target(context));
    const std::string name = workspace.shown(context.target);
    if (!file.whole()) file.bytes = REIN_TRY(workspace.read(context.target, 0, limits::mib));

    if (as_image(std::string_view(file.bytes).substr(0, 16))) {
      if (file.info.size > limits::image)
        return fail(fmt::format("{} is larger than the limit of {} for an image", name,
                                format_size(limits::image)),
                    "Make a smaller copy.");
      file.version.lines = LineRange::all();
      return ToolOutput{.text = fmt::format("[the image {}]", name),
                        .images = {as_image(file.bytes).value_or(Image())},
                        .seen = file.version};
    }
    const std::string start = REIN_TRY(decode(file.bytes));
    if (start.substr(0, 8 * limits::kib).contains('\0') ||
        (!file.whole() && is_utf16(encoding_of(file.bytes))))
      return fail(fmt::format("{} is a binary file of {}", name, format_size(file.info.size)),
                  "Examine it with a command such as file or xxd.");

    Excerpt excerpt(std::max<std::size_t>(arguments["offset"].count(), 1),
                    arguments["limit"].count(SIZE_MAX),
                    std::max(context.output_limit, 2 * room_for_notes) - room_for_notes,
                    context.options.line_numbers);
    // Redact secrets before cutting lines, or part of one could show.
    StreamCleaner cleaner(context.secrets);
    bool wanted = excerpt.feed(cleaner.feed(start));
    const std::size_t block = file.whole() ? 0 : block_size(workspace);
    for (std::uint64_t at = file.bytes.size(); wanted && at < file.info.size; at += block) {
      if (context.stop.stop_requested()) return cancelled();
      wanted = excerpt.feed(cleaner.feed(REIN_TRY(workspace.read(context.target, at, block))));
    }
    excerpt.feed(cleaner.finish());
    std::string text = REIN_TRY(excerpt.finish(name));
    file.version.lines = excerpt.lines();
    return ToolOutput{.text = std::move(text), .seen = file.version};
  }

 private:
  static Result<ToolOutput> list(const ToolContext& context) {
    auto names = REIN_TRY(context.workspace.list(context.target));
    std::erase_if(names, [&](const std::string& name) {
      return context.hidden(context.target + "/" + name);
    });
    return bounded("[a folder, which holds:]\n" + join(names, "\n"), context);
  }
};

}  // namespace

std::unique_ptr<Tool> make_read() { return std::make_unique<ReadTool>(); }

}  // namespace rein::tools
