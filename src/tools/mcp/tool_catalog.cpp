#include "tools/mcp/tool_catalog.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "base/random_id.hpp"
#include "base/schema/reference.hpp"
#include "base/text.hpp"

namespace rein::mcp {
namespace {

using json::View;

constexpr std::size_t longest_name = 64;
constexpr std::size_t longest_description = 4000;

/// The parameters of a schema and of all its branches.
struct Parameters {
  json::Object properties;
  std::set<std::string> required;

  void add(const Parameters& more) {
    for (const auto& [name, rule] : more.properties) properties.emplace(name, rule);
    required.insert(more.required.begin(), more.required.end());
  }
};

/// A parameter may have any branch's form, and is required only if all of them require it.
Parameters one_of(const std::vector<Parameters>& branches) {
  Parameters all;
  if (!branches.empty()) all.required = branches.front().required;
  for (const Parameters& branch : branches) {
    std::erase_if(all.required,
                  [&](const std::string& name) { return !branch.required.contains(name); });
    for (const auto& [name, rule] : branch.properties) {
      json::Array& forms = all.properties.emplace(name, json::Array()).first->value().get_array();
      if (std::ranges::find(forms, rule) == forms.end()) forms.push_back(rule);
    }
  }
  for (auto& member : all.properties) {
    const json::Array forms = member.value().get_array();
    member.value() = forms.size() == 1 ? forms[0] : json::Value(json::Object{{"anyOf", forms}});
  }
  return all;
}

/// `budget` counts the branches, since references may go round in a circle.
Parameters parameters_of(View schema, const json::Value& root, int& budget) {
  if (--budget < 0) return {};
  Parameters all{.properties = schema["properties"].members()};
  for (const View name : schema["required"].items()) all.required.insert(name.string());
  if (const json::Value* target = rein::schema::follow(root, schema["$ref"].text()))
    all.add(parameters_of(*target, root, budget));
  for (const View part : schema["allOf"].items()) all.add(parameters_of(part, root, budget));
  for (const char* key : {"anyOf", "oneOf"}) {
    std::vector<Parameters> branches;
    for (const View branch : schema[key].items())
      branches.push_back(parameters_of(branch, root, budget));
    all.add(one_of(branches));
  }
  return all;
}

/// Anthropic and OpenAI reject a request if any schema has branches at its top level, so they are
/// merged. The server still checks the constraints that this loses.
json::Object flattened(View root) {
  json::Object schema = root.members();
  constexpr std::array branching{"allOf", "anyOf", "oneOf"};
  if (std::ranges::none_of(branching, [&](const char* key) { return schema.contains(key); }))
    return schema;
  int budget = 256;
  const Parameters all = parameters_of(root, root.value(), budget);
  schema["properties"] = all.properties;
  if (!all.required.empty()) schema["required"] = json::strings(all.required);
  // Generators point from one branch into another, so those branches move to `$defs`.
  const auto pointer_to = [](std::string_view path) {
    return fmt::format(R"("$ref":"#/{}/)", path);
  };
  const std::string original = json::dump(root.value());
  for (const char* key : branching) {
    schema.stable_erase(key);
    if (!original.contains(pointer_to(key))) continue;
    const json::Object moved{{key, root[key].value()}};
    json::merge(schema, json::Object{{"$defs", json::Object{{key, moved}}}});
  }
  std::string text = json::dump(schema);
  for (const char* key : branching)
    text = replace_all(text, pointer_to(key), pointer_to(fmt::format("$defs/{0}/{0}", key)));
  const json::Value parsed = json::parse(text).value_or(nullptr);
  return View(parsed).members();
}

json::Value schema_of(View tool) {
  json::Object schema = flattened(tool["inputSchema"]);
  // Some providers refuse a whole request over these.
  for (const char* key : {"$schema", "enum", "not"}) schema.stable_erase(key);
  schema["type"] = "object";
  schema.emplace("properties", json::Object());
  return schema;
}

/// Words are stemmed, so that "issues" finds `createIssue`.
std::set<std::string> words_in(std::string text) {
  static const RE2 hump(R"((\p{Ll})(\p{Lu}))");
  static const RE2 word(R"(([\pL\pN]+))");
  static const RE2 ending(R"((\w{3})(?:ing|ies|es|ed|[sey])$)");
  RE2::GlobalReplace(&text, hump, R"(\1 \2)");
  text = lower(text);
  std::set<std::string> words;
  re2::StringPiece rest(text);
  for (std::string one; RE2::FindAndConsume(&rest, word, &one);) {
    RE2::Replace(&one, ending, R"(\1)");
    words.insert(one);
  }
  return words;
}

}  // namespace

std::size_t ToolListing::bytes() const {
  constexpr std::size_t wrapping = 75;
  return wrapping + spec.name.size() + spec.description.size() + json::dump(spec.parameters).size();
}

std::string plain_name(std::string_view name) {
  static const RE2 other("[^A-Za-z0-9_-]");
  std::string plain(name);
  RE2::GlobalReplace(&plain, other, "_");
  return plain;
}

void add_tools(Catalog& catalog, const std::string& server, const json::Array& tools,
               bool has_resources) {
  // Rules ignore case, so names must differ by more than case.
  std::set<std::string> taken;
  for (const ToolListing& one : catalog) taken.insert(lower(one.spec.name));
  const auto add = [&](std::string_view wanted, ToolListing listing) {
    std::string name = fmt::format("mcp__{}__{}", plain_name(server), plain_name(wanted));
    if (name.size() > longest_name || taken.contains(lower(name)))
      name = fmt::format("{}_{}", name.substr(0, longest_name - 7),
                         fingerprint(server + "/" + listing.own_name).substr(10));
    listing.spec.name = name;
    if (taken.insert(lower(name)).second) catalog.push_back(std::move(listing));
  };
  std::set<std::string> own_names{""};
  for (const View tool : tools) {
    const std::string name = tool["name"].string();
    // Skip tools that run only as tasks, which rein does not support.
    if (tool["execution"]["taskSupport"].text() == "required" || !own_names.insert(name).second)
      continue;
    const View about = tool["description"] ? tool["description"] : tool["title"];
    add(name,
        {server, name, {{}, cut_middle(about.text(), longest_description), schema_of(tool), true}});
  }
  if (has_resources)
    add("read_resource",
        {.server = server,
         .spec = {.description = "Read one of this server's resources. With no uri, list them.",
                  .parameters =
                      json::parse(R"({"type":"object","properties":{"uri":{"type":"string"}}})")
                          .value()}});
}

std::vector<const ToolListing*> search(const Catalog& catalog, std::string_view query,
                                       std::size_t most) {
  struct ToolCandidate {
    const ToolListing* listing;
    std::set<std::string> name;
    std::set<std::string> description;
    double score = 0;
  };
  std::vector<ToolCandidate> all;
  all.reserve(catalog.size());
  for (const ToolListing& one : catalog) {
    const bool named = is_among(one.spec.name, query) || one.own_name == trim(query);
    all.push_back(
        {&one, words_in(one.spec.name.substr(5)), words_in(one.spec.description), named ? 1e6 : 0});
  }
  for (const std::string& word : words_in(std::string(query))) {
    const auto weight = [&](const ToolCandidate& one) {
      return (one.name.contains(word) ? 2 : 0) + (one.description.contains(word) ? 1 : 0);
    };
    const auto having = static_cast<double>(std::ranges::count_if(all, weight));
    const double rarity = std::log(1 + static_cast<double>(all.size()) / (1 + having));
    for (ToolCandidate& one : all) one.score += weight(one) * rarity;
  }
  std::ranges::stable_sort(all, std::greater{}, &ToolCandidate::score);
  std::vector<const ToolListing*> found;
  for (const ToolCandidate& one : all)
    if (found.size() < most && one.score > all.front().score / 3) found.push_back(one.listing);
  return found;
}

}  // namespace rein::mcp
