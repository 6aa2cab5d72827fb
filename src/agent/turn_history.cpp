#include "agent/turn_history.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace rein::agent {
namespace {

std::string describe(const Checkpoints::Restored& restored) {
  std::string text;
  for (const auto& [verb, paths] : {std::pair("Restored", &restored.written),
                                    {"Removed", &restored.removed},
                                    {"Kept", &restored.kept},
                                    {"Could not undo", &restored.left}})
    if (!paths->empty()) text += fmt::format(" {} {}.", verb, some_of(*paths, 8, 80));
  return text.empty() ? " No file changed." : text;
}

const UserMessage& prompt_at(const Tree& tree, std::uint64_t id) {
  return std::get<UserMessage>(*std::get<MessagePtr>(tree.nodes.at(id).entry));
}

/// Quotes the prompt as the end of a sentence, adding a full stop unless the prompt has one.
std::string named(const Tree& tree, std::optional<std::uint64_t> prompt) {
  if (!prompt) return "the turn.";
  const std::string words = excerpt(prompt_at(tree, *prompt).as_typed(), 60);
  const bool ends = !words.empty() && std::string_view(".!?").contains(words.back());
  return fmt::format("“{}”{}", words, ends ? "" : ".");
}

}  // namespace

void TurnHistory::warn_if_failed(const Result<>& stored) {
  if (!stored)
    journal_.notice(Level::warn, "the checkpoint is not complete: " + stored.error().text());
}

void TurnHistory::close() {
  const std::scoped_lock lock(mutex_);
  recording_ = false;
  if (checkpoints_) warn_if_failed(checkpoints_->close());
}

void TurnHistory::begin_turn() {
  undone_.clear();
  const std::scoped_lock lock(mutex_, permit_mutex_);
  recording_ = false;  // The last log goes on recording until this turn needs its own.
  allowed_.reset();
  refusal_.reset();
}

void TurnHistory::end_turn() {
  if (checkpoints_) warn_if_failed(checkpoints_->flush());
}

bool TurnHistory::permit(const Error& why) {
  const std::scoped_lock lock(permit_mutex_);
  if (!allowed_ && guards_.mode() == Mode::yolo) {
    journal_.notice(Level::warn, "/undo cannot take all of this back: " + why.text());
    allowed_ = true;
  }
  if (!allowed_)
    allowed_ = broker_.confirm(fmt::format("/undo could not take this back: {}\nGo on without a "
                                           "copy, until this prompt is done?",
                                           why.text()),
                               stop_) == true;
  if (!*allowed_)
    refusal_ = {
        "a change that /undo could not take back needs approval: " + why.message,
        std::string(trim(why.hint + " Run rein at a terminal to allow it, or pass --yolo.")),
        Cause::blocked};
  return *allowed_;
}

Result<> TurnHistory::take_refusal() {
  const std::scoped_lock lock(permit_mutex_);
  if (auto refusal = std::exchange(refusal_, {})) return std::unexpected(std::move(*refusal));
  return {};
}

Result<> TurnHistory::before_change(const Effect& effect, const std::stop_token& stop) {
  {
    const std::scoped_lock lock(mutex_);
    if (!recording_) {
      const auto permitted = std::bind_front(&TurnHistory::permit, this);
      REIN_TRY(journal_.record(Checkpoint{checkpoints_ ? checkpoints_->open(permitted) : ""}));
      recording_ = true;
    }
  }
  if (!checkpoints_) return {};
  {
    const std::scoped_lock lock(permit_mutex_);
    stop_ = stop;
  }
  const auto ready = checkpoints_->before_change(effect, stop);
  return ready || stop.stop_requested() ? Result<>() : take_refusal();
}

Result<> TurnHistory::after_change(const Effect& effect) {
  if (checkpoints_) warn_if_failed(checkpoints_->after_change(effect));
  return take_refusal();
}

