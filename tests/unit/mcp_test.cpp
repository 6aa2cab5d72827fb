#include <re2/re2.h>

#include <set>

#include "base/encoding.hpp"
#include "base/framing/stream_parser.hpp"
#include "base/limits.hpp"
#include "base/schema/schema.hpp"
#include "base/text.hpp"
#include "config/mcp_servers.hpp"
#include "frontends/acp/tool_updates.hpp"
#include "support.hpp"
#include "tools/mcp/content.hpp"
#include "tools/mcp/oauth_issuer.hpp"
#include "tools/mcp/tool_catalog.hpp"

namespace rein::mcp {
namespace {

TEST(Catalog, GivesEachToolAUniqueNameThatProvidersTake) {
  Dice dice(1);
  Catalog catalog;
  std::size_t distinct = 0;
  for (const char* server : {"a", "A", "a__b", "é"}) {
    std::set<std::string> names;
    while (names.size() < 100)
      names.insert("b" +
                   dice.text({"b", "B", "__", ".", " ", "é", "a_rather_long_piece_of_a_name"}, 5));
    json::Array tools;
    for (const std::string& name : names) tools.emplace_back(json::Object{{"name", name}});
    add_tools(catalog, server, tools, false);
    distinct += names.size();
  }
  std::set<std::string> given;
  for (const ToolListing& one : catalog) {
    EXPECT_TRUE(RE2::FullMatch(one.spec.name, "mcp__[A-Za-z0-9_-]{1,59}")) << one.spec.name;
    given.insert(lower(one.spec.name));
  }
  EXPECT_EQ(given.size(), distinct);
}

json::Value offered_schema(std::string_view schema) {
  Catalog catalog;
  json::Array tools;
  tools.emplace_back(json::Object{{"name", "t"}, {"inputSchema", parsed(schema)}});
  add_tools(catalog, "s", tools, false);
  return catalog.at(0).spec.parameters;
}

TEST(Catalog, JoinsTheBranchesAtTheTopOfASchema) {
  EXPECT_EQ(offered_schema(R"({"allOf":[{"properties":{"c":{}},"required":["c"]}],"not":{},"oneOf":[
                {"properties":{"kind":{"const":1},"a":{}},"required":["kind","a"]},
                {"properties":{"kind":{"const":2},"a":{}},"required":["kind"]}]})"),
            parsed(R"({"type":"object","required":["c","kind"],"properties":
                {"c":{},"kind":{"anyOf":[{"const":1},{"const":2}]},"a":{}}})"));
}

TEST(Catalog, KeepsReferencesWholeWhenItJoinsBranches) {
  const json::Value joined = offered_schema(R"({"anyOf":[
      {"properties":{"a":{"type":"integer"}}},{"$ref":"#/$defs/other"}],
      "$defs":{"other":{"properties":{"b":{"$ref":"#/anyOf/0/properties/a"}}}}})");
  EXPECT_FALSE(json::View(joined)["anyOf"]);
  ASSERT_TRUE(schema::check(joined));
  EXPECT_TRUE(schema::validate(joined, parsed(R"({"b":1})")).empty());
  EXPECT_FALSE(schema::validate(joined, parsed(R"({"b":"x"})")).empty());
  EXPECT_EQ(offered_schema(R"({"anyOf":[{"$ref":"#"},{"$ref":"#"}]})"),
            parsed(R"({"type":"object","properties":{}})"));
}

TEST(Content, OnlyNamesAnImagePastTheLimit) {
  const auto content_with = [](std::size_t size) {
    std::string bytes = "GIF89a";
    bytes.resize(size);
    return content_of_call(
        parsed(fmt::format(R"({{"content":[{{"type":"image","data":"{}"}}]}})", base64(bytes))));
  };
  EXPECT_EQ(content_with(limits::image).images.size(), 1U);
  const Content large = content_with(limits::image + 1);
  EXPECT_TRUE(large.images.empty());
  EXPECT_TRUE(large.text.contains("cannot be shown"));
}

TEST(PromptArguments, GoInOrderOrByNameAndTheLastTakesTheRest) {
  const json::Value prompt = parsed(R"({"arguments":[{"name":"a","required":true},{"name":"b"}]})");
  const auto read = [&](std::string_view typed) {
    const auto given = prompt_arguments(prompt, typed);
    return given ? json::dump(*given) : given.error().message;
  };
  EXPECT_EQ(read(R"("x y" more x=1 words)"), R"({"a":"x y","b":"more x=1 words"})");
  EXPECT_EQ(read("b=2 one"), R"({"b":"2","a":"one"})");
  EXPECT_EQ(read("b=2"), "that prompt needs `a`");
}

TEST(Content, HasStructuredContentUnlessTheTextRepeatsIt) {
  const auto text = [](std::string_view result) { return content_of_call(parsed(result)).text; };
  EXPECT_EQ(text(R"({"content":[],"structuredContent":{"n":1}})"), R"({"n":1})");
  EXPECT_EQ(text(R"({"content":[{"type":"text","text":"One."}],"structuredContent":{"n":1}})"),
            "One.\n{\"n\":1}");
  EXPECT_EQ(
      text(R"({"content":[{"type":"text","text":"{\"n\": 1}"}],"structuredContent":{"n":1}})"),
      R"({"n": 1})");
}

TEST(Challenge, IsReadPastQuotedLookalikes) {
  constexpr std::string_view header =
      R"(Bearer error_description="needs scope=x", Scope="a b", error=bad)";
  EXPECT_EQ(challenge_field(header, "scope"), "a b");
  EXPECT_EQ(challenge_field(header, "error"), "bad");
}

TEST(OAuthIssuer, OfAFarServerMustBeHttpsAndNotOnThisMachine) {
  const auto takes = [](std::string_view url) {
    return OAuthIssuer{json::Object{{"token_endpoint", url}}}.endpoint("token").has_value();
  };
  EXPECT_TRUE(takes("https://example.com/token"));
  for (const char* url : {"http://example.com/", "https://127.0.0.1/", "file:///x", "--help"})
    EXPECT_FALSE(takes(url)) << url;
}

TEST(Variables, AreFilledInOnceAndOnlyKeysAreTakenForKeys) {
  const config::McpServer server{.args = {"${A}${B:-b} $C"},
                                 .headers = {{"X-Api-Key", "${K}"}, {"X-User", "${USER}"}}};
  const auto filled = config::with_variables(
      server, [](const std::string& name) { return std::string(name == "B" ? "" : "${B}"); });
  EXPECT_EQ(filled.value().args[0], "${B}b $C");
  EXPECT_EQ(config::key_variables(server), std::vector<std::string>{"K"});
}

TEST(FrameParser, CountsAnIdOnlyOnceItsEventIsWhole) {
  framing::StreamParser parser;
  std::vector<framing::StreamEvent> frames;
  parser.feed("id: 1\nretry: 500\ndata:\n\nid: 2\ndata: {", frames);
  EXPECT_EQ(parser.last_id(), "1");
  EXPECT_EQ(parser.retry(), 500);
}

TEST(Fenced, CannotBeClosedFromWithin) {
  Dice dice(2);
  for (int i = 0; i < 500; ++i) {
    const std::string text = dice.text({"`", "```", "\n", "x"}, 8);
    const std::string whole = acp::fenced(text);
    ASSERT_FALSE(text.contains(whole.substr(0, whole.find('\n'))));
  }
}

}  // namespace
}  // namespace rein::mcp
