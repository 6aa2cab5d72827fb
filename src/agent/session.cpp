#include "agent/session.hpp"

#include <thread>

#include "agent/agent_loop.hpp"
#include "agent/auto_recall.hpp"
#include "agent/command_queue.hpp"
#include "agent/image_fitting.hpp"
#include "agent/request_handler.hpp"
#include "agent/structured_output.hpp"
#include "agent/task_retries.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"

namespace rein::agent {
namespace {

constexpr std::string_view plan_note =
    "Plan mode is on: you may read and search, and commands see the project read-only. Find out "
    "what is needed, then propose a short plan.";

/// Whether a subagent's event is forwarded to the parent's clients: its actions and cost, not its
/// text.
bool concerns_parent(const Event& event) {
  return is_among(name_of(event),
                  "tool_call tool_confirmation_requested permission_decision tool_result usage "
                  "notice retry subagent_start subagent_stop");
}

class AgentSession final : public SessionPort {
 public:
  AgentSession(SessionSetup setup, const Secrets& secrets, ParentSession* parent_session)
      : info_(std::move(setup.info)),
        secrets_(secrets),
        workspace_(std::move(setup.workspace)),
        plugins_(std::move(setup.plugins)),
        jobs_(std::move(setup.jobs)),
        is_root_(parent_session == nullptr),
        interactive_(setup.interactive),
        described_(interactive_ || setup.replayable),
        warm_up_(setup.warm_up),
        rules_{setup.max_turns,    setup.max_cost,          std::move(setup.answer_schema),
               setup.task,         std::move(setup.verify), !interactive_,
               setup.spent_earlier},
        attempts_(setup.attempts),
        escalate_(std::move(setup.escalate)),
        notices_(std::move(setup.notices)),
        state_{.model = setup.model.name,
               .readiness = Readiness::starting,
               .mode = setup.mode,
               .planning = setup.planning},
        own_usage_(setup.max_turns),
        usage_(is_root_ ? own_usage_ : parent_session->usage_tracker),
        journal_(std::move(setup.store), std::move(setup.conversation), secrets),
        broker_(journal_, is_root_ ? nullptr : &parent_session->broker,
                is_root_ ? "" : parent_session->agent.id, [this] { queue_.close(); }),
        guards_(std::move(setup.interceptors), setup.mode, setup.loosest_mode, *plugins_,
                journal_.redactor(), is_root_ ? nullptr : &parent_session->guards,
                is_root_ ? SubagentInfo() : parent_session->agent),
        turn_history_(journal_, broker_, guards_, *workspace_, std::move(setup.checkpoints)),
        root_history_(is_root_ ? turn_history_ : parent_session->turns),
        subagents_({std::move(setup.subagents), journal_, broker_, guards_, usage_, root_history_,
                    *workspace_, secrets, [this] { return binding_.client().clone(); }}),
        gate_({with_subagent_tool(std::move(setup.tools)), guards_, *workspace_, secrets, journal_,
               broker_, &root_history_, std::move(setup.buffers), std::move(setup.has_tool)}),
        binding_({std::move(setup.model), info_.id, journal_, broker_, guards_, gate_, usage_,
                  *plugins_, is_root_ ? nullptr : std::move(parent_session->model)}),
        knowledge_(std::move(setup.knowledge)),
        change_trust_(setup.commands.trust),
        renew_trust_(setup.commands.renew_trust),
        queue_(journal_),
        requests_({*this, journal_, binding_, gate_, guards_, turn_history_, *workspace_, *plugins_,
                   knowledge_, std::move(setup.commands),
                   [this](const std::stop_token& stop) {
                     const Result<> guarded = require_guards(stop);
                     return guarded ? prepare_model(stop) : guarded;
                   },
                   [this](const std::stop_token& stop) {
                     const Result<> guarded = require_guards(stop);
                     return guarded ? begin_workspace(stop) : guarded;
                   },
                   [this](const std::stop_token& stop) { perform(command::Compact{}, stop); },
                   [this] { return clear(); },
                   [this](bool grant, const std::stop_token& stop) { return trust(grant, stop); },
                   jobs_.get()},
                  queue_),
        as_task_(setup.task) {
    guards_.set_planning(setup.planning);
    if (jobs_) jobs_->watch(std::bind_front(&AgentSession::on_job, this));
    if (setup.replayable) journal_.keep_events();
    if (is_root_) return;
    journal_.listen(
        [&parent = parent_session->journal, id = parent_session->agent.id](const Numbered& next) {
          if (concerns_parent(next.event))
            parent.announce(next.event, next.agent.empty() ? id : next.agent);
        });
  }

