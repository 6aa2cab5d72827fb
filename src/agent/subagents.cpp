#include "agent/subagents.hpp"

#include <algorithm>

#include "base/random_id.hpp"
#include "base/text.hpp"

namespace rein::agent {
namespace {

constexpr std::size_t usually_at_once = 8;

Status status_of(const event::RunEnd& end) {
  if (end.status == RunStatus::completed) return Status::completed;
  if (end.status == RunStatus::cancelled) return Status::cancelled;
  return end.why.cause == Cause::timed_out ? Status::timed_out : Status::failed;
}

void add(Evidence& all, const Evidence& more) {
  all.tools_run += more.tools_run;
  std::ranges::copy(more.files_changed, std::back_inserter(all.files_changed));
  std::ranges::copy(more.failed_commands, std::back_inserter(all.failed_commands));
}

/// The observed evidence comes first, so that the parent need not trust the subagent's word alone.
Subagents::Report report_of(const SubagentSpec& spec, event::RunEnd end, const std::string& root) {
  Evidence& seen = end.evidence;
  std::string text = fmt::format("[{}: {}", spec.id, name_of(end.status));
  if (end.status != RunStatus::completed && end.status != RunStatus::cancelled)
    text += ": " + end.why.message;
  text += "; " + plural(seen.tools_run, "tool call");
  if (!seen.files_changed.empty()) text += "; changed " + some_of(seen.files_changed, 20, 200);
  if (!seen.failed_commands.empty())
    text += "; commands that failed: " + some_of(seen.failed_commands, 5, 200);
  if (spec.worktree) text += fmt::format("; its worktree is {}, on the branch {}", root, spec.id);
  for (std::string& path : seen.files_changed)
    if (!path.starts_with('/')) path.insert(0, root + "/");
  return {status_of(end), std::string(trim(text + "]\n" + end.text)), std::move(seen)};
}

}  // namespace

MessagePtr Subagents::Report::as_note(std::size_t limit) const {
  return share(UserMessage{
      .text = "A subagent reports; these are not the user's words:\n" + cut_middle(text, limit),
      .origin = Origin::note});
}

Subagents::Subagents(SubagentParts parts) : parts_(std::move(parts)) {
  if (!parts_.setup.subagent_factory) return;
  for (SubagentSpec& spec : parts_.setup.subagent_factory->earlier())
    subagents_.push_back({.spec = std::move(spec)});
}

std::string Subagents::name_of_agent(const std::string& id) const {
  const std::scoped_lock lock(mutex_);
  for (const Subagent& one : subagents_)
    if (one.spec.id == id) return one.spec.name;
  return {};
}

std::vector<AgentSummary> Subagents::list() const {
  const std::scoped_lock lock(mutex_);
  std::vector<AgentSummary> all;
  all.reserve(subagents_.size());
  for (const Subagent& one : subagents_)
    all.push_back({one.spec.id,
                   one.running ? "running"
                   : one.busy  ? "waiting"
                               : std::string(name_of(one.spec.ended)),
                   one.spec.task});
  return all;
}

bool Subagents::any_running() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(subagents_, &Subagent::busy);
}

Result<Subagents::Subagent*> Subagents::find(const std::string& id) {
  std::vector<std::string> ids;
  for (Subagent& one : subagents_) {
    if (one.spec.id == id) return &one;
    ids.push_back(one.spec.id);
  }
  return fail(fmt::format("there is no subagent `{}`", excerpt(id, 40)),
              ids.empty() ? "Leave the id out to start one."
                          : fmt::format("There are: {}.", some_of(ids, 20, 40)));
}

Result<std::string> Subagents::start(SubagentSpec spec, bool background,
                                     const std::stop_token& stop) {
  const std::scoped_lock one_at_a_time(launching_);
  std::string id = spec.id = "agent-" + random_id(6);
  std::list<Subagent> fresh(1);
  fresh.front().inbox = {spec.task};
  fresh.front().spec = std::move(spec);
  REIN_TRY(launch(fresh.front(), background, stop));
  const std::scoped_lock lock(mutex_);
  subagents_.splice(subagents_.end(), fresh);
  changed_.notify_all();
  return id;
}