Result<std::string> TurnHistory::move(const Tree& tree, std::uint64_t target,
                                      const std::stop_token& stop) {
  TurnPath way = route(tree, tree.head, target);
  if (!checkpoints_) way = {.has_gap = way.has_gap || !way.steps.empty()};
  const auto ask = [&](std::string_view question, const Checkpoints::Paths& paths,
                       bool no_cancels) -> Result<bool> {
    const auto agreed = broker_.confirm(replace_all(question, "{}", some_of(paths, 8, 80)), stop);
    if (stop.stop_requested() || (agreed == false && no_cancels))
      return fail("nothing was changed", {}, Cause::cancelled);
    return agreed == true;
  };
  Checkpoints::Restored restored;
  close();
  if (!way.steps.empty()) {
    restored = REIN_TRY(checkpoints_->restore(
        way.steps, {.edited =
                        [&](const auto& paths) {
                          return ask("This overwrites later edits to {}. Go on?", paths, true);
                        },
                    .uncertain =
                        [&](const auto& paths) {
                          return ask(
                              "rein cannot tell whether the agent or someone else changed {}. Take "
                              "that back too?",
                              paths, false);
                        }}));
    REIN_TRY(workspace_.follow_project());
  }
  REIN_TRY(journal_.move_to(target));
  if (!way.has_gap) return describe(restored);
  return (way.steps.empty() ? "" : describe(restored)) +
         " Changes for which there is no checkpoint stay as they are.";
}

Result<CommandResult> TurnHistory::undo(const std::stop_token& stop) {
  const Tree tree = REIN_TRY(journal_.tree());
  const auto prompt = last_prompt(tree, tree.head);
  if (!prompt) return fail("there is nothing to undo");
  const std::uint64_t target = tree.nodes.at(*prompt).parent;
  const std::string files = REIN_TRY(move(tree, target, stop));
  undone_.push_back(tree.head);
  const UserMessage& message = prompt_at(tree, *prompt);
  return CommandResult{.view = ResultView::rewind,
                       .text = fmt::format("Undid {}{}", named(tree, prompt), files),
                       .undone = command::Prompt{std::string(message.as_typed()), message.images,
                                                 false, tasks_.contains(message.as_typed())}};
}

Result<CommandResult> TurnHistory::redo(const std::stop_token& stop) {
  if (undone_.empty()) return fail("there is nothing to redo", "/tree shows every earlier branch.");
  const Tree tree = REIN_TRY(journal_.tree());
  const std::uint64_t head = undone_.back();
  const std::string files = REIN_TRY(move(tree, head, stop));
  undone_.pop_back();
  return CommandResult{
      .view = ResultView::rewind,
      .text = fmt::format("Redid {}{}", named(tree, last_prompt(tree, head)), files)};
}

Result<CommandResult> TurnHistory::go_to(std::string_view turn, const std::stop_token& stop) {
  const Tree tree = REIN_TRY(journal_.tree());
  const auto id = static_cast<std::uint64_t>(parse_integer(turn).value_or(0));
  if (!tree.nodes.contains(id) || last_prompt(tree, id) != id)
    return fail(fmt::format("there is no turn `{}`", excerpt(turn, 40)), "/tree lists them.");
  const std::uint64_t target = end_of_turn(tree, id);
  const std::string files = REIN_TRY(move(tree, target, stop));
  undone_.clear();
  return CommandResult{.view = ResultView::rewind,
                       .text = fmt::format("Went to the end of {}{}", named(tree, id), files)};
}

Result<std::string> TurnHistory::diff() {
  const Tree tree = REIN_TRY(journal_.tree());
  const TurnPath all = route(tree, 0, tree.head);
  if (all.steps.empty() && !all.has_gap) return "";
  if (all.steps.empty() || !checkpoints_)
    return fail("this session has no checkpoint to compare with");
  return checkpoints_->diff(all.steps, std::bind_front(&Guards::hides, &guards_));
}

}  // namespace rein::agent