  AgentSession(const AgentSession&) = delete;
  AgentSession& operator=(const AgentSession&) = delete;
  ~AgentSession() override { queue_.close(); }

  [[nodiscard]] const SessionInfo& info() const override { return info_; }

  std::shared_ptr<EventQueue> attach(bool can_answer) override {
    auto queue = journal_.subscribe();
    if (can_answer) broker_.attend({});
    std::call_once(started_, [this] { start(); });
    return queue;
  }

  std::shared_ptr<EventQueue> observe() override { return journal_.subscribe(); }

  Result<> send(Command command) override {
    Result<> sent;
    std::visit(
        Match{[&](command::Prompt& prompt) { sent = queue_.push(std::move(prompt)); },
              [&](command::Request& request) { sent = requests_.accept(std::move(request)); },
              [&](command::Ask& ask) { sent = broker_.post(std::move(ask)); },
              [&](command::Attend attend) { broker_.attend(attend); },
              [&](const command::PanelKey& key) {
                if (!plugins_->press(key)) sent = fail("no panel is open");
              },
              [&](command::Compact compact) { sent = queue_.push(compact); },
              [&](command::Clear clear) { sent = queue_.push(clear); },
              [&](const command::Withdraw& wanted) { sent = queue_.withdraw(wanted); },
              [&](const command::Answer& answer) { sent = broker_.answer(answer); },
              [&](command::SetMode set) { sent = guards_.set_mode(set.mode); },
              [&](command::SetPlanning set) { guards_.set_planning(set.on); },
              [&](const command::Cancel& cancel) {
                if (!cancel.command_id.empty()) return queue_.cancel_only(cancel.command_id);
                queue_.cancel();
                broker_.dismiss_all();
              },
              [&](command::Shutdown shutdown) {
                switching_ = shutdown.switching;
                shutdown.when_idle ? queue_.close_when_idle() : queue_.close();
              }},
        command);
    publish([](event::State&) {});
    return sent;
  }

  Overview overview() override {
    const UsageTracker::Sum used = usage_.sum();
    Overview now{.usage = used.usage,
                 .requests = used.requests,
                 .tools = binding_.tools(),
                 .asks = broker_.open(),
                 .agents = subagents_.list()};
    journal_.describe(now);
    const std::scoped_lock lock(mutex_);
    now.state = state_;
    now.prompt_open = queue_.has_prompt();
    now.state.busy = state_.busy || now.prompt_open;
    return now;
  }

  Replay replay(std::uint64_t after) override { return journal_.replay(after); }

  std::vector<CommandInfo> commands() override { return requests_.list(); }

 private:
  Tools with_subagent_tool(Tools tools) {
    if (subagents_.setup().subagent_factory) tools.push_back(make_agent_tool(subagents_));
    return tools;
  }

  SessionAccess access() {
    return {.info = info_,
            .resumed = !journal_.conversation().history.empty(),
            .mode = [this] { return guards_.mode(); },
            .planning = [this] { return guards_.planning(); },
            .announce = [this](Event event) { journal_.announce(std::move(event)); },
            .observe = [this] { return journal_.subscribe(); },
            .listen = [this](auto listener) { journal_.listen(std::move(listener)); },
            .respond = std::bind_front(&RequestHandler::respond, &requests_),
            .commands_changed = [this] { requests_.announce_commands(); },
            .port = this,
            .workspace = workspace_.get()};
  }

  void start() {
    guards_.join(access());
    if (is_root_) plugins_->join(access());
    journal_.announce(event::SessionStart{});
    for (event::Notice& notice : notices_) journal_.announce(std::move(notice));
    if (is_root_) plugins_->start();
    thread_ = std::jthread([this] { serve(); });
  }

