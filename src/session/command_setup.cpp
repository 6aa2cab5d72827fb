#include "session/command_setup.hpp"

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "config/skills.hpp"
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
  const config::Skills templates = config::load_templates(context.folders, context.cwd);
  agent::CommandSetup setup{.faults = templates.warnings,
                            .export_session = std::bind_front(export_session, session)};
  for (const Skill& one : templates.all)
    setup.custom.push_back(
        {one.name, one.description, std::bind_front(config::fill_template, one.body)});
  for (const Skill& one : skills)
    setup.custom.push_back(
        {one.name, one.description, [text = one.instructions()](std::string_view arguments) {
           return std::string(trim(fmt::format("{}\n\n{}", text, arguments)));
         }});
  return setup;
}

}  // namespace rein::session
