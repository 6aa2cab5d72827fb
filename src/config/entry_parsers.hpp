#pragma once

#include "config/config_value.hpp"
#include "config/declarations.hpp"

/// Readers for the lists of an agent file. `folder` is the file's own.
namespace rein::config {

Result<std::vector<ToolDeclaration>> read_tools(const Field& list, const std::string& folder);
Result<std::vector<HookDeclaration>> read_hooks(const Field& map, const std::string& folder);
Result<std::vector<Rule>> read_rules(const Field& list);

/// The keys that tools and hooks share: `wasm`, `read`, `write` and `readProject`.
class ModuleKeys {
 public:
  explicit ModuleKeys(std::string folder) : folder_(std::move(folder)) {}

  void add_to(Keys& keys);

  /// Once the entry is read. Gives nothing if it is a command.
  Result<std::optional<ModuleUse>> finish(const Field& entry, bool has_command);

 private:
  Result<> load(const Field& field);
  Result<> add_folders(const Field& field, std::vector<std::string>& folders);

  std::string folder_;
  ModuleUse use_;
};

/// The events that a hook can answer, and those that it can only observe.
Names answering_events();
Names observed_events();

/// Whether rein has a tool of that name, or keeps the name for one.
bool is_builtin_tool(std::string_view name);

/// The names that stand as {{name}} in a word of a command.
std::vector<std::string> placeholders_in(std::string_view word);

}  // namespace rein::config
