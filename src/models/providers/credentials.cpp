#include "models/providers/credentials.hpp"

#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <set>

#include "api/workspace.hpp"
#include "base/encoding.hpp"
#include "base/fetched_keys.hpp"
#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/process.hpp"
#include "base/text.hpp"

namespace rein::providers {
namespace {

using namespace std::chrono_literals;

/// A credential is renewed this long before it expires.
constexpr Duration renewal_margin = 2min;
/// Long enough for the user to unlock a password manager.
constexpr Duration credential_program_timeout = 2min;

std::mutex registry_mutex;

std::set<std::string>& ignored_folders() {
  static std::set<std::string> folders;
  return folders;
}

auto& ignored_folder_lists() {
  static std::vector<std::function<std::vector<std::string>()>> lists;
  return lists;
}

std::vector<std::string> program_folders() {
  const std::string path = os::env("PATH");
  std::vector<std::string> folders;
  const std::scoped_lock lock(registry_mutex);
  for (const auto& list : ignored_folder_lists())
    for (const std::string& folder : list()) ignored_folders().insert(folder);
  for (const std::string_view folder : split(path, ':')) {
    if (!folder.starts_with('/')) continue;
    const std::string real = os::resolve(folder, "/").value_or("");
    const auto holds_it = [&](const std::string& ignored) {
      return is_within(real, ignored) || is_within(folder, ignored);
    };
    if (std::ranges::none_of(ignored_folders(), holds_it)) folders.emplace_back(folder);
  }
  if (folders.empty()) folders = {"/usr/bin", "/bin"};
  return folders;
}

}  // namespace

struct CredentialSource::Kept {
  std::mutex mutex;
  std::condition_variable_any idle;
  bool fetching = false;
  std::optional<Credential> credential;
};

CredentialSource::CredentialSource(std::string name, std::string hint, Fetch fetch,
                                   const std::string& id)
    : name_(std::move(name)), hint_(std::move(hint)), fetch_(std::move(fetch)) {
  static std::map<std::string, std::shared_ptr<Kept>> all;
  const std::scoped_lock lock(registry_mutex);
  kept_ = all.try_emplace(name_ + "\n" + id, std::make_shared<Kept>()).first->second;
}

Result<Credential> CredentialSource::get(const std::stop_token& stop, const Credential* refused) {
  std::unique_lock lock(kept_->mutex);
  if (!kept_->idle.wait(lock, stop, [&] { return !kept_->fetching; })) return cancelled();
  if (const auto& kept = kept_->credential;
      kept && (refused == nullptr || !kept->same_as(*refused)) &&
      (!kept->expires || std::chrono::system_clock::now() + renewal_margin < *kept->expires))
    return *kept;

  kept_->fetching = true;
  lock.unlock();
  Result<Credential> fresh = catching([&] { return fetch_(stop); });
  if (fresh) {
    hide_fetched_key(fresh->token);
    hide_fetched_key(fresh->secret_access_key);
  }
  lock.lock();
  kept_->fetching = false;
  kept_->idle.notify_all();
  kept_->credential = fresh ? std::optional(*fresh) : std::nullopt;
  if (fresh) return fresh;
  if (stop.stop_requested()) return cancelled();
  const Error& error = fresh.error();
  return fail(fmt::format("cannot get the credentials from {}: {}", name_, error.message),
              error.hint.empty() ? hint_ : error.hint,
              error.cause == Cause::unreachable ? Cause::unreachable : Cause::usage);
}

CredentialSourcePtr key_command_source(const config::KeyCommand& command) {
  return credential_source(
      "`apiKeyCommand`",
      fmt::format("Check what `apiKeyCommand` prints when you run it in {}.",
                  os::shorten_home(command.folder)),
      [command](const std::stop_token& stop) -> Result<Credential> {
        if (command.line.empty())
          return fail("the project has changed since you trusted it",
                      "Read the change, run `rein trust`, and start rein again.");
        return as_key(
            REIN_TRY(run_for_credential({"bash", "-c", command.line}, stop, command.folder)));
      },
      command.folder + "\n" + command.line);
}

void ignore_programs_in(const std::string& folder) {
  const std::scoped_lock lock(registry_mutex);
  ignored_folders().insert(folder);
}

void ignore_programs_in_each(std::function<std::vector<std::string>()> folders) {
  const std::scoped_lock lock(registry_mutex);
  ignored_folder_lists().push_back(std::move(folders));
}

bool has_credential_program(std::string_view name) {
  return std::ranges::any_of(program_folders(), [&](const std::string& folder) {
    return access(fmt::format("{}/{}", folder, name).c_str(), X_OK) == 0;
  });
}

Result<std::string> run_for_credential(std::vector<std::string> argv, const std::stop_token& stop,
                                       const std::string& folder) {
  if (!has_credential_program(argv.front()))
    return fail(
        fmt::format("`{}` is not on PATH, or only where the agent can write", argv.front()));
  argv.insert(argv.begin(), {"/usr/bin/env", "PATH=" + join(program_folders(), ":")});
  const Program program{
      .argv = std::move(argv), .cwd = folder, .timeout = credential_program_timeout};
  const Captured ran = REIN_TRY(os::capture(program, limits::mib, stop));
  if (ran.exit.kind == Exit::Kind::timed_out)
    return fail("the command did not finish in " + format_duration(credential_program_timeout));
  if (ran.exit.kind == Exit::Kind::stopped) return fail("the command printed more than 1 MiB");
  std::string output = REIN_TRY(clean_text(ran.out));
  output = std::string(trim(output));
  if (ran.exit.ok()) return output;
  // With `set -x`, a script repeats its output on stderr.
  const std::string errors = output.empty() ? ran.err : replace_all(ran.err, output, "...");
  const std::string said = excerpt(cut_start(trim(errors), 400), 400);
  return fail(
      fmt::format("the command exited with {}{}{}", ran.exit.code, said.empty() ? "" : ": ", said));
}

Result<Credential> as_key(std::string output) {
  if (output.empty()) return fail("the command printed nothing");
  if (output.size() > 64 * limits::kib) return fail("the command printed more than 64 KiB");
  if (!std::ranges::all_of(output, [](char c) { return c > ' ' && c < 0x7F; }))
    return fail(output.contains('\n') ? "the command printed several lines"
                                      : "the command printed a space or a character outside ASCII",
                "It must print the key alone.");
  return Credential{.token = std::move(output)};
}

}  // namespace rein::providers
