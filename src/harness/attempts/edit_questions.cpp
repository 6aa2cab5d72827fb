// Chooses the smallest part of a file in which a step can be done, and asks the model for that
// part.

#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "harness/attempts/questions.hpp"
#include "harness/attempts/test_failure.hpp"
#include "harness/project_brief.hpp"

namespace rein::harness {
namespace {

/// The largest file sizes, in bytes, that are shown whole and that may be rewritten whole.
constexpr std::size_t shown_whole = 1200;
constexpr std::size_t written_whole = 2400;
constexpr std::size_t longest_function = 3000;

std::size_t tokens_for(std::size_t bytes) { return 250 + (bytes / 2); }

/// A function's header, with its docstring if it has one.
std::string opening_of(const Lines& lines, const Definition& function) {
  std::size_t end = function.begin + 1;
  while (end < function.end && !trim(lines[end - 1]).ends_with(':') &&
         !trim(lines[end - 1]).ends_with('{'))
    ++end;
  return text_of(lines, function.begin,
                 std::min(after_docstring(lines, end), std::max(end, function.end)));
}

class EditQuestions {
 public:
  EditQuestions(const StepContext& context, const std::string& failure,
                const std::vector<std::string>& changed, ProjectView& project)
      : context_(context), step_(context.step), changed_(changed), project_(project) {
    if (failure.empty()) return;
    trace_ = trace_failure(failure, context, project);
    add_part(evidence_, trace_.test);
    if (!failure.contains("NotImplementedError")) add_part(evidence_, "It fails with:\n" + failure);
    fails_ = true;
  }

  std::vector<Question> all() {
    const std::vector<std::string> files = target_files();
    if (const NamedPath* fresh = new_file()) {
      add_whole_file(fresh->path, "");
    } else if (const std::string name = new_function(), home = home_of(name, files);
               is_source(home)) {
      add_new_function(home, name);
    } else {
      if ((sets_value() || wants_number() || quotes_line()) && !fails_) add_lines(files);
      if (has_phrase(step_.verb, "add|append") && !fails_ && !files.empty()) add_ending(files[0]);
      if (all_.empty() && context_.functions.empty() && !fails_) add_window(files);
      // If the step sets a value, guessing which function holds it is worse than not asking.
      if (!context_.functions.empty() || (all_.empty() && !(sets_value() && files.empty())))
        add_functions(files);
    }
    const std::string path = !files.empty() ? files[0]
                             : all_.empty() ? ""
                                            : all_[0].allowance.targets[0];
    if (const auto& text = project_.read(path);
        text && text->size() <= written_whole && new_file() == nullptr && !is_about_one_function())
      add_whole_file(path, *text);
    return std::move(all_);
  }

 private:
  [[nodiscard]] bool is_about_tests() const {
    return has_phrase(step_.verb, "add|write|update|create|remove|delete|rename") &&
           has_phrase(step_.action_wording, "tests?|test case") &&
           !has_phrase(step_.action_wording, "so|pass");
  }

  /// Whether the step's one function has been asked for. Given its whole file, the model would also
  /// rewrite its neighbours.
  [[nodiscard]] bool is_about_one_function() const {
    return !fails_ && context_.functions.size() == 1 && all_.size() > 1 &&
           all_[0].allowance.wrote_code;
  }

  /// Whether the file is only a reference for the change, as in "to match settings.py".
  [[nodiscard]] bool is_reference(const NamedPath& named) const {
    return context_.paths.size() > 1 && named.mention != nullptr &&
           ends_with_phrase(named.mention->before,
                            "(match|matches|matching|according to|based on|agrees? with|in line "
                            "with)( the \\w+ in| what is in)?");
  }

  /// Returns the named files that the step may be meant to change, the likeliest first.
  std::vector<std::string> target_files() {
    std::vector<std::string> files;
    for (const NamedPath& named : context_.paths)
      if (named.exists && !named.folder && context_.may_change(named.path) &&
          !is_reference(named) && (!fails_ || !is_test(named.path) || is_about_tests()) &&
          project_.read(named.path))
        files.push_back(named.path);
    if (is_about_tests())
      std::ranges::stable_partition(files, is_test);
    else if (!context_.functions.empty() ||
             has_phrase(step_.action_wording, "function|method|implement"))
      std::ranges::stable_partition(
          files, [](const std::string& path) { return is_source(path) && !is_test(path); });
    return files;
  }

