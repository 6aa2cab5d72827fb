#include <algorithm>

#include "base/diff.hpp"
#include "base/encoding.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "tools/bounded_output.hpp"
#include "tools/builtin.hpp"
#include "tools/file_access.hpp"
#include "tools/line_numbers.hpp"
#include "tools/static_tool.hpp"
#include "tools/syntax_check.hpp"

namespace rein::tools {
namespace {

/// `read` shows placeholders for secrets, invalid bytes and cut lines. Refuses content that
/// contains them, since writing it would destroy the originals.
Result<> refuse_stand_ins(std::string_view old_bytes, std::string_view content,
                          const Secrets& secrets) {
  const std::string old = decode(old_bytes).value_or("");
  const auto added = [&](std::string_view mark) {
    return content.contains(mark) && !old.contains(mark);
  };
  const char* lost = nullptr;
  if (added(Secrets::mark) && secrets.appear_in(old)) lost = "a key that was hidden from you";
  if (added(utf8::replacement) && utf8::repair(old) != old) lost = "bytes that are not UTF-8";
  if (added(line_cut_mark)) lost = "lines that were too long to show";
  if (lost == nullptr) return {};
  return fail(fmt::format("the file holds {}, which this write would destroy", lost),
              "Change only the other parts, with edit.");
}

Result<> refuse_unseen(const std::string& name, const ToolContext& context) {
  if (!context.seen)
    return fail(fmt::format("{} exists and you have not read it, so it was not overwritten", name),
                "Read it first, then make your change.");
  const auto line = context.seen->first_unseen_line();
  if (!line) return {};
  return fail(
      fmt::format("you have not seen all of {} as it is now, so it was not overwritten", name),
      fmt::format("Change a part with edit, or first read it from offset {} to its end.", *line));
}

/// Returns the call's content, without line numbers if those were copied from reading the file.
std::string content_for(json::View arguments, std::string_view old_bytes) {
  const std::string_view content = arguments["content"].text();
  return is_mostly_numbered(content) &&
                 quotes_numbered_line(content, decode(old_bytes).value_or(""))
             ? without_line_numbers(content)
             : std::string(content);
}

std::string_view note_on_numbers(std::string_view given, std::string_view written) {
  if (given != written) return " The line numbers that read shows were left out.";
  return is_mostly_numbered(written)
             ? " Its lines start with N→. If those are read's line numbers, write it again without "
               "them."
             : "";
}

class WriteTool final : public StaticTool {
 public:
  WriteTool()
      : StaticTool(
            "write", "Create a file, or replace all of one.",
            R"({"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}},
                      "required":["path","content"]})") {}

  [[nodiscard]] Result<Effect> effect(json::View arguments) const override {
    return Effect{
        Effect::Kind::write, arguments["path"].string(),
        "The file's whole content will be:\n" + marked_lines(arguments["content"].text(), "+ ")};
  }

  [[nodiscard]] std::string preview(json::View arguments,
                                    const ToolContext& context) const override {
    const auto old = load_target(context);
    if (!old && old.error().cause == Cause::missing)
      return "A new file:\n" + marked_lines(arguments["content"].text(), "+");
    return old && old->whole() ? change_between(old->bytes, content_for(arguments, old->bytes))
                               : "";
  }

  Result<ToolOutput> run(json::View arguments, const ToolContext& context) override {
    const std::string name = context.workspace.shown(context.target);
    if (arguments["path"].text().ends_with('/'))
      return fail("that path names a folder", "Write a file in it, and the folder is made too.");
    std::optional lock = lock_target(context);
    const auto old = load_target(context);
    if (!old && old.error().cause != Cause::missing) return std::unexpected(old.error());
    const std::string content = content_for(arguments, old ? std::string_view(old->bytes) : "");
    std::string bytes = content;
    if (old) {
      if (changed_since_seen(*old, context))
        return fail(
            fmt::format("{} has changed since you read it, so it was not overwritten", name),
            "Read it again, then make your change.");
      REIN_TRY(refuse_stand_ins(old->bytes, bytes, context.secrets));
      if (context.for_model && old->info.size > 0 && old->bytes != bytes)
        REIN_TRY(refuse_unseen(name, context));
      bytes = REIN_TRY(in_style_of(old->bytes, std::move(bytes)));
    }
    auto [version, saved, formatting] = REIN_TRY(save_target(bytes, context));
    lock.reset();
    return ToolOutput{
        .text = fmt::format(
            "{} {} ({}){}.{}{}{}", old ? "Replaced" : "Created", name, format_size(bytes.size()),
            bytes == content ? ""
                             : ", keeping its encoding and line ends; a command can change those",
            note_on_numbers(arguments["content"].text(), content), syntax_note(bytes, context),
            formatting),
        .seen = std::move(version),
        .diff = old ? change_between(old->bytes, saved) : marked_lines(saved, "+")};
  }
};

}  // namespace

std::unique_ptr<Tool> make_write() { return std::make_unique<WriteTool>(); }

}  // namespace rein::tools
