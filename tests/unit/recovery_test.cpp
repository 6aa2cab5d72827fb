#include <fstream>

#include "api/completion_check.hpp"
#include "base/net/url.hpp"
#include "base/text.hpp"
#include "frontends/eval/summary.hpp"
#include "harness/text_calls/call_finder.hpp"
#include "support.hpp"
#include "tools/builtin.hpp"

namespace rein::text_calls {
namespace {

const std::vector<ToolSpec>& offered() {
  static const std::vector all{tools::shell_tools({"bash"}).front()->spec(),
                               tools::make_read()->spec(), tools::make_write()->spec(),
                               tools::make_edit()->spec()};
  return all;
}

json::Array calls_in(std::string_view text) {
  json::Array found;
  for (const ToolCall& call : recover(text, offered()).calls)
    found.emplace_back(json::Object{{"name", call.name}, {"arguments", parsed(call.arguments)}});
  return found;
}

std::vector<json::Value> cases() {
  std::vector<json::Value> all;
  std::ifstream file(REIN_TESTS_DIR "/cases/tool-call-recovery.jsonl");
  for (std::string line; std::getline(file, line);) all.push_back(parsed(line));
  return all;
}

TEST(Recover, FindsTheCallsOfEveryCase) {
  const auto all = cases();
  ASSERT_FALSE(all.empty());
  for (const json::View one : all)
    EXPECT_EQ(calls_in(one["content"].text()), one["expect"].items()) << one["id"].text();
}

TEST(Recover, KnowsTheNearRelatives) {
  const json::Array want =
      parsed(R"([{"name":"read","arguments":{"path":"a","limit":2}}])").get_array();
  for (
      const char* text : {
          R"(<|tool_calls_section_begin|><|tool_call_begin|>functions.read:0<|tool_call_argument_begin|>{"path":"a","limit":2}<|tool_call_end|><|tool_calls_section_end|>)",
          "<minimax:tool_call>\n<invoke name=\"read\">\n<parameter "
          "name=\"path\">a</parameter>\n<parameter "
          "name=\"limit\">2</parameter>\n</invoke>\n</minimax:tool_call>",
          R"(<|tool_call_start|>[read(path="a", limit=2)]<|tool_call_end|>Reading it.)",
          R"(<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>read<｜tool▁sep｜>{"path":"a","limit":2}<｜tool▁call▁end｜><｜tool▁calls▁end｜>)",
          R"(<TOOLCALL>[{"name":"read","arguments":{"path":"a","limit":2}}]</TOOLCALL>)",
          R"(<function_call>{"name":"read_file","parameters":{"file_path":"a","limit":"2"}}</function_call>)",
          R"(<tools>{"name":"read","arguments":{"path":"a","limit":2}}</tools>)",
          "{\"name\":\"read\",\"arguments\":{\"path\":\"a\",\"limit\":2}}\n</tool_call>",
          R"({"tool_calls":[{"id":"1","type":"function","function":{"name":"read","arguments":"{\"path\":\"a\",\"limit\":2}"}}]})",
          "It looks like a.txt is gone. Let me see what a contains:\n<tool_call>[read(path='a', "
          "limit=2)]",
          "```tool_code\nread(path='a', limit=2)\n```",
          "<tool_call>\n```json\n{\"name\":\"read\",\"arguments\":{\"path\":\"a\",\"limit\":2}}\n``"
          "`\n</tool_call>",
          "<tool_call>{\"name\":\"bash\",\"arguments\":{\"command\":\"x\"}}</tool_call> "
          "no</think>\n[read(path='a', limit=2)]",
          "<|tool_call>call:read{limit:2,path:<|\"|>a<|\"|>}<tool_call|>",
      })
    EXPECT_EQ(calls_in(text), want) << text;
}

TEST(Recover, RunsNothingThatIsOnlyShown) {
  const std::string call = R"(<tool_call>{"name":"bash","arguments":{"command":"x"}}</tool_call>)";
  const std::string bare = R"({"name":"bash","arguments":{"command":"x"}})";
  for (const std::string& text :
       {"> " + call, "It printed \"" + call + "\"", "Send " + call + " to run it.",
        "For example:\n" + call + "\nor:\n" + call, "So.\n\n    " + call + "\n\nSee?",
        "The file contains:\n```json\n" + bare + "\n```",
        "It looks like this:\n```json\n" + bare + "\n```", bare + "\nThat is the form.",
        "``" + call + "``", json::dump(json::Object{{"log", call}}), "{'log': '" + call + "'}",
        R"({"history":[)" + bare + "]}", "<think>" + call, "```python\n" + call + "\n```",
        "~~~\n" + call + "\n~~~\nSo.", std::string("bash(command='x')"),
        call + "\n<tool_call>{\"name\":\"bash\",\"arguments\":{\"command\":\"y"})
    EXPECT_EQ(calls_in(text), json::Array()) << text;
}

