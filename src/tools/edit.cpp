#include "base/diff.hpp"
#include "base/encoding.hpp"
#include "base/text.hpp"
#include "tools/builtin.hpp"
#include "tools/file_access.hpp"
#include "tools/replace.hpp"
#include "tools/static_tool.hpp"
#include "tools/syntax_check.hpp"

namespace rein::tools {
namespace {

Result<Replaced> applied(json::View arguments, std::string_view bytes, std::string_view name) {
  return replace(REIN_TRY(decode(bytes)),
                 {arguments["old"].text(), arguments["new"].text(), arguments["all"].is_true()},
                 name);
}

class Edit final : public StaticTool {
 public:
  Edit()
      : StaticTool(
            "edit",
            "Replace text in a file. `old` must match exactly one place, unless `all` is true.",
            R"({"type":"object","properties":{"path":{"type":"string"},"old":{"type":"string"},
                      "new":{"type":"string"},"all":{"type":"boolean"}},
                      "required":["path","old","new"]})") {}

  [[nodiscard]] Result<Effect> effect(json::View arguments) const override {
    return Effect{Effect::Kind::write, arguments["path"].string(),
                  (arguments["all"].is_true() ? "In every place:\n" : "") +
                      marked_lines(arguments["old"].text(), "- ") +
                      marked_lines(arguments["new"].text(), "+ ")};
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
    if ((arguments["old"].text().contains(mark) || arguments["new"].text().contains(mark)) &&
        !file.bytes.contains(mark) && context.secrets.appear_in(file.bytes))
      return fail(fmt::format("{} stands for a secret that is hidden from you", mark),
                  "Quote only the text around it, and leave its line as it is.");
    auto replaced = applied(arguments, file.bytes, name);
    if (!replaced)
      return fail(
          replaced.error().message + (stale ? ", and it has changed since you read it" : ""),
          replaced.error().hint);
    FileVersion version =
        REIN_TRY(save_target(REIN_TRY(encode(replaced->text, encoding_of(file.bytes))), context));

    lock.reset();
    if (!context.seen || context.seen->first_unseen_line()) version.lines = {};
    // If the file was stale, the edit kept the other change, but the model still has not seen it.
    return ToolOutput{
        .text = fmt::format("Edited {} in {}{}.{}{}", name, plural(replaced->places, "place"),
                            replaced->reindented ? ", with the file's own indentation" : "",
                            stale ? stale_note : "", syntax_note(replaced->text, context)),
        .seen = stale ? std::nullopt : std::optional(std::move(version)),
        .diff = change_between(file.bytes, replaced->text)};
  }
};

}  // namespace

std::unique_ptr<Tool> make_edit() { return std::make_unique<Edit>(); }

}  // namespace rein::tools
