#include "mcp/catalog.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/ids.hpp"
#include "base/text.hpp"

namespace rein::mcp {
namespace {

using json::View;

constexpr std::size_t longest_name = 64;
constexpr std::size_t longest_description = 4000;

json::Value schema_of(View tool) {
  json::Object schema = tool["inputSchema"].members();
  // Some providers refuse a whole request over these.
  schema.stable_erase("$schema");
  schema["type"] = "object";
  schema.emplace("properties", json::Object());
  return schema;
}

/// Cut to a stem, so that "issues" finds `createIssue`.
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

std::size_t Listing::bytes() const {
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
  // Rules ignore case, so one rule must not fit two tools.
  std::set<std::string> taken;
  for (const Listing& one : catalog) taken.insert(lower(one.spec.name));
  const auto add = [&](std::string_view wanted, Listing listing) {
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
    // Such a one runs only as a task, which rein does not offer.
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

std::vector<const Listing*> search(const Catalog& catalog, std::string_view query,
                                   std::size_t most) {
  struct Candidate {
    const Listing* listing;
    std::set<std::string> name;
    std::set<std::string> description;
    double score = 0;
  };
  std::vector<Candidate> all;
  all.reserve(catalog.size());
  for (const Listing& one : catalog) {
    const bool named = is_among(one.spec.name, query) || one.own_name == trim(query);
    all.push_back(
        {&one, words_in(one.spec.name.substr(5)), words_in(one.spec.description), named ? 1e6 : 0});
  }
  for (const std::string& word : words_in(std::string(query))) {
    const auto weight = [&](const Candidate& one) {
      return (one.name.contains(word) ? 2 : 0) + (one.description.contains(word) ? 1 : 0);
    };
    const auto having = static_cast<double>(std::ranges::count_if(all, weight));
    const double rarity = std::log(1 + static_cast<double>(all.size()) / (1 + having));
    for (Candidate& one : all) one.score += weight(one) * rarity;
  }
  std::ranges::stable_sort(all, std::greater{}, &Candidate::score);
  std::vector<const Listing*> found;
  for (const Candidate& one : all)
    if (found.size() < most && one.score > all.front().score / 3) found.push_back(one.listing);
  return found;
}

}  // namespace rein::mcp
