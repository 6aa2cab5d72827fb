#include "session/subagent_factory.hpp"

#include <mutex>
#include <ranges>

#include "api/prompt_template.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "policy/policy.hpp"
#include "session/model_choice.hpp"
#include "session/subagent_tool_list.hpp"
#include "storage/session_file.hpp"
#include "workspace/subagent_workspace.hpp"

namespace rein::session {
namespace {

using agent::SubagentSpec;

constexpr std::size_t spec_version = 1;
constexpr std::string_view role =
    "\n\nYou are a subagent. Another agent gave you the task, and sees only your final answer: "
    "say "
    "there what you found, did and could not do.";

class SessionSubagents final : public agent::SubagentFactory {
 public:
  SessionSubagents(std::shared_ptr<const SharedServices> services, config::Settings settings,
                   std::string parent, std::size_t depth)
      : services_(std::move(services)),
        settings_(std::move(settings)),
        parent_(std::move(parent)),
        depth_(depth),
        folder_(services_->session_path.empty() ? ""
                                                : storage::agents_folder(services_->session_path)) {
  }

  Result<Prepared> prepare(const SubagentSpec& spec, Workspace& whole,
                           const std::stop_token& stop) override {
    config::NarrowedSettings own = REIN_TRY(settings_for(spec));
    auto workspace = spec.worktree ? REIN_TRY(workspace::borrow_worktree(whole, spec.id, stop))
                                   : workspace::borrow(whole);
    Prepared prepared{make_setup(*services_, own.settings, std::move(workspace), own.model),
                      !own.model.empty(),
                      !own.model.empty() && is_nearby(services_->context, own.model)};
    agent::SessionSetup& setup = prepared.setup;
    setup.info = {spec.id, services_->context.cwd};
    setup.model.system = [plain = setup.model.system](HarnessKind harness) {
      return plain(harness).append(role);
    };
    // Plans and to-do lists are for the user, who talks only to the parent.
    std::erase_if(setup.tools,
                  [](const auto& tool) { return is_among(tool->spec().name, "plan todo"); });
    // The stricter mode applies, so the default `yolo` makes the subagent follow its parent's.
    setup.mode = own.mode.value_or(Mode::yolo);
    // The parent's rules are relative to the parent's root, so apply them again in a worktree.
    setup.interceptors.push_back(policy::make_restriction_guard(
        spec.worktree ? own.settings.rules : own.rules, *setup.workspace));
    if (const config::NamedAgent* named = find(spec.name)) {
      limit_tools(setup, *named);
      setup.planning = named->planning;
    }
    setup.subagents = subagents_for(services_, own.settings, spec.id, depth_ + 1);
    if (!own.ignored.empty())
      setup.notices.push_back(
          {Level::warn,
           fmt::format(
               "the agent file `{}` can only take rights away, so these keys are ignored: {}",
               spec.name, join(own.ignored, ", "))});
    setup.store = REIN_TRY(store_for(spec, setup.conversation));
    SubagentSpec begun = spec;
    begun.ended = Status::cancelled;  // This status remains if rein crashes.
    REIN_TRY(keep(begun));
    return prepared;
  }

  Result<> keep(const SubagentSpec& spec) override {
    if (folder_.empty()) return {};
    const json::Object record{
        {"version", spec_version},   {"id", spec.id},
        {"parent", parent_},         {"task", services_->context.secrets.redact(spec.task)},
        {"name", spec.name},         {"profile", spec.profile},
        {"worktree", spec.worktree}, {"ended", name_of(spec.ended)}};
    return os::save_record(fmt::format("{}/{}.json", folder_, spec.id), record);
  }

  std::vector<SubagentSpec> earlier() override {
    std::vector<SubagentSpec> all;
    for (const std::string& name :
         folder_.empty() ? std::vector<std::string>() : os::names_in(folder_)) {
      if (!name.ends_with(".json")) continue;
      const json::Value value =
          json::parse(os::read_file(fmt::format("{}/{}", folder_, name)).value_or(""))
              .value_or(nullptr);
      const json::View record(value);
      if (record["version"].count() == spec_version && record["parent"].text() == parent_)
        all.push_back({record["id"].string(), record["task"].string(), record["name"].string(),
                       record["profile"].string(), record["worktree"].is_true(),
                       from_name<Status>(record["ended"].text()).value_or(Status::cancelled)});
    }
    return all;
  }

