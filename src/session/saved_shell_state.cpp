#include "session/saved_shell_state.hpp"

#include "base/json.hpp"
#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/shell/parse.hpp"
#include "policy/secret_values.hpp"
#include "storage/session_file.hpp"

namespace rein::session {
namespace {

constexpr std::size_t shell_state_version = 1;

std::string shell_state_file(const std::string& session_path) {
  return storage::output_folder(session_path) + "/shell-state.json";
}

/// `variable` is in the shell's quoting.
bool holds_secret(const std::string& variable, Secrets secrets) {
  const shell::Script script = shell::parse(variable);
  if (script.commands.empty() || script.commands[0].assignments.empty()) return script.broken;
  const std::string& entry = script.commands[0].assignments[0].text;
  policy::hide_variable(entry, secrets);
  return secrets.appear_in(entry);
}

}  // namespace

ShellState load_shell_state(const std::string& session_path, const std::string& root) {
  const auto text = os::read_file(shell_state_file(session_path), limits::mib);
  if (!text) return {};
  const json::Value value = json::parse(*text).value_or(json::Value());
  const json::View saved(value);
  if (saved["version"].count() != shell_state_version || saved["root"].text() != root) return {};
  ShellState state{.folder = saved["folder"].string()};
  for (const json::View variable : saved["variables"].items())
    state.variables.push_back(variable.string());
  return state;
}

Result<> save_shell_state(const std::string& session_path, const std::string& root,
                          const ShellState& state, const Secrets& secrets) {
  const std::string file = shell_state_file(session_path);
  if (state.is_fresh()) return os::remove_all(file);
  std::vector<std::string> variables = state.variables;
  std::erase_if(variables, [&](const std::string& one) { return holds_secret(one, secrets); });
  return os::save_record(file, json::Object{{"version", shell_state_version},
                                            {"root", root},
                                            {"folder", state.folder},
                                            {"variables", json::strings(variables)}});
}

}  // namespace rein::session
