#include "config/agent_file.hpp"

#include <re2/re2.h>

#include <array>
#include <ranges>

#include "base/encoding.hpp"
#include "base/glob.hpp"
#include "base/os/environment.hpp"
#include "base/text.hpp"
#include "config/config_value.hpp"
#include "config/entry_parsers.hpp"
#include "config/mcp_servers.hpp"

namespace rein::config {
namespace {

Read nested(Keys keys) {
  return [keys = std::move(keys)](const Field& field) { return read_map(field, keys); };
}

Result<std::string> word(const Field& field) { return std::string(trim(REIN_TRY(field.text()))); }

Result<std::string> provider(const Field& field, const ProviderNames* provider_names) {
  return std::string(provider_names->providers[REIN_TRY(field.one_of(provider_names->providers))]);
}

Result<std::string> url(const Field& field, const ProviderNames* provider_names) {
  std::string text = REIN_TRY(word(field));
  if (text.empty() || provider_names->is_url(text)) return text;
  return field.wrong("expected an address such as http://127.0.0.1:8080/v1");
}

Result<std::string> relay(const Field& field, const ProviderNames* provider_names) {
  if (field.boolean() == false) return "off";
  if (auto address = url(field, provider_names)) return address;
  return field.wrong("expected an address such as https://relay.example.com, or `off`");
}

Result<std::string> variable_name(const Field& field) {
  std::string name = REIN_TRY(word(field));
  // The error does not quote the value, because it may be an API key.
  if (RE2::FullMatch(name, "([A-Za-z_][A-Za-z0-9_]*)?") &&
      (name.size() < 32 || !RE2::PartialMatch(name, "[a-z]")))
    return name;
  return field.wrong("expected the name of an environment variable, such as MY_KEY",
                     "Put the key in that variable; a key never stands in a file.");
}

Result<json::Object> sampling(const Field& field) {
  REIN_TRY(field.expect_map());
  for (const Node& member : field.node().children)
    for (const std::string_view own : {"model", "messages", "input", "tools", "stream"})
      if (member.key == own)
        return field.child(member).wrong("rein sets this itself", "Remove it.");
  return field.node().to_json().get_object();
}

Result<Price> price(const Field& field) {
  std::optional<double> input;
  std::optional<double> output;
  std::optional<double> cached;
  std::optional<double> cache_write;
  REIN_TRY(read_map(field, {{"input", into(input, &Field::amount)},
                            {"output", into(output, &Field::amount)},
                            {"cached", into(cached, &Field::amount)},
                            {"cacheWrite", into(cache_write, &Field::amount)}}));
  if (!input || !output)
    return field.wrong("needs `input` and `output`, in dollars a million tokens");
  return Price{*input, *output, cached.value_or(*input), cache_write.value_or(*input)};
}

Result<std::vector<std::string>> path_patterns(const Field& field) {
  auto patterns = REIN_TRY(field.texts());
  for (const std::string& pattern : patterns)
    if (pattern.empty() || !RE2(glob_regex(pattern), RE2::Quiet).ok())
      return field.wrong(fmt::format("`{}` is not a path or a glob", pattern));
  return patterns;
}

Result<Guidance> guidance(const Field& field) {
  Guidance parts;
  REIN_TRY(read_map(field, {{"recovery", into(parts.recovery, &Field::boolean)},
                            {"constrain", into(parts.constrain, &Field::boolean)},
                            {"facts", into(parts.facts, &Field::boolean)},

                            {"syntaxCheck", into(parts.syntax_check, &Field::boolean)},
                            {"runShellBlocks", into(parts.run_shell_blocks, &Field::boolean)},
                            {"thinkingBudget", into(parts.thinking_budget, &Field::count, 0)}}));
  return parts;
}

Keys model_keys(ModelSettings& model, const ProviderNames& provider_names) {
  return {{"provider", into(model.provider, provider, &provider_names)},
          {"model", into(model.model, word)},
          {"baseUrl", into(model.base_url, url, &provider_names)},
          {"apiKeyEnv", into(model.key_variable, variable_name)},
          {"contextWindow", into(model.context_window, &Field::count, 512)},
          {"sampling", into(model.sampling, sampling)},
          {"thinking", into(model.thinking, &Field::choice<Thinking>)},
          {"firstTokenTimeout", into(model.first_token_timeout, &Field::duration)},
          {"watchdogTimeout", into(model.watchdog_timeout, &Field::duration)},
          {"keepLoaded", into(model.keep_loaded, &Field::duration)},
          {"price", into(model.price, price)}};
}

Result<Embeddings> embeddings(const Field& field, const ProviderNames* provider_names) {
  Embeddings wanted;
  Keys keys = model_keys(wanted.model, *provider_names);
  std::erase_if(keys, [](const ConfigKey& key) {
    return !is_among(key.name, "provider model baseUrl apiKeyEnv");
  });
  keys.push_back({"dimensions", into(wanted.dimensions, &Field::count, 1)});
  REIN_TRY(read_map(field, keys));
  if (wanted.model.model.empty()) return field.wrong("needs a `model`");
  return wanted;
}

Result<Recall> recall(const Field& field) {
  Recall wanted{.enabled = true};
  REIN_TRY(read_map(field, {{"enabled", into(wanted.enabled, &Field::boolean)},
                            {"hits", into(wanted.hits, &Field::count, 1)},
                            {"minScore", into(wanted.least_score, &Field::amount)}}));
  if (wanted.least_score > 1) return field.wrong("`minScore` goes from 0 to 1");
  return wanted;
}

Result<CheckpointSettings> checkpoints(const Field& field) {
  CheckpointSettings wanted;
  REIN_TRY(read_map(field, {{"enabled", into(wanted.enabled, &Field::boolean)},
                            {"megabytes", into(wanted.megabytes, &Field::count, 1)}}));
  return wanted;
}

Result<AgentLimits> agent_limits(const Field& field) {
  AgentLimits wanted;
  REIN_TRY(read_map(field, {{"max", into(wanted.most, &Field::count, 0)},
                            {"depth", into(wanted.depth, &Field::count, 0)},
                            {"parallel", into(wanted.at_once, &Field::count, 1)}}));
  return wanted;
}

/// Resolves a path relative to the agent file. An empty value stays empty.
Result<std::string> folder_name(const Field& field, const std::string& base) {
  const std::string name = os::expand_home(REIN_TRY(word(field)));
  return name.empty() || name.starts_with('/') ? name : base + "/" + name;
}

class AgentFileReader {
 public:
  AgentFileReader(const ProviderNames& provider_names, std::string folder)
      : provider_names_(provider_names), folder_(std::move(folder)) {}

