#include "config/skills.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "config/front_matter.hpp"

namespace rein::config {
namespace {

constexpr std::size_t longest_description = 1024;
constexpr std::size_t deepest_skill = 3;

class SkillCollector {
 public:
  explicit SkillCollector(const SetupReader& reader) : reader_(reader) {}

  /// Adds the skills in a folder, and in those of its subfolders that only group skills.
  void add_skills(const SetupFolder& folder, std::size_t depth = 1) {
    for (const std::string& name : os::names_in(folder.path)) {
      const std::string path = fmt::format("{}/{}", folder.path, name);
      const std::vector<std::string> files = os::names_in(path);
      const auto file = std::ranges::find(files, std::string("skill.md"), lower);
      const std::size_t reported = found_.found.size();
      if (file != files.end())
        add_skill(fmt::format("{}/{}", path, *file), folder.of_project);
      else if (depth == 1 && lower(name).ends_with(".md") && lower(name) != "readme.md")
        found_.skip(path, "a skill must be a folder with a SKILL.md");
      else if (depth < deepest_skill && !name.starts_with('.') && name != "node_modules" &&
               !os::link_target(path))
        add_skills({path, folder.of_project}, depth + 1);
      if (depth > 1 || found_.found.size() > reported || name.starts_with('.')) continue;
      if (!os::exists(path))
        found_.refuse(path, "it links to something that does not exist");
      else if (os::is_folder(path) && file == files.end())
        found_.skip(path, "it has no SKILL.md");
    }
  }

  /// Adds a skill file, or all skills at any depth in a folder. Does not follow symlinks.
  void add_tree(const std::string& path, const std::string& prefix) {
    if (os::link_target(path)) return;
    if (lower(path).ends_with("/skill.md")) add_skill(path, false, prefix);
    for (const std::string& name : os::names_in(path))
      add_tree(fmt::format("{}/{}", path, name), prefix);
  }

  void add_templates(const SetupFolder& folder) {
    for (const std::string& file : reader_.markdown_in(folder, found_)) {
      const std::string path = fmt::format("{}/{}", folder.path, file);
      if (const Result<> added = add_template(path, file, folder.of_project); !added)
        found_.refuse(path, added.error().text());
    }
  }

  Skills finish() {
    std::ranges::sort(found_.all, {}, &Skill::name);
    return std::move(found_);
  }

 private:
  void add_skill(const std::string& path, bool of_project, const std::string& prefix = {}) {
    if (const Result<> added = try_skill(path, of_project, prefix); !added)
      found_.refuse(path, added.error().text());
  }

  Result<> try_skill(const std::string& path, bool of_project, const std::string& prefix) {
    const MarkdownFile file(REIN_TRY(reader_.read(path, of_project)));
    // Claude Code needs no front matter, but the Agent Skills format does.
    if (!file.has_front_matter() && (file.body().empty() || !path.contains("/.claude/skills/")))
      return fail("it has no `description`", "Put one between two lines of --- at its top.");
    const std::string folder = os::parent_of(path);
    Skill skill = described_by(file, path);
    skill.name = file.text("name");
    if (!is_usable_name(skill.name))
      skill.name = REIN_TRY(name_from(std::filesystem::path(folder).filename()));
    skill.name.insert(0, prefix);
    skill.folder = REIN_TRY(os::resolve(folder, "/"));
    skill.variables["CLAUDE_SKILL_DIR"] = skill.folder;
    // The sandbox shows the folder that a link in ~/.claude leads to, and not the link.
    if (const std::string spelled = os::shorten_home(folder);
        spelled.starts_with('~') && skill.folder != folder)
      skill.body = replace_all(skill.body, spelled + "/", skill.folder + "/");
    skill.for_model = !file.flag("disable-model-invocation", false);
    skill.for_user = file.flag("user-invocable", true);
    keep(std::move(skill), file, "the skill ");
    return {};
  }

  Result<> add_template(const std::string& path, const std::string& below, bool of_project) {
    const MarkdownFile file(REIN_TRY(reader_.read(path, of_project)));
    Skill command = described_by(file, path);
    command.name = REIN_TRY(name_from(replace_all(below.substr(0, below.size() - 3), "/", ":")));
    keep(std::move(command), file, "the command /");
    return {};
  }

  [[nodiscard]] Skill described_by(const MarkdownFile& file, const std::string& path) const {
    const std::string description(
        trim(fmt::format("{} {}", file.text("description"), file.text("when_to_use"))));
    return {.description = description.empty() ? excerpt(file.body(), 100)
                                               : excerpt(description, longest_description),
            .body = file.body(),
            .path = path,
            .argument_hint = excerpt(file.text("argument-hint"), 80),
            .argument_names = file.list("arguments", " "),
            .variables = {{"CLAUDE_PROJECT_DIR", reader_.root()}}};
  }

  void keep(Skill skill, const MarkdownFile& file, std::string_view kind) {
    const auto [first, is_new] = paths_.try_emplace(lower(skill.name), skill.path);
    if (is_new) {
      found_.use(skill.path, fmt::format("{}{}", kind, skill.name),
                 file.without_effect(
                     "allowed-tools disallowed-tools model effort context agent hooks paths"));
      found_.all.push_back(std::move(skill));
    } else if (first->second != skill.path) {
      found_.skip(skill.path, fmt::format("{} has the same name", os::shorten_home(first->second)));
    }
  }

  const SetupReader& reader_;
  Skills found_;
  std::map<std::string, std::string> paths_;  ///< The file that has each name.
};

}  // namespace

Skills load_skills(const Folders& folders, const SetupReader& reader,
                   const std::optional<std::string>& skills_dir,
                   const std::vector<Manifest>& extensions) {
  if (skills_dir && skills_dir->empty()) return {};
  SkillCollector collector(reader);
  if (skills_dir) collector.add_skills({*skills_dir});
  for (const SetupFolder& folder :
       reader.in_project({".rein/skills", ".agents/skills", ".claude/skills"}))
    collector.add_skills(folder);
  for (const std::string& folder : {folders.config + "/skills", os::expand_home("~/.agents/skills"),
                                    os::expand_home("~/.claude/skills")})
    collector.add_skills({folder});
  for (const Manifest& extension : extensions) {
    std::string prefix = lower(extension.name);
    RE2::GlobalReplace(&prefix, R"(^[^\pL\pN]+|[^\pL\pN]+$)", "");
    RE2::GlobalReplace(&prefix, R"([^\pL\pN]+)", "-");
    for (const std::string& path : extension.skills)
      if (extension.active()) collector.add_tree(path, prefix + ":");
  }
  return collector.finish();
}

Skills load_templates(const Folders& folders, const SetupReader& reader) {
  SkillCollector collector(reader);
  for (const SetupFolder& folder : reader.in_project({".rein/prompts", ".claude/commands"}))
    collector.add_templates(folder);
  for (const std::string& folder :
       {folders.config + "/prompts", os::expand_home("~/.claude/commands")})
    collector.add_templates({folder});
  return collector.finish();
}

}  // namespace rein::config
