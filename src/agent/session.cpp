#include "agent/session.hpp"

#include <thread>

#include "agent/answer.hpp"
#include "agent/errands.hpp"
#include "agent/inbox.hpp"
#include "agent/run.hpp"
#include "base/ids.hpp"
#include "base/utf8.hpp"

namespace rein::agent {
namespace {

constexpr std::string_view plan_note =
    "Plan mode is on: you may read and search, but change nothing and run no command. Find out "
    "what is needed, then propose a short plan.";

class Session final : public SessionPort {
 public:
  Session(SessionSetup setup, const Secrets& secrets)
      : info_(std::move(setup.info)),
        secrets_(secrets),
        workspace_(std::move(setup.workspace)),
        interactive_(setup.interactive),
        warm_up_(setup.warm_up),
        rules_{setup.max_turns, setup.max_cost, std::move(setup.answer_schema), setup.task,
               std::move(setup.verify)},
        notices_(std::move(setup.notices)),
        journal_(std::move(setup.store), std::move(setup.conversation)),
        broker_(journal_),
        guards_(std::move(setup.interceptors), setup.mode, setup.loosest_mode),
        timeline_(journal_, broker_, std::move(setup.checkpoints),
                  [this](const std::string& path) { return guards_.hides(path); }),
        gate_({std::move(setup.tools), guards_, *workspace_, secrets, journal_, broker_,
               [this](const std::stop_token& stop) { return timeline_.before_change(stop); }}),
        seat_({std::move(setup.model), info_.id, journal_, broker_, guards_, gate_, secrets}),
        errands_({journal_, seat_, gate_, guards_, timeline_, secrets, std::move(setup.knowledge),
                  [this](const std::stop_token& stop) { return prepare_model(stop); }}),
        inbox_(journal_),
        as_task_(setup.task) {
    guards_.set_planning(setup.planning);
  }

  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() override { inbox_.close(); }

  [[nodiscard]] const SessionInfo& info() const override { return info_; }

  std::shared_ptr<EventQueue> attach(bool can_answer) override {
    auto queue = journal_.subscribe();
    if (can_answer) broker_.someone_attends();
    std::call_once(started_, [this] {
      guards_.join({.info = info_,
                    .resumed = !journal_.conversation().history.empty(),
                    .mode = [this] { return guards_.mode(); },
                    .announce = [this](Event event) { journal_.announce(std::move(event)); },
                    .observe = [this] { return journal_.subscribe(); }});
      journal_.announce(event::SessionStart{});
      for (event::Notice& notice : notices_) journal_.announce(std::move(notice));
      thread_ = std::jthread([this] { serve(); });
    });
    return queue;
  }

  Result<> send(Command command) override {
    Result<> sent;
    std::visit(Match{[&](command::Prompt& prompt) {
                       prompt.text = secrets_.redact(utf8::repair(prompt.text));
                       sent = inbox_.push(std::move(prompt));
                     },
                     [&](command::Request& request) { sent = inbox_.push(std::move(request)); },
                     [&](command::Compact compact) { sent = inbox_.push(compact); },
                     [&](command::Clear clear) { sent = inbox_.push(clear); },
                     [&](command::Withdraw) { sent = inbox_.withdraw(); },
                     [&](const command::Answer& answer) { sent = broker_.answer(answer); },
                     [&](command::SetMode set) { sent = guards_.set_mode(set.mode); },
                     [&](command::SetPlanning set) { guards_.set_planning(set.on); },
                     [&](command::Cancel) { inbox_.cancel(); },
                     [&](command::Shutdown) { inbox_.close(); }},
               command);
    publish([](event::State&) {});
    return sent;
  }

 private:
  /// Announces the state if `change`, or a command, has made it another.
  template <class Change>
  void publish(Change change) {
    if (!interactive_) return;
    const std::scoped_lock lock(mutex_);
    event::State next = state_.value_or(event::State());
    change(next);
    next.mode = guards_.mode();
    next.planning = guards_.planning();
    if (std::exchange(state_, next) != next) journal_.announce(std::move(next));
  }

  // From here on, everything runs on the session's thread.

  void publish(bool busy, Readiness readiness = Readiness::ready) {
    publish([&](event::State& state) {
      state.busy = busy;
      state.readiness = readiness;
      state.sandbox = sandbox_;
      if (!seat_.taken()) return;
      const ModelLine& line = seat_.line();
      state.model = line.info().choice.model;
      state.local = line.info().nearby;
      state.window = line.window();
      state.context_tokens = seat_.compactor().tokens_used();
      if (readiness == Readiness::ready && line.cold()) state.readiness = Readiness::cold;
    });
  }

  void serve() {
    if (interactive_) warm_up(inbox_.token());
    while (auto job = inbox_.pop()) {
      publish(true);
      std::visit([&](auto& work) { perform(std::move(work), job->stop); }, job->work);
      publish(false);
    }
    gate_.shut();
    workspace_->close();
    seat_.leave();
    journal_.close();
  }

  Result<> prepare_model(const std::stop_token& stop) {
    std::string closing;
    if (!rules_.answer_schema.is_null())
      closing = "\n\n" + answer_instruction(rules_.answer_schema);
    else if (as_task_)
      closing = fmt::format("\n{}", task_instruction);
    const bool starts = !seat_.taken();
    if (starts) publish(inbox_.has_prompt(), Readiness::starting);
    auto ready = seat_.prepare(closing, stop);
    if (starts) publish(inbox_.has_prompt());
    return ready;
  }

