#include "session/ipc/launch_record.hpp"

#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/os/process.hpp"
#include "base/text.hpp"
#include "storage/session_file.hpp"

namespace rein::ipc {

LaunchRecord LaunchRecord::for_later(const std::optional<event::State>& state,
                                     bool detached) const {
  LaunchRecord later = *this;
  const auto drop = [&](std::string_view flags) {
    std::erase_if(later.arguments, [&](const std::string& flag) {
      return is_among(flag, flags) || is_among(flag.substr(0, flag.find('=')), flags);
    });
  };
  if (state) {
    drop("--mode --yolo --plan");
    later.arguments.push_back(fmt::format("--mode={}", name_of(state->mode)));
    if (state->planning) later.arguments.emplace_back("--plan");
  }
  drop(detached ? "--trust" : "--trust --yolo --mode=yolo");
  return later;
}

Result<> LaunchRecord::save(const std::string& session_path) const {
  const json::Object record{
      {"version", 1}, {"from", from}, {"arguments", json::strings(arguments)}};
  return os::save_record(storage::launch_file(session_path), record);
}

Result<LaunchRecord> LaunchRecord::load(const std::string& session_path) {
  const std::string path = storage::launch_file(session_path);
  const json::Value value =
      json::parse(REIN_TRY(os::read_file(path, limits::mib))).value_or(nullptr);
  const json::View record(value);
  if (record["version"].count() != 1)
    return misuse(fmt::format("{} is damaged, or of a newer rein", path),
                  "Resume the session with `rein --resume`, and the flags that it needs.");
  LaunchRecord launch{record["from"].string()};
  for (const json::View one : record["arguments"].items()) launch.arguments.push_back(one.string());
  return launch;
}

Result<std::string> LaunchRecord::start(std::vector<std::string> more,
                                        const std::stop_token& stop) const {
  if (!from.empty() && !os::is_folder(from))
    return misuse(fmt::format("the folder {}, in which it was started, is gone", from),
                  "Resume the session with `rein --resume`, and the flags that it needs.");
  // Use the link's target: after an upgrade it is the new rein, while the link is the old one.
  std::string self = os::link_target("/proc/self/exe").value_or("");
  if (constexpr std::string_view gone = " (deleted)"; self.ends_with(gone))
    self.resize(self.size() - gone.size());
  Program program{.argv = {self, "--detach"},
                  .cwd = from,
                  .timeout = std::chrono::minutes(5),
                  .outlives = true};
  program.argv.insert(program.argv.end(), arguments.begin(), arguments.end());
  std::ranges::move(more, std::back_inserter(program.argv));
  const Captured said = REIN_TRY(os::capture(program, limits::mib, stop));
  if (stop.stop_requested()) return cancelled();
  if (said.exit.ok()) return std::string(trim(said.out));
  std::string_view why = trim(said.err);
  if (why.starts_with("rein: ")) why.remove_prefix(6);
  return fail(why.empty() ? "the session did not start" : excerpt(why, 1000), {},
              said.exit.code == 2 ? Cause::usage : Cause::other);
}

}  // namespace rein::ipc
