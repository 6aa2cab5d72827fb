#include <re2/re2.h>

#include <map>
#include <set>
#include <thread>

#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/shell/parse.hpp"
#include "base/text.hpp"
#include "config/folders.hpp"
#include "policy/env_files.hpp"
#include "policy/policy.hpp"
#include "policy/secret_values.hpp"

namespace rein::policy {
namespace {

constexpr std::size_t most_folders = 20'000;

class SecretCollector final : public Interceptor {
 public:
  SecretCollector(Secrets& secrets, std::string project, Workspace& workspace)
      : secrets_(secrets), project_(std::move(project)), workspace_(workspace) {
    // Collect these immediately, since the first prompt may contain one of the secrets.
    for (const std::string& entry : os::environment_with({})) hide_variable(entry, secrets_);
    read_files();
  }

  Reaction on_prompt(const std::string& /*prompt*/, const std::stop_token& /*stop*/) override {
    // Search while the model is working, since a large project takes a tenth of a second.
    if (!search_.joinable())
      search_ = std::jthread(std::bind_front(&SecretCollector::search, this));
    return {};
  }

  /// Collects secrets before the call runs, since its output is truncated, shown and saved as it
  /// arrives.
  Verdict judge(const Proposal& proposal, const std::stop_token& /*stop*/) override {
    if (search_.joinable())
      search_.join();
    else if (!searched_)
      search({});  // A client may call a tool before any prompt.
    learn(proposal.effect);
    const ShellState state = proposal.effect.shell.value_or(ShellState());
    for (const std::string& exported : state.variables)
      for (const shell::Command& command : shell::parse(exported).commands)
        for (const shell::Word& entry : command.assignments) hide_variable(entry.text, secrets_);
    return {};
  }

  Reaction review(const Proposal& proposal, ToolOutput& /*output*/,
                  const std::stop_token& /*stop*/) override {
    if (search_.joinable()) search_.join();
    if (proposal.effect.may_change()) learn(proposal.effect);
    return {};
  }

 private:
  void search(const std::stop_token& stop) {
    searched_ = true;
    read_files();
    for (std::string& path : find_env_files(config::repository_root(project_),
                                            {.most_folders = most_folders, .stop = stop}))
      files_.try_emplace(std::move(path));
    read_files();
  }

  /// Collects secrets from the known env files, and from any that the call names.
  void learn(const Effect& effect) {
    static const RE2 word(R"re(([^\s"'<>|;&()=]*env[^\s"'<>|;&()]*))re");
    const bool is_path = effect.kind == Effect::Kind::read || effect.kind == Effect::Kind::write;
    std::set<std::string> named;
    if (is_path) named = {effect.subject};
    re2::StringPiece rest(effect.subject);
    for (std::string path;
         !is_path && named.size() < 20 && RE2::FindAndConsume(&rest, word, &path);)
      named.insert(path);
    const std::string& folder =
        effect.shell && !effect.shell->folder.empty() ? effect.shell->folder : project_;
    for (const std::string& path : named) {
      if (!is_env_file(path)) continue;
      files_.try_emplace(os::resolve(os::expand_home(path), folder).value_or(""));
      // Only a remote workspace can have a file that is missing on this machine.
      if (const auto far = workspace_.is_remote() ? workspace_.resolve(path) : fail(""))
        take(workspace_.read(*far, 0, limits::mib).value_or(""));
    }
    read_files();
  }

  /// Collects secrets from the env files that have changed.
  void read_files() {
    files_.try_emplace(project_ + "/.env");
    for (auto& [path, known] : files_)
      if (std::string bytes = os::read_range(path, 0, limits::mib).value_or(""); bytes != known)
        take(known = std::move(bytes));
  }

  void take(std::string_view bytes) { hide_assignments(decode(bytes).value_or(""), secrets_); }

  Secrets& secrets_;
  std::string project_;
  Workspace& workspace_;
  bool searched_ = false;
  std::map<std::string, std::string> files_;  ///< Each env file's path and last known content.
  std::jthread search_;                       ///< Owns `searched_` and `files_` while it runs.
};

}  // namespace

std::unique_ptr<Interceptor> make_secret_collector(Secrets& secrets, std::string project,
                                                   Workspace& workspace) {
  return std::make_unique<SecretCollector>(secrets, std::move(project), workspace);
}

}  // namespace rein::policy
