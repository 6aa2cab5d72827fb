#include "config/claude_grants.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "base/encoding.hpp"
#include "base/hash.hpp"
#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "config/claude_rules.hpp"
#include "config/project_config.hpp"

namespace rein::config {
namespace {

void take_allow_rules(json::View list, const std::string& folder, ClaudeGrants& grants) {
  std::vector<std::string> unusable;
  for (const json::View text :
       list.value().is_string() ? json::Array{list.value()} : list.items()) {
    auto rules = translate_claude_rule(text.text(), folder, RuleSide::allows);
    if (!rules || rules->empty()) unusable.push_back(text.string());
    for (Rule& rule : std::move(rules).value_or(std::vector<Rule>())) {
      rule.place = grants.path;
      grants.allow.push_back(std::move(rule));
    }
  }
  if (!unusable.empty())
    grants.gaps.push_back("these `allow` rules have no effect: " + some_of(unusable, 4, 40));
}

void take_variables(json::View env, ClaudeGrants& grants) {
  std::vector<std::string> unusable;
  for (const auto& [key, value] : env.members()) {
    const std::string name(key);
    const std::string text = value.is_string() ? json::View(value).string() : json::dump(value);
    // The agents' own variables mean nothing to a command, and may hold a key. Values are not
    // expanded, so `PATH=bin:$PATH` would leave commands with no programs.
    const bool is_usable = RE2::FullMatch(name, R"([A-Za-z_]\w*)") &&
                           !RE2::FullMatch(name, "(ANTHROPIC|CLAUDE_CODE|REIN)_.*") &&
                           !value.is_structured() && !value.is_null() && !text.contains('\0') &&
                           text.size() <= 32 * limits::kib &&
                           (name != "PATH" || !text.contains('$'));
    if (is_usable)
      grants.variables.push_back(fmt::format("{}={}", name, text));
    else
      unusable.push_back(name);
  }
  if (!unusable.empty())
    grants.gaps.push_back("these variables are not set: " + some_of(unusable, 6, 60));
}

}  // namespace

std::vector<ClaudeGrants> read_claude_grants(const std::string& cwd) {
  std::vector<ClaudeGrants> all;
  const std::vector<std::string> folders = claude_folders(cwd);
  for (const std::string& folder : std::views::reverse(folders)) {
    for (const char* name : {"settings.json", "settings.local.json"}) {
      const std::string path = fmt::format("{}/.claude/{}", folder, name);
      if (!os::exists(path) || os::resolve(os::home_folder(), "/") == folder) continue;
      // The reader of hooks reports a file that is broken.
      const std::string bytes = os::read_file(path, limits::agent_file).value_or("");
      const json::Value settings = json::parse(clean_text(bytes).value_or("")).value_or(nullptr);
      ClaudeGrants& grants = all.emplace_back(ClaudeGrants{path});
      take_allow_rules(json::View(settings)["permissions"]["allow"], folder, grants);
      take_variables(json::View(settings)["env"], grants);
      grants.digest = sha256(
          json::dump(json::Array{json::strings(grants.allow | std::views::transform(&Rule::text)),
                                 json::strings(grants.variables)}));
    }
  }
  return all;
}

bool selects_code(std::string_view variable) {
  static const RE2 name(
      R"((?i)(?:\w*(?:PATH|HOME|OPTIONS|OPTS?|FLAGS|LIB|STARTUP|CONFIG|BASE|PREFIX|WRAPPER|SHELL)|)"
      R"((?:LD|GIT|XDG|NPM|PIP|UV|BASH|CARGO|BUNDLE|PYTEST)_\w*|ENV|VIRTUAL_ENV|ZDOTDIR|PS4|CC|CXX)=)");
  re2::StringPiece text(variable);
  return RE2::Consume(&text, name);
}

}  // namespace rein::config