  Result<> read(const Field& root) {
    Settings& s = settings;
    Keys keys = model_keys(s.model, provider_names_);
    keys.insert(
        keys.end(),
        {{"profiles", [this](const Field& f) { return read_profiles(f); }},
         {"system", into(s.system, &Field::text)},
         {"maxTurns", into(s.max_turns, &Field::count, 1)},
         {"maxCost", into(s.max_cost, &Field::amount)},
         {"bashTool", into(s.bash_tool, &Field::boolean)},
         {"editTools", into(s.edit_tools, &Field::boolean)},
         {"agentsMd", nested({{"enabled", into(s.agents_md, &Field::boolean)}})},
         {"yolo", into(yolo_, &Field::boolean)},
         {"permissions", nested({{"mode", into(s.mode, &Field::choice<Mode>)},
                                 {"allow", into(s.rules.allow, read_rules)},
                                 {"ask", into(s.rules.ask, read_rules)},
                                 {"deny", into(s.rules.deny, read_rules)},
                                 {"protect", into(s.rules.protect, path_patterns)}})},
         {"sandbox", into(s.sandbox, read_sandbox)},
         {"harness", into(s.harness, &Field::choice<HarnessKind>)},
         {"guided", into(s.guidance, guidance)},
         {"taskProfile", into(s.task_profile, word)},
         {"attempts", into(s.attempts, &Field::count, 1)},
         {"escalate", into(s.escalate, word)},
         {"planTool", into(s.plan_tool, &Field::boolean)},
         {"fetchContentTool", into(s.fetch_tool, &Field::boolean)},
         {"askUserTool", into(s.ask_user_tool, &Field::boolean)},
         {"displayHooks", into(s.display_hooks, &Field::boolean)},
         {"skillsDir", into(s.skills_dir, folder_name, folder_)},
         {"docsDir", into(s.docs_dir, folder_name, folder_)},
         {"embeddings", into(s.embeddings, embeddings, &provider_names_)},
         {"recall", into(s.recall, recall)},
         {"checkpoints", into(s.checkpoints, checkpoints)},
         {"bell", into(s.bell, &Field::boolean)},
         {"relay", into(s.relay, relay, &provider_names_)},
         {"idleTimeout", into(s.idle_timeout, &Field::duration)},
         {"extensions", into(s.extensions, &Field::boolean)},
         {"agents", into(s.agents, agent_limits)},
         {"description", into(s.description, &Field::text)},
         {"acp", nested({{"name", into(s.acp_name, word)}, {"title", into(s.acp_title, word)}})},
         {"tools", into(s.tools, read_tools, folder_)},
         {"hooks", into(s.hooks, read_hooks, folder_)},
         {"claudeHooks", nested({{"project", into(s.claude_project_hooks, &Field::boolean)},
                                 {"user", into(s.claude_user_hooks, &Field::boolean)}})},
         {"verify", into(s.verify, word)},
         {"mcpServers", into(s.mcp_servers, read_mcp_servers, folder_)}});
    REIN_TRY(read_map(root, keys));
    if (yolo_ && s.mode && *yolo_ != (*s.mode == Mode::yolo))
      return root.wrong("`yolo` contradicts `permissions.mode`", "Remove one of them.");
    if (yolo_ == true) s.mode = Mode::yolo;
    s.not_yolo = yolo_ == false;
    return {};
  }

