#pragma once

#include "config/config_value.hpp"
#include "config/declarations.hpp"

/// Parsers for the lists in an agent file. `folder` is the folder that contains the file.
namespace rein::config {

Result<std::vector<ToolDeclaration>> read_tools(const Field& list, const std::string& folder);
Result<std::vector<HookDeclaration>> read_hooks(const Field& map, const std::string& folder);
Result<std::vector<Rule>> read_rules(const Field& list);

/// The keys that tools and hooks share: `wasm`, `read`, `write` and `readProject`.
class ModuleKeys {
 public:
  explicit ModuleKeys(std::string folder) : folder_(std::move(folder)) {}

  void add_to(Keys& keys);

  /// Validates the entry and loads its module. Call after the entry's keys are read. Returns
  /// nullopt if the entry is a command.
  Result<std::optional<ModuleUse>> finish(const Field& entry, bool has_command);

 private:
  Result<> load(const Field& field);
  Result<> add_folders(const Field& field, std::vector<std::string>& folders);

  std::string folder_;
  ModuleUse use_;
};

/// The events whose outcome a hook can change, and those that it can only observe.
Names answering_events();
Names observed_events();

/// Whether the name belongs to a built-in tool or is reserved for one.
bool is_builtin_tool(std::string_view name);

/// Returns the names of the {{name}} placeholders in one word of a command.
std::vector<std::string> placeholders_in(std::string_view word);

}  // namespace rein::config