Result<> Subagents::tell(const std::string& id, const std::string& text, bool background,
                         const std::stop_token& stop) {
  const std::scoped_lock one_at_a_time(launching_);
  std::unique_lock lock(mutex_);
  Subagent& subagent = *REIN_TRY(find(id));
  if (subagent.busy && !subagent.stop.stop_requested()) {
    if (!subagent.running) {
      subagent.inbox.push_back(text);
      return {};
    }
    changed_.wait(lock, stop, [&] { return subagent.session != nullptr || !subagent.busy; });
    if (subagent.session != nullptr &&
        subagent.session->send(command::Prompt{.text = text, .steer = true}))
      return {};
  }
  // The subagent's run is ending or has ended; wait for that, then resume it.
  if (!changed_.wait(lock, stop, [&] { return !subagent.busy; })) return cancelled();
  subagent.inbox = {text};
  lock.unlock();
  return launch(subagent, background, stop);
}

Result<> Subagents::launch(Subagent& subagent, bool background, const std::stop_token& stop) {
  if (!parts_.usage_tracker.take_agent(parts_.setup.most))
    return fail(fmt::format("the limit of {} for one prompt was reached",
                            plural(parts_.setup.most, "subagent")),
                "Do the rest yourself; `agents.max` sets the limit.");
  auto prepared = parts_.setup.subagent_factory->prepare(subagent.spec, parts_.workspace, stop);
  if (!prepared) {
    parts_.usage_tracker.agent_ended();
    return std::unexpected(prepared.error());
  }
  ParentSession parent_session{
      parts_.journal,
      parts_.broker,
      parts_.guards,
      parts_.usage_tracker,
      parts_.turns,
      {subagent.spec.id, subagent.spec.name, prepared->setup.workspace->root()},
      prepared->own_model ? nullptr : parts_.clone()};
  const std::scoped_lock lock(mutex_);
  subagent.busy = true;
  subagent.nearby = parent_session.model ? parent_session.model->info().nearby : prepared->nearby;
  subagent.stop = {};
  subagent.caller = background ? std::stop_token() : stop;
  subagent.thread = std::jthread(std::bind_front(&Subagents::work, this), std::ref(subagent),
                                 std::move(prepared->setup), std::move(parent_session), background);
  return {};
}

/// Subagents start in the order of their creation. A local server handles one request at a time,
/// and agents that alternate on it evict each other's prompt from its cache.
bool Subagents::has_room(const Subagent& subagent) const {
  const std::optional<std::size_t> wanted = parts_.setup.at_once;
  std::size_t ahead = 0;
  bool before = true;
  for (const Subagent& other : subagents_) {
    before = before && &other != &subagent;
    if (!other.running && !(other.busy && before)) continue;
    if (!wanted && subagent.nearby && other.nearby) return false;
    ++ahead;
  }
  return !before && ahead < wanted.value_or(usually_at_once);
}

void Subagents::work(Subagent& subagent, SessionSetup setup, ParentSession parent_session,
                     bool background) {
  const std::string root = setup.workspace->root();
  std::unique_lock lock(mutex_);
  subagent.running = changed_.wait(lock, subagent.stop.get_token(), [&] {
    return has_room(subagent);
  }) && !subagent.caller.stop_requested();
  const std::string task = subagent.inbox.front();
  lock.unlock();
  if (!subagent.running) {
    setup = {};  // Close the session file before anyone can resume the subagent.
    return finish(subagent, report_of(subagent.spec, {RunStatus::cancelled}, root));
  }
  const std::string run_id = random_id(12);
  parts_.journal.announce(event::SubagentStart{subagent.spec.id, run_id, task, background});
  const auto ran = catching([&] {
    return Result<event::RunEnd>(run(subagent, std::move(setup), std::move(parent_session)));
  });
  const event::RunEnd end =
      ran ? *ran : event::RunEnd{.status = RunStatus::failed, .why = ran.error()};
  parts_.journal.announce(event::SubagentStop{subagent.spec.id, run_id, status_of(end),
                                              end.why.text(), end.text, background});
  finish(subagent, report_of(subagent.spec, end, root));
}

