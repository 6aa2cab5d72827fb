#include "harness/attempts/behavior_probe.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/json.hpp"
#include "base/text.hpp"
#include "harness/attempts/example_checks.hpp"
#include "harness/code_outline.hpp"
#include "harness/word_matching.hpp"

namespace rein::harness {
namespace {

constexpr std::size_t most_calls = 6;

bool only_computes(std::string_view code) {
  static const RE2 harmless_import(
      R"((?m)^\s*(import (math|re|json|string|itertools|functools|collections|datetime|decimal|statistics)\s*$|)"
      R"(from (__future__|math|re|itertools|functools|collections|datetime|decimal|fractions|dataclasses|typing) import\b))");
  static const RE2 reaches_out(
      R"((?m)(^|[;:=(]|await)\s*(from \S+ )?import\b|\bprocess\.|\b(require|open|exec|eval|fetch|__import__)\s*\()");
  std::string rest(code);
  RE2::GlobalReplace(&rest, harmless_import, "");
  return !RE2::PartialMatch(rest, reaches_out);
}

}  // namespace

std::optional<ProbedFunction> function_to_probe(const AttemptEffect& effect) {
  if (effect.files.size() != 1) return std::nullopt;
  const FileChange& change = effect.files[0];
  if (!is_among(language_of(change.path), "python javascript") || is_test(change.path) ||
      !only_computes(change.before.content) || !only_computes(change.after.content))
    return std::nullopt;
  const Lines lines = split_lines(change.after.content);
  std::vector<Definition> written = definitions_in(lines);
  std::erase_if(written, [&](const Definition& one) {
    return !indentation_of(lines[one.begin]).empty() ||
           change.before.content.contains(text_of(lines, one.begin, one.end));
  });
  if (written.size() != 1 || written[0].is_class) return std::nullopt;
  return ProbedFunction{change.path, written[0].name};
}

std::vector<std::string> probe_calls(std::string_view block, const ProbedFunction& function) {
  static const RE2 comment(R"(;?\s*((#|//)[^'"]*)?$)");
  static const RE2 printing(R"(^(?:print|console\.log)\((.*)\)$)");
  std::vector<std::string> calls;
  for (const std::string_view line : split_lines(block)) {
    std::string call(trim(line));
    RE2::Replace(&call, comment, "");
    RE2::Replace(&call, printing, "\\1");
    if (call.starts_with(function.name + "(") && is_concrete_call(call) &&
        calls.size() < most_calls && std::ranges::count(calls, call) == 0)
      calls.push_back(std::move(call));
  }
  return calls;
}

std::string probe_command(const std::vector<std::string>& calls, const ProbedFunction& function) {
  // JSON strings and lists are valid literals in both Python and JavaScript.
  const std::string given =
      json::dump(json::Array{json::Array(calls.begin(), calls.end()), function.name, function.path,
                             python_module(function.path)});
  if (language_of(function.path) == "python")
    return fmt::format(R"(python3 -B - <<'END_OF_PROBE'
import importlib, os, sys
calls, name, path, module = {}
sys.path[1:1] = ["src", os.path.dirname(path)]
function = getattr(importlib.import_module(module), name)
failed = 0
for call in calls:
    try: print(call, repr(eval(call, {{name: lambda *given, **named: (function(*given, **named), given, named)}})))
    except Exception as error: print(call, type(error).__name__); failed += 1
sys.exit(failed == len(calls))
END_OF_PROBE)",
                       given);
  return fmt::format(R"(node --input-type=module - <<'END_OF_PROBE'
const [calls, name, path] = {};
const module = await import(process.cwd() + "/" + path);
const names = {{ [module.default?.name]: module.default, ...module.default, ...module }};
let failed = 0;
for (const call of calls)
  try {{ console.log(call, await new Function(name, `return ${{call}}`)(async (...given) => [await names[name](...given), given])); }}
  catch (error) {{ console.log(call, error.name); ++failed; }}
process.exitCode = Number(failed === calls.length);
END_OF_PROBE)",
                     given);
}

}  // namespace rein::harness
