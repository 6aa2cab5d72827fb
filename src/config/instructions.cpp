#include "config/instructions.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "api/workspace.hpp"
#include "base/glob.hpp"
#include "base/limits.hpp"
#include "base/markdown_spans.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "config/front_matter.hpp"

namespace rein::config {
namespace {

constexpr std::size_t deepest_import = 5;
constexpr std::size_t most_imports = 1000;  ///< Mentions that are looked up, in each file.
constexpr std::size_t most_instruction_bytes = 256 * limits::kib;

/// Finds `stem`.md in `folder`, trying the usual capitalisations. Returns an empty path if missing.
std::string find(const std::string& folder, std::string_view stem) {
  const std::string small = lower(stem);
  for (const std::string& name : {fmt::format("{}.md", stem), fmt::format("{}.MD", stem),
                                  small + ".md", fmt::format("{}{}.md", stem[0], small.substr(1))})
    if (std::string path = fmt::format("{}/{}", folder, name); os::exists(path)) return path;
  // A broken link is reported when it cannot be read.
  const std::string usual = fmt::format("{}/{}.md", folder, stem);
  return os::link_target(usual) ? usual : std::string();
}

/// Returns the paths that `text` mentions with `@` outside code, starting from `folder`.
std::vector<std::string> imports_in(std::string_view text, const std::string& folder) {
  std::vector<std::string> paths;
  if (!text.contains('@')) return paths;
  for (const markdown::SourceSpan& span : markdown::spans_of(text)) {
    if (span.kind != markdown::SourceSpan::Kind::prose) continue;
    for (const std::string& mention : markdown::mentions_in(span.text))
      if (paths.size() < most_imports)
        paths.push_back(
            (std::filesystem::path(folder) / os::expand_home(mention)).lexically_normal().native());
  }
  return paths;
}

bool applies_to_any(const Instructions::ScopedRule& rule, const std::vector<std::string>& paths) {
  return std::ranges::any_of(rule.patterns, [&](std::string_view pattern) {
    if (pattern.ends_with('/')) pattern.remove_suffix(1);
    const std::string anchored = (pattern.starts_with('/') ? "." : "") + std::string(pattern);
    const RE2 regex(glob_regex(anchored) + "(?:/.*)?", RE2::Quiet);
    return std::ranges::any_of(paths, [&](const std::string& path) {
      return path.starts_with(rule.base + "/") &&
             RE2::FullMatch(path.substr(rule.base.size() + 1), regex);
    });
  });
}

class InstructionLoader {
 public:
  /// `at_start` is null while the instructions for the system prompt are loaded.
  InstructionLoader(const SetupReader& reader, const Instructions* at_start)
      : reader_(reader), at_start_(at_start) {}

  void add_user(const Folders& folders) {
    add({find(folders.config, "AGENTS"), false, "your instructions"});
    const std::string claude = os::expand_home("~/.claude");
    add({find(claude, "CLAUDE"), false, "your instructions"});
    add_rules({claude + "/rules"}, reader_.root());
  }

  void add_folder(const std::string& folder) {
    const std::string as = at_start_ != nullptr
                               ? "instructions, once the model works in " + os::shorten_home(folder)
                               : "instructions";
    const std::string agents = find(folder, "AGENTS");
    const std::string claude = find(folder, "CLAUDE");
    add({agents, true, as});
    if (agents.empty() || !has(agents) || claude.empty() || supplements(claude, agents))
      add({claude, true, as});
    else
      loaded_.skip(
          claude, "AGENTS.md beside it takes its place. Put the line @AGENTS.md in it to use both");
    if (os::resolve(os::home_folder(), "/") != folder && os::is_folder(folder + "/.claude")) {
      add({find(folder + "/.claude", "CLAUDE"), true, as});
      add_rules({folder + "/.claude/rules", true}, folder);
    }
    if (const std::string local = folder + "/CLAUDE.local.md";
        os::exists(local) || os::link_target(local))
      add({local, true, as});
  }

  /// Adds the scoped rules that match, including those that have just been found.
  void add_matching_rules(const std::vector<std::string>& paths) {
    std::vector<Instructions::ScopedRule> rules = at_start_->scoped_rules;
    std::ranges::move(std::exchange(loaded_.scoped_rules, {}), std::back_inserter(rules));
    for (const Instructions::ScopedRule& rule : rules)
      if (applies_to_any(rule, paths))
        add({.path = rule.path, .of_project = rule.of_project, .as = "a rule", .is_rule = true});
  }

  Instructions finish() { return std::move(loaded_); }

 private:
  struct Source {
    std::string path;  ///< Empty if there is no such file.
    bool of_project = false;
    std::string as;
    bool is_rule = false;
    std::string rule_base;  ///< If set, a rule with `paths` is put aside.
    std::size_t depth = 0;  ///< The number of imports that lead to it.
  };

  [[nodiscard]] bool has(const std::string& path) const {
    const std::string real = os::resolve(path, "/").value_or("");
    return loaded_.resolved.contains(real) ||
           (at_start_ != nullptr && at_start_->resolved.contains(real));
  }