  [[nodiscard]] const NamedPath* new_file() const {
    const auto found = std::ranges::find_if(context_.paths, [&](const NamedPath& named) {
      return !named.exists && !named.folder &&
             (named.is_result || has_phrase(step_.verb, "add|create|write|implement"));
    });
    return found == context_.paths.end() ? nullptr : &*found;
  }

  /// Returns the name of the function to add, or "test" for a new test that the step does not name.
  [[nodiscard]] std::string new_function() const {
    if (!has_phrase(step_.wording, "add|write|implement|create|define|need|want|new")) return {};
    for (const Mention* value : context_.values()) {
      const std::string name = symbol_in(*value);
      const bool exists = std::ranges::count(context_.functions, name, [](const CodeLocation& one) {
                            return one.definition.name;
                          }) > 0;
      const bool is_function =
          value->text.contains('(') || starts_with_phrase(value->after, "function|method|helper") ||
          ends_with_phrase(value->before,
                           "(function|method|helper|test)( named| called)?|implement");
      if (!name.empty() && is_function) return exists ? (is_about_tests() ? "test" : "") : name;
    }
    return is_about_tests() && has_phrase(step_.verb, "add|write") ? "test" : "";
  }

  /// Returns the file for the new function `name`: the named one, that of a function that the step
  /// names, or for a test the test file that fits best. Empty if there is none.
  std::string home_of(const std::string& name, const std::vector<std::string>& files) {
    if (name.empty()) return {};
    if (!files.empty() && (name != "test" || is_test(files[0]))) return files[0];
    if (name != "test" && !context_.functions.empty()) return context_.functions[0].path;
    if (name != "test") {
      // A class's name may look like an ordinary word.
      std::string owner;
      RE2::PartialMatch(step_.text, R"(\b(?:to|on|in) (?:the )?([A-Z]\w+))", &owner);
      const auto found = owner.empty() ? std::vector<CodeLocation>()
                                       : find_definitions(owner, context_.keywords, project_);
      return found.size() == 1 ? found[0].path : "";
    }
    const auto ranked = project_.ranked(context_.keywords, {}, 200);
    const auto found = std::ranges::find_if(ranked, is_test);
    return found == ranked.end() || !project_.read(*found) ? "" : *found;
  }

  /// Whether the step quotes a part of the line to change: "The page says 'recieve'. Fix it."
  [[nodiscard]] bool quotes_line() const {
    const std::vector<const Mention*> values = context_.values();
    return has_phrase(step_.verb, "fix|correct|mark|uncomment|comment") && values.size() == 1 &&
           values[0]->quoted &&
           ends_with_phrase(values[0]->before,
                            "says|reads|spells?|spelled|spelt|item|line|entry|task");
  }

  /// Whether the step is like "We want 4 workers".
  [[nodiscard]] bool wants_number() const {
    return std::ranges::any_of(context_.values(), [](const Mention* value) {
      return parse_number(value->text) && ends_with_phrase(value->before, "want|need|use|have");
    });
  }

  [[nodiscard]] bool sets_value() const {
    // A bug report mentions values too, but its fix changes logic.
    if (has_phrase(step_.wording, "bug|gives|returns|crashes|throws|raises") ||
        (step_.verb == "rename" && !context_.functions.empty()))
      return false;
    const auto is_source_of_value = std::bind_front(&EditQuestions::is_reference, this);
    return std::ranges::any_of(context_.paths, is_source_of_value) ||
           has_phrase(
               step_.action_wording,
               "enabled?|disabled?|(turn|switch)( \\S+){0,3} (on|off)|bump|typo|misspelled") ||
           (has_phrase(step_.wording,
                       fmt::format("{}|update|switch|point|make|should be", phrases::setting)) &&
            std::ranges::any_of(context_.values(), [](const Mention* value) {
              return ends_with_phrase(value->before, "to|be|at|make it") &&
                     !has_phrase(value->before, "so|that|if|when|returns?");
            }));
  }

  std::string references() {
    std::string text;
    for (const NamedPath& named : context_.paths)
      if (named.exists && !named.folder && is_reference(named))
        text += code_block(named.path, project_.head(named.path, 20)) + "\n";
    return text;
  }

