#include "harness/attempts/test_failure.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "harness/project_brief.hpp"

namespace rein::harness {
namespace {

constexpr std::size_t most_suspects = 4;

const RE2& failure_header() {
  static const RE2 header(
      R"(^\s*(?:(?:FAIL|ERROR): (\S+)|FAILED \S+::(\S+)|_{3,} (\S+) _{3,}|not ok \d+ - (.+)|--- FAIL: (\S+)|)"
      R"(---- (\S+) stdout|✖ (.+) \())");
  return header;
}

std::string name_in_header(std::string_view line) {
  std::array<re2::StringPiece, 8> groups;
  if (!failure_header().Match(line, 0, line.size(), RE2::UNANCHORED, groups.data(), groups.size()))
    return {};
  for (const auto& group : std::span(groups).subspan(1))
    if (!group.empty()) return std::string(group);
  return {};
}

void add_once(std::vector<CodeLocation>& places, CodeLocation place) {
  const bool known = std::ranges::any_of(places, [&](const CodeLocation& one) {
    return one.path == place.path && one.definition.begin == place.definition.begin;
  });
  if (!known && !place.definition.is_class && !is_test(place.path))
    places.push_back(std::move(place));
}

/// Adds the project's functions that `code` calls. If a name has several definitions, prefers those
/// in the file `caller` or in a file that it imports.
void add_callees(std::vector<CodeLocation>& places, const std::string& code,
                 const std::string& caller, ProjectView& project) {
  static const RE2 call(R"(\b([A-Za-z_]\w*)\()");
  const std::string source = project.read(caller).value_or("");
  std::string imports = caller;
  for (const std::string_view line : split_lines(source))
    if (has_phrase(line, "import|require")) imports.append(" ").append(line);
  re2::StringPiece rest(code);
  std::set<std::string> tried;
  for (std::string name; tried.size() < 8 && RE2::FindAndConsume(&rest, call, &name);) {
    if (starts_with_phrase(
            name,
            "assert\\w*|test\\w*|(deep)?(strict)?equal|len|print|str|int|float|list|dict|set|"
            "sum|range|"
            "round|max|min|sorted|get|append|join|split|it|describe|expect|require") ||
        !tried.insert(name).second)
      continue;
    std::vector<CodeLocation> found = find_definitions(name, keywords_of(imports), project);
    std::erase_if(found, [&](const CodeLocation& one) {
      return one.path != caller && !has_word(imports, stem_of(one.path)) &&
             !has_word(imports, name) &&
             (language_of(caller) == "python" || language_of(caller) == "javascript");
    });
    std::ranges::stable_partition(found,
                                  [&](const CodeLocation& one) { return one.path == caller; });
    if (!found.empty()) add_once(places, std::move(found[0]));
  }
}

}  // namespace

std::set<std::string> failed_tests(std::string_view output) {
  std::set<std::string> names;
  for (const std::string_view line : split_lines(output))
    if (std::string name = name_in_header(line); !name.empty()) names.insert(std::move(name));
  return names;
}

std::string failure_excerpt(std::string_view output, std::string_view root,
                            std::string_view wanted) {
  static const RE2 noise(
      R"(^\s*([-=^~._ ]*|Traceback .*|Ran \d+ tests?.*|FAILED \(.*|\[(exit code|This ran in).*|(duration_ms|failureType|code|type|name|location):.*|)"
      R"(#.*|1\.\.\d+|.*\(?node:\w+.*|at .*<anonymous>\)|={3,}.*)\s*$)");
  static const RE2 library_frame(R"(^\s*File "[/<])");
  const std::string text = replace_all(replace_all(output, fmt::format("file://{}/", root), ""),
                                       fmt::format("{}/", root), "");
  const Lines lines = split_lines(text);
  std::size_t begin = lines.size();
  for (std::size_t at = lines.size(); at-- > 0;) {
    const std::string name = name_in_header(lines[at]);
    if (!name.empty() && !lines[at].starts_with("FAILED") &&
        (has_word(wanted, name) || begin == lines.size() ||
         !has_word(wanted, name_in_header(lines[begin]))))
      begin = at;
  }
  const bool has_header = begin < lines.size();
  std::string kept;
  for (std::size_t at = has_header ? begin : 0; at < lines.size(); ++at) {
    if (has_header && at > begin &&
        (!name_in_header(lines[at]).empty() || lines[at].starts_with("ok ")))
      break;
    if (RE2::PartialMatch(lines[at], library_frame))
      at += at + 1 < lines.size() && lines[at + 1].starts_with("    ") ? 1 : 0;
    else if (!RE2::FullMatch(lines[at], noise))
      kept.append(utf8::head(lines[at], 200)).push_back('\n');
  }
  return has_header ? cut_middle(kept, 700) : std::string(utf8::tail(kept, 600));
}

StackTrace trace_failure(std::string_view excerpt, const StepContext& context,
                         ProjectView& project) {
  static const RE2 frame(R"re(([\w./-]+\.\w+)(?:", line |:)(\d+))re");
  StackTrace trace;
  std::vector<std::pair<std::string, std::size_t>> frames;
  re2::StringPiece rest(excerpt);
  std::string file;
  for (std::size_t line = 0; RE2::FindAndConsume(&rest, frame, &file, &line);)
    if (line > 0 && !file.starts_with('/') && project.read(file))
      frames.emplace_back(file, line - 1);
  // Python prints the innermost frame last; most other languages print it first.
  if (excerpt.contains("\", line ")) std::ranges::reverse(frames);
  for (const auto& [path, line] : frames)
    if (auto inner = definition_at(split_lines(*project.read(path)), line))
      add_once(trace.suspects, {path, std::move(*inner)});
  const std::size_t on_stack = trace.suspects.size();
  for (const CodeLocation& named : context.functions) add_once(trace.suspects, named);

  for (const auto& [path, line] : frames) {
    if (!is_test(path) || !trace.test.empty()) continue;
    const Lines lines = split_lines(*project.read(path));
    const auto test = definition_at(lines, line);
    const std::size_t begin =
        std::max(test ? test->begin : 0, line - std::min<std::size_t>(line, test ? 12 : 3));
    const std::string code =
        text_of(lines, begin, std::max(line + 1, test ? std::min(test->end, line + 4) : 0));
    trace.test = code_block(path, code);
    add_callees(trace.suspects, text_of(lines, line, line + 1) + code, path, project);
  }
  // The bug may also be in a function that a suspect calls.
  for (std::size_t at = on_stack; at < std::min(trace.suspects.size(), most_suspects); ++at) {
    const CodeLocation place = trace.suspects[at];
    const std::string body = text_of(split_lines(*project.read(place.path)),
                                     place.definition.begin + 1, place.definition.end);
    add_callees(trace.suspects, body, place.path, project);
  }
  std::erase_if(trace.suspects,
                [&](const CodeLocation& place) { return !context.may_change(place.path); });
  trace.suspects.resize(std::min(trace.suspects.size(), most_suspects));
  return trace;
}

}  // namespace rein::harness