TEST(Recover, NoCutOfACallGivesAnotherCall) {
  for (const json::Value& one : cases()) {
    const std::string_view text = json::View(one)["content"].text();
    const json::Array& whole = json::View(one)["expect"].items();
    for (std::size_t cut = 0; cut < text.size() && !whole.empty(); ++cut)
      for (const json::Value& call : calls_in(text.substr(0, cut)))
        ASSERT_EQ(std::ranges::count(whole, call), 1) << text.substr(0, cut);
  }
}

TEST(Recover, NoMarkupIsTakenForProseWhereverTheStreamIsSplit) {
  for (const json::Value& one : cases()) {
    const std::string_view text = json::View(one)["content"].text();
    const std::string prose = recover(text, offered()).prose;
    std::size_t shown = 0;
    for (std::size_t size = 1; size <= text.size(); ++size)
      shown = first_possible_call(text.substr(0, size), shown);
    EXPECT_TRUE(prose.starts_with(trim(text.substr(0, shown)))) << text.substr(0, shown);
  }
  EXPECT_EQ(first_possible_call("If a < b, see [1].", 0), 18U);
}

TEST(Recover, LeavesProseWithoutCallsAsItIs) {
  Dice dice(5);
  for (int round = 0; round < 2000; ++round) {
    const std::string text =
        dice.text({"{", "}", "[", "]", "\"", "'", "`", "```", "\n", " ", "<", ">", ":", "é", "name",
                   "read", "(", "x </think> y", "<tools>!"},
                  24);
    const Recovered found = recover(text, offered());
    ASSERT_EQ(std::tie(found.prose, found.problem), std::tuple(text, ""));
  }
}

TEST(Ending, AFailureIsResolvedOnlyByWorkOnTheSameThing) {
  EXPECT_TRUE(resolves("cd app && make test -j2", {"make test", true, 2}));
  EXPECT_TRUE(resolves("python3 a.py", {"python a.py", true, 127}));
  EXPECT_TRUE(resolves("sh run.sh", {"./run.sh", true, 126}));
  EXPECT_TRUE(resolves("mkdir -p a/b", {"mkdir a/b", true, 1}));
  EXPECT_TRUE(resolves("", {"cat missing", true, 1}));
  EXPECT_TRUE(resolves("chmod +x run.sh && ./run.sh 2>&1", {"./run.sh", true, 126}));
  EXPECT_TRUE(resolves("make test", {"touch a && make test", true, 2}));
  EXPECT_TRUE(resolves("python3 -m unittest", {"python3 -m unittest t1", true, 1}));
  EXPECT_FALSE(resolves("python3 -m unittest t2", {"python3 -m unittest t1", true, 1}));
  for (const char* later :
       {"sh t.sh 2>&1 | tail -5", "sh t.sh || true", "sh t.sh; echo $?", "nl t.sh"})
    EXPECT_FALSE(resolves(later, {"sh t.sh", true, 1})) << later;
  EXPECT_FALSE(resolves("npm run lint", {"npm run test", true, 1}));
  EXPECT_FALSE(resolves("pip install pytest", {"pytest", true, 127}));
  for (const char* later : {"", "make test --help", "echo ok", "make clean", "ls"})
    EXPECT_FALSE(resolves(later, {"make test", true, 2})) << later;
  for (const char* later : {"cat a.py", "sed -i s/a/b/ a.py", "python3 b.py"})
    EXPECT_FALSE(resolves(later, {"python3 a.py", true, 1})) << later;
}

TEST(Ending, ReadsClaimsAndAnnouncements) {
  EXPECT_EQ(claim_in("All good.\n\n**DONE:** made it"), Claim::done);
  EXPECT_EQ(claim_in("DONE: a. BLOCKED: b"), Claim::blocked);
  EXPECT_EQ(claim_in("I must end with DONE: later"), Claim::none);
  for (const char* reply : {"I'll create the file now.", "OK. Let me first check it:"})
    EXPECT_TRUE(announces_action(reply)) << reply;
  for (const char* reply : {"Let me know if it helps.", "I will run it if you like.", "I ran it."})
    EXPECT_FALSE(announces_action(reply)) << reply;
}

TEST(HarnessKind, IsGuidedForAModelNearby) {
  for (const char* host :
       {"localhost", "192.168.1.9", "172.20.0.1", "gpu-box", "gpu.local", "[fd00::1]"})
    EXPECT_TRUE(net::Url::parse(std::string("http://") + host)->is_nearby()) << host;
  for (const char* host : {"172.32.0.1", "example.com", "10.example.com", "[2001:db8::1]"})
    EXPECT_FALSE(net::Url::parse(std::string("http://") + host)->is_nearby()) << host;
}

TEST(Interval, IsWilsons) {
  const auto [low, high] = eval::interval(0.25, 36);
  EXPECT_NEAR(low, 0.1375, 0.0001);
  EXPECT_NEAR(high, 0.4107, 0.0001);
}

}  // namespace
}  // namespace rein::text_calls