 private:
  [[nodiscard]] const config::NamedAgent* find(const std::string& name) const {
    const auto& named = services_->named_agents;
    const auto found = std::ranges::find(named, name, &config::NamedAgent::name);
    return found == named.end() ? nullptr : &*found;
  }

  /// Adds the skills that an agent starts with to its system prompt. Their commands do not run.
  void add_skills(const config::NamedAgent& named, config::Settings& settings) const {
    for (const Skill& skill : services_->skills.all) {
      if (std::ranges::count(named.skills, skill.name) == 0) continue;
      std::string text = settings.system.value_or("") + "\n\n";
      for (const FilledTemplate::Part& part : fill_template(skill, "").parts)
        text += part.is_command ? fmt::format("`{}`", part.text) : part.text;
      settings.system = std::move(text);
    }
    if (!has_tool(named, "skill")) settings.skills_dir = "";
  }

  [[nodiscard]] Result<config::NarrowedSettings> settings_for(const SubagentSpec& spec) const {
    const auto unknown = [](std::string_view what, const std::string& name, const auto& known) {
      return fail(
          fmt::format("there is no {} `{}`", what, excerpt(name, 70)),
          known.empty() ? "Leave it out." : fmt::format("There are: {}.", join(known, ", ")));
    };
    config::NarrowedSettings own{settings_};
    if (!spec.name.empty()) {
      const auto& named = services_->named_agents;
      const config::NamedAgent* found = find(spec.name);
      if (found == nullptr)
        return unknown("agent file", spec.name,
                       named | std::views::transform(&config::NamedAgent::name));
      own = REIN_TRY(config::narrow(settings_, *found));
      add_skills(*found, own.settings);
    }
    if (spec.profile.empty()) return own;
    if (!settings_.profiles.contains(spec.profile))
      return unknown("profile", spec.profile, std::views::keys(settings_.profiles));
    own.model = spec.profile;
    return own;
  }

  /// Opens the subagent's store, and loads its earlier runs into `conversation`.
  Result<std::shared_ptr<Store>> store_for(const SubagentSpec& spec, Conversation& conversation) {
    const auto fold = [&](const std::vector<Entry>& entries) {
      for (const Entry& entry : entries) conversation.apply(entry);
    };
    if (folder_.empty()) {
      const std::scoped_lock lock(mutex_);
      std::shared_ptr<Store>& kept = in_memory_[spec.id];
      if (!kept) kept = storage::make_memory_store();
      fold(REIN_TRY(kept->tree()).conversation());
      return kept;
    }
    const std::string path = fmt::format("{}/{}.jsonl", folder_, spec.id);
    auto found = storage::reopen_session_file(path);
    if (!found && found.error().cause == Cause::missing) {
      REIN_TRY(os::remove_all(path));  // A crash or a full disk may have left less than a header.
      return storage::create_session_file(path, {.id = spec.id, .cwd = services_->context.cwd});
    }
    storage::ReopenedSession reopened = REIN_TRY(std::move(found));
    fold(reopened.transcript.entries);
    return std::move(reopened.store);
  }

  std::shared_ptr<const SharedServices> services_;
  config::Settings settings_;
  std::string parent_;
  std::size_t depth_;
  std::string folder_;  ///< Empty if nothing may be left on disk.
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Store>> in_memory_;
};

}  // namespace

agent::SubagentSetup subagents_for(const std::shared_ptr<const SharedServices>& services,
                                   const config::Settings& settings, const std::string& parent,
                                   std::size_t depth) {
  const config::AgentLimits limits = settings.agents.value_or(config::AgentLimits());
  const bool wanted = settings.agents || !services->named_agents.empty();
  if (depth >= limits.depth || limits.most == 0 || (!settings.is_general() && !settings.agents))
    return {};
  agent::SubagentSetup subagents{
      std::make_shared<SessionSubagents>(services, settings, parent, depth), limits.most,
      limits.at_once, wanted};
  for (const config::NamedAgent& one : services->named_agents)
    if (one.file)
      subagents.named.push_back(
          {one.name, one.name, excerpt(one.file->settings.description.value_or(""), 200)});
  std::ranges::copy(std::views::keys(settings.profiles), std::back_inserter(subagents.profiles));
  return subagents;
}

}  // namespace rein::session
