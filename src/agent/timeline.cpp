#include "agent/timeline.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace rein::agent {
namespace {

std::string describe(const Checkpoints::Restored& restored) {
  std::string text;
  for (const auto& [verb, paths] : {std::pair("Restored", &restored.written),
                                    {"Removed", &restored.removed},
                                    {"Could not undo", &restored.left}})
    if (!paths->empty()) text += fmt::format(" {} {}.", verb, some_of(*paths, 8, 80));
  return text.empty() ? " No file changed." : text;
}

const UserMessage& prompt_at(const Tree& tree, std::uint64_t id) {
  return std::get<UserMessage>(*std::get<MessagePtr>(tree.nodes.at(id).entry));
}

/// Ends a sentence, with no stop if the prompt has its own.
std::string named(const Tree& tree, std::optional<std::uint64_t> prompt) {
  if (!prompt) return "the turn.";
  const std::string words = excerpt(prompt_at(tree, *prompt).as_typed(), 60);
  const bool ends = !words.empty() && std::string_view(".!?").contains(words.back());
  return fmt::format("“{}”{}", words, ends ? "" : ".");
}

}  // namespace

void Timeline::begin_turn(bool ahead) {
  const std::scoped_lock lock(mutex_);
  returns_.clear();
  before_.reset();
  if (waits_ > 0) hands_ = Hands::both;
  in_turn_ = true;
  if (!ahead || !checkpoints_ || ahead_.joinable()) return;
  ahead_ = std::jthread(
      [this](const std::stop_token& stop) { std::ignore = checkpoints_->take(hidden_, stop); });
}

/// Work goes on without a snapshot, and the person hears of that once.
std::string Timeline::snapshot(const std::stop_token& stop) {
  if (!checkpoints_) return {};
  auto taken = checkpoints_->take(hidden_, stop);
  if (taken) return std::move(*taken);
  if (!stop.stop_requested() &&
      std::exchange(last_failure_, taken.error().message) != last_failure_)
    journal_.notice(Level::warn, "/undo cannot restore files: " + taken.error().text());
  return {};
}

Result<> Timeline::open_stretch(std::string snapshot) {
  before_ = std::move(snapshot);
  return hands_ == Hands::agent || before_->empty() ? journal_.record(Checkpoint{*before_})
                                                    : Result<>();
}

Result<> Timeline::before_change(const std::stop_token& stop) {
  const std::scoped_lock lock(mutex_);
  if (before_ || !in_turn_) return {};
  std::string taken = snapshot(stop);
  if (stop.stop_requested()) return {};
  if (waits_ > 0) hands_ = Hands::both;
  return open_stretch(std::move(taken));
}

/// Without a snapshot the stretch stays open, as after a crash, so that undoing it asks.
Result<> Timeline::cut(Hands next) {
  const Hands last = std::exchange(hands_, next);
  const std::string before = before_.value_or("");
  if (before.empty()) return {};
  // After an interrupt too, since that is when people undo.
  const std::string now = snapshot({});
  before_ = "";
  if (now.empty()) return last == Hands::agent ? Result<>() : journal_.record(Checkpoint{before});
  if (last != Hands::person) REIN_TRY(journal_.record(Checkpoint{before, now}));
  return in_turn_ ? open_stretch(now) : Result<>();
}

void Timeline::hand_over(Hands next) {
  if (const auto done = cut(next); !done) journal_.notice(Level::warn, done.error().text());
}

void Timeline::begin_wait(bool work_goes_on) {
  const std::scoped_lock lock(mutex_);
  if (waits_++ == 0)
    hand_over(work_goes_on ? Hands::both : Hands::person);
  else
    hands_ = Hands::both;
}

void Timeline::end_wait() {
  const std::scoped_lock lock(mutex_);
  if (--waits_ == 0) hand_over(Hands::agent);
}

Result<> Timeline::end_turn() {
  const std::scoped_lock lock(mutex_);
  in_turn_ = false;
  auto ended = cut(hands_);
  before_.reset();
  return ended;
}

Result<std::string> Timeline::move(std::uint64_t target, Route route, Route* back,
                                   const std::stop_token& stop) {
  Checkpoints::Restored restored;
  if (!checkpoints_) route = {.has_gap = route.has_gap || !route.steps.empty()};
  if (!route.steps.empty())
    restored = REIN_TRY(checkpoints_->restore(route.steps, hidden_, [&](const auto& paths) {
      return broker_.confirm(
                 fmt::format("This overwrites later edits to {}. Go on?", some_of(paths, 8, 80)),
                 stop) == true;
    }));
  REIN_TRY(journal_.move_to(target));
  if (back != nullptr && !route.steps.empty())
    back->steps = {{restored.made.to, restored.made.from}};
  if (!route.has_gap) return describe(restored);
  return (route.steps.empty() ? "" : describe(restored)) +
         " Changes for which there is no checkpoint stay as they are.";
}

Result<event::Response> Timeline::undo(const std::stop_token& stop) {
  const Tree tree = REIN_TRY(journal_.tree());
  const auto prompt = last_prompt(tree, tree.head);
  if (!prompt) return fail("there is nothing to undo");
  const std::uint64_t target = tree.nodes.at(*prompt).parent;
  Return way_back{tree.head};
  const std::string files =
      REIN_TRY(move(target, route(tree, tree.head, target), &way_back.route, stop));
  returns_.push_back(std::move(way_back));
  const UserMessage& message = prompt_at(tree, *prompt);
  return event::Response{.text = fmt::format("Undid {}{}", named(tree, prompt), files),
                         .prompt = command::Prompt{std::string(message.as_typed()), message.images,
                                                   false, tasks_.contains(message.as_typed())}};
}

Result<event::Response> Timeline::redo(const std::stop_token& stop) {
  if (returns_.empty())
    return fail("there is nothing to redo", "/tree shows every earlier branch.");
  const Tree tree = REIN_TRY(journal_.tree());
  const Return way = returns_.back();
  const std::string files = REIN_TRY(move(way.head, way.route, nullptr, stop));
  returns_.pop_back();
  return event::Response{
      .text = fmt::format("Redid {}{}", named(tree, last_prompt(tree, way.head)), files)};
}

Result<event::Response> Timeline::go_to(std::string_view turn, const std::stop_token& stop) {
  const Tree tree = REIN_TRY(journal_.tree());
  const auto id = static_cast<std::uint64_t>(parse_integer(turn).value_or(0));
  if (!tree.nodes.contains(id) || last_prompt(tree, id) != id)
    return fail(fmt::format("there is no turn `{}`", excerpt(turn, 40)), "/tree lists them.");
  const std::uint64_t target = end_of_turn(tree, id);
  const std::string files = REIN_TRY(move(target, route(tree, tree.head, target), nullptr, stop));
  returns_.clear();
  return event::Response{.text = fmt::format("Went to the end of {}{}", named(tree, id), files)};
}

Result<std::string> Timeline::diff(const std::stop_token& stop) {
  const Tree tree = REIN_TRY(journal_.tree());
  const Route all = route(tree, 0, tree.head);
  if (all.steps.empty() && !all.has_gap) return "";
  if (all.steps.empty() || !checkpoints_)
    return fail("this session has no checkpoint to compare with");
  {
    // A snapshot knows what was moved in only since the one before, so none may go unrecorded.
    const std::scoped_lock lock(mutex_);
    REIN_TRY(cut(hands_));
  }
  const std::string now = REIN_TRY(checkpoints_->take(hidden_, stop));
  return checkpoints_->diff({all.steps.front().from, now}, stop);
}

}  // namespace rein::agent