  /// Whether a CLAUDE.md imports the AGENTS.md beside it, or is that file under another name.
  [[nodiscard]] bool supplements(const std::string& claude, const std::string& agents) const {
    if (has(claude)) return true;
    const auto real = reader_.locate(claude, true);
    const std::string text =
        real ? read_text_start(*real, limits::instructions_file).value_or("") : "";
    return std::ranges::count(imports_in(text, os::parent_of(claude)), agents) > 0;
  }

  void add_rules(const SetupFolder& folder, const std::string& base) {
    for (const std::string& file : reader_.markdown_in(folder, loaded_))
      add({fmt::format("{}/{}", folder.path, file), folder.of_project, "a rule", true, base});
  }

  void add(const Source& source) {
    if (source.path.empty()) return;
    if (const Result<> added = try_adding(source); !added)
      loaded_.refuse(source.path, added.error().text() +
                                      (source.depth > 0 ? fmt::format(" ({})", source.as) : ""));
  }

  Result<> try_adding(const Source& source) {
    const std::string& path = source.path;
    if (has(path)) {
      if (source.depth == 0 && std::ranges::count(loaded_.found, path, &FoundFile::path) == 0)
        loaded_.use(path, "another name for a file that is used");
      return {};
    }
    const std::string real =
        REIN_TRY(reader_.locate(path, source.of_project, source.depth > 0 || at_start_ != nullptr));
    if (source.depth > deepest_import)
      return fail(fmt::format("it is past the limit of {} nested imports", deepest_import));
    // UTF-16 takes up to twice the bytes.
    std::string text = REIN_TRY(read_text_start(real, (2 * limits::instructions_file) + 4));
    if (source.is_rule) {
      const MarkdownFile rule(text);
      if (auto patterns = rule.list("paths"); !patterns.empty() && !source.rule_base.empty()) {
        loaded_.use(path, "a rule, once the model works on " + some_of(patterns, 4, 60));
        loaded_.scoped_rules.push_back(
            {path, source.of_project, source.rule_base, std::move(patterns)});
        return {};
      }
      text = rule.body();
    }
    if ((source.depth > 0 || source.is_rule) && bytes_ >= most_instruction_bytes)
      return fail("the instructions before it have reached the limit of 256 KiB");

    std::vector<std::string> gaps;
    if (text.size() > limits::instructions_file) {
      gaps.emplace_back("it is cut at the limit of 64 KiB");
      loaded_.warnings.push_back(fmt::format("{} is cut at the limit of 64 KiB", path));
      text = cut_end(text, limits::instructions_file, "\n[cut at 64 KiB]");
    }
    text = std::string(trim(text));
    loaded_.resolved.insert(real);
    if (text.empty()) {
      loaded_.skip(path, "it is empty");
      return {};
    }
    bytes_ += text.size();
    loaded_.files.push_back({path, text});
    add_imports(source, real, text, gaps);
    loaded_.use(path, source.as, gaps);
    return {};
  }

  void add_imports(const Source& source, const std::string& real, std::string_view text,
                   std::vector<std::string>& gaps) {
    // A file in the project counts as the project's, even if the user's own file imports it.
    const bool of_project = source.of_project || is_within(real, reader_.root());
    const std::string as = "imported by " + os::shorten_home(source.path);
    std::set<std::string> tried;
    const std::vector<std::string> beside_link = imports_in(text, os::parent_of(source.path));
    const std::vector<std::string> beside_file = imports_in(text, os::parent_of(real));
    for (std::size_t at = 0; at < beside_file.size(); ++at) {
      const std::string& path = os::exists(beside_file[at]) ? beside_file[at] : beside_link[at];
      // Most other mentions are of people and packages.
      const bool is_file = os::exists(path) ? !os::is_folder(path) : lower(path).ends_with(".md");
      if (!is_file || !tried.insert(path).second) continue;
      add({.path = path, .of_project = of_project, .as = as, .depth = source.depth + 1});
      if (!has(path)) gaps.push_back("it cannot import " + os::shorten_home(path));
    }
  }

  const SetupReader& reader_;
  const Instructions* at_start_;
  Instructions loaded_;
  std::size_t bytes_ = 0;
};

}  // namespace

bool is_foreign_folder(std::string_view name) {
  return is_among(name, ".git .claude .venv node_modules site-packages") ||
         name == worktrees_folder;
}

Instructions load_instructions(const Folders& folders, const SetupReader& reader) {
  InstructionLoader loader(reader, nullptr);
  loader.add_user(folders);
  for (const std::string& folder : reader.chain()) loader.add_folder(folder);
  return loader.finish();
}

Instructions instructions_for(const std::vector<std::string>& paths, const Instructions& at_start,
                              const SetupReader& reader) {
  InstructionLoader loader(reader, &at_start);
  const std::vector<std::string> chain = reader.chain();
  std::set<std::string> visited(chain.begin(), chain.end());
  for (const std::string& path : paths) {
    if (!path.starts_with(reader.root() + "/")) continue;
    std::string folder = reader.root();
    for (const std::string_view name :
         split(std::string_view(path).substr(folder.size() + 1), '/')) {
      folder.append("/").append(name);
      if (std::ranges::count(chain, folder) > 0) continue;
      if (is_foreign_folder(name) || !os::is_folder(folder) || os::link_target(folder)) break;
      if (visited.insert(folder).second) loader.add_folder(folder);
    }
  }
  loader.add_matching_rules(paths);
  return loader.finish();
}

}  // namespace rein::config
