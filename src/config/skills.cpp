#include "config/skills.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "api/workspace.hpp"
#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "config/yaml.hpp"

namespace rein::config {
namespace {

using Fields = std::map<std::string, std::string>;

constexpr std::size_t longest_description = 1024;

/// Falls back to splitting lines at the first colon. Other agents accept invalid YAML such as
/// `description: Use when: asked`, so many skills contain it.
Fields front_matter(const std::string& text) {
  Fields fields;
  if (const auto root = parse_yaml(text, ""); root && root->kind == Node::Kind::map) {
    for (const Node& member : root->children) fields[lower(member.key)] = trim(member.text);
    return fields;
  }
  for (const std::string_view line : split_lines(text))
    if (const std::size_t colon = line.find(':'); colon != std::string_view::npos)
      fields.try_emplace(lower(line.substr(0, colon)), trim(line.substr(colon + 1)));
  return fields;
}

Result<Skill> read_skill(const std::string& path, const std::string& name) {
  static const RE2 parts(R"((?s)\s*---[ \t]*\n(.*?\n)??---[ \t]*(?:\n|$)(.*))");
  Skill skill{.body = REIN_TRY(clean_text(REIN_TRY(os::read_file(path, limits::agent_file)))),
              .folder = os::parent_of(path)};
  std::string head;
  if (std::string body; RE2::FullMatch(skill.body, parts, &head, &body)) skill.body = body;
  skill.body = std::string(trim(skill.body));
  Fields fields = front_matter(head);
  skill.name = fields["name"].empty() ? name : fields["name"];
  skill.description = excerpt(fields["description"], longest_description);
  skill.for_model = lower(fields["disable-model-invocation"]) != "true";
  if (!RE2::FullMatch(skill.name, ".{1,64}") ||
      !RE2::FullMatch(skill.name, R"([\pL\pN][\pL\pN_.:-]*)"))
    return fail(fmt::format("`{}` is no name", excerpt(skill.name, 70)),
                "Use up to 64 letters, digits and hyphens.");
  return skill;
}

class SkillCollector {
 public:
  explicit SkillCollector(const std::string& cwd) : root_(repository_root(cwd)), cwd_(cwd) {}

  /// Returns the paths of `names` under the working folder, then under the repository's root.
  [[nodiscard]] std::vector<std::string> in_project(
      std::initializer_list<std::string_view> names) const {
    std::vector<std::string> folders;
    for (const std::string& base : {cwd_, root_})
      for (const std::string_view name : names) folders.push_back(fmt::format("{}/{}", base, name));
    if (cwd_ == root_) folders.resize(names.size());
    return folders;
  }

  std::optional<Skill> read(const std::string& path, const std::string& name, bool confined,
                            const std::string& prefix = {}) {
    // A symlink in a cloned repository must not leak a private file to the model's server.
    const bool strays = confined && !is_within(os::resolve(path, "/").value_or(""), root_);
    auto skill = strays ? fail("it links out of the project") : read_skill(path, name);
    if (!skill) warn(path, skill.error().text());
    if (skill) skill->name.insert(0, prefix);
    if (!skill || std::ranges::count(found_.all, skill->name, &Skill::name) > 0)
      return std::nullopt;
    return std::move(*skill);
  }

  void add_skill(const std::string& path, bool confined, const std::string& prefix = {}) {
    const std::filesystem::path file(path);
    if (lower(file.filename().string()) != "skill.md") return;
    auto skill = read(path, file.parent_path().filename(), confined, prefix);
    if (skill && skill->description.empty())
      warn(path, "it has no `description`. Put one between two lines of --- at its top.");
    else if (skill)
      found_.all.push_back(std::move(*skill));
  }

  void add_skills(const std::string& folder, bool confined) {
    for (const std::string& name : os::names_in(folder))
      for (const std::string& file : os::names_in(fmt::format("{}/{}", folder, name)))
        add_skill(fmt::format("{}/{}/{}", folder, name, file), confined);
  }

  /// Adds a skill file, or all skills at any depth in a folder. Does not follow symlinks.
  void add_tree(const std::string& path, const std::string& prefix) {
    if (os::link_target(path)) return;
    add_skill(path, false, prefix);
    for (const std::string& name : os::names_in(path))
      add_tree(fmt::format("{}/{}", path, name), prefix);
  }

  void add_templates(const std::string& folder, bool confined) {
    for (const std::string& file : os::names_in(folder)) {
      if (!lower(file).ends_with(".md") || file.starts_with('.')) continue;
      auto one =
          read(fmt::format("{}/{}", folder, file), file.substr(0, file.size() - 3), confined);
      if (one && one->description.empty()) one->description = excerpt(one->body, 100);
      if (one) found_.all.push_back(std::move(*one));
    }
  }

  void warn(const std::string& path, std::string_view why) {
    found_.warnings.push_back(fmt::format("{} is skipped: {}", path, why));
  }

  Skills finish() {
    std::ranges::sort(found_.all, {}, &Skill::name);
    return std::move(found_);
  }

 private:
  std::string root_;
  std::string cwd_;
  Skills found_;
};

}  // namespace

Skills load_skills(const Folders& folders, const std::string& cwd,
                   const std::optional<std::string>& skills_dir,
                   const std::vector<Manifest>& extensions) {
  if (skills_dir && skills_dir->empty()) return {};
  SkillCollector collector(cwd);
  if (skills_dir) collector.add_skills(*skills_dir, false);
  for (const std::string& folder :
       collector.in_project({".rein/skills", ".agents/skills", ".claude/skills"}))
    collector.add_skills(folder, !folder.starts_with(os::home_folder() + "/."));
  for (const std::string& folder : {folders.config + "/skills", os::expand_home("~/.agents/skills"),
                                    os::expand_home("~/.claude/skills")})
    collector.add_skills(folder, false);
  for (const Manifest& extension : extensions) {
    std::string prefix = lower(extension.name);
    RE2::GlobalReplace(&prefix, R"(^[^\pL\pN]+|[^\pL\pN]+$)", "");
    RE2::GlobalReplace(&prefix, R"([^\pL\pN]+)", "-");
    for (const std::string& path : extension.skills)
      if (extension.active()) collector.add_tree(path, prefix + ":");
  }
  return collector.finish();
}

Skills load_templates(const Folders& folders, const std::string& cwd) {
  SkillCollector collector(cwd);
  for (const std::string& folder : collector.in_project({".rein/prompts", ".claude/commands"}))
    collector.add_templates(folder, !folder.starts_with(os::home_folder() + "/."));
  for (const std::string& folder :
       {folders.config + "/prompts", os::expand_home("~/.claude/commands")})
    collector.add_templates(folder, false);
  return collector.finish();
}

std::string fill_template(std::string_view body, std::string_view arguments) {
  static const RE2 word(R"re("([^"]*)"|(\S+))re");
  static const RE2 slot(R"((?s)(.*?)\$(ARGUMENTS|[1-9]\b))");
  std::vector<std::string> words;
  re2::StringPiece rest(arguments);
  for (std::string quoted, bare; RE2::FindAndConsume(&rest, word, &quoted, &bare);)
    words.push_back(quoted + bare);
  words.resize(9);
  std::string text;
  rest = body;
  for (std::string before, name; RE2::Consume(&rest, slot, &before, &name);)
    text.append(before).append(
        name == "ARGUMENTS" ? arguments : words[static_cast<std::size_t>(name[0] - '1')]);
  const bool had_slots = rest.size() < body.size();
  text += std::string_view(rest);
  return had_slots || arguments.empty() ? text : fmt::format("{}\n\n{}", text, arguments);
}

}  // namespace rein::config
