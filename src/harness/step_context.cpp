#include "harness/step_context.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "base/glob.hpp"
#include "base/text.hpp"
#include "harness/described_files.hpp"

namespace rein::harness {
namespace {

using Topic = StepContext::Topic;

constexpr std::string_view folder_noun = "folder|directory|dir|subfolder|subdirectory";

/// Removes a label such as "Bug report:" from the start of a clause.
std::string without_label(std::string text) {
  RE2::Replace(&text, R"((?i)^(\w+ )?(bug|report|ticket|issue|problem):)", "");
  return text;
}

/// Whether the mention is text to add to or remove from a file, even if it looks like a path.
bool is_content(const Mention& mention) {
  if (ends_with_phrase(mention.before, "replace") && starts_with_phrase(mention.after, "with"))
    return has_phrase(mention.after, "in|across|throughout|everywhere");
  return ends_with_phrase(
             mention.before,
             "(add|append|remove|insert|ignore)( an?| the)?( line| entry| pattern| rule)?( "
             "for)?") &&
         (starts_with_phrase(mention.after, "(to|from|in)( the| our| my)? _") ||
          has_phrase(mention.before, "ignore"));
}

bool is_in_result_position(const Mention& mention, std::string_view verb) {
  if (ends_with_phrase(mention.before, "named|called|new( file)?") ||
      ends_with_phrase(mention.before,
                       "(create|touch|write|generate|produce|need|want|build)( an?| the| one)?(,? "
                       "\\w+,?){0,3}") ||
      ends_with_phrase(mention.before, "(make|add) an?( \\w+){0,2}"))
    return !ends_with_phrase(mention.before, "of|from|for|under|inside|using") &&
           (!ends_with_phrase(mention.before, "in") || has_phrase(verb, "write|save|put|store"));
  if (verb == "replace" && ends_with_phrase(mention.before, "replace _ with") &&
      !has_phrase(mention.after, "in|across|throughout|everywhere"))
    return true;
  if (is_setting(verb)) return false;
  return ends_with_phrase(mention.before,
                          fmt::format("(to|into|as|at)( an?| the| one)?( new| single)?( file| {})?",
                                      folder_noun)) ||
         (ends_with_phrase(mention.before, "in( an?| the)?( file)?") &&
          (has_phrase(mention.before, "save|put|store|write|record|need|want|like") ||
           starts_with_phrase(mention.before, "(just|only) the")) &&
          !has_phrase(mention.after, "to|into"));
}

/// Finds the file or folder whose path ends in `name`. The request's other words break ties.
std::string find_by_name(const std::string& name, bool folders, const Keywords& keywords,
                         ProjectView& project) {
  std::map<std::string, int> scores;
  const auto consider = [&](std::string_view path) {
    scores[std::string(path)] =
        (10 * overlap(keywords, path)) - static_cast<int>(std::ranges::count(path, '/'));
  };
  const bool by_stem = has_phrase(name, "readme|changelog|license|gitignore|makefile|dockerfile") &&
                       !name.contains('.');
  for (const std::string& file : project.files()) {
    const std::string path = "/" + file;
    if (const auto at = path.find("/" + name + "/"); folders && at != std::string::npos)
      consider(std::string_view(file).substr(0, at + name.size()));
    if (path.ends_with("/" + name) ||
        (by_stem && replace_all(lower(stem_of(file)), ".", "") == lower(name)))
      consider(file);
  }
  if (scores.size() > 2 && !by_stem)
    for (const std::string& word : keywords | std::views::take(10))
      for (const std::string& path :
           project.containing(fmt::format(R"((?i)(^|[^\w-]){}\w{{0,3}}($|[^\w-]))", word)))
        if (scores.contains(path)) scores[path] += 3;
  return scores.empty() ? "" : std::ranges::max_element(scores, {}, [](const auto& one) {
                                 return one.second;
                               })->first;
}

std::optional<NamedPath> resolve(const Mention& mention, std::string_view verb,
                                 const Keywords& keywords, ProjectView& project,
                                 bool is_computing = false) {
  std::string name = mention.text;
  RE2::Replace(&name, R"((::.*|:\d+)$)", "");
  RE2::Replace(&name, R"(^\./)", "");
  const bool called_folder =
      name.ends_with('/') || starts_with_phrase(mention.after, folder_noun) ||
      ends_with_phrase(mention.before, fmt::format("({})( named| called)?", folder_noun));
  const bool called_package = starts_with_phrase(mention.after, "package");
  const bool called_file =
      ends_with_phrase(mention.before, "file( named| called)?|link (named|called)") &&
      !name.contains(' ');
  const bool shaped = looks_like_path(name) || called_folder || called_file;
  while (name.ends_with('/')) name.pop_back();
  if (name.empty() || name.contains('\n') || name.starts_with('/') || name.contains("..") ||
      (mention.plain && !shaped && !called_package) ||
      starts_with_phrase(mention.after, "branch|tag") ||
      ends_with_phrase(mention.before, "(branch|tag|message)( named| called)?") ||
      is_content(mention))
    return std::nullopt;
  NamedPath named{name, &mention, project.exists(name), called_folder,
                  is_in_result_position(mention, verb)};
  // A trailing ", in FILE" names the output: "List the names. One on each line, in names.txt."
  if (!named.exists && !called_folder && is_computing &&
      ends_with_phrase(mention.before, ".*, in") && mention.after.empty())
    named.is_result = true;
  const bool adds_to_it = has_phrase(verb, "add|append|insert|prepend") &&
                          ends_with_phrase(mention.before, "to( the)?");
  if (!named.exists && (!named.is_result || adds_to_it))
    if (std::string found = find_by_name(
            name, called_folder || called_package || name.contains('/'), keywords, project);
        !found.empty()) {
      named.path = std::move(found);
      named.exists = true;
    }
  if (named.exists) named.folder = project.is_folder(named.path);
  const bool in_known_folder = name.contains('/') && !name.contains(' ') &&
                               project.is_folder(name.substr(0, name.find('/')));
  if (named.exists || shaped || in_known_folder) return named;
  return std::nullopt;
}

/// Among files with the same name, "the one whose name is X" selects the file and not a line, so
/// drop those words from the search.
void drop_selector(StepContext& context) {
  static const RE2 selector(R"((?i)\b(?:whose|where(?: the)?) (\w+ is \S+))");
  const bool has_namesakes = std::ranges::any_of(context.paths, [](const NamedPath& named) {
    return named.exists && !named.folder && named.path != named.mention->text;
  });
  std::string words;
  if (!has_namesakes || !RE2::PartialMatch(context.step.text, selector, &words)) return;
  for (const std::string& word : keywords_of(words)) context.keywords.erase(word);
  for (const Mention* value : context.values())
    if (ends_with_phrase(value->before, "(whose|where( the)?) \\w+ is"))
      context.background.push_back(value);
}

void refine_paths(StepContext& context, ProjectView& project) {
  // Drop a name such as `console.log` that looks like a path but is called in a named source file.
  const std::vector<NamedPath> named = context.paths;
  std::erase_if(context.paths, [&](const NamedPath& absent) {
    return !absent.exists && !absent.is_result &&
           std::ranges::any_of(named, [&](const NamedPath& file) {
             return file.exists && is_source(file.path) &&
                    project.read(file.path).value_or("").contains(absent.path + "(");
           });
  });
  // A new name without a folder stays beside the old one.
  if (context.paths.size() > 1 &&
      (context.step.verb == "rename" ||
       has_phrase(context.step.wording, "same (folder|directory)|next to it|beside it"))) {
    const std::string source = context.paths[0].path;
    for (NamedPath& one : context.paths)
      if (one.is_result && !one.exists && !one.path.contains('/')) {
        one.path.insert(0, source.substr(0, source.rfind('/') + 1));
        one.exists = project.exists(one.path);
      }
  }
  // A bare word may name a top-level folder.
  static const RE2 place(R"(\b(?:in|under|inside) ([a-z][\w-]+)\b)");
  re2::StringPiece rest(context.step.action_wording);
  for (std::string word; RE2::FindAndConsume(&rest, place, &word);)
    if (std::ranges::count(context.paths, word, &NamedPath::path) == 0 && project.is_folder(word))
      context.paths.push_back({word, nullptr, true, true});
}

/// Whether the mention is an exception, as in "except for the ones under tests/".
bool is_excepted(const Mention& mention) {
  // In "all except a.txt to backup/", the exception ends before the destination.
  return !ends_with_phrase(mention.before, "(to|into|with|as|from|at)( the| an?)?( \\w+)?") &&
         (ends_with_phrase(mention.before,
                           fmt::format("({})( \\w+| _,){{0,6}}", phrases::excepting)) ||
          ends_with_phrase(mention.before, "without( the| its)?"));
}

void note_constraints(const ParsedRequest& request, StepContext& context, ProjectView& project) {
  for (const Step& step : request.steps)
    for (const Clause& clause : step.clauses)
      for (const Mention& mention : clause.mentions) {
        const bool excepted = is_excepted(mention);
        if (clause.role != Clause::Role::constraint && !excepted) continue;
        const auto named = resolve(mention, "", context.keywords, project);
        if (!named || !named->exists) continue;
        const bool forbidden = ends_with_phrase(
            mention.before,
            "(change|changing|touch|touching|modify|modifying|edit|editing|alter)( "
            "anything in| anything under| the)?( _,?( or| and)?)*");
        const bool left =
            ends_with_phrase(mention.before, "(leave|keep)( the)?( _,?( or| and)?)*") &&
            has_phrase(mention.after, "alone|as|unchanged|untouched|intact");
        const bool declared = starts_with_phrase(
            mention.after, "(is|are) off limits|(is|are)(n't| not) part of|aren't part of");
        if (forbidden || left || declared || excepted) context.untouchable.push_back(named->path);
        if (has_phrase(mention.before, "keep|delete|remove")) context.kept.push_back(named->path);
      }
}

void note_functions(StepContext& context, ProjectView& project) {
  Keywords near = context.keywords;
  for (const Mention* mention : context.values()) {
    const std::string name = symbol_in(*mention);
    const bool listed = std::ranges::any_of(context.functions, [&](const CodeLocation& place) {
      return place.definition.name == name;
    });
    if (name.empty() || listed || context.functions.size() == 4) continue;
    std::vector<CodeLocation> found = find_definitions(name, near, project);
    // For `console.log`, accept only a `log` that belongs to a module or class `console`.
    if (std::string owner; RE2::PartialMatch(mention->text, R"((\w+)\.\w+(\(|$))", &owner))
      std::erase_if(found, [&](const CodeLocation& place) {
        return stem_of(place.path) != owner &&
               !lower(*project.read(place.path)).contains("class " + lower(owner));
      });
    const auto in_named_file = std::ranges::find_if(found, [&](const CodeLocation& place) {
      return std::ranges::count(context.paths, place.path, &NamedPath::path) > 0;
    });
    if (!found.empty())
      context.functions.push_back(in_named_file == found.end() ? found[0] : *in_named_file);
  }
}

}  // namespace

bool is_setting(std::string_view verb) {
  return has_phrase(verb, phrases::setting) || has_phrase(verb, "replace|update|fix|correct|point");
}

std::string pattern_in(const Mention& mention) {
  if ((RE2::FullMatch(mention.text, R"(\.\w{1,5})") && !looks_like_path(mention.text)) ||
      (looks_like_path(mention.text) && ends_with_phrase(mention.before, "end(s|ing)? (in|with)")))
    return "*" + mention.text;
  return RE2::FullMatch(mention.text, R"([\w./-]*\*[\w./*-]*)") && mention.text.size() > 2
             ? mention.text
             : "";
}

bool matches_glob(std::string_view path, std::string_view pattern) {
  return RE2::FullMatch(path, RE2(glob_regex(pattern), RE2::Quiet));
}

std::string symbol_in(const Mention& mention) {
  std::string name;
  RE2::FullMatch(mention.text, R"((?:\w+(?:\.|::))*([A-Za-z_]\w*)(?s:\(.*)?)", &name);
  const bool called_code =
      starts_with_phrase(mention.after, "function|method|class") ||
      ends_with_phrase(mention.before, "(function|method|class)( named| called)?");
  return mention.quoted || is_distinctive(name) || called_code || mention.text.contains('.') ? name
                                                                                             : "";
}

std::vector<CodeLocation> find_definitions(const std::string& name, const Keywords& near,
                                           ProjectView& project) {
  std::vector<std::string> paths = project.containing(fmt::format(
      R"(\b(def|function|fn|func|class)\b.*\b{0}\b|\b{0} = (async )?(function|\(|\w+ =>)|^[^=(]*\b{0} ?\(.*\{{\s*$)",
      name));
  std::erase_if(paths, [](const std::string& path) { return !is_source(path); });
  std::ranges::stable_sort(paths, {}, [&](const std::string& path) {
    return std::pair(is_test(path), -overlap(near, path));
  });
  std::vector<CodeLocation> found;
  for (const std::string& path : paths | std::views::take(3))
    for (Definition& one : definitions_in(split_lines(project.read(path).value_or(""))))
      if (one.name == name) found.push_back({path, std::move(one)});
  return found;
}

const NamedPath* StepContext::path_of(const Mention& mention) const {
  const auto found = std::ranges::find(paths, &mention, &NamedPath::mention);
  return found == paths.end() ? nullptr : &*found;
}

bool StepContext::concerns(std::string_view path) const {
  const bool fits = patterns.empty() || std::ranges::any_of(patterns, [&](const std::string& one) {
                      return matches_glob(path, one);
                    });
  bool has_place = false;
  for (const NamedPath& named : paths) {
    if (path == named.path || (!named.exists && path.ends_with("/" + named.path))) return true;
    if (is_within(path, named.path) && (fits || !named.exists)) return true;
    has_place = has_place || (named.folder && named.exists && !named.is_result);
  }
  return fits && !patterns.empty() && !has_place;
}

bool StepContext::is_limited_to_folder() const {
  return paths.size() == 1 && paths[0].folder && paths[0].mention != nullptr &&
         ends_with_phrase(paths[0].mention->before,
                          "(throughout|across|under|everywhere in|only in)( the)?") &&
         !has_phrase(step.action_wording, "tests?|docs|documentation");
}

bool StepContext::may_change(std::string_view path) const {
  return std::ranges::none_of(untouchable,
                              [&](const std::string& one) { return is_within(path, one); });
}

bool StepContext::says_only(std::string_view words) const {
  std::string known(words);
  for (const Mention* mention : step.mentions()) known += " " + lower(mention->text);
  for (const NamedPath& named : paths) known += " " + lower(named.path);
  // An exception for a path does not count, since `may_change` already holds it.
  std::string wording = step.action_wording;
  if (!untouchable.empty())
    RE2::Replace(&wording,
                 fmt::format(R"(\b({}) [^_,]*_(,? (and |or )?_)*(, (those|these|they) are.*)?)",
                             phrases::excepting),
                 "");
  return has_only_words(wording, known);
}

void StepContext::keep_ordered_paths() {
  const auto is_background = [&](const NamedPath& named) {
    return std::ranges::any_of(step.clauses, [&](const Clause& clause) {
      return clause.role == Clause::Role::context &&
             std::ranges::any_of(clause.mentions,
                                 [&](const Mention& one) { return &one == named.mention; });
    });
  };
  if (std::ranges::all_of(paths, is_background) ||
      has_phrase(step.action_wording, "it|them|those|both"))
    return;
  for (const NamedPath& named : paths)
    if (is_background(named)) background.push_back(named.mention);
  std::erase_if(paths, is_background);
}

std::vector<const Mention*> StepContext::values() const {
  std::vector<const Mention*> all = step.mentions();
  std::erase_if(all, [&](const Mention* mention) {
    return path_of(*mention) != nullptr || std::ranges::count(background, mention) > 0 ||
           (!pattern_in(*mention).empty() && !is_content(*mention));
  });
  return all;
}

StepContext resolve_step(const ParsedRequest& request, const Step& step, std::string_view earlier,
                         ProjectView& project) {
  StepContext context{.step = step};
  for (const Clause& clause : step.clauses)
    if (clause.role != Clause::Role::constraint)
      context.keywords.merge(keywords_of(without_label(clause.text)));
  for (const Clause::Role role : {Clause::Role::action, Clause::Role::context})
    for (const Clause& clause : step.clauses)
      for (const Mention& mention : clause.mentions) {
        if (clause.role != role) continue;
        if (is_excepted(mention)) {
          context.background.push_back(&mention);
          continue;
        }
        const std::string& text = mention.text;
        if (text.starts_with("~/") || text.starts_with("../") || text.starts_with("/tmp/") ||
            (text.starts_with('/') && looks_like_path(text) &&
             !ends_with_phrase(mention.before, "to|from|with")))
          context.leaves_project = true;
        if (std::string pattern = pattern_in(mention); !pattern.empty() && !project.exists(text)) {
          if (!is_content(mention)) context.patterns.push_back(std::move(pattern));
        } else if (auto named = resolve(mention, clause.verb, context.keywords, project,
                                        has_phrase(step.verb, phrases::computing))) {
          context.paths.push_back(std::move(*named));
        }
      }
  // Do not search for the new value, because the target does not contain it yet.
  for (const Mention* value : context.values())
    if (is_setting(step.verb) && ends_with_phrase(value->before, "to"))
      for (const std::string& word : keywords_of(value->text)) context.keywords.erase(word);
  drop_selector(context);
  refine_paths(context, project);
  note_constraints(request, context, project);
  note_functions(context, project);
  if (std::string path = described_file(context, project); !path.empty())
    context.paths.push_back({std::move(path), nullptr, true});
  if (context.functions.empty() &&
      (has_phrase(step.action_wording, "it|them") ||
       (context.paths.empty() &&
        !has_phrase(step.action_wording, "in the (package|module|code|docs|tests)"))) &&
      !earlier.empty()) {
    // The most recently named path is the likeliest referent.
    const ParsedRequest before = parse_request(earlier);
    std::vector<NamedPath> referents;
    for (const Step& one : before.steps)
      for (const Mention* mention : one.mentions())
        if (auto named = resolve(*mention, "", context.keywords, project); named && named->exists)
          referents.push_back({named->path, nullptr, true, named->folder});
    const bool all = has_phrase(step.action_wording, "them|both");
    for (NamedPath& one : referents)
      if (all || &one == &referents.back()) context.paths.push_back(std::move(one));
    if (has_phrase(step.action_wording, "it|that")) context.keywords.merge(keywords_of(earlier));
  }
  context.topic = topic_of(context, project);
  if (context.topic == Topic::data)
    for (std::string& path : described_inputs(context, project))
      context.paths.push_back({std::move(path), nullptr, true});
  if (step.verb == "commit") context.keep_ordered_paths();
  return context;
}

}  // namespace rein::harness
