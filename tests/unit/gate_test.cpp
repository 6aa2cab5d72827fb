#include <future>

#include "agent/tool_gate.hpp"
#include "base/limits.hpp"
#include "storage/session_file.hpp"
#include "support.hpp"
#include "tools/static_tool.hpp"
#include "workspace/host_workspace.hpp"

namespace rein::agent {
namespace {

using Action = Verdict::Action;
using Body = std::function<std::string(const std::string& target)>;
using Judge = std::function<Verdict(const Proposal&)>;

class FakeTool final : public tools::StaticTool {
 public:
  FakeTool(const char* name, Effect::Kind kind, Body body)
      : StaticTool(name, "", R"({"properties":{"on":{"type":"string"}},"required":["on"]})"),
        kind_(kind),
        body_(std::move(body)) {}

  [[nodiscard]] Result<Effect> effect(json::View arguments) const override {
    return Effect{kind_, arguments["on"].string()};
  }
  Result<ToolOutput> run(json::View, const ToolContext& context) override {
    return ToolOutput{.text = body_(context.target)};
  }

 private:
  Effect::Kind kind_;
  Body body_;
};

struct FakeGuard final : Interceptor {
  explicit FakeGuard(Judge judge) : decide(std::move(judge)) {}
  Verdict judge(const Proposal& proposal, const std::stop_token&) override {
    return decide(proposal);
  }
  Judge decide;
};

Judge always(Action action) {
  return [action](const Proposal&) { return Verdict{action}; };
}

Judge rewrites_to(const json::Value& on) {
  return [on](const Proposal&) { return Verdict{.arguments = json::Object{{"on", on}}}; };
}

class GateTest : public testing::Test {
 protected:
  /// Passes calls to `run` (which executes) or `look` (which reads), each on "x".
  std::vector<CallOutcome> pass(const std::vector<Judge>& judges,
                                std::initializer_list<const char*> names = {"run"}) {
    Interceptors all;
    for (const Judge& judge : judges) all.push_back(std::make_unique<FakeGuard>(judge));
    Plugin none;
    Guards guards(std::move(all), Mode::auto_, Mode::yolo, none, journal.redactor());
    GateParts parts{{}, guards, *workspace, secrets, journal, broker};
    parts.tools.push_back(std::make_unique<FakeTool>("run", Effect::Kind::execute,
                                                     [](const auto& on) { return "ran " + on; }));
    parts.tools.push_back(std::make_unique<FakeTool>("look", Effect::Kind::read, look));

    std::vector<ToolCall> calls;
    for (const char* name : names)
      calls.push_back({std::to_string(calls.size()), name, R"({"on":"x"})"});
    return Gate(std::move(parts)).pass(calls, 1000, {}).outcomes;
  }

  template <class E>
  E next() {
    while (true)
      if (const Event event = events->pop().value().event; std::holds_alternative<E>(event))
        return std::get<E>(event);
  }

  std::unique_ptr<Workspace> workspace = workspace::make_host({.root = "/"});
  Secrets secrets;
  Journal journal{storage::make_memory_store(), {}, secrets};
  Broker broker{journal};
  std::shared_ptr<EventQueue> events = journal.subscribe();
  Body look;
};

TEST_F(GateTest, TheStrictestVerdictWinsInAnyOrder) {
  Dice dice(11);
  for (int i = 0; i < 500; ++i) {
    std::vector<Judge> judges;
    std::set<Action> given;
    for (std::size_t n = dice.below(4); n > 0; --n)
      judges.push_back(always(*given.insert(static_cast<Action>(dice.below(5))).first));
    const bool stopped = given.contains(Action::deny) || given.contains(Action::ask) ||
                         (given.contains(Action::confirm) && !given.contains(Action::allow));
    const CallOutcome outcome = pass(judges).at(0);
    ASSERT_EQ(outcome.executed, !stopped) << i;
    ASSERT_EQ(outcome.output.status, stopped ? Status::blocked : Status::completed) << i;
  }
  EXPECT_EQ(journal.conversation().history.size(), 500);
}

TEST_F(GateTest, AToolThatThrowsOnItsOwnThreadOnlyFailsItsCall) {
  look = [](const std::string&) -> std::string { throw std::length_error("too long"); };
  const auto outcomes = pass({}, {"look", "look", "run"});
  EXPECT_EQ(outcomes.at(1).output.text, "Error: unexpected error: too long");
  EXPECT_EQ(outcomes.at(2).output.status, Status::completed);
}

TEST_F(GateTest, AfterARewriteEarlierGuardsJudgeAgain) {
  const Judge denies_y = [](const Proposal& p) {
    return Verdict{p.effect.subject == "y" ? Action::deny : Action::allow};
  };
  EXPECT_EQ(pass({denies_y, rewrites_to("y")}).at(0).output.status, Status::blocked);
  EXPECT_EQ(pass({denies_y, rewrites_to("z")}).at(0).output.text, "ran z");
}

TEST_F(GateTest, ARewriteIsValidatedAndRivalRewritesEnd) {
  EXPECT_FALSE(pass({rewrites_to(5)}).at(0).executed);
  EXPECT_EQ(pass({rewrites_to("y"), rewrites_to("z")}).at(0).output.text, "ran z");
}

TEST_F(GateTest, ThePersonApprovesWhatRunsAndOnlyTheFirstAnswerCounts) {
  broker.attend({});
  auto outcomes = std::async([&] { return pass({always(Action::ask), rewrites_to("y")}); });
  const auto ask = next<event::Ask>();
  EXPECT_TRUE(ask.prompt.starts_with("y\n"));
  EXPECT_FALSE(broker.answer({ask.id, Decision::always})) << "an `ask` is never remembered";
  EXPECT_TRUE(broker.answer({.ask_id = ask.id, .decision = Decision::allow, .by = "first"}));
  EXPECT_FALSE(broker.answer({.ask_id = ask.id, .decision = Decision::deny, .by = "second"}));
  EXPECT_EQ(next<event::AskResolved>().answer.by, "first");
  EXPECT_EQ(outcomes.get().at(0).output.text, "ran y");
}

TEST_F(GateTest, NeighboursThatOnlyReadRunSideBySide) {
  std::mutex mutex;
  std::condition_variable arrival;
  int inside = 0;
  look = [&](const std::string&) {
    std::unique_lock lock(mutex);
    ++inside;
    arrival.notify_all();
    arrival.wait_for(lock, std::chrono::seconds(10), [&] { return inside >= 3; });
    return std::to_string(inside);
  };
  std::string texts;
  for (const CallOutcome& outcome : pass({}, {"look", "look", "look", "run", "look"}))
    texts += outcome.output.text + ";";
  EXPECT_EQ(texts, "3;3;3;ran x;4;");
}

TEST_F(GateTest, AClientThatFallsBehindLosesOnlyLiveOutput) {
  for (int i = 0; i < 10'000; ++i) {
    journal.announce(event::TextDelta{"a"});
    journal.announce(event::ToolProgress{"id", "live"});
  }
  journal.close({});
  std::size_t count = 0;
  std::size_t text = 0;
  for (auto next = events->pop(); next; next = events->pop(), ++count)
    if (const auto* delta = std::get_if<event::TextDelta>(&next->event)) text += delta->text.size();
  EXPECT_EQ(text, 10'000);
  EXPECT_LE(count, limits::event_backlog + 2);
}

}  // namespace
}  // namespace rein::agent
