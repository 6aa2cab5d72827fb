#include "policy/call_footprint.hpp"

#include <fnmatch.h>
#include <re2/re2.h>

#include <filesystem>
#include <set>
#include <span>

#include "base/shell/command_classifier.hpp"
#include "base/text.hpp"

namespace rein::policy {
namespace {

using Words = std::span<const shell::Word>;

/// Bounds on the folder entries that one call's globs may visit, and on the values of one word.
constexpr std::size_t most_entries = 100'000;
constexpr std::size_t most_values = 256;

class Tracer {
 public:
  Tracer(Footprint& print, Workspace& workspace, const std::string& root)
      : print_(print), workspace_(workspace), root_(root), folders_{root}, possible_(folders_) {}

  void add(std::vector<std::string>& paths, const std::string& spelled) {
    const auto resolved = workspace_.resolve(under(root_, spelled));
    if (resolved) paths.push_back(*resolved);
    if (spelled.starts_with('~')) return;
    std::string lexical = (std::filesystem::path(root_) / spelled).lexically_normal();
    if (lexical.size() > 1 && lexical.ends_with('/')) lexical.pop_back();
    if (resolved != lexical) paths.push_back(std::move(lexical));
  }

  /// Starts from the folder and the variables that earlier commands have left.
  void resume(const ShellState& state) {
    if (!state.folder.empty()) possible_ = folders_ = {state.folder};
    for (const std::string& variable : state.variables)
      for (const shell::Command& command : shell::parse(variable).commands)
        for (const shell::Word& assignment : command.assignments) learn(assignment);
  }

  void trace(const shell::Script& script) {
    for (const shell::Command& command : script.commands) {
      if (!command.needs_previous) folders_ = possible_;
      for (const shell::Word& assignment : command.assignments) learn(assignment);
      for (const shell::Redirect& redirect : command.redirects)
        add_word(redirect.writes ? print_.writes : print_.reads, redirect.target);
      if (command.words.size() < 2 || shell::is_wrapper(command)) continue;
      const std::string_view program = shell::program_of(command);
      const Words arguments = Words(command.words).subspan(1);
      if (is_among(program, "cd pushd"))
        enter(arguments.back());
      else if (program == "find")
        trace_find(arguments, feeds_a_writer(command, script));
      else if (is_among(program, "cp mv install rsync"))
        trace_copy(arguments, program == "mv");
      else if (!is_among(program, "echo printf"))
        trace_other(command, arguments);
    }
  }

 private:
  static bool is_option(const shell::Word& word) { return word.text.starts_with('-'); }

  static bool feeds_a_writer(const shell::Command& find, const shell::Script& script) {
    if (std::ranges::count(find.words, "-delete", &shell::Word::text) > 0) return true;
    const auto beside = [&](const shell::Command& other) {
      return other.pipeline == find.pipeline && &other != &find;
    };
    const bool starts_others = shell::has_side_effect_option(find) ||
                               std::ranges::any_of(script.commands, [&](const auto& other) {
                                 return beside(other) && shell::program_of(other) == "xargs";
                               });
    return starts_others && std::ranges::any_of(script.commands, [&](const auto& other) {
             return beside(other) && !shell::is_wrapper(other) && !shell::only_reads(other);
           });
  }

  /// Follows a `cd`. It may fail or be in a subshell, so the earlier folders remain possible.
  void enter(const shell::Word& target) {
    std::set<std::string> entered;
    for (const std::string& from : folders_)
      entered.insert(std::filesystem::path(under(from, plain(target.text)) + "/")
                         .lexically_normal()
                         .parent_path());
    folders_ = std::move(entered);
    if (possible_.size() < most_values) possible_.insert(folders_.begin(), folders_.end());
  }

  void learn(const shell::Word& assignment) {
    const auto at = assignment.text.find('=');
    if (variables_.size() < most_values)
      variables_.push_back({assignment.text.substr(0, at),
                            {assignment.text.substr(at + 1), false, assignment.glob}});
  }

