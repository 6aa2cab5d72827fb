#include "session/command_setup.hpp"

#include <algorithm>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "config/skills.hpp"
#include "session/agent_setup.hpp"
#include "storage/session_export.hpp"

namespace rein::session {
namespace {

Result<std::string> export_session(const SessionInfo& session, std::string name,
                                   const std::vector<Entry>& entries) {
  if (name.empty()) name = "md";
  if (is_among(lower(name), "md html jsonl"))
    name = fmt::format("rein-{}.{}", session.id, lower(name));
  const std::string format = lower(name.substr(name.rfind('.') + 1));
  if (!name.contains('.') || !is_among(format, "md markdown htm html jsonl"))
    return misuse(fmt::format("the form of `{}` is not known", name),
                  "End its name in .md, .html or .jsonl.");
  std::string path = REIN_TRY(os::resolve(os::expand_home(name), session.cwd));
  if (os::exists(path)) return fail(fmt::format("{} exists already", name), "Give another name.");
  const storage::SessionHeader header{session.id, session.cwd};
  REIN_TRY(os::replace_file(path, format == "jsonl" ? storage::as_session_file(header, entries)
                                  : format.starts_with("htm")
                                      ? storage::as_html(header, entries)
                                      : storage::as_markdown(header, entries)));
  return path;
}

}  // namespace

agent::CommandSetup command_setup(const ProjectContext& context, std::span<const Skill> skills,
                                  const SessionInfo& session) {
  config::Skills templates = config::load_templates(context.folders, setup_reader(context));
  agent::CommandSetup setup{.custom = std::move(templates.all),
                            .faults = std::move(templates.warnings),
                            .export_session = std::bind_front(export_session, session)};
  for (Skill& one : setup.custom) one.variables["CLAUDE_SESSION_ID"] = session.id;
  std::ranges::copy_if(skills, std::back_inserter(setup.custom), &Skill::for_user);
  return setup;
}

}  // namespace rein::session
