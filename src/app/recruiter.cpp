#include "app/recruiter.hpp"

#include <mutex>
#include <ranges>

#include "app/model_choice.hpp"
#include "base/text.hpp"
#include "os/files.hpp"
#include "policy/policy.hpp"
#include "store/session_file.hpp"
#include "workspace/borrowed.hpp"

namespace rein::app {
namespace {

using agent::Charter;

constexpr std::size_t charter_version = 1;
constexpr std::string_view role =
    "\n\nYou are a sub-agent. Another agent gave you the task, and sees only your final answer: "
    "say "
    "there what you found, did and could not do.";

class Recruiter final : public agent::Recruiter {
 public:
  Recruiter(std::shared_ptr<const Outfit> outfit, config::Settings settings, std::string parent,
            std::size_t depth)
      : outfit_(std::move(outfit)),
        settings_(std::move(settings)),
        parent_(std::move(parent)),
        depth_(depth),
        folder_(outfit_->session_path.empty() ? "" : store::agents_folder(outfit_->session_path)) {}

  Result<Recruit> recruit(const Charter& charter, Workspace& whole,
                          const std::stop_token& stop) override {
    config::Narrowed own = REIN_TRY(settings_for(charter));
    auto workspace = charter.worktree
                         ? REIN_TRY(workspace::borrow_worktree(whole, charter.id, stop))
                         : workspace::borrow(whole);
    Recruit recruit{equip(*outfit_, own.settings, std::move(workspace), own.model),
                    !own.model.empty(),
                    !own.model.empty() && is_nearby(outfit_->context, own.model)};
    agent::SessionSetup& setup = recruit.setup;
    setup.info = {charter.id, outfit_->context.cwd};
    setup.model.system = [plain = setup.model.system](HarnessKind harness) {
      return plain(harness).append(role);
    };
    // Plans and lists are for the person, who talks with the parent.
    std::erase_if(setup.tools,
                  [](const auto& tool) { return is_among(tool->spec().name, "plan todo"); });
    // Unless its file says less, it follows its parent's mode as that changes.
    setup.mode = own.mode.value_or(Mode::yolo);
    // The parent's rules name paths from the parent's root, and must hold in a worktree too.
    setup.interceptors.push_back(policy::make_restriction_guard(
        charter.worktree ? own.settings.rules : own.rules, *setup.workspace));
    setup.crew = crew_for(outfit_, own.settings, charter.id, depth_ + 1);
    if (!own.ignored.empty())
      setup.notices.push_back(
          {Level::warn,
           fmt::format(
               "the agent file `{}` can only take rights away, so these keys are ignored: {}",
               charter.name, join(own.ignored, ", "))});
    setup.store = REIN_TRY(store_for(charter, setup.conversation));
    Charter begun = charter;
    begun.ended = Status::cancelled;  // What is found after a crash.
    REIN_TRY(keep(begun));
    return recruit;
  }

  Result<> keep(const Charter& charter) override {
    if (folder_.empty()) return {};
    REIN_TRY(os::make_folders(folder_, os::private_folder));
    const json::Object record{{"version", charter_version},
                              {"id", charter.id},
                              {"parent", parent_},
                              {"task", outfit_->context.secrets.redact(charter.task)},
                              {"name", charter.name},
                              {"profile", charter.profile},
                              {"worktree", charter.worktree},
                              {"ended", name_of(charter.ended)}};
    return os::replace_file(fmt::format("{}/{}.json", folder_, charter.id),
                            json::dump(record) + "\n", os::private_file);
  }

  std::vector<Charter> earlier() override {
    std::vector<Charter> all;
    for (const std::string& name :
         folder_.empty() ? std::vector<std::string>() : os::names_in(folder_)) {
      if (!name.ends_with(".json")) continue;
      const json::Value value =
          json::parse(os::read_file(fmt::format("{}/{}", folder_, name)).value_or(""))
              .value_or(nullptr);
      const json::View record(value);
      if (record["version"].count() == charter_version && record["parent"].text() == parent_)
        all.push_back({record["id"].string(), record["task"].string(), record["name"].string(),
                       record["profile"].string(), record["worktree"].is_true(),
                       from_name<Status>(record["ended"].text()).value_or(Status::cancelled)});
    }
    return all;
  }

 private:
  [[nodiscard]] Result<config::Narrowed> settings_for(const Charter& charter) const {
    const auto unknown = [](std::string_view what, const std::string& name, const auto& known) {
      return fail(
          fmt::format("there is no {} `{}`", what, excerpt(name, 70)),
          known.empty() ? "Leave it out." : fmt::format("There are: {}.", join(known, ", ")));
    };
    config::Narrowed own{settings_};
    if (!charter.name.empty()) {
      const auto& named = outfit_->named_agents;
      const auto found = std::ranges::find(named, charter.name, &config::NamedAgent::name);
      if (found == named.end())
        return unknown("agent file", charter.name,
                       named | std::views::transform(&config::NamedAgent::name));
      own = REIN_TRY(config::narrow(settings_, *found));
    }
    if (charter.profile.empty()) return own;
    if (!settings_.profiles.contains(charter.profile))
      return unknown("profile", charter.profile, std::views::keys(settings_.profiles));
    own.model = charter.profile;
    return own;
  }

  /// Also fills in what its earlier runs have said.
  Result<std::shared_ptr<Store>> store_for(const Charter& charter, Conversation& conversation) {
    const auto fold = [&](const std::vector<Entry>& entries) {
      for (const Entry& entry : entries) conversation.apply(entry);
    };
    if (folder_.empty()) {
      const std::scoped_lock lock(mutex_);
      std::shared_ptr<Store>& kept = in_memory_[charter.id];
      if (!kept) kept = store::make_memory_store();
      fold(REIN_TRY(kept->tree()).conversation());
      return kept;
    }
    const std::string path = fmt::format("{}/{}.jsonl", folder_, charter.id);
    auto found = store::reopen_session_file(path);
    if (!found && found.error().cause == Cause::missing) {
      REIN_TRY(os::remove_all(path));  // A crash or a full disk may have left less than a header.
      return store::create_session_file(path, {.id = charter.id, .cwd = outfit_->context.cwd});
    }
    store::Reopened reopened = REIN_TRY(std::move(found));
    fold(reopened.transcript.entries);
    return std::move(reopened.store);
  }

  std::shared_ptr<const Outfit> outfit_;
  config::Settings settings_;
  std::string parent_;
  std::size_t depth_;
  std::string folder_;  ///< Empty if nothing may be left on disk.
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Store>> in_memory_;
};

}  // namespace

agent::CrewSetup crew_for(const std::shared_ptr<const Outfit>& outfit,
                          const config::Settings& settings, const std::string& parent,
                          std::size_t depth) {
  const config::AgentLimits limits = settings.agents.value_or(config::AgentLimits());
  const bool wanted = settings.agents || !outfit->named_agents.empty();
  if (depth >= limits.depth || limits.most == 0 || (!settings.is_general() && !settings.agents))
    return {};
  agent::CrewSetup crew{std::make_shared<Recruiter>(outfit, settings, parent, depth), limits.most,
                        limits.at_once, wanted};
  for (const config::NamedAgent& one : outfit->named_agents)
    if (one.file)
      crew.named.push_back(
          {one.name, one.name, excerpt(one.file->settings.description.value_or(""), 200)});
  std::ranges::copy(std::views::keys(settings.profiles), std::back_inserter(crew.profiles));
  return crew;
}

}  // namespace rein::app
