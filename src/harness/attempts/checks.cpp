#include "harness/attempts/checks.hpp"

#include <algorithm>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "harness/attempts/example_checks.hpp"
#include "harness/attempts/test_failure.hpp"
#include "tools/syntax_check.hpp"

namespace rein::harness {
namespace {

/// Timeouts in seconds for checks that the request is about, and for those that rein adds itself.
constexpr int timeout_seconds = 300;
constexpr int unrequested_timeout_seconds = 30;

/// A Python script that prints a file's first undefined name, without running the file.
constexpr const char* undefined_names = R"(
import builtins, symtable, sys
source = open(sys.argv[1], encoding="utf-8", errors="replace").read()
def walk(table):
    yield from ((table, name) for name in table.get_symbols())
    for child in table.get_children(): yield from walk(child)
top = symtable.symtable(source, "", "exec")
names = [name for table, name in walk(top) if table is top or name.is_global()]
bound = {name.get_name() for name in names if name.is_assigned() or name.is_imported()}
missing = {name.get_name() for name in names if name.is_referenced()} - bound - set(dir(builtins))
missing = sorted(name for name in missing if not name.startswith("__"))
if missing and "import *" not in source: print("undefined name " + missing[0]))";

std::string squeezed(std::string_view text) {
  std::string words;
  for (const char c : text) {
    const bool blank = c == ' ' || c == '\n' || c == '\t' || c == '\r';
    if (!blank || !words.ends_with(' ')) words += blank ? ' ' : c;
  }
  return words;
}

}  // namespace

bool is_about_failure(const StepContext& context, const RunContext& run) {
  const std::string& wording = context.step.wording;
  const bool names_test =
      has_phrase(wording, run.verify.empty() ? "tests?|suite|specs?"
                                             : "tests?|suite|specs?|build|check|it") ||
      std::ranges::any_of(context.step.mentions(), [](const Mention* mention) {
        return is_test(mention->text) ||
               has_phrase(mention->text, "test_\\w+|unittest|pytest|test");
      });
  return names_test &&
         has_phrase(
             wording,
             "fails?|failing|failed|failures?|pass|passes|passing|green|red|broken|breaks|fix");
}

std::string syntax_error_in(const std::string& path, ProjectView& project, RunContext& run) {
  const std::string full = project.absolute(path);
  const auto bytes =
      project.hides(path) ? fail("") : run.workspace.read(full, 0, limits::edited_file);
  if (!bytes) return {};
  std::string problem = tools::syntax_error(full, *bytes, run.workspace, run.stop);
  if (!problem.empty() || language_of(path) != "python") return problem;
  const auto exit = run.workspace.run(
      {.argv = {"python3", "-IS", "-c", undefined_names, full},
       .timeout = std::chrono::seconds(10)},
      [&](std::string_view more) { return problem.append(more).size() < 1000; }, run.stop);
  return exit && exit->ok() ? std::string(trim(problem)) : "";
}

std::string new_syntax_error(const AttemptEffect& effect,
                             const std::set<std::string>& broken_before, ProjectView& project,
                             RunContext& run) {
  std::size_t checked = 0;
  for (const FileChange& change : effect.files) {
    const bool only_moved = std::ranges::any_of(effect.files, [&](const FileChange& other) {
      return other.before.content == change.after.content;
    });
    if (!is_text(change.after) || only_moved || broken_before.contains(change.path) ||
        ++checked > 20)
      continue;
    if (const std::string problem = syntax_error_in(change.path, project, run); !problem.empty())
      return fmt::format("{} is broken: {}", change.path, excerpt(problem, 200));
  }
  return {};
}

Checks::Checks(const StepContext& context, Position position, ProjectView& project, RunContext& run)
    : context_(context), position_(position), project_(project), run_(run) {
  if (!run_.verify.empty() && position_ != Position::early)
    checks_.push_back(
        {.name = fmt::format("the check `{}`", excerpt(split(trim(run_.verify), '\n')[0], 80)),
         .wanted = position_ == Position::last || is_about_failure(context_, run_)});
  if (context_.topic == StepContext::Topic::git) return;
  add_examples();
  if (run_.verify.empty() && position_ != Position::early) add_tests();
}

void Checks::add_examples() {
  for (const Example& example : examples_in(context_.step)) {
    Check check{fmt::format("`{}`", excerpt(example.code, 80)), example.code, example.result, true,
                example.may_describe_bug};
    if (!example.is_command) {
      const std::string name = symbol_in({.text = example.code, .quoted = true});
      const auto defined =
          std::ranges::find(context_.functions, name,
                            [](const CodeLocation& place) { return place.definition.name; });
      const auto named = std::ranges::find_if(context_.paths, [](const NamedPath& one) {
        return is_source(one.path) && !is_test(one.path);
      });
      if (defined == context_.functions.end() && named == context_.paths.end()) continue;
      check.name = "the example " + check.name;
      check.command =
          command_for(example, defined != context_.functions.end() ? defined->path : named->path);
      check.output.clear();
    }
    if (!check.command.empty() && checks_.size() < 6) checks_.push_back(std::move(check));
  }
}