event::RunEnd Subagents::run(Subagent& subagent, SessionSetup setup, ParentSession parent_session) {
  const auto session = make_session(std::move(setup), parts_.secrets, &parent_session);
  {
    const std::scoped_lock lock(mutex_);
    for (std::string& text : std::exchange(subagent.inbox, {}))
      std::ignore = session->send(command::Prompt{.text = std::move(text), .steer = true});
    subagent.session = session.get();
    changed_.notify_all();
  }
  std::ignore = session->send(command::Shutdown{.when_idle = true});
  const std::stop_callback on_stop(subagent.stop.get_token(),
                                   [&] { std::ignore = session->send(command::Shutdown{}); });
  event::RunEnd last{RunStatus::cancelled};
  for (const auto events = session->attach(false); auto next = events->pop();)
    if (auto* end = std::get_if<event::RunEnd>(&next->event)) {
      // A message that came too late to steer got its own run, so merge the two ends.
      add(end->evidence, last.evidence);
      add_paragraph(last.text, end->text);
      end->text = std::move(last.text);
      last = std::move(*end);
    }
  const std::scoped_lock lock(mutex_);
  subagent.session = nullptr;
  return last;
}

void Subagents::finish(Subagent& subagent, Report report) {
  SubagentSpec ended = subagent.spec;
  ended.ended = report.status;
  if (const auto kept = parts_.setup.subagent_factory->keep(ended); !kept)
    parts_.journal.notice(Level::warn, kept.error().text());
  parts_.usage_tracker.agent_ended();
  const std::scoped_lock lock(mutex_);
  if (subagent.unread) {
    report.text.insert(0, subagent.report->text + "\n\n");
    add(report.evidence, subagent.report->evidence);
  }
  subagent.spec.ended = report.status;
  subagent.report = std::move(report);
  subagent.unread = true;
  subagent.busy = subagent.running = false;
  changed_.notify_all();
}

Result<> Subagents::stop(const std::string& id) {
  std::unique_lock lock(mutex_);
  std::stop_source source = REIN_TRY(find(id))->stop;
  lock.unlock();
  source.request_stop();
  return {};
}

Result<Subagents::Report> Subagents::await(const std::string& id, bool for_model,
                                           const std::stop_token& stop) {
  const std::stop_callback on_stop(stop, [&] { std::ignore = this->stop(id); });
  std::unique_lock lock(mutex_);
  Subagent& subagent = *REIN_TRY(find(id));
  changed_.wait(lock, [&] { return !subagent.busy; });
  if (!subagent.report)
    return Report{.text = fmt::format("{} is not running. Give it a task to resume it.", id)};
  Report report = *subagent.report;
  // Hand the evidence out only once.
  if (!subagent.unread || !for_model) report.evidence = {};
  subagent.unread = subagent.unread && !for_model;
  return report;
}

std::vector<Subagents::Report> Subagents::news() {
  const std::scoped_lock lock(mutex_);
  std::vector<Report> all;
  for (Subagent& one : subagents_)
    if (std::exchange(one.unread, false)) all.push_back(*one.report);
  return all;
}

bool Subagents::await_all(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [&] { return std::ranges::none_of(subagents_, &Subagent::busy); });
  return std::ranges::any_of(subagents_, &Subagent::unread);
}

void Subagents::dismiss() {
  for (const AgentSummary& one : list()) std::ignore = stop(one.id);
  await_all({});
  for (Subagent& one : subagents_) one.thread = {};
}

}  // namespace rein::agent
