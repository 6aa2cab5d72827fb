#include "tools/syntax_check.hpp"

#include <array>

#include "base/encoding.hpp"
#include "base/text.hpp"

namespace rein::tools {
namespace {

struct Checker {
  std::string_view endings;
  std::array<const char*, 4> command;  ///< The file's path is appended.
  /// Text that marks a syntax error. Other failures are the checker's own.
  std::string_view complaint;
};

constexpr auto checkers = std::to_array<Checker>({
    {"py",
     {"python3", "-IS", "-c",
      "import sys\ntry: compile(open(sys.argv[1], 'rb').read(), '', 'exec', dont_inherit=True)\n"
      "except SyntaxError as e: sys.exit('line %s: %s' % (e.lineno, e.msg))"},
     "line "},
    {"sh bash", {"bash", "-O", "extglob", "-n"}, "line "},
    {"js mjs cjs", {"node", "--check"}, "SyntaxError: "},
    {"go", {"gofmt", "-l", "-e"}, ".go:"},
    {"rb", {"ruby", "-c"}, "syntax error"},
    {"php", {"php", "-l"}, "error"},
});

}  // namespace

std::string syntax_error(const std::string& path, std::string_view bytes, Workspace& workspace,
                         const std::stop_token& stop) {
  const std::string name = lower(path.substr(path.rfind('/') + 1));
  const std::string ending = name.contains('.') ? name.substr(name.rfind('.') + 1) : "";
  // Many tools allow comments in their own JSON files.
  if (ending == "json" && !bytes.contains("// ") && !bytes.contains("/* ")) {
    const auto parsed = json::parse(decode(bytes).value_or(""));
    return parsed ? "" : parsed.error().message;
  }
  for (const Checker& checker : checkers) {
    if (ending.empty() || !is_among(ending, checker.endings) ||
        !workspace.has_program(checker.command[0]))
      continue;
    Program program{.timeout = std::chrono::seconds(5)};
    for (const char* word : checker.command)
      if (word != nullptr) program.argv.emplace_back(word);
    program.argv.push_back(path);
    std::string said;
    const auto exit = workspace.run(
        program, [&](std::string_view more) { return said.append(more).size() < 65536; }, stop);
    // Older Node versions parse a module as a script, and none supports JSX.
    const bool dialect = said.contains("outside a module") || said.contains("token 'export'") ||
                         said.contains("token '<'");
    if (exit && exit->kind == Exit::Kind::exited && exit->code != 0 &&
        said.contains(checker.complaint) && !dialect)
      return replace_all(said.substr(0, said.find("\n    at ")), workspace.root() + "/", "");
  }
  return {};
}

std::string syntax_note(std::string_view bytes, const ToolContext& context) {
  const std::string problem =
      context.options.syntax_check
          ? syntax_error(context.target, bytes, context.workspace, context.stop)
          : "";
  return problem.empty() ? ""
                         : fmt::format("\n[It is saved, but has a syntax error: {}]",
                                       cut_middle(trim(problem), 500));
}

}  // namespace rein::tools