  /// Applies `change`, and announces the state if it differs from the last one.
  template <class Change>
  void publish(Change change) {
    const std::scoped_lock lock(mutex_);
    event::State next = state_;
    change(next);
    next.mode = guards_.mode();
    next.planning = guards_.planning();
    next.jobs = jobs_ ? jobs_->running() : 0;
    if (std::exchange(state_, next) != next && interactive_) journal_.announce(std::move(next));
  }

  /// Called on a job's thread when it ends, and on the session's when it starts.
  void on_job(const JobSummary& job) {
    publish([](event::State&) {});
    if (!job.command) return;
    journal_.notice(job.command->failed ? Level::warn : Level::info,
                    fmt::format("job {} (`{}`) {}", job.id, excerpt(job.line, 60), job.state));
  }

  // From here on, everything runs on the session's thread.

  void publish(bool busy, Readiness readiness = Readiness::ready) {
    publish([&](event::State& state) {
      state.busy = busy;
      state.readiness = readiness;
      state.sandbox = sandbox_;
      if (!binding_.connected()) return;
      const ModelClient& line = binding_.client();
      state.model = line.info().choice.model;
      state.harness = name_of(binding_.harness().kind());
      state.local = line.info().nearby;
      state.window = line.window();
      state.context_tokens = binding_.compactor().tokens_used();
      if (readiness == Readiness::ready && line.cold()) state.readiness = Readiness::cold;
    });
  }

  void serve() {
    if (interactive_) warm_up(queue_.token());
    while (auto job = queue_.pop()) {
      publish(true);
      if (is_root_)
        std::holds_alternative<command::Prompt>(job->work) ? usage_.begin_prompt()
                                                           : usage_.begin_request();
      const auto done = catching([&] {
        std::visit([&](auto& work) { perform(std::move(work), job->stop); }, job->work);
        return Result<>();
      });
      if (!done) journal_.notice(Level::error, done.error().text());
      workspace_->rest();
      publish(false);
    }
    subagents_.await_all(queue_.token());  // Returns at once if the shutdown cancelled.
    subagents_.dismiss();
    keep_reports();
    broker_.dismiss_all();
    if (jobs_) jobs_->close();
    gate_.shut();
    workspace_->close();
    turn_history_.close();
    binding_.leave();
    journal_.close({switching_});
    if (is_root_) plugins_->leave();
  }

  /// Records the subagent reports that the model has not seen, so that a resumed session has them.
  void keep_reports() {
    for (const Subagents::Report& report : subagents_.news())
      if (gate_.close_unanswered())
        std::ignore = journal_.record(report.as_note(binding_.compactor().output_limit(1)));
  }

  Result<> prepare_model(const std::stop_token& stop) {
    std::string closing;
    if (!rules_.answer_schema.is_null())
      closing = "\n\n" + answer_instruction(rules_.answer_schema);
    else if (as_task_)
      closing = fmt::format("\n{}", task_instruction);
    const bool starts = !binding_.connected();
    if (starts) publish(queue_.has_prompt(), Readiness::starting);
    auto ready = binding_.prepare(closing, stop);
    if (starts) publish(queue_.has_prompt());
    return ready;
  }

  Result<> begin_workspace(const std::stop_token& stop) {
    REIN_TRY(workspace_->begin(broker_, stop));
    if (described_) sandbox_ = workspace_->describe().backend;
    return {};
  }

  /// Errors are ignored here: they recur, and are reported, at the first prompt.
  void warm_up(const std::stop_token& stop) {
    // Serve a resumed session's history first, so that it does not wait for a slow model.
    if (auto job = queue_.pop_replay())
      requests_.serve(std::get<command::Request>(job->work), stop);
    std::ignore = begin_workspace(stop);
    const auto preamble =
        prepare_model(stop) ? binding_.harness().warm_up(binding_.preamble()) : nullptr;
    if (preamble && warm_up_ && !queue_.has_prompt()) {
      publish(false, Readiness::warming);
      binding_.client().warm(preamble, stop);
    }
    workspace_->rest();
    publish(false);
  }

  void perform(command::Prompt prompt, const std::stop_token& stop) {
    as_task_ = rules_.task || prompt.task;
    if (prompt.task) turn_history_.note_task(prompt.text);
    std::string command_id = prompt.command_id;
    const auto ran = catching([&] { return Result<event::RunEnd>(run(std::move(prompt), stop)); });
    event::RunEnd end = ran ? *ran : stopped_by(ran.error());
    end.command_id = std::move(command_id);
    queue_.prompt_ended(std::move(end));
  }

