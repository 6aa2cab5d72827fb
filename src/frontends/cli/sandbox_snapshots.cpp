#include "frontends/cli/sandbox_snapshots.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/os/files.hpp"
#include "base/os/linux/signals.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "session/project_context.hpp"

namespace rein::cli {
namespace {

using remote::KeptMachine;

/// Whether the name is valid both as an image tag and as a Multipass snapshot name.
bool is_snapshot_name(const std::string& name) {
  return RE2::FullMatch(name, "[A-Za-z]([A-Za-z0-9-]{0,60}[A-Za-z0-9])?");
}

Result<> write_archive(KeptMachine& machine, const std::string& snapshot, const std::string& file,
                       const std::stop_token& stop) {
  const std::string draft = fmt::format("{}.{}.tmp", file, random_id(6));
  auto written = machine.write_archive(snapshot, draft, stop);
  if (written && std::rename(draft.c_str(), file.c_str()) != 0)
    written = os::system_error("write", file);
  std::ignore = os::remove_all(draft);
  return written;
}

Result<std::string> save(KeptMachine& machine, const std::string& snapshot,
                         const std::string& output, const std::stop_token& stop) {
  if (!is_snapshot_name(snapshot))
    return misuse(fmt::format("`{}` cannot name a snapshot", snapshot),
                  "Use letters, digits and dashes. For a file, pass --output.");
  const std::string file = output.empty() ? "" : session::resolved(output);
  if (!file.empty() && (os::is_folder(file) || !os::is_folder(os::parent_of(file))))
    return misuse(fmt::format("--output: cannot write {}", output),
                  "Name a file in a folder that exists.");
  if (!REIN_TRY(machine.is_running(stop)))
    return fail("this project has no sandbox running", "Run `rein sandbox start` first.");
  REIN_TRY(machine.save(snapshot, stop));
  if (file.empty()) return fmt::format("Saved as {}.", snapshot);
  REIN_TRY(write_archive(machine, snapshot, file, stop));
  return fmt::format("Saved as {}, and in {}.", snapshot, file);
}

Result<std::string> load(KeptMachine& machine, const std::string& source,
                         const std::stop_token& stop) {
  if (REIN_TRY(machine.is_running(stop)))
    return fail("this project's sandbox is running, and what is not saved in it would be lost",
                "Run `rein sandbox stop` first.");
  const auto known = REIN_TRY(machine.snapshots(stop));
  if (std::ranges::count(known, source) > 0)
    REIN_TRY(machine.load(source, stop));
  else if (os::exists(source) && !os::is_folder(source))
    REIN_TRY(machine.load_archive(session::resolved(source), stop));
  else
    return misuse(fmt::format("there is no snapshot or file called {}", source),
                  "`rein sandbox list` shows the snapshots.");
  return fmt::format("Started {} from {}.", machine.name(), source);
}

Result<std::string> list(KeptMachine& machine, bool as_json, const std::stop_token& stop) {
  auto names = REIN_TRY(machine.snapshots(stop));
  std::ranges::sort(names);
  if (!as_json)
    return names.empty() ? "There are no snapshots; `rein sandbox save` makes one."
                         : join(names, "\n");
  json::Array items;
  for (const std::string& name : names) items.emplace_back(json::Object{{"name", name}});
  return json::dump(items);
}

Result<std::string> turn(KeptMachine& machine, bool on, const std::stop_token& stop) {
  if (REIN_TRY(machine.is_running(stop)) == on)
    return fmt::format("{} is {}.", machine.name(), on ? "running already" : "not running");
  REIN_TRY(on ? machine.start(stop) : machine.shut_down(stop));
  if (!on) return fmt::format("Stopped {}.", machine.name());
  return fmt::format("Started {}. Sessions in this folder use it until `rein sandbox stop`.",
                     machine.name());
}

}  // namespace

Result<> manage(KeptMachine& machine, const Invocation& invocation, term::Output& out) {
  os::Interrupts interrupts;
  const std::stop_token stop = interrupts.token();
  const std::string& verb = invocation.words[0];
  const std::string operand = invocation.words.size() > 1 ? invocation.words[1] : machine.name();
  Result<std::string> said;
  if (verb == "save") said = save(machine, operand, invocation.output_file, stop);
  if (verb == "load") said = load(machine, operand, stop);
  if (verb == "list") said = list(machine, invocation.json, stop);
  if (verb == "start" || verb == "stop") said = turn(machine, verb == "start", stop);
  out.line(REIN_TRY(said));
  return {};
}

}  // namespace rein::cli
