#include "config/agent_file.hpp"

#include <re2/re2.h>

#include <ranges>
#include <utility>

#include "base/encoding.hpp"
#include "base/glob.hpp"
#include "base/os/environment.hpp"
#include "base/text.hpp"
#include "config/config_value.hpp"
#include "config/entry_parsers.hpp"
#include "config/mcp_servers.hpp"
#include "config/model_access.hpp"

namespace rein::config {
namespace {

/// Returns a reader that stores the result of `parse` in `target`. After the field, `parse` may
/// take the provider names, the agent file's folder, or both.
template <class Target, class Parse>
Read setting_reader(Target& target, Parse parse, const ProviderNames* provider_names,
                    const std::string& folder) {
  if constexpr (std::is_invocable_v<Parse, const Field&>)
    return into(target, parse);
  else if constexpr (std::is_invocable_v<Parse, const Field&, const std::string&>)
    return into(target, parse, folder);
  else if constexpr (std::is_invocable_v<Parse, const Field&, const ProviderNames*>)
    return into(target, parse, provider_names);
  else
    return into(target, parse, provider_names, folder);
}

/// Replaces keys such as `acp.name` and `acp.title` with one key, `acp`, that reads a map of them.
Keys nest_dotted(const Keys& flat) {
  Keys keys;
  for (const ConfigKey& key : flat) {
    const std::string_view name = key.name.substr(0, key.name.find('.'));
    if (name == key.name) {
      keys.push_back(key);
    } else if (std::ranges::count(keys, name, &ConfigKey::name) == 0) {
      Keys members;
      for (const ConfigKey& other : flat)
        if (other.name.starts_with(key.name.substr(0, name.size() + 1)))
          members.push_back({other.name.substr(name.size() + 1), other.read});
      keys.push_back({name, [members](const Field& map) { return read_map(map, members); }});
    }
  }
  return keys;
}

template <std::size_t least>
Result<std::size_t> at_least(const Field& field) {
  return field.count(least);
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
                     "Put the key in that variable; do not write a key in an agent file.");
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

#define REIN_READ_SETTING(key, member, type, reader, ...) \
  keys.push_back({(key), setting_reader(settings.member, (reader), provider_names, folder)});

Keys model_keys(ModelSettings& settings, const ProviderNames* provider_names,
                const std::string& folder) {
  Keys keys;
  REIN_MODEL_SETTINGS(REIN_READ_SETTING)
  return keys;
}

Result<Profiles> profiles(const Field& field, const ProviderNames* provider_names,
                          const std::string& folder) {
  REIN_TRY(field.expect_map());
  Profiles all;
  for (const Node& profile : field.node().children)
    REIN_TRY(read_map(field.child(profile), model_keys(all[profile.key], provider_names, folder)));
  return all;
}

Result<Embeddings> embeddings(const Field& field, const ProviderNames* provider_names,
                              const std::string& folder) {
  Embeddings wanted;
  Keys keys = model_keys(wanted.model, provider_names, folder);
  std::erase_if(keys, [](const ConfigKey& key) {
    return !is_among(key.name, "provider model baseUrl apiKeyEnv apiKeyCommand headers");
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

Result<Settings> read_settings(const Field& root, const ProviderNames* provider_names,
                               const std::string& folder) {
  Settings settings;
  Keys keys = model_keys(settings.model, provider_names, folder);
  REIN_SETTINGS(REIN_READ_SETTING)
  REIN_RULE_SETTINGS(REIN_READ_SETTING)
  REIN_TRY(read_map(root, nest_dotted(keys)));
  const std::optional<bool> yolo = std::exchange(settings.yolo, std::nullopt);
  if (yolo && settings.mode && *yolo != (*settings.mode == Mode::yolo))
    return root.wrong("`yolo` contradicts `permissions.mode`", "Remove one of them.");
  if (yolo == true) settings.mode = Mode::yolo;
  settings.not_yolo = yolo == false;
  return settings;
}

#undef REIN_READ_SETTING

}  // namespace

Result<AgentFile> parse_agent_file(std::string_view bytes, std::string_view name,
                                   const std::string& folder, const ProviderNames& provider_names) {
  const auto text = clean_text(bytes);
  if (!text) return misuse(fmt::format("{}: {}", name, text.error().message), text.error().hint);
  const Node root = REIN_TRY(parse_yaml(*text, name));
  AgentFile file;
  file.settings = REIN_TRY(read_settings(Field(root, name, ""), &provider_names, folder));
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
  const Field root(node, "", std::string(flag));
  settings.overlay(REIN_TRY(read_settings(root, &provider_names, {})));
  return {};
}

}  // namespace rein::config
