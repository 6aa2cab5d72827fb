#include "agent/turn_tree.hpp"

#include <algorithm>
#include <ranges>

#include "base/text.hpp"

namespace rein::agent {
namespace {

using Ids = std::vector<std::uint64_t>;

const UserMessage* prompt_in(const Entry& entry) {
  const auto* message = std::get_if<MessagePtr>(&entry);
  const auto* user = message != nullptr ? std::get_if<UserMessage>(message->get()) : nullptr;
  return user != nullptr && user->origin == Origin::person ? user : nullptr;
}

void add_steps(const Tree& tree, std::span<const std::uint64_t> ids, TurnPath& route) {
  std::string turn;
  bool open = false;
  for (const std::uint64_t id : ids) {
    const Entry& entry = tree.nodes.at(id).entry;
    if (prompt_in(entry) != nullptr) {
      turn.clear();
      open = false;
    }
    const auto* checkpoint = std::get_if<Checkpoint>(&entry);
    if (checkpoint == nullptr) continue;
    if (turn.empty()) turn = checkpoint->before;
    const bool opens = checkpoint->after.empty();
    if (!checkpoint->log.empty())
      route.steps.push_back({*checkpoint});
    else if (checkpoint->before.empty())
      route.has_gap = true;
    else if (opens || !open)
      route.steps.push_back({.checkpoint = *checkpoint, .turn = turn, .shared = !opens});
    else
      route.steps.back().checkpoint.after = checkpoint->after;
    open = opens && !checkpoint->before.empty();
  }
}

}  // namespace

std::optional<std::uint64_t> last_prompt(const Tree& tree, std::uint64_t id) {
  for (; id != 0; id = tree.nodes.at(id).parent) {
    const Entry& entry = tree.nodes.at(id).entry;
    if (prompt_in(entry) != nullptr) return id;
    if (std::holds_alternative<Cleared>(entry)) break;
  }
  return std::nullopt;
}

std::uint64_t end_of_turn(const Tree& tree, std::uint64_t prompt) {
  std::uint64_t end = prompt;
  for (const auto& [id, node] :
       std::ranges::subrange(tree.nodes.upper_bound(prompt), tree.nodes.end())) {
    if (node.parent != end || prompt_in(node.entry) != nullptr ||
        std::holds_alternative<Cleared>(node.entry))
      break;
    end = id;
  }
  return end;
}

TurnPath route(const Tree& tree, std::uint64_t from, std::uint64_t to) {
  const Ids here = tree.way_to(from);
  const Ids there = tree.way_to(to);
  const auto [left, entered] = std::ranges::mismatch(here, there);
  TurnPath route;
  add_steps(tree, {left, here.end()}, route);
  std::ranges::reverse(route.steps);
  for (Checkpoints::TurnChanges& step : route.steps) step.back = true;
  add_steps(tree, {entered, there.end()}, route);
  return route;
}

std::vector<Item> outline(const Tree& tree) {
  std::map<std::uint64_t, Ids> next;  // Key 0 holds the turns that start a conversation.
  for (const auto& [id, node] : tree.nodes)
    if (prompt_in(node.entry) != nullptr)
      next[last_prompt(tree, node.parent).value_or(0)].push_back(id);

  struct Visit {
    std::uint64_t id;
    std::size_t depth;
    bool branches;
  };
  const auto current = last_prompt(tree, tree.head);
  std::vector<Item> items;
  for (std::vector<Visit> todo{{0, 0, false}}; !todo.empty();) {
    const Visit visit = todo.back();
    todo.pop_back();
    const Ids& children = next[visit.id];
    const bool forks = children.size() > 1;
    for (const std::uint64_t child : std::views::reverse(children))
      todo.push_back({child, visit.depth + (forks ? 1 : 0), forks});
    if (visit.id == 0) continue;
    std::string label(2 * (std::min<std::size_t>(visit.depth, 12) - (visit.branches ? 1 : 0)), ' ');
    label.append(visit.branches ? "├ " : "")
        .append(excerpt(prompt_in(tree.nodes.at(visit.id).entry)->as_typed(), 100));
    items.push_back({std::to_string(visit.id), label, visit.id == current ? "you are here" : "",
                     visit.id == current});
  }
  return items;
}

}  // namespace rein::agent