  Result<> begin_workspace(const std::stop_token& stop) {
    REIN_TRY(workspace_->begin(broker_, stop));
    if (interactive_) sandbox_ = workspace_->describe().backend;
    return {};
  }

  /// What fails here fails again, and is reported, at the first prompt.
  void warm_up(const std::stop_token& stop) {
    // A resumed session's messages must not wait for a slow model.
    if (auto job = inbox_.pop_replay()) errands_.serve(std::get<command::Request>(job->work), stop);
    std::ignore = begin_workspace(stop);
    if (prepare_model(stop) && seat_.guidance() && warm_up_ && !inbox_.has_prompt()) {
      publish(false, Readiness::warming);
      seat_.line().warm(seat_.preamble(), stop);
    }
    publish(false);
  }

  void perform(command::Prompt prompt, const std::stop_token& stop) {
    as_task_ = rules_.task || prompt.task;
    if (prompt.task) timeline_.note_task(prompt.text);
    event::RunEnd end = run(std::move(prompt), stop);
    inbox_.prompt_ended();
    journal_.announce(std::move(end));
  }

  void perform(const command::Request& request, const std::stop_token& stop) {
    errands_.serve(request, stop);
  }

  void perform(command::Compact /*compact*/, const std::stop_token& stop) {
    const auto ready = prepare_model(stop);
    if (ready) {
      std::ignore = seat_.compactor().compact(Urgency::requested, stop);  // PostCompact tells.
      return;
    }
    const Conversation& now = journal_.conversation();
    const std::string id = random_id(8);
    journal_.announce(event::PreCompact{id, now.history.size(), now.history_tokens});
    journal_.announce(event::PostCompact{id, now.history.size(), now.history_tokens, Status::failed,
                                         ready.error().text()});
  }

  void perform(command::Clear /*clear*/, const std::stop_token& /*stop*/) {
    if (journal_.conversation().history.empty()) return;
    if (const auto cleared = journal_.record(Cleared{}); !cleared)
      journal_.notice(Level::error, cleared.error().text());
  }

  /// The prompt as the model gets it, if the hooks let it through.
  Result<UserMessage> admit(command::Prompt prompt, Origin origin, const std::stop_token& stop) {
    const Reaction reaction = guards_.on_prompt(prompt.text, stop);
    if (stop.stop_requested()) return cancelled();
    if (reaction.action == Reaction::Action::stop) return stopped_by_hook(reaction.reason);
    UserMessage message{prompt.text, std::move(prompt.images), origin, prompt.text.size()};
    add_paragraph(message.text, secrets_.redact(reaction.context));
    add_paragraph(message.text, secrets_.redact(errands_.recall(prompt.text, stop)));
    if (std::exchange(told_planning_, guards_.planning()) || told_planning_)
      add_paragraph(message.text, told_planning_ ? plan_note : "Plan mode is off.");
    return message;
  }

  event::RunEnd run(command::Prompt prompt, const std::stop_token& stop) {
    auto message = admit(std::move(prompt), Origin::person, stop);
    if (!message) return stopped_by(message.error());
    if (const auto begun = begin_workspace(stop); !begun) return stopped_by(begun.error());
    if (const auto ready = prepare_model(stop); !ready) return stopped_by(ready.error());
    RunRules rules = rules_;
    rules.task = as_task_;
    if (!rules.task) rules.verify.clear();
    timeline_.begin_turn(interactive_);
    event::RunEnd end = Run({journal_, seat_.line(), seat_.compactor(), gate_, guards_, *workspace_,
                             seat_.preamble(), rules, seat_.guidance(), secrets_,
                             [this] { return between_steps(); }},
                            stop)
                            .go(std::move(*message));
    if (const auto ended = timeline_.end_turn(); !ended)
      journal_.notice(Level::warn, ended.error().text());
    return end;
  }

  Result<> between_steps() {
    while (auto job = inbox_.pop_between_steps()) {
      if (const auto* request = std::get_if<command::Request>(&job->work)) {
        errands_.serve(*request, job->stop);
      } else if (auto message =
                     admit(std::get<command::Prompt>(job->work), Origin::steer, job->stop)) {
        REIN_TRY(journal_.record(share(std::move(*message))));
      } else {
        journal_.notice(Level::warn, message.error().text());
      }
    }
    publish(true);
    return {};
  }

  SessionInfo info_;
  const Secrets& secrets_;
  std::unique_ptr<Workspace> workspace_;
  bool interactive_;
  bool warm_up_;
  RunRules rules_;
  std::vector<event::Notice> notices_;
  Journal journal_;
  Broker broker_;
  Guards guards_;
  Timeline timeline_;
  Gate gate_;
  Seat seat_;
  Errands errands_;
  Inbox inbox_;
  bool as_task_;
  bool told_planning_ = false;
  std::string sandbox_;

  std::mutex mutex_;
  std::optional<event::State> state_;
  std::once_flag started_;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<SessionPort> make_session(SessionSetup setup, const Secrets& secrets) {
  return std::make_unique<Session>(std::move(setup), secrets);
}

}  // namespace rein::agent