  void add(Question question, const std::string& path) {
    add_part(question.context, evidence_);
    question.language = language_of(path);
    if (question.allowance.targets.empty()) question.allowance.targets = {path};
    all_.push_back(std::move(question));
  }

  void add_lines(const std::vector<std::string>& files) {
    std::vector<CodeLocation> hits = search_lines(context_, files, project_);
    // The line that an earlier step has set is not the one that is meant.
    std::erase_if(hits, [&](const CodeLocation& hit) {
      return files.empty() && std::ranges::count(changed_, hit.path) > 0;
    });
    if (!is_clear_hit(hits, context_, project_) || hits[0].score < 5) return;
    const CodeLocation& hit = hits[0];
    const std::string text = *project_.read(hit.path);
    const Lines lines = split_lines(text);
    const std::size_t at = hit.definition.begin;
    const auto parent = parent_line(lines, at);
    std::string key;
    RE2::PartialMatch(trim(lines[at]), R"(^([^=:(]*[^=:(\s]\s*[:=])[^=])", &key);
    add({.context = references() +
                    code_block(hit.path, (parent ? text_of(lines, *parent, *parent + 1) : "") +
                                             text_of(lines, at, at + 1)),
         .instruction =
             fmt::format("Write only the new version of the line `{}`.", trim(lines[at])),
         .start = key,
         .one_line = true,
         .most_tokens = 40 + (lines[at].size() / 2),
         .calls_for =
             [path = hit.path, text, at, key](std::string_view block) {
               const Lines written = split_lines(block);
               const auto line = std::ranges::find_if(written, [&](std::string_view one) {
                 return trim(one).size() > key.size() && trim(one).starts_with(key);
               });
               return line == written.end()
                          ? Calls()
                          : change_file(path, text, replace_line(text, at, *line));
             }},
        hit.path);
  }

  /// Asks for lines to append. Used only for files without sections.
  void add_ending(const std::string& path) {
    const std::string text = *project_.read(path);
    if (!is_among(language_of(path), "text makefile") ||
        has_phrase(step_.action_wording,
                   "top|start|beginning|before|after|above|below|under|sorted|order"))
      return;
    std::string context = other_named_files(path);
    add_part(context, code_block(path, utf8::tail(text, shown_whole)));
    add({.context = context,
         .instruction = fmt::format("Write only the new lines for the end of {}.", path),
         .most_tokens = 150,
         .error_prone = true,
         .calls_for =
             [path, text](std::string_view block) {
               return change_file(path, text, append_new_lines(text, block));
             }},
        path);
  }

  /// Asks to rewrite a few lines outside any function, in a file that is too long to rewrite
  /// quickly.
  void add_window(const std::vector<std::string>& files) {
    const std::vector<CodeLocation> hits = search_lines(context_, files, project_);
    if (hits.empty() || hits[0].score < (files.empty() ? 8 : 3) || (sets_value() && files.empty()))
      return;
    const std::string& path = hits[0].path;
    const std::string text = *project_.read(path);
    const Lines lines = split_lines(text);
    const std::size_t at = hits[0].definition.begin;
    if (text.size() < 300 || (is_source(path) && definition_at(lines, at))) return;
    // Extend the hit with the lines after it, up to the next blank line.
    std::size_t end = at + 1;
    while (end < lines.size() && end < at + 14 &&
           (!trim(lines[end]).empty() || (end == at + 1 && lines[at].starts_with('#'))))
      ++end;
    add({.context = references() + code_block(path, text_of(lines, at, end)),
         .instruction = "Write only the updated version of these lines.",
         .most_tokens = tokens_for(text_of(lines, at, end).size()) - 150,
         .error_prone = true,
         .calls_for =
             [path, text, at, end](std::string_view block) {
               const Lines old = split_lines(text);
               return trim(block).empty()
                          ? Calls()
                          : change_file(path, text,
                                        text_of(old, 0, at) +
                                            reindent(block, indentation_of(old[at])) +
                                            text_of(old, end, old.size()));
             }},
        path);
  }

