#include <random>

#include "base/diff.hpp"
#include "base/encoding.hpp"
#include "base/hash.hpp"
#include "base/net/server_connection.hpp"
#include "base/net/url.hpp"
#include "base/schema/schema.hpp"
#include "base/secrets.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "base/utf8.hpp"
#include "support.hpp"

namespace rein {
namespace {

using namespace std::chrono_literals;

TEST(Json, WritesAnyBytesAsTextThatReadsBackRepaired) {
  Dice dice(1);
  for (int i = 0; i < 2000; ++i) {
    const std::string bytes = dice.text(
        {"a", "\"", "\\", "\n", {"\0", 1}, "\x1b", "é", "🌱", "\xF0\x9F", "\xED\xA0\x80", "\xFF"},
        8);
    const std::string text = json::dump(json::Value(bytes));
    ASSERT_EQ(utf8::repair(text), text);
    ASSERT_EQ(json::View(parsed(text)).text(), utf8::repair(bytes));
  }
}

TEST(Digest, GivesTheStandardsSums) {
  EXPECT_EQ(Digest(Digest::Kind::sha256).add("a").add({}).add("bc").hex(),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(Digest(Digest::Kind::sha1).add("abc").hex(),
            "a9993e364706816aba3e25717850c26c9cd0d89d");
}

TEST(Base64, ReadsBackWhatItWroteAndNothingIrregular) {
  EXPECT_EQ(base64("fooba"), "Zm9vYmE=");
  Dice dice(1);
  for (int i = 0; i < 500; ++i) {
    const std::string bytes = dice.text({"a", {"\0", 1}, "\xFF", "\xFB"}, 9);
    ASSERT_EQ(from_base64(" " + base64(bytes) + "\n").value_or("?"), bytes);
  }
  for (const char* text : {"Zg", "Z===", "====", "Zg==Zg==", "Zm9v    YmFy", "Zm9-", "Zg=a"})
    EXPECT_FALSE(from_base64(text)) << text;
}

TEST(Json, KeepsTheOrderOfKeysAndTheLookOfNumbers) {
  constexpr std::string_view text = R"({"z":[0.7,1e-07,-3,true,null],"a":{},"m":[]})";
  EXPECT_EQ(json::dump(parsed(text)), text);
}

TEST(Json, ReplacesOnlyUnpairedSurrogates) {
  EXPECT_EQ(json::View(parsed(R"("\ud83c\udf31 \ud83c \\ud83c")")).text(), "🌱 \uFFFD \\ud83c");
}

TEST(Json, RefusesNestingPastTheLimit) {
  EXPECT_TRUE(json::parse(std::string(128, '[') + std::string(128, ']')));
  EXPECT_EQ(json::parse(std::string(129, '[') + std::string(129, ']')).error().message,
            "JSON nested deeper than the limit of 128 levels");
}

TEST(Json, TellsEveryCutFromAMistake) {
  constexpr std::string_view whole = R"({"a":"x\n\u00e9","b":[1.5,true,null]})";
  for (std::size_t size = 1; size < whole.size(); ++size)
    EXPECT_TRUE(json::is_cut_short(whole.substr(0, size))) << size;
  EXPECT_FALSE(json::is_cut_short(whole));
  EXPECT_FALSE(json::is_cut_short("{a: 1}"));
}

TEST(StreamCleaner, HidesAKeyAndKeepsCharactersWholeWhereverTheBytesAreSplit) {
  Secrets secrets;
  secrets.add("KEY", "sk-sk-12345");
  secrets.add("PLACEHOLDER", "none");
  constexpr std::string_view stream = "none é sk-sk-sk-12345 🌱 sk-";
  for (std::size_t cut = 0; cut <= stream.size(); ++cut) {
    StreamCleaner cleaner(secrets);
    std::string shown = utf8::repair(cleaner.feed(stream.substr(0, cut)));
    shown += utf8::repair(cleaner.feed(stream.substr(cut)));
    EXPECT_EQ(shown + cleaner.finish(), "none é sk-[redacted] 🌱 sk-") << cut;
  }
}

TEST(Shortening, LeavesNoPartOfASecretWhereverTheCutFalls) {
  Secrets secrets;
  secrets.hide("QQQQQ\tQQQQQ");
  const std::string text = "a first QQQQQ\tQQQQQ, and a second QQQQQ\tQQQQQ at the end";
  for (std::size_t limit = 0; limit < text.size(); ++limit)
    for (const std::string& shown : {excerpt(text, limit), cut_start(text, limit),
                                     cut_middle(text, limit), cut_end(text, limit, "...")})
      EXPECT_FALSE(shown.contains('Q')) << limit << ": " << shown;
  EXPECT_EQ(cut_end(text, 20, "..."), "a first [redacted], ...");
}

TEST(Duration, TakesUnitsOrBareSeconds) {
  EXPECT_EQ(parse_duration("500ms"), 500ms);
  EXPECT_EQ(parse_duration("1.5"), 1500ms);
  EXPECT_EQ(parse_duration("1m30S"), 90s);
  for (const char* wrong : {"", "-1", "5x", "s", "1m30", "nan"})
    EXPECT_EQ(parse_duration(wrong), std::nullopt) << wrong;
}

TEST(Url, KeepsCredentialsAndQueryOutOfWhatIsShown) {
  const net::Url url =
      net::Url::parse("HTTPS://me:p@ss@Host:8443/v1/?key=k#top").value() / "/models";
  EXPECT_EQ(url.full(), "https://me:p%40ss@host:8443/v1/models?key=k");
  EXPECT_EQ(url.shown(), "https://host:8443/v1/models");
}

TEST(Url, KnowsThisMachineFromItsLookalikes) {
  for (const char* own : {"http://localhost", "http://127.9.0.1:1", "http://[::1]:80/x"})
    EXPECT_TRUE(net::Url::parse(own).value().is_loopback()) << own;
  for (const char* other :
       {"http://127.0.0.1.example", "http://localhost@example", "http://128.0.0.1"})
    EXPECT_FALSE(net::Url::parse(other).value().is_loopback()) << other;
  for (const char* wrong : {"ftp://a", "http://", "http://a:0", "http://a/\r\nX: 1", "a:80"})
    EXPECT_FALSE(net::Url::parse(wrong)) << wrong;
}

TEST(Url, ReadsAHostWholeOrRefusesIt) {
  for (const std::string host : {"127.0.0.1.nip.example", "1.2.3.4x", "*.a.org", "a_b", "bü.de"})
    EXPECT_EQ(net::Url::parse("http://" + host + ":81/x").value().host, host);
  for (const char* wrong : {"http://a:80x", "http://[::1]x", "http://[::1", "http://[v1.a]",
                            "http://%6cocalhost", "http://a\\b", "http://a:65616", "http://a:/"})
    EXPECT_FALSE(net::Url::parse(wrong)) << wrong;
}

TEST(Url, EncodesWhatPeopleTypeAndKeepsTheirEscapes) {
  EXPECT_EQ(net::Url::parse_page("http://a/é|%2F/?b[]=5%#x#y").value().full(),
            "http://a/%C3%A9%7C%2F/?b%5B%5D=5%25");
  EXPECT_EQ(net::Url::parse_page("http://a/b/c").value().follow("../../d%2Fe f").value().full(),
            "http://a/d%2Fe%20f");
  EXPECT_EQ(net::unescape("a+b%20é%zz%4"), "a+b é%zz%4");
}

TEST(IncomingRequest, DecodesTheQueryAndJoinsRepeatedHeaders) {
  const auto request =
      net::IncomingRequest::parse("GET /a?b=c+d%2B HTTP/1.1\r\nHost: x\r\nHOST: y\r\n\r\n").value();
  EXPECT_EQ(std::tuple(request.path, request.parameter("b"), request.header("host")),
            std::tuple("/a", "c d+", "x; y"));
}

/// Applies the hunks to `before`, checking their line numbers and context.
std::string patched(std::string_view before, std::string_view diff) {
  const auto old_lines = split_lines(before);
  std::string out;
  std::size_t at = 0;
  const auto copy_until = [&](std::size_t end) {
    for (; at < end; ++at) out.append(old_lines.at(at)).append("\n");
  };
  for (const std::string_view line : split_lines(diff)) {
    if (line[0] == '@') copy_until(std::max(std::stoul(std::string(line.substr(4))), 1UL) - 1);
    if ((line[0] == ' ' || line[0] == '-') && old_lines.at(at++) != line.substr(1))
      return "the context does not match";
    if (line[0] == ' ' || line[0] == '+') out.append(line.substr(1)).append("\n");
  }
  copy_until(old_lines.size());
  return out;
}

/// By the textbook's table of longest common subsequences.
std::size_t fewest_changed_lines(std::string_view before, std::string_view after) {
  const auto a = split_lines(before);
  const auto b = split_lines(after);
  std::vector common(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i < a.size(); ++i)
    for (std::size_t j = 0; j < b.size(); ++j)
      common[i + 1][j + 1] =
          a[i] == b[j] ? common[i][j] + 1 : std::max(common[i][j + 1], common[i + 1][j]);
  return a.size() + b.size() - (2 * common.back().back());
}

std::size_t changed_lines(std::string_view diff) {
  return std::ranges::count_if(split_lines(diff),
                               [](auto line) { return line[0] == '+' || line[0] == '-'; });
}

std::string numbered_lines(int first, int end) {
  std::string text;
  for (int number = first; number < end; ++number) text += std::to_string(number) + "\n";
  return text;
}

TEST(UnifiedDiff, GivesTheNewTextWithTheFewestChanges) {
  Dice dice(7);
  for (int round = 0; round < 3000; ++round) {
    const std::string before = dice.text({"a\n", "b\n", "c\n", "\n", "old\n"}, 30);
    const std::string after = dice.text({"a\n", "b\n", "c\n", "\n", "new\n"}, 30);
    const std::string diff = unified_diff(before, after);
    ASSERT_EQ(patched(before, diff), after) << diff;
    ASSERT_EQ(changed_lines(diff), fewest_changed_lines(before, after)) << diff;
  }
}

TEST(UnifiedDiff, GivesTwoSmallHunksForAChangeAtEachEndOfALargeFile) {
  EXPECT_EQ(unified_diff(numbered_lines(1, 100'001), "a\n" + numbered_lines(2, 100'000) + "z\n"),
            "@@ -1,4 +1,4 @@\n-1\n+a\n 2\n 3\n 4\n"
            "@@ -99997,4 +99997,4 @@\n 99997\n 99998\n 99999\n-100000\n+z\n");
}

TEST(UnifiedDiff, StaysCorrectForLargeFilesThatHaveLittleInCommon) {
  const std::string before = numbered_lines(0, 100'000);
  auto lines = split_lines(before);
  std::ranges::shuffle(lines, std::mt19937(7));
  for (const std::string& after : {numbered_lines(100'000, 200'000), join(lines, "\n") + "\n"})
    EXPECT_TRUE(patched(before, unified_diff(before, after)) == after);
}

TEST(Schema, AcceptsAndRefusesByEachKeyword) {
  struct Case {
    const char* schema;
    const char* good;
    const char* bad;
    const char* problem;
  };
  for (const Case& one : std::initializer_list<Case>{
           {R"({"type":["integer","null"]})", "2.0", "2.5",
            "the value must be of type integer or null, not 2.5"},
           {R"({"enum":[1,{"a":1,"b":2}]})", R"({"b":2,"a":1.0})", "2",
            R"(the value must be one of [1,{"a":1,"b":2}])"},
           {R"({"const":null})", "null", "0", "the value must be null"},
           {R"({"minimum":1,"exclusiveMaximum":3})", "1", "3", "the value must be less than 3"},
           {R"({"multipleOf":0.1})", "0.3", "0.35", "the value must be a multiple of 0.1"},
           {R"({"maxLength":1})", R"("é")", R"("ab")", "the value must have at most 1 character"},
           {R"({"pattern":"b$"})", R"("ab")", R"("ba")", "the value must match the pattern b$"},
           {R"({"prefixItems":[true],"items":false})", "[1]", "[1,2]", "`[1]` is not allowed"},
           {R"({"items":[true],"additionalItems":false})", "[1]", "[1,2]", "`[1]` is not allowed"},
           {R"({"uniqueItems":true})", "[1,2]", "[1,1.0]", "`[1]` repeats an earlier item"},
           {R"({"contains":{"const":1}})", "[2,1]", "[2]",
            "the value must have at least 1 matching item"},
           {R"({"properties":{"a":{"required":["b"]}}})", "{}", R"({"a":{}})", "`a.b` is missing"},
           {R"({"patternProperties":{"^x":true},"additionalProperties":false})", R"({"x1":1})",
            R"({"y":1})", "`y` is not allowed"},
           {R"({"propertyNames":{"maxLength":1}})", R"({"a":1})", R"({"ab":1})",
            "`ab` is not an allowed name"},
           {R"({"dependentRequired":{"a":["b"]}})", R"({"b":1})", R"({"a":1})", "`b` is missing"},
           {R"({"anyOf":[{"const":1},{"const":2}]})", "2", "3",
            "the value matches none of the forms in anyOf"},
           {R"({"oneOf":[{"minimum":1},{"minimum":2}]})", "1", "2",
            "the value must match exactly one of the forms in oneOf"},
           {R"({"allOf":[{"not":{"const":1}}]})", "2", "1",
            "the value has a form that `not` forbids"},
           {R"({"if":{"minimum":5},"then":{"const":5},"else":true})", "4", "6",
            "the value must be 5"},
           {R"({"type":"array","items":{"$ref":"#"}})", "[[[]]]", "[[1]]",
            "`[0][0]` must be of type array, not 1"},
       }) {
    SCOPED_TRACE(one.schema);
    EXPECT_TRUE(schema::check(parsed(one.schema)));
    EXPECT_EQ(schema::validate(parsed(one.schema), parsed(one.good)), std::vector<std::string>());
    EXPECT_EQ(schema::validate(parsed(one.schema), parsed(one.bad)),
              std::vector<std::string>{one.problem});
  }
}

TEST(Schema, NeverPassesAValueThatItCouldNotCheck) {
  EXPECT_EQ(schema::check(parsed(R"({"items":{"unevaluatedProperties":false}})")).error().message,
            "#/items/unevaluatedProperties is not supported");
  EXPECT_FALSE(schema::check(parsed(R"re({"pattern":"(?=a)"})re")));
  EXPECT_EQ(schema::validate(parsed(R"({"anyOf":[{"$ref":"#"},{"$ref":"#"}]})"), 1).size(), 1);
}

}  // namespace
}  // namespace rein