  void trace_other(const shell::Command& command, Words arguments) {
    const bool writes = !shell::only_reads(command);
    const bool whole_trees = shell::changes_trees(command);
    for (const shell::Word& word : arguments) {
      if (word.text.starts_with("--exclude") || word.text.starts_with("--ignore")) continue;
      add_word(print_.reads, word);
      if (writes) add_word(print_.writes, word);
      if (whole_trees) add_word(print_.trees, word);
    }
  }

  void trace_copy(Words arguments, bool moves) {
    const auto flag = std::ranges::find_if(arguments, [](const auto& word) {
      return word.text == "-t" || word.text.starts_with("--target-directory");
    });
    const shell::Word& target =
        flag == arguments.end()
            ? arguments.back()
            : *(flag->text.contains('=') || flag + 1 == arguments.end() ? flag : flag + 1);
    std::vector<std::string> targets;
    add_word(targets, target);
    std::vector<std::string> sources;
    for (const shell::Word& word : arguments)
      if (&word != &target && !is_option(word)) add_word(sources, word);
    const bool contents = std::ranges::any_of(
        arguments, [&](const auto& word) { return &word != &target && word.text.ends_with("/."); });
    for (const std::string& source : sources) {
      print_.reads.push_back(source);
      if (moves) print_.writes.push_back(source);
      if (moves) print_.trees.push_back(source);
      // The target may be a folder, which then receives the source or, with `/.`, the source's
      // entries.
      const auto names =
          contents ? names_in(source) : std::vector{source.substr(source.rfind('/') + 1)};
      for (const std::string& folder : targets)
        for (const std::string& name : names)
          for (auto* paths : {&print_.writes, &print_.trees})
            paths->push_back(fmt::format("{}/{}", folder, name));
    }
    std::ranges::copy(targets, std::back_inserter(print_.writes));
  }

  void trace_find(Words arguments, bool writes) {
    std::vector<std::string> roots;
    const auto tests = std::ranges::find_if(arguments, is_option);
    for (const shell::Word& word : Words(arguments.begin(), tests)) add_word(roots, word);
    if (roots.empty()) add_word(roots, {"."});
    std::ranges::copy(roots, std::back_inserter(print_.reads));
    if (!writes) return;
    const auto name = std::ranges::find(arguments, "-name", &shell::Word::text);
    const bool widened = std::ranges::any_of(
        arguments, [](const auto& word) { return is_among(word.text, "-o -or ! -not"); });
    const bool by_name = !widened && name != arguments.end() && name + 1 != arguments.end();
    for (const std::string& root : roots)
      if (!by_name || !sweep(root, (name + 1)->text))
        for (auto* paths : {&print_.writes, &print_.trees}) paths->push_back(root);
  }

  /// Adds the paths that `find -name` would match. Returns false if the tree is too large to
  /// search.
  bool sweep(const std::string& folder, const std::string& pattern) {
    for (const std::string& name : names_in(folder)) {
      const std::string path = fmt::format("{}/{}", folder, name);
      if (fnmatch(pattern.c_str(), name.c_str(), 0) == 0)
        for (auto* paths : {&print_.writes, &print_.trees}) paths->push_back(path);
      const auto info = workspace_.stat(path);
      if (++visited_ > most_entries ||
          (info && info->kind == FileInfo::Kind::folder && !sweep(path, pattern)))
        return false;
    }
    return true;
  }

  std::vector<std::string> names_in(const std::string& folder) {
    const auto real = workspace_.resolve(folder);
    if (!real) return {};
    return workspace_.list(*real).value_or(std::vector<std::string>());
  }

  /// Replaces a leading $HOME with `~`, and a leading $PWD with `.`.
  static std::string plain(std::string text) {
    static const RE2 home(R"(^\$\{?HOME\}?(/|$))");
    static const RE2 here(R"(^(?:\$\{?PWD\}?|\$\(pwd\))(/|$))");
    if (text.starts_with('$') && !RE2::Replace(&text, home, "~\\1"))
      RE2::Replace(&text, here, ".\\1");
    return text;
  }

