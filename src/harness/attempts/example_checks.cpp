#include "harness/attempts/example_checks.hpp"

#include <re2/re2.h>

#include "base/json.hpp"
#include "base/shell/command_classifier.hpp"
#include "base/text.hpp"
#include "harness/code_outline.hpp"
#include "harness/word_matching.hpp"

namespace rein::harness {
namespace {

constexpr std::string_view giving =
    "returns?|gives?|yields?|prints?|outputs?|is|be|equals?|becomes?|produces?";
constexpr std::string_view wishing =
    "should|must|ought to|expected|instead of|rather than|needs? to|supposed to";

bool is_runnable(const Mention& mention, const Clause& clause) {
  const bool is_task_itself =
      clause.verb == "run" && !has_phrase(mention.after, "check|verify|confirm|see");
  const shell::Script script = shell::unwrap(shell::parse(mention.text));
  return mention.quoted && !is_task_itself &&
         !has_phrase(mention.before, "don't|not|never|without|add|replace|to the") &&
         !RE2::PartialMatch(mention.text, R"(<\w+>|\b[A-Z]+\b|\.\.\.)") &&
         RE2::PartialMatch(
             mention.text,
             R"(^(python3? |pytest|node |npm (test|run )|make( |$)|(ba)?sh |\./\S|go (test|run|build)|cargo (test|run|build)))") &&
         shell::destructive(script).empty() && !shell::acts_remotely(script) &&
         !has_phrase(mention.after, "(should|must) (exit|fail|refuse|reject|complain)");
}

/// Reads the expected result from the mentions that follow the example.
void read_result(Example& example, const Mention& own, std::span<const Mention> later) {
  for (const Mention& next : later) {
    if (is_concrete_call(next.text) && !ends_with_phrase(next.before, giving)) break;
    const std::string_view between = std::string_view(next.before).substr(own.before.size());
    const bool requested = has_phrase(between, wishing) ||
                           has_phrase(own.before, "so|e\\.g|example|should|must|expect");
    if (ends_with_phrase(between, "(raises?|throws?)( an?)?") && !example.is_command &&
        has_phrase(between, wishing)) {
      example.raises = next.text;
      example.result.clear();
      return;
    }
    if (next.text == "==" || looks_like_path(next.text)) continue;
    if (!ends_with_phrase(between,
                          fmt::format("{}|instead of|rather than|expected|->|=>|→|_ _", giving)))
      continue;
    example.result = next.text;
    example.may_describe_bug = !requested;
    if (has_phrase(between, wishing)) return;
  }
}

}  // namespace

bool is_concrete_call(std::string_view text) {
  static const RE2 call(R"((?s)[A-Za-z_][\w.]*\((.+)\))");
  static const RE2 literal(
      R"("[^"]*"|'[^']*'|\w+\s*[=:]|\b(True|False|None|true|false|null|\d[\w.]*)\b)");
  std::string arguments;
  if (!RE2::FullMatch(text, call, &arguments)) return false;
  RE2::GlobalReplace(&arguments, literal, "");
  return !RE2::PartialMatch(arguments, "[A-Za-z_]");
}

std::vector<Example> examples_in(const Step& step) {
  static const RE2 equation(R"((?s)(.+\))\s*(?:==+|->|=>)\s*(.+))");
  std::vector<Example> all;
  for (const Clause& clause : step.clauses)
    for (std::size_t at = 0; at < clause.mentions.size(); ++at) {
      const Mention& mention = clause.mentions[at];
      Example example{.code = mention.text, .is_command = is_runnable(mention, clause)};
      const bool complete = !example.is_command &&
                            RE2::FullMatch(mention.text, equation, &example.code, &example.result);
      if (!example.is_command && !is_concrete_call(example.code)) continue;
      if (!complete) read_result(example, mention, std::span(clause.mentions).subspan(at + 1));
      std::string word;
      if (example.result.empty() && example.raises.empty() && !example.is_command &&
          RE2::PartialMatch(mention.after, R"(^(?:should|must) (?:return|be|give) (none|null)\b)",
                            &word))
        example.result = word == "none" ? "None" : word;
      if (example.is_command || !example.result.empty() || !example.raises.empty())
        all.push_back(std::move(example));
    }
  return all;
}

std::string command_for(const Example& call, const std::string& path) {
  // A JSON string is a valid literal in both Python and JavaScript.
  const auto literal = [](std::string_view text) { return json::dump(json::Value(text)); };
  if (language_of(path) == "python")
    return fmt::format(R"(python3 -B - <<'END_OF_EXAMPLE'
import ast, importlib, sys
sys.path[1:1] = ["src", {0}]
call, want, raises = {1}, {2}, {3}
module = importlib.import_module({4})
try: got = eval(call, {{{5}: module, **vars(module)}})
except Exception as error:
    if type(error).__name__ == raises: sys.exit()
    raise
try: same = got == ast.literal_eval(want)
except (ValueError, SyntaxError): same = False
if raises or not (same or str(got) == want): sys.exit(f"{{call}} returned {{got!r}}, but should {{'raise ' + raises if raises else 'return ' + want}}")
END_OF_EXAMPLE)",
                       literal(path.substr(0, path.rfind('/') + 1)), literal(call.code),
                       literal(call.result), literal(call.raises), literal(python_module(path)),
                       literal(stem_of(path)));
  if (language_of(path) != "javascript") return {};
  return fmt::format(R"(node --input-type=module - <<'END_OF_EXAMPLE'
import {{ inspect, isDeepStrictEqual }} from "node:util";
const [call, want, raises] = [{0}, {1}, {2}];
const module = await import(process.cwd() + "/" + {3});
const names = {{ [module.default?.name]: module.default, ...module.default, ...module }};
let got, wanted = want;
try {{ got = await new Function("names", `with (names) return ${{call}}`)(names); }}
catch (error) {{ if (error.name === raises) process.exit(); throw error; }}
try {{ wanted = new Function(`return ${{want}}`)(); }} catch {{}}
if (raises || !(isDeepStrictEqual(got, wanted) || String(got) === want)) {{
  console.log(`${{call}} returned ${{inspect(got)}}, but should ${{raises ? "throw " + raises : "return " + want}}`);
  process.exit(1);
}}
END_OF_EXAMPLE)",
                     literal(call.code), literal(call.result), literal(call.raises), literal(path));
}

}  // namespace rein::harness