  Settings settings;

 private:
  Result<> read_profiles(const Field& field) {
    REIN_TRY(field.expect_map());
    for (const Node& profile : field.node().children)
      REIN_TRY(read_map(field.child(profile),
                        model_keys(settings.profiles[profile.key], provider_names_)));
    return {};
  }

  const ProviderNames& provider_names_;
  std::string folder_;
  std::optional<bool> yolo_;
};

}  // namespace

Result<AgentFile> parse_agent_file(std::string_view bytes, std::string_view name,
                                   const std::string& folder, const ProviderNames& provider_names) {
  const auto text = clean_text(bytes);
  if (!text) return misuse(fmt::format("{}: {}", name, text.error().message), text.error().hint);
  const Node root = REIN_TRY(parse_yaml(*text, name));
  AgentFileReader reader(provider_names, folder);
  REIN_TRY(reader.read(Field(root, name, "")));
  AgentFile file{.settings = std::move(reader.settings)};
  for (const Node& member : root.children) {
    if (is_among(member.key, "permissions sandbox") && member.kind == Node::Kind::map)
      for (const Node& part : member.children) file.keys.push_back(member.key + "." + part.key);
    else if (member.kind != Node::Kind::null)
      file.keys.push_back(member.key);
  }
  return file;
}

Result<> set_from_flag(Settings& settings, std::string_view flag, std::string_view key,
                       const std::string& value, const ProviderNames& provider_names) {
  Node node{.kind = Node::Kind::scalar, .text = value};
  const auto parts = split(key, '.');
  for (const std::string_view part : std::views::reverse(parts)) {
    node.key = part;
    node = Node{.kind = Node::Kind::map, .children = {node}};
  }
  AgentFileReader reader(provider_names, {});
  REIN_TRY(reader.read(Field(node, "", std::string(flag))));
  settings.overlay(reader.settings);
  return {};
}

}  // namespace rein::config