  static std::string under(const std::string& folder, const std::string& path) {
    return path.starts_with('/') || path.starts_with('~') ? path : folder + "/" + path;
  }

  void add_word(std::vector<std::string>& paths, const shell::Word& word) {
    if (word.text.size() > 4096) return;
    for (const auto& [name, value] : word.dynamic ? variables_ : decltype(variables_)()) {
      const std::string text = replace_all(replace_all(word.text, "${" + name + "}", value.text),
                                           "$" + name, value.text);
      if (text != word.text) add_word(paths, {text, false, word.glob || value.glob});
    }
    std::vector<std::string> names{word.text};
    // --file=PATH, of=PATH, curl's @PATH and git's REVISION:PATH
    if (const auto at = word.text.find_first_of("=@:"); at != std::string::npos)
      names.push_back(word.text.substr(at + 1));
    if (const auto open = word.text.find('{'), close = word.text.find('}');
        word.dynamic && open < close && close != std::string::npos)
      for (const std::string_view choice :
           split(std::string_view(word.text).substr(open + 1, close - open - 1), ','))
        names.push_back(
            word.text.substr(0, open).append(choice).append(word.text.substr(close + 1)));
    for (const std::string& name : names) {
      if (name.empty()) continue;
      for (const std::string& folder : folders_) {
        const std::string path = under(folder, plain(name));
        add(paths, path);
        if (word.glob) expand(paths, path, 0);
      }
    }
  }

  /// Adds the paths that the wildcards in `path` expand to, starting at position `from`.
  void expand(std::vector<std::string>& paths, const std::string& path, std::size_t from) {
    const auto wild = path.find_first_of("*?[", from);
    if (wild == std::string::npos) return add(paths, path);
    const std::size_t start = path.rfind('/', wild) + 1;
    const std::size_t end = std::min(path.find('/', wild), path.size());
    for (const std::string& name : names_in(path.substr(0, start))) {
      if (++visited_ > most_entries) return;
      if (fnmatch(path.substr(start, end - start).c_str(), name.c_str(), FNM_PERIOD) == 0)
        expand(paths, path.substr(0, start) + name + path.substr(end), start + name.size());
    }
  }

  Footprint& print_;
  Workspace& workspace_;
  std::string root_;
  std::set<std::string> folders_;   ///< The folders in which the current command may run.
  std::set<std::string> possible_;  ///< The folders in which any command so far may have run.
  std::vector<std::pair<std::string, shell::Word>> variables_;
  std::size_t visited_ = 0;
};

}  // namespace

Footprint footprint_of(const Proposal& proposal, Workspace& workspace) {
  const Effect& effect = proposal.effect;
  Footprint print{.tool = lower(proposal.call.name),
                  .subject = effect.subject,
                  .kind = effect.kind,
                  .foreign = effect.foreign};
  Tracer tracer(print, workspace,
                proposal.agent.root.empty() ? workspace.root() : proposal.agent.root);
  if (effect.kind == Effect::Kind::read || effect.kind == Effect::Kind::write) {
    // A write counts as a read too: an edit's errors quote the file.
    print.reads.push_back(effect.subject);
    tracer.add(print.reads, effect.spelled);
    if (effect.kind == Effect::Kind::write) print.writes = print.reads;
  } else if (effect.kind == Effect::Kind::execute) {
    print.written = shell::parse(effect.subject);
    print.unwrapped = shell::unwrap(print.written);
    if (effect.shell) tracer.resume(*effect.shell);
    tracer.trace(print.unwrapped);
  } else if (effect.confined) {
    for (const std::string& folder : effect.confined->read) tracer.add(print.reads, folder);
    for (const std::string& folder : effect.confined->write)
      for (auto* paths : {&print.reads, &print.writes, &print.trees}) tracer.add(*paths, folder);
  } else if (effect.kind == Effect::Kind::declared) {
    tracer.trace(shell::unwrap(shell::parse(effect.spelled)));
  }
  return print;
}

}  // namespace rein::policy