  std::vector<CodeLocation> suspects(const std::vector<std::string>& files) {
    std::vector<CodeLocation> places = !fails_ ? context_.functions : trace_.suspects;
    std::erase_if(places, [&](const CodeLocation& place) {
      return place.definition.is_class || !context_.may_change(place.path) ||
             (!files.empty() && !fails_ && std::ranges::count(files, place.path) == 0);
    });
    if (!fails_) places.resize(std::min<std::size_t>(places.size(), 1));
    if (!places.empty()) return places;
    const bool small = files.size() == 1 && project_.read(files[0])->size() <= shown_whole;
    places = search_functions(context_, files, project_);
    // In a small file the change may need a new constant or import, so accept only a clear hit.
    if (places.empty() || (small && places[0].score < 3) || (files.empty() && places[0].score < 6))
      return {};
    std::erase_if(places, [best = places[0].score](const CodeLocation& place) {
      return place.score + 1 < best;
    });
    places.resize(std::min<std::size_t>(places.size(), 2));
    return places;
  }

  std::string code_of(const CodeLocation& place) {
    return text_of(split_lines(*project_.read(place.path)), place.definition.begin,
                   place.definition.end);
  }

  /// Formats a function for the prompt. `hide_body` keeps the model from copying the existing bug.
  std::string show(const CodeLocation& place, bool hide_body) {
    const std::string& text = *project_.read(place.path);
    const Lines lines = split_lines(text);
    const Definition& function = place.definition;
    const std::string body = hide_body ? opening_of(lines, function) +
                                             std::string(indentation_of(lines[function.begin])) +
                                             "    ...\n"
                                       : code_of(place);
    if (text.size() <= shown_whole)
      return code_block(place.path, text_of(lines, 0, function.begin) + body +
                                        text_of(lines, function.end, lines.size()));
    const auto parent =
        indentation_of(body).empty() ? std::nullopt : parent_line(lines, function.begin);
    return code_block(place.path, used_globals(lines, code_of(place)) +
                                      (parent ? text_of(lines, *parent, *parent + 1) : "") + body);
  }

  std::function<Calls(std::string_view)> replacing(const std::vector<CodeLocation>& places) {
    std::map<std::string, std::pair<std::string, std::vector<Definition>>> files;
    for (const CodeLocation& place : places) {
      files[place.path].first = *project_.read(place.path);
      files[place.path].second.push_back(place.definition);
    }
    return [files](std::string_view block) {
      Calls calls;
      for (const auto& [path, file] : files)
        for (FunctionCall& call :
             change_file(path, file.first, replace_functions(path, file.first, file.second, block)))
          calls.push_back(std::move(call));
      return calls;
    };
  }

  void add_function(const CodeLocation& place, bool hide_body) {
    const bool changes_header = has_phrase(
        step_.action_wording,
        "parameters?|arguments?|param|keyword|default|signature|accepts?|takes?|docstring");
    std::string start =
        reindent(opening_of(split_lines(*project_.read(place.path)), place.definition), "");
    // A default value in the header may be the bug.
    const bool has_default = RE2::PartialMatch(start, R"(^[^\n]*\([^\n]*= ?(\[\]|\{\}))");
    if (changes_header || has_default || place.definition.end == place.definition.begin + 1)
      start = std::string(trim(start.substr(0, start.find('('))));
    add({.context = show(place, hide_body),
         .instruction =
             fmt::format("Write only the {} function `{}`.",
                         hide_body || has_phrase(step_.verb, "implement|finish|fill") ? "complete"
                         : has_phrase(step_.verb, "add|make|extend")                  ? "updated"
                                                                                      : "corrected",
                         place.definition.name),
         .start = start,
         .most_tokens = tokens_for(code_of(place).size()),
         .calls_for = replacing({place}),
         .allowance = {.wrote_code = true}},
        place.path);
  }

  void add_functions(const std::vector<std::string>& files) {
    std::vector<CodeLocation> places = suspects(files);
    std::erase_if(places, [&](const CodeLocation& place) {
      return code_of(place).size() > longest_function;
    });
    if (places.size() > 1) {
      Question question{.instruction = "Write only the function that has to change, corrected.",
                        .start = language_of(places[0].path) == "python" ? "def" : "",
                        .allowance = {.wrote_code = true}};
      for (const CodeLocation& place : places) {
        if (const std::string part = show(place, false); !question.context.contains(part))
          add_part(question.context, part);
        question.most_tokens = std::max(question.most_tokens, tokens_for(code_of(place).size()));
        question.allowance.targets.push_back(place.path);
      }
      question.calls_for = replacing(places);
      if (question.context.size() <= brief_bytes) {
        add(std::move(question), places[0].path);
        // The model will already have tried the first function.
        std::ranges::rotate(places, places.begin() + 1);
      }
    }
    for (const CodeLocation& place : places | std::views::take(3)) add_function(place, false);
    for (const CodeLocation& place : places | std::views::take(fails_ ? 2 : 1))
      if (code_of(place).size() < (fails_ ? 600 : 200)) add_function(place, true);
  }

