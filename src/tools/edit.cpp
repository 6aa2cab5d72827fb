#include <algorithm>
#include <utility>

#include "api/call_arguments.hpp"
#include "base/diff.hpp"
#include "base/encoding.hpp"
#include "base/text.hpp"
#include "tools/builtin.hpp"
#include "tools/file_access.hpp"
#include "tools/line_numbers.hpp"
#include "tools/replace.hpp"
#include "tools/static_tool.hpp"
#include "tools/syntax_check.hpp"

namespace rein::tools {
namespace {

/// Whether `with` starts with the number that `old` had before the call's earlier edits.
bool numbers_the_first_version(const TextEdit& edit, std::string_view file) {
  const auto at = file.find(edit.old);
  return at != std::string_view::npos &&
         std::cmp_equal(first_line_number(edit.with),
                        1 + std::ranges::count(file.substr(0, at), '\n'));
}

/// Removes the line numbers that the model has copied from `read`. Text that is really in the file
/// always wins. `shifted` is the file after the call's earlier edits.
void drop_copied_numbers(TextEdit& edit, std::string_view file, std::string_view shifted) {
  if (!edit.old.contains(line_number_mark) && !edit.with.contains(line_number_mark)) return;
  const std::string text = replace_all(shifted, "\r\n", "\n");
  const auto at = text.find(edit.old);
  if (at == std::string::npos) {
    std::string bare = without_line_numbers(edit.old);
    if (bare == edit.old) return;
    // In a file whose own lines look numbered, `new` has copied numbers only if it has two.
    const bool own = first_line_number(bare) > 0;
    edit.old = std::move(bare);
    if (std::string with = without_line_numbers(edit.with); !own || first_line_number(with) > 0)
      edit.with = std::move(with);
    return;
  }
  const auto line = static_cast<std::size_t>(1 + std::ranges::count(text.substr(0, at), '\n'));
  if (without_line_numbers(edit.old) == edit.old && is_mostly_numbered(edit.with) &&
      (first_line_number(edit.with) == line || numbers_the_first_version(edit, file) ||
       quotes_numbered_line(edit.with, file)))
    edit.with = without_line_numbers(edit.with);
}

struct Edited : Replaced {
  bool dropped_numbers = false;
};

/// Applies the edits in order, each to the result of the one before.
Result<Edited> applied(json::View arguments, std::string_view bytes, std::string_view name) {
  const std::string file = REIN_TRY(decode(bytes));
  const std::vector<TextEdit> edits = edits_in(arguments);
  Edited all;
  for (std::size_t at = 0; at < edits.size(); ++at) {
    const std::string& text = at == 0 ? file : all.text;
    TextEdit edit = edits[at];
    drop_copied_numbers(edit, file, text);
    auto one = replace(text, {edit.old, edit.with, edit.all}, name);
    if (!one && edits.size() > 1)
      one.error().message.insert(
          0, fmt::format("edit {} of {} failed, so none was made: ", at + 1, edits.size()));
    if (!one) return std::unexpected(one.error());
    all.text = std::move(one->text);
    all.places += one->places;
    all.reindented = all.reindented || one->reindented;
    all.dropped_numbers =
        all.dropped_numbers || edit.old != edits[at].old || edit.with != edits[at].with;
  }
  return all;
}

class EditTool final : public StaticTool {
 public:
  EditTool()
      : StaticTool(
            "edit",
            "Replace text in a file. `old` must match exactly one place, unless `all` is true.",
            R"({"type":"object","properties":{"path":{"type":"string"},"old":{"type":"string"},
                      "new":{"type":"string"},"all":{"type":"boolean"},
                      "edits":{"type":"array","description":"Instead of old and new: several edits, made in order, all or none",
                        "items":{"type":"object","properties":{"old":{"type":"string"},"new":{"type":"string"},"all":{"type":"boolean"}},
                          "required":["old","new"],"additionalProperties":false}}},
                      "required":["path"]})") {}

  [[nodiscard]] Result<Effect> effect(json::View arguments) const override {
    const bool several = !arguments["edits"].items().empty();
    if (several && !(arguments["old"].text().empty() && arguments["new"].text().empty()))
      return fail("nothing ran: the call has both `edits` and `old` or `new`",
                  "Put every replacement in `edits`.");
    if (!several && (!arguments["old"] || !arguments["new"]))
      return fail(fmt::format("nothing ran: `{}` is missing", arguments["old"] ? "new" : "old"),
                  "Call edit again with `path`, `old` and `new`.");
    Effect effect{Effect::Kind::write, arguments["path"].string()};
    for (const TextEdit& edit : edits_in(arguments))
      effect.detail += (edit.all ? "In every place:\n" : "") + marked_lines(edit.old, "- ") +
                       marked_lines(edit.with, "+ ");
    return effect;
  }

  [[nodiscard]] std::string preview(json::View arguments,
                                    const ToolContext& context) const override {
    const std::string bytes = load_target(context).value_or(LoadedFile()).bytes;
    const auto replaced = applied(arguments, bytes, context.target);
    return replaced ? change_between(bytes, replaced->text) : "";
  }

  Result<ToolOutput> run(json::View arguments, const ToolContext& context) override {
    const std::string name = context.workspace.shown(context.target);
    std::optional lock = lock_target(context);
    const LoadedFile file = REIN_TRY(load_target(context));
    if (!file.whole())
      return fail(fmt::format("{} is larger than the limit of 16 MiB for an edit", name),
                  "Use sed through bash.");
    const bool stale = changed_since_seen(file, context);
    constexpr std::string_view stale_note =
        " The file has changed since you read it; read it again.";

    const std::string_view mark = Secrets::mark;
    const auto has_mark = [&](const TextEdit& edit) {
      return edit.old.contains(mark) || edit.with.contains(mark);
    };
    if (std::ranges::any_of(edits_in(arguments), has_mark) && !file.bytes.contains(mark) &&
        context.secrets.appear_in(file.bytes))
      return fail(fmt::format("{} stands for a secret that is hidden from you", mark),
                  "Quote only the text around it, and leave its line as it is.");
    auto replaced = applied(arguments, file.bytes, name);
    if (!replaced)
      return fail(
          replaced.error().message + (stale ? ", and it has changed since you read it" : ""),
          replaced.error().hint);
    auto [version, saved, formatting] =
        REIN_TRY(save_target(REIN_TRY(encode(replaced->text, encoding_of(file.bytes))), context));

    lock.reset();
    if (!context.seen || context.seen->first_unseen_line()) version.lines = {};
    // If the file was stale, the edit kept the other change, but the model still has not seen it.
    return ToolOutput{
        .text = fmt::format(
            "Edited {} in {}{}.{}{}{}{}", name, plural(replaced->places, "place"),
            replaced->reindented ? ", with the file's own indentation" : "",
            replaced->dropped_numbers ? " The line numbers that read shows were left out." : "",
            stale ? stale_note : "", syntax_note(replaced->text, context), formatting),
        .seen = stale ? std::nullopt : std::optional(std::move(version)),
        .diff = change_between(file.bytes, saved)};
  }
};

}  // namespace

std::unique_ptr<Tool> make_edit() { return std::make_unique<EditTool>(); }

}  // namespace rein::tools