  void perform(const command::Request& request, const std::stop_token& stop) {
    if (std::holds_alternative<command::Advice>(request.what))
      if (auto guarded = require_guards(stop); !guarded)
        return requests_.respond(request, std::unexpected(guarded.error()));
    requests_.serve(request, stop);
  }

  void perform(command::Compact /*compact*/, const std::stop_token& stop) {
    auto ready = require_guards(stop);
    if (ready) ready = prepare_model(stop);
    if (ready) {
      // PostCompact reports the outcome.
      std::ignore = binding_.compactor().compact(Urgency::requested, stop);
      return;
    }
    const Conversation& now = journal_.conversation();
    const std::string id = random_id(8);
    journal_.announce(event::PreCompact{id, now.history.size(), now.history_tokens});
    journal_.announce(event::PostCompact{id, now.history.size(), now.history_tokens, Status::failed,
                                         ready.error().text()});
  }

  void perform(command::Clear /*clear*/, const std::stop_token& /*stop*/) {
    if (const auto cleared = clear(); !cleared)
      journal_.notice(Level::error, cleared.error().text());
  }

  Result<> clear() {
    binding_.reset_system_prompt();
    guards_.on_clear();
    gate_.reset_tools();
    std::ignore = subagents_.news();
    return journal_.conversation().history.empty() ? Result<>() : journal_.record(Cleared{});
  }

  /// Fails if trusted guards have lapsed and the user does not trust the change. Call it before any
  /// work that guards would judge.
  Result<> require_guards(const std::stop_token& stop) {
    if (guards_checked_ || !renew_trust_) return {};
    if (auto next = REIN_TRY(renew_trust_(broker_, stop)))
      REIN_TRY(reconfigure(std::move(*next), stop));
    guards_checked_ = true;
    return {};
  }

  Result<CommandResult> trust(bool grant, const std::stop_token& stop) {
    if (!change_trust_) return fail("this session has no project to trust");
    if (subagents_.any_running())
      return fail("a subagent is working under the present settings", "Wait for it, or stop it.");
    return reconfigure(REIN_TRY(change_trust_(grant)), stop);
  }

  Result<CommandResult> reconfigure(Reconfiguration next, const std::stop_token& stop) {
    guards_.replace(std::move(next.interceptors), access());
    subagents_.replace_setup(std::move(next.subagents));
    gate_.replace_tools(with_subagent_tool(std::move(next.tools)));
    binding_.reconfigure(std::move(next.model), next.changes_model);
    usage_.set_most_turns(next.max_turns);
    rules_.max_turns = next.max_turns;
    rules_.max_cost = next.max_cost;
    rules_.verify = std::move(next.verify);
    attempts_ = next.attempts;
    escalate_ = std::move(next.escalate);
    for (event::Notice& notice : next.notices) journal_.announce(std::move(notice));
    if (const auto restarted = plugins_->reload(stop);
        !restarted && restarted.error().cause != Cause::missing)
      journal_.notice(Level::warn, restarted.error().text());
    requests_.announce_commands();
    if (const auto ready = binding_.connected() ? prepare_model(stop) : Result<>(); !ready)
      journal_.notice(Level::warn, ready.error().text());
    return CommandResult{.view = ResultView::change, .text = std::move(next.summary)};
  }

  /// Runs the prompt hooks, and returns the message for the model unless they block it.
  Result<UserMessage> admit(command::Prompt prompt, Origin origin, const std::stop_token& stop) {
    const Reaction reaction = guards_.on_prompt(prompt.text, stop);
    if (stop.stop_requested()) return cancelled();
    if (reaction.action == Reaction::Action::stop) return stopped_by_hook(reaction.reason);
    if (origin == Origin::person) guards_.set_prompt(prompt.text);
    UserMessage message{prompt.text, std::move(prompt.images), origin, prompt.text.size()};
    fit_images(message.images, message.text, journal_, stop);
    add_paragraph(message.text, reaction.context);
    add_paragraph(message.text, gate_.take_reset_note());
    add_paragraph(message.text, recall_for(prompt.text, knowledge_, journal_, guards_, stop));
    if (std::exchange(told_planning_, guards_.planning()) || told_planning_)
      add_paragraph(message.text, told_planning_ ? plan_note : "Plan mode is off.");
    return message;
  }

