#include <filesystem>
#include <latch>
#include <random>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "session/plugin_list.hpp"
#include "session_support.hpp"

namespace rein::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// Has one command, which starts its arguments as a prompt after its own label.
class EchoPlugin final : public Plugin {
 public:
  EchoPlugin(std::string name, std::string label)
      : name_(std::move(name)), label_(std::move(label)) {}

  void join(const SessionAccess& access) override { access_ = access; }
  [[nodiscard]] std::vector<CommandInfo> commands() const override {
    return {{name_, "TEXT", label_}};
  }
  Result<> invoke(const SlashLine& line, const command::Request& request) override {
    if (line.name != name_) return Plugin::invoke(line, request);
    access_.respond(request, CommandResult{.next = command::Prompt{label_ + line.rest}});
    return {};
  }

 private:
  std::string name_;
  std::string label_;
  SessionAccess access_;
};

TEST_F(SessionTest, RunsCallsUntilTheModelAnswersAndReportsWhatItSaw) {
  files["/project/a"] = "one\n";
  model.steps = {calls("read", {{"path", "a"}}),
                 calls("write", {{"path", "a"}, {"content", "two\n"}}), says("Changed.")};
  start();
  const event::RunEnd end = run("Change it.");
  EXPECT_EQ(end.status, RunStatus::completed);
  EXPECT_EQ(end.text, "Changed.");
  EXPECT_EQ(end.evidence, (Evidence{.tools_run = 2, .files_changed = {"a"}}));
  EXPECT_EQ(files["/project/a"], "two\n");
  EXPECT_THAT(sent(1), ElementsAre("Change it.", "", HasSubstr("one")));
}

TEST_F(SessionTest, StopsAtTheLimitOfModelCalls) {
  options.settings.max_turns = 2;
  model.steps = {calls("read", {{"path", "a"}}), calls("read", {{"path", "b"}})};
  start();
  EXPECT_EQ(run("Go.").status, RunStatus::unfinished);
}

TEST_F(SessionTest, ACallRunsOnlyIfItIsApproved) {
  options.settings.mode = Mode::ask;
  model.steps = {calls("write", {{"path", "no"}, {"content", "x"}}),
                 calls("write", {{"path", "yes"}, {"content", "x"}}), says("Over.")};
  start(true);
  send(command::Prompt{"Go."});
  send(command::Answer{next<event::Ask>().id, Decision::deny, "not that one"});
  send(command::Answer{next<event::Ask>().id, Decision::allow});
  next<event::RunEnd>();
  EXPECT_EQ(files, (Files{{"/project/yes", "x"}}));
  EXPECT_THAT(sent(1).back(), HasSubstr("not that one"));
}

TEST_F(SessionTest, EachRunEndsWithTheIdOfItsPromptAlsoWhenItIsCancelled) {
  model.steps = {hangs, says("Third.")};
  start();
  for (const char* id : {"1", "2", "3"}) send(command::Prompt{.text = id, .command_id = id});
  model.wait_for_requests(1);
  send(command::Cancel{"2"});
  send(command::Cancel{"1"});
  for (const auto& [id, status] : {std::pair("1", RunStatus::cancelled),
                                   {"2", RunStatus::cancelled},
                                   {"3", RunStatus::completed}}) {
    const auto end = next<event::RunEnd>();
    EXPECT_EQ(std::pair(end.command_id, end.status), std::pair(std::string(id), status));
  }
}

TEST_F(SessionTest, ASteeringPromptJoinsTheRunUnderWay) {
  std::latch steered(1);
  model.steps = {[&](const std::stop_token& stop) {
                   steered.wait();
                   return calls("read", {{"path", "a"}})(stop);
                 },
                 says("Over.")};
  start();
  send(command::Prompt{.text = "Go.", .command_id = "first"});
  send(command::Prompt{.text = "Left.", .steer = true, .command_id = "second"});
  steered.count_down();
  EXPECT_EQ(next<event::RunEnd>().command_id, "first");
  EXPECT_EQ(sent(1).back(), "Left.");
}

TEST_F(SessionTest, PlanTakesOnOffOrAPrompt) {
  model.steps = {says("A plan.")};
  start();
  for (const auto& [line, on] : {std::pair("/plan off", false),
                                 {"/plan on", true},
                                 {"/plan on", true},
                                 {"/PLAN Off", false},
                                 {"/plan", true},
                                 {"/plan", false}}) {
    EXPECT_FALSE(slash(line).prompted) << line;
    EXPECT_EQ(session->overview().state.planning, on) << line;
  }
  EXPECT_TRUE(slash("/plan off the record", "7").prompted);
  EXPECT_EQ(next<event::RunEnd>().command_id, "7");
  EXPECT_THAT(sent(0), ElementsAre(testing::StartsWith("off the record\n\nPlan mode is on")));
}

TEST_F(SessionTest, ACommandThatOnlyLooksDoesNotWaitForTheModelButUndoDoes) {
  model.steps = {says("One."), hangs};
  start();
  run("First.");
  send(command::Prompt{"Second."});
  model.wait_for_requests(2);
  send(command::Request{command::Slash{"/undo"}});
  const event::Response usage = slash("/usage");
  EXPECT_EQ(usage.id.name, "usage");
  EXPECT_EQ(usage.result.data.at("input_tokens"), 10);
  send(command::Cancel{});
  EXPECT_EQ(next<event::RunEnd>().status, RunStatus::cancelled);
  EXPECT_EQ(next<event::Response>().result.undone.value().text, "Second.");
}