  void add_new_function(const std::string& path, const std::string& name) {
    const std::string text = *project_.read(path);
    const Lines lines = split_lines(text);
    const std::vector<Definition> known = definitions_in(lines);
    std::optional<Definition> owner;
    for (const Definition& one : known)
      if (one.is_class && (name.starts_with("test") || has_word(step_.text, one.name) ||
                           (!owner && has_phrase(step_.action_wording, "method"))))
        owner = one;
    std::string shown = text;
    if (text.size() > shown_whole) {
      // Show the named functions, which the new one may call, or else a neighbour for the file's
      // style.
      const Definition* last = nullptr;
      shown.clear();
      for (const Definition& one : known) {
        if (one.is_class || (owner && (one.begin < owner->begin || one.end > owner->end))) continue;
        if (has_word(step_.text, one.name) || one.name == "__init__")
          shown += text_of(lines, one.begin, one.end) + "\n";
        last = &one;
      }
      if (shown.empty() && last != nullptr)
        shown = text_of(lines, last->begin, std::min(last->end, last->begin + 15));
      if (owner) shown.insert(0, text_of(lines, owner->begin, owner->begin + 1));
    }
    const std::string language = language_of(path);
    const std::string keyword = language == "python"                 ? "def "
                                : language == "javascript" && !owner ? "function "
                                                                     : "";
    if (name == "test" && language != "python") return;
    evidence_.clear();  // A failure that says the function is missing tells the model nothing.
    add({.context = code_block(path, shown),
         .instruction = name == "test" ? "Write only the new test."
                                       : fmt::format("Write only the new function `{}`.", name),
         .start = keyword.empty() ? "" : keyword + name,
         .most_tokens = 400,
         .calls_for =
             [path, text, owner](std::string_view block) {
               return change_file(path, text, harness::add_functions(path, text, owner, block));
             },
         .allowance = {.wrote_code = true}},
        path);
  }

  std::string other_named_files(const std::string& path) {
    std::string context;
    for (const NamedPath& named : context_.paths)
      if (named.path != path && named.exists && !named.folder && context.size() < 600 &&
          !is_test(named.path))
        add_part(context, code_block(named.path, project_.head(named.path, 20)));
    return context;
  }

  void add_whole_file(const std::string& path, const std::string& text) {
    std::string context = other_named_files(path);
    if (!text.empty()) add_part(context, code_block(path, text));
    const bool keeps_comments =
        !has_phrase(step_.action_wording, fmt::format("comments?|uncomment|{}", phrases::deleting));
    add({.context = context,
         .instruction =
             fmt::format("Write the whole {}file {}.", text.empty() ? "" : "updated ", path),
         .most_tokens = text.empty() ? 600 : tokens_for(text.size()),
         .error_prone = !text.empty() &&
                        (is_source(path) || language_of(path) == "markdown" || text.size() > 300),
         .calls_for =
             [path, text, keeps_comments](std::string_view block) {
               if (trim(block).empty()) return Calls();
               return change_file(
                   path, text, keeps_comments ? with_comments_of(text, block) : std::string(block));
             },
         .allowance = {.wrote_code = is_source(path) &&
                                     (text.empty() || !definitions_in(split_lines(text)).empty())}},
        path);
  }

  const StepContext& context_;
  const Step& step_;
  const std::vector<std::string>& changed_;
  ProjectView& project_;
  bool fails_ = false;
  StackTrace trace_;
  std::string evidence_;  ///< The failing test and its output.
  std::vector<Question> all_;
};

}  // namespace

std::vector<Question> edit_questions(const StepContext& context, const std::string& failure,
                                     const std::vector<std::string>& changed,
                                     ProjectView& project) {
  return EditQuestions(context, failure, changed, project).all();
}

}  // namespace rein::harness