  event::RunEnd run(command::Prompt prompt, const std::stop_token& stop) {
    // Each prompt checks again, but guards cannot be replaced while a subagent uses them.
    if (!subagents_.any_running()) guards_checked_ = false;
    if (const auto guarded = require_guards(stop); !guarded) return stopped_by(guarded.error());
    const std::optional<ToolCall> first_call = std::move(prompt.first_call);
    auto message = admit(std::move(prompt), Origin::person, stop);
    if (!message) return stopped_by(message.error());
    if (const auto begun = begin_workspace(stop); !begun) return stopped_by(begun.error());
    if (const auto ready = prepare_model(stop); !ready) return stopped_by(ready.error());
    LoopOptions rules = rules_;
    rules.task = as_task_;
    if (!rules.task) rules.verify.clear();
    const bool planning = guards_.planning();
    const std::size_t attempts = rules.verify.empty() || planning ? 0 : attempts_;
    // No subagent may still be writing when an attempt is discarded.
    if (attempts > 0) rules.awaits_subagents = true;
    const bool is_judged = rules.task || binding_.harness().judges_every_run();
    const auto run_once = [&](UserMessage text) {
      AgentLoop one({journal_, binding_, gate_, guards_, *workspace_, subagents_, usage_, broker_,
                     rules, secrets_, [this] { return between_steps(); },
                     [this] { return begin_trial(); }, jobs_.get(), &knowledge_},
                    stop);
      event::RunEnd end = one.go(std::move(text), first_call);
      return TaskRetries::Ended{std::move(end), one.check_output()};
    };
    return TaskRetries({journal_, binding_, turn_history_, usage_, attempts,
                        is_judged && !planning ? escalate_ : "", [this] { return begin_trial(); },
                        [&] { return prepare_model(stop); }, run_once},
                       std::move(*message), stop)
        .go();
  }

  Result<std::unique_ptr<Trial>> begin_trial() {
    if (subagents_.any_running())
      return fail("a subagent is at work, and its changes would be discarded too",
                  "Wait for it, or stop it.");
    gate_.reset_tools();  // An attempt must not inherit the working folder of a discarded one.
    return guards_.attempts().begin_trial(*workspace_);
  }

  Result<> between_steps() {
    while (auto job = queue_.pop_between_steps()) {
      if (const auto* request = std::get_if<command::Request>(&job->work)) {
        requests_.serve(*request, job->stop);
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
  std::shared_ptr<Plugin> plugins_;
  std::shared_ptr<BackgroundJobs> jobs_;
  bool is_root_;
  bool interactive_;
  bool described_;  ///< Whether to report the sandbox's name. Looking it up starts the sandbox.
  bool warm_up_;
  LoopOptions rules_;
  std::size_t attempts_;
  std::string escalate_;
  std::vector<event::Notice> notices_;
  std::mutex mutex_;  ///< Guards `state_`.
  event::State state_;
  UsageTracker own_usage_;
  UsageTracker& usage_;
  Journal journal_;
  Broker broker_;
  Guards guards_;
  TurnHistory turn_history_;
  TurnHistory& root_history_;  ///< Also records the changes that subagents make.
  Subagents subagents_;
  Gate gate_;
  ModelBinding binding_;
  const Knowledge knowledge_;
  decltype(CommandSetup::trust) change_trust_;
  decltype(CommandSetup::renew_trust) renew_trust_;
  bool guards_checked_ = false;
  CommandQueue queue_;
  RequestHandler requests_;
  bool as_task_;
  bool told_planning_ = false;
  std::string sandbox_;

  std::atomic<bool> switching_ = false;
  std::once_flag started_;
  std::jthread thread_;
};

}  // namespace

std::unique_ptr<SessionPort> make_session(SessionSetup setup, const Secrets& secrets,
                                          ParentSession* parent_session) {
  return std::make_unique<AgentSession>(std::move(setup), secrets, parent_session);
}

}  // namespace rein::agent