void Checks::add_tests() {
  if (std::ranges::any_of(checks_, [](const Check& one) {
        return has_phrase(split(one.command, '\n')[0], "\\w*test\\w*");
      }))
    return;
  const bool wanted = is_about_failure(context_, run_);
  const bool touches_code =
      context_.topic == StepContext::Topic::edit
          ? context_.paths.empty() ||
                !std::ranges::all_of(context_.paths,
                                     [](const NamedPath& named) {
                                       return !named.folder && is_among(language_of(named.path),
                                                                        "markdown text rst");
                                     })
          : context_.topic == StepContext::Topic::files &&
                has_phrase(context_.step.wording, "imports?|references|tests?");
  if (!wanted && !touches_code) return;
  const auto file = std::ranges::find_if(context_.paths, [](const NamedPath& named) {
    return named.exists && !named.folder && is_test(named.path);
  });
  const std::string command = project_.test_command(file == context_.paths.end() ? "" : file->path);
  if (!command.empty())
    checks_.push_back({.name = fmt::format("`{}`", command), .command = command, .wanted = wanted});
}

Result<CallResult> Checks::run(const Check& check) {
  const auto trial = REIN_TRY(run_.begin_trial());
  auto result =
      check.command.empty()
          ? run_.run_verify()
          : run_.call("bash",
                      {{"command", check.command},
                       {"timeout", check.wanted ? timeout_seconds : unrequested_timeout_seconds}});
  REIN_TRY(trial->discard());
  if (result && result->ok() && !trim(check.output).empty() &&
      !has_word(squeezed(result->text), squeezed(trim(check.output)))) {
    result->status = Status::failed;
    result->text = fmt::format("{} printed:\n{}\nbut should print: {}", check.name,
                               trim(result->text), check.output);
  }
  return result;
}

Result<> Checks::run_baseline() {
  std::vector<Check> usable;
  for (Check& check : checks_) {
    CallResult result = REIN_TRY(run(check));
    check.passed = result.ok();
    check.said = std::move(result.text);
    const bool cannot_run =
        result.status == Status::blocked ||
        has_phrase(check.said, "Ran 0 tests|no tests ran|No module named pytest|exit code 127") ||
        (result.status == Status::timed_out && !check.wanted);
    if (check.command.empty() || !(cannot_run || (check.passed && check.may_describe_bug)))
      usable.push_back(check);
  }
  checks_ = std::move(usable);
  return {};
}

std::string Checks::excerpt_of(std::string_view output) const {
  return failure_excerpt(output, run_.workspace.root(), context_.step.text);
}

std::string Checks::failure() const {
  for (const Check& check : checks_)
    if (check.wanted && !check.passed) {
      const std::string said = excerpt_of(check.said);
      return said.empty() ? check.name + " fails." : said;
    }
  return {};
}

bool Checks::all_pass() const {
  return !checks_.empty() && std::ranges::all_of(checks_, &Check::passed);
}

Result<Checks::CheckReport> Checks::judge() {
  CheckReport verdict;
  for (const Check& check : checks_) {
    const CallResult result = REIN_TRY(run(check));
    if (result.ok()) {
      (check.passed ? verdict.passed : verdict.proofs).push_back(check.name + " passes");
      continue;
    }
    const std::set<std::string> before = failed_tests(check.said);
    const std::set<std::string> now = failed_tests(result.text);
    const bool none_new =
        !check.passed && std::ranges::includes(before, now) && now.empty() == before.empty();
    const auto is_named = [&](const std::string& test) {
      return has_word(context_.step.text, test);
    };
    // Ignore tests that already failed and that the request does not name.
    if (!check.command.empty() && none_new && std::ranges::any_of(before, is_named) &&
        std::ranges::none_of(now, is_named)) {
      verdict.proofs.push_back(
          fmt::format("the named test passes in {}, where {} failed before and still fail",
                      check.name, plural(now.size(), "other test")));
      continue;
    }
    if (!check.wanted && none_new) {
      if (now.size() < before.size())
        verdict.proofs.push_back(fmt::format("{} has {} fewer", check.name,
                                             plural(before.size() - now.size(), "failure")));
      continue;
    }
    verdict.problem = fmt::format("{} {}", check.name,
                                  check.passed ? "passed before, and fails now" : "still fails");
    verdict.output = excerpt_of(result.text);
    verdict.progress = none_new && now.size() < before.size();
    verdict.regression = !check.wanted;
    break;
  }
  return verdict;
}

}  // namespace rein::harness