TEST_F(SessionTest, RetrySendsThePromptAgainOnAFreshBranch) {
  model.steps = {says("Bad."), says("Good.")};
  start();
  run("Go.");
  EXPECT_TRUE(slash("/retry").prompted);
  EXPECT_EQ(next<event::RunEnd>().text, "Good.");
  EXPECT_THAT(sent(1), ElementsAre("Go."));
}

TEST_F(SessionTest, AWrongCommandIsRefusedAtOnceAndNamesTheRightOne) {
  start();
  for (const auto& [line, hint] : {std::pair("/unod", "Did you mean /undo?"),
                                   {"/undo all", "Write it as: /undo"},
                                   {"/task", "/task PROMPT"},
                                   {"/mode wild", "ask, auto and yolo"},
                                   {"/fork", "only the terminal"}})
    EXPECT_THAT(session->send(command::Request{command::Slash{line}}).error().text(),
                HasSubstr(hint));
}

TEST_F(SessionTest, BuiltInCommandsComeBeforePluginsAndPluginsBeforeTemplates) {
  options.plugin = [](const session::ProjectContext&) {
    return session::combine({std::make_shared<EchoPlugin>("say", "first "),
                             std::make_shared<EchoPlugin>("say", "second "),
                             std::make_shared<EchoPlugin>("usage", "plug-in ")});
  };
  for (const char* file : {"prompts/say.md", "prompts/own.md"})
    configure(file, "template $ARGUMENTS");
  model.steps = {says("1"), says("2")};
  start();
  EXPECT_FALSE(slash("/usage").prompted);
  for (const char* line : {"/say a", "/own b"}) {
    EXPECT_TRUE(slash(line, line).prompted);
    EXPECT_EQ(next<event::RunEnd>().command_id, line);
  }
  EXPECT_THAT(sent(1), ElementsAre("first a", "1", "template b"));
  EXPECT_EQ(std::ranges::count(session->commands(), "say", &CommandInfo::name), 1);
}

TEST_F(SessionTest, NoSecretReachesTheModelTheStoreOrAClient) {
  const std::string key = "sk-0123456789abcdef";
  const ScopedVariable variable("OPENAI_API_KEY", key);
  files["/project/a"] = key;
  configure(
      "agent.yaml",
      fmt::format(
          "hooks: {{preToolCall: [{{matcher: ^bash$, command: 'true', name: curl -u {}}}]}}", key));
  configure("prompts/own.md", key);
  options.settings.mode = Mode::ask;
  model.steps = {
      calls("read", {{"path", "a"}}),
      calls("write", {{"path", "a"}, {"content", "x"}}),
      says(key),
      says("Aside."),
      says("Advice."),
      [&](const std::stop_token&) { return std::unexpected(ModelError{.error = {key, key}}); }};
  start(true);
  send(command::Prompt{"Use " + key});
  send(command::Answer{next<event::Ask>().id, Decision::deny});
  next<event::RunEnd>();
  slash("/hooks");
  slash("/btw " + key);
  for (const command::Request& request :
       {command::Request{command::Advice{key}}, command::Request{command::AddNote{key}}}) {
    send(request);
    next<event::Response>();
  }
  slash("/own");
  EXPECT_EQ(next<event::RunEnd>().status, RunStatus::failed);

  std::string all;
  for (const Numbered& one : seen) all += json::dump(to_frame({}, one));
  for (std::size_t request = 0; request < model.requests.size(); ++request)
    all += join(sent(request), " ");
  session.port.reset();
  std::string stored;
  for (const auto& file :
       std::filesystem::recursive_directory_iterator(session.context().folders.sessions()))
    if (file.is_regular_file()) stored += os::read_range(file.path(), 0, limits::mib).value();
  EXPECT_THAT(stored, HasSubstr("Use [redacted]"));
  all += stored;
  EXPECT_THAT(all, Not(HasSubstr(key)));
  EXPECT_THAT(all, HasSubstr("curl -u [redacted]"));
}

/// Whatever is sent, in whatever order, each accepted command ends exactly once.
TEST_F(SessionTest, EveryAcceptedCommandEndsExactlyOnce) {
  model.steps.assign(400, says("DONE: yes."));
  start();
  std::mt19937 random(21);
  const std::vector<std::string> lines{"Go.",   "Go on.",   "/undo",  "/redo",    "/retry",
                                       "/diff", "/usage",   "/plan",  "/plan it", "/clear",
                                       "/tree", "/btw why", "/tools", "/task it", "/nothing"};
  std::multiset<std::string> accepted;
  for (int number = 0; number < 100; ++number) {
    const std::string id = std::to_string(number);
    const std::string& line = lines[random() % lines.size()];
    if (session->send(is_slash_command(line)
                          ? Command(command::Request{command::Slash{line}, {.command_id = id}})
                          : command::Prompt{.text = line, .command_id = id}))
      accepted.insert(id);
    if (random() % 10 == 0) std::ignore = session->send(command::Cancel{});
    if (random() % 10 == 0) std::ignore = session->send(command::Withdraw{});
  }
  send(command::Shutdown{.when_idle = true});
  next<event::SessionEnd>();
  std::multiset<std::string> ended;
  for (const Numbered& one : seen)
    if (const std::string_view id = ended_command(one.event); !id.empty()) ended.emplace(id);
  EXPECT_EQ(ended, accepted);
  EXPECT_GT(accepted.size(), 80);
  model.steps.clear();
}

}  // namespace
}  // namespace rein::test
