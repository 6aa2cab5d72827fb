#include "session/system_prompt.hpp"

#include "base/text.hpp"

namespace rein::session {
namespace {

constexpr std::string_view default_role =
    "You are rein, a coding agent. Do the user's task with your tools; answer a plain question "
    "directly.\n"
    "Read a file before you change it, and keep changes small. Check your work by running it.\n"
    "When you are done, say briefly what you did. Say so if something failed or was not checked; "
    "never "
    "claim a success that you did not see.";

constexpr std::string_view guided_role =
    "You are rein, a coding agent with a real shell. Act with tool calls: words change nothing. "
    "Use bash to move, copy, count and list, and for git and tests. To change a file, read it, "
    "then "
    "edit it. Make one call at a time. If one fails, try another way. Never claim what you did not "
    "see. Answer a plain question directly.";

}  // namespace

std::string system_prompt(HarnessKind harness, const config::Settings& settings,
                          const std::string& cwd, const std::vector<std::string>& added_folders,
                          const config::Instructions& instructions) {
  std::string prompt(settings.system                  ? trim(*settings.system)
                     : harness == HarnessKind::guided ? guided_role
                                                      : default_role);
  if (!prompt.empty()) prompt += '\n';
  // Small models get no path: they copy it wrongly, and without it the prompt is cached across
  // projects.
  prompt += harness == HarnessKind::plain
                ? fmt::format("The project folder is {}. Paths are relative to it.", cwd)
                : "Paths are relative to the project folder.";
  if (!added_folders.empty())
    prompt += fmt::format(" You may also use {}.", join(added_folders, ", "));
  for (const auto& file : instructions.files)
    prompt += fmt::format("\n\nInstructions from {}:\n{}", file.path, file.text);
  return prompt;
}

}  // namespace rein::session
