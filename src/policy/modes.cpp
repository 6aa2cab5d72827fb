#include "policy/modes.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace rein::policy {
namespace {

using Action = Verdict::Action;

/// Whether `path` is in git's or an agent's configuration. Writing there amounts to running a
/// command.
bool controls_programs(const std::string& path, const Boundary& boundary) {
  // Check only the part below an open folder, since a worktree may itself be under .claude.
  return std::ranges::all_of(boundary.open, [&](const std::string& folder) {
    if (!is_within(path, folder)) return true;
    const std::string below = lower(path.substr(folder.size()));
    return std::ranges::any_of(split(below, '/'), [](std::string_view name) {
      return name == ".git" || is_among(name, agent_settings);
    });
  });
}

}  // namespace

Verdict mode_verdict(Mode mode, const Effect& effect, const Boundary& boundary) {
  if (mode == Mode::yolo || effect.kind == Effect::Kind::none) return {};
  if (effect.kind == Effect::Kind::execute)
    return {Action::confirm, "a command needs approval",
            "Pass --yolo to run commands without asking, or add an `allow` rule."};
  if (effect.kind == Effect::Kind::fetch)
    return {Action::confirm, "a new host needs approval",
            fmt::format("Add `fetch({})` to the `allow` rules, or pass --yolo.", effect.subject)};
  if (effect.foreign)
    return {Action::confirm, "a server's tool runs outside the sandbox, and needs approval",
            "Add an `allow` rule such as `mcp__SERVER__*`, or pass --yolo."};
  if (effect.kind == Effect::Kind::declared) {
    if (mode != Mode::ask || effect.only_reads()) return {};
    return {Action::confirm, "in `ask` mode this tool needs approval",
            "Pass --mode auto or --yolo, or add an `allow` rule."};
  }

  const bool writes = effect.kind == Effect::Kind::write;
  if (!writes && is_within(effect.subject, boundary.scratch)) return {};
  if (std::ranges::none_of(boundary.open,
                           [&](const auto& folder) { return is_within(effect.subject, folder); }))
    return {Action::confirm, fmt::format("{} is outside the project", effect.subject),
            "Pass --add-dir with its folder, or --yolo."};
  if (writes && controls_programs(effect.subject, boundary))
    return {Action::ask, fmt::format("{} controls what programs run", effect.subject),
            "Pass --yolo to allow that."};
  if (writes && mode == Mode::ask)
    return {Action::confirm, "in `ask` mode a change needs approval",
            "Pass --mode auto to allow changes to the project, or --yolo."};
  return {};
}

}  // namespace rein::policy
