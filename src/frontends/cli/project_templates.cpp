#include "frontends/cli/project_templates.hpp"

#include <re2/re2.h>

#include "base/os/files.hpp"
#include "base/text.hpp"
#include "config/entry_parsers.hpp"

namespace rein::cli {
namespace {

constexpr std::string_view tool_entry = R"(tools:
  - name: {0}
    description: Count the words of a text.
    parameters:
      text: {{ type: string }}
    wasm: ../{1}/module.wasm
)";

constexpr std::string_view hook_entry = R"(hooks:
  preToolCall:
    - name: {0}
      matcher: ^bash$
      wasm: ../{1}/module.wasm
)";

}  // namespace

Result<> scaffold(const Invocation& invocation, const std::string& cwd, term::Output& out) {
  const std::vector<std::string>& words = invocation.words;
  const std::string& kind = words[0];
  if (!is_among(kind, "tool hook") || words.size() > 2)
    return misuse("expected `rein init tool|hook [NAME]`", "See `rein init --help`.");
  const std::string name = words.size() == 2 ? words[1] : "my_" + kind;
  if (!RE2::FullMatch(name, R"(\w[\w-]{0,63})"))
    return misuse("a name holds only letters, digits, `_` and `-`");
  if (kind == "tool" && config::is_builtin_tool(lower(name)))
    return misuse("that is the name of a built-in tool", "Choose another.");
  const std::string language = replace_all(lower(invocation.language), "c++", "cpp");
  if (!is_among(language, "go rust cpp"))
    return misuse(fmt::format("--lang: unknown language `{}`", language),
                  "The choices are go, rust and cpp.");
  const std::string relative = fmt::format("{}s/{}", kind, name);
  const std::string folder = fmt::format("{}/{}", cwd, relative);
  if (os::exists(folder))
    return misuse(fmt::format("{} exists, and was left as it is", folder), "Choose another name.");

  REIN_TRY(os::make_folders(folder, 0777));
  for (const auto& [path, text] : templates()) {
    if (!path.starts_with(language + "/")) continue;
    std::string file(path.substr(path.rfind('/') + 1));
    if (file.starts_with(kind == "tool" ? "hook." : "tool.")) continue;
    if (file.starts_with(kind + ".")) file.replace(0, kind.size(), "main");
    REIN_TRY(os::replace_file(fmt::format("{}/{}", folder, file), text,
                              file.ends_with(".sh") ? 0777 : 0666));
  }
  out.text(
      fmt::format("Wrote {0}. Build it with {0}/build.sh, add this to .rein/agent.yaml, and run "
                  "`rein trust`:\n\n",
                  relative));
  out.text(fmt::format(fmt::runtime(kind == "tool" ? tool_entry : hook_entry), name, relative));
  return {};
}

}  // namespace rein::cli
