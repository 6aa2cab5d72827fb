#include "policy/hooks/claude_runner.hpp"

#include <fcntl.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/os/files.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "policy/hooks/run_hook.hpp"

namespace rein::hooks::claude {
namespace {

bool matches(const config::ClaudeHook& hook, std::span<const std::string> names) {
  const auto fits = [&](const std::string& name) { return RE2::PartialMatch(name, *hook.matcher); };
  return !hook.matcher || names.empty() || std::ranges::any_of(names, fits);
}

}  // namespace

ClaudeHookRunner::ClaudeHookRunner(std::vector<config::ClaudeHook> hooks, ClaudeOptions options,
                                   Workspace& workspace)
    : options_(std::move(options)), workspace_(workspace) {
  for (config::ClaudeHook& hook : hooks) {
    ConfiguredHook& entry = entries_.emplace_back(ConfiguredHook{std::move(hook)});
    if (entry.hook.condition)
      entry.condition.emplace(std::vector{*entry.hook.condition}, workspace);
  }
}

bool ClaudeHookRunner::has(std::string_view event, std::span<const std::string> matched) const {
  return std::ranges::any_of(entries_, [&](const ConfiguredHook& entry) {
    return entry.hook.event == event && matches(entry.hook, matched);
  });
}

bool ClaudeHookRunner::has(std::string_view event) const {
  return std::ranges::any_of(
      entries_, [&](const ConfiguredHook& entry) { return entry.hook.event == event; });
}

std::vector<const config::ClaudeHook*> ClaudeHookRunner::choose(const Firing& firing) {
  const std::scoped_lock lock(mutex_);
  std::vector<const config::ClaudeHook*> chosen;
  for (const auto& [hook, condition] : entries_) {
    if (hook.event != firing.event || !matches(hook, firing.matched)) continue;
    if (condition) {
      if (firing.proposal == nullptr) continue;
      const policy::Footprint print = policy::footprint_of(*firing.proposal, workspace_);
      if (hook.condition->tool != print.tool ||
          (condition->find(print) == nullptr && !print.unwrapped.broken))
        continue;
    }
    const auto same = [&own = hook](const auto* other) {
      return other->command == own.command && other->arguments == own.arguments;
    };
    if (std::ranges::none_of(chosen, same) && (!hook.once || have_run_.insert(&hook).second))
      chosen.push_back(&hook);
  }
  return chosen;
}

ClaudeReply ClaudeHookRunner::run(const config::ClaudeHook& hook, const std::string& input,
                                  const std::stop_token& stop) {
  Program program{
      .argv = {"sh", "-c", hook.command},
      .cwd = session_.info.cwd,
      .env = {"CLAUDE_PROJECT_DIR=" + options_.project_root, "PWD=" + session_.info.cwd},
      .timeout = hook.timeout,
      .input = input};
  program.env.insert(program.env.begin(), options_.variables.begin(), options_.variables.end());
  if (hook.arguments) {
    program.argv = *hook.arguments;
    program.argv.insert(program.argv.begin(), hook.command);
    for (std::string& word : program.argv)
      word = replace_all(word, "${CLAUDE_PROJECT_DIR}", options_.project_root);
  }
  if (hook.event == "SessionStart" && !options_.env_file.empty() &&
      os::make_folders(os::parent_of(options_.env_file), os::private_folder) &&
      os::open_file(options_.env_file, O_WRONLY | O_CREAT))
    program.env.push_back("CLAUDE_ENV_FILE=" + options_.env_file);

  const auto start = Clock::now();
  const auto ran = catching([&] { return capture(program, stop); });
  if (stop.stop_requested()) return {};
  ClaudeReply said = ran ? interpret(*ran, hook.event)
                         : ClaudeReply{.for_user = {ran.error().message}, .failed = true};
  const std::string name = excerpt(hook.command, 60);
  if (said.failed && hook.blocks_on_failure) {
    said.decision = ClaudeReply::Decision::block;
    said.reason = fmt::format("`{}` failed, and its `onFailure` is `block`", name);
    if (hook.event == "PostToolUse") said.output = "[withheld: a hook failed]";
  }
  if (said.decision != ClaudeReply::Decision::none && said.reason.empty())
    said.reason = fmt::format("`{}` gave no reason", name);
  session_.announce(
      event::HookRan{hook.event, name, std::string(said.action()), Clock::now() - start});
  for (const std::string& message : std::exchange(said.for_user, {}))
    session_.announce(
        event::Notice{Level::warn, fmt::format("the {} hook `{}`: {}", hook.event, name, message)});
  return said;
}

ClaudeReply ClaudeHookRunner::fire(Firing firing, const std::stop_token& stop) {
  const auto chosen = choose(firing);
  if (chosen.empty()) return {};
  json::Object fields{{"hook_event_name", firing.event},
                      {"session_id", session_.info.id},
                      {"transcript_path", options_.transcript_path},
                      {"cwd", session_.info.cwd},
                      {"permission_mode",
                       permission_mode(session_.mode(), session_.planning && session_.planning())}};
  for (auto& member : firing.fields) fields[member.key()] = std::move(member.value());
  const std::string input = json::dump(std::move(fields)) + '\n';

  ClaudeReply all;
  std::vector<std::jthread> waited_for;
  for (const config::ClaudeHook* hook : chosen) {
    if (!hook->in_background) {
      waited_for.emplace_back([&, hook] {
        ClaudeReply said = run(*hook, input, stop);
        const std::scoped_lock lock(mutex_);
        all.add(std::move(said));
      });
      continue;
    }
    const std::scoped_lock lock(mutex_);
    background_.remove_if([](const Background& one) { return one.done.load(); });
    Background& started = background_.emplace_back();
    started.thread = std::jthread([this, hook, input, &started](const std::stop_token& own) {
      ClaudeReply said = run(*hook, input, own);
      if (said.decision == ClaudeReply::Decision::block)
        said.context.push_back(std::move(said.reason));
      hold(std::move(said.context));
      started.done = true;
    });
  }
  waited_for.clear();
  return all;
}

void ClaudeHookRunner::hold(std::vector<std::string> context) {
  const std::scoped_lock lock(mutex_);
  std::ranges::move(context, std::back_inserter(held_));
}

std::string ClaudeHookRunner::context_with(std::vector<std::string> more) {
  constexpr std::size_t longest = 10'000;
  hold(std::move(more));
  const std::scoped_lock lock(mutex_);
  for (std::string& text : held_) {
    if (text.size() <= longest) continue;
    const std::string path = fmt::format("{}/{}.txt", workspace_.scratch(), random_id(6));
    const std::string rest =
        workspace_.append(path, text) ? "All of it is in " + path : "The rest is lost";
    text = fmt::format("{}\n[Cut at the limit of {} characters. {}]", cut_end(text, 2000, ""),
                       longest, rest);
  }
  return rein::join(std::exchange(held_, {}), "\n\n");
}

}  // namespace rein::hooks::claude
