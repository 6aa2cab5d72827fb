#include <algorithm>
#include <filesystem>

#include "api/workspace.hpp"
#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/wasm/inspect.hpp"
#include "config/entry_parsers.hpp"

namespace rein::config {

void ModuleKeys::add_to(Keys& keys) {
  keys.insert(keys.end(),
              {{"wasm", [this](const Field& field) { return load(field); }},
               {"read", [this](const Field& field) { return add_folders(field, use_.read); }},
               {"write", [this](const Field& field) { return add_folders(field, use_.write); }},
               {"readProject", into(use_.read_project, &Field::boolean)}});
}

Result<> ModuleKeys::load(const Field& field) {
  use_.path = REIN_TRY(os::resolve(os::expand_home(REIN_TRY(field.text())), folder_));
  return {};
}

Result<> ModuleKeys::add_folders(const Field& field, std::vector<std::string>& folders) {
  for (const std::string& given : REIN_TRY(field.texts())) {
    std::string name = std::filesystem::path(given).lexically_normal();
    if (name.ends_with('/')) name.pop_back();
    const auto refuse = [&](const char* why, const char* hint) {
      return field.wrong(fmt::format("`{}` {}", given, why), hint);
    };
    if (given.starts_with('/') || given.starts_with('~'))
      return refuse("is absolute", "Name a folder below the working directory.");
    if (name == "." || name.empty())
      return refuse("is the working directory itself",
                    "Name a folder in it; `readProject: true` opens all of it for reading.");
    if (name == ".." || name.starts_with("../"))
      return refuse("is above the working directory", "Name a folder below it.");
    if (std::ranges::count(use_.read, name) + std::ranges::count(use_.write, name) > 0)
      return refuse("is listed twice", "A `write` folder can be read too.");
    folders.push_back(std::move(name));
  }
  return {};
}

Result<std::optional<ModuleUse>> ModuleKeys::finish(const Field& entry, bool has_command) {
  const bool has_module = !use_.path.empty();
  if (has_module && has_command) return entry.wrong("has both `wasm` and `command`", "Keep one.");
  if (!has_module && !has_command)
    return entry.wrong("has neither `wasm` nor `command`", "Give it one.");
  if (has_command) {
    if (use_.read.empty() && use_.write.empty() && !use_.read_project) return std::nullopt;
    return entry.wrong("`read`, `write` and `readProject` need `wasm`",
                       "A command is not confined to folders.");
  }
  if (!os::exists(use_.path))
    return entry.wrong(fmt::format("wasm: no module at {}", use_.path),
                       "Build it, or correct the path.");
  if (os::size_of(use_.path) > limits::wasm_module)
    return entry.wrong(fmt::format("wasm: {} is larger than the limit of 256 MiB", use_.path));
  auto bytes = os::read_range(use_.path, 0, limits::wasm_module);
  if (!bytes) return entry.wrong("wasm: " + bytes.error().message);
  if (const auto valid = wasm::check_command(*bytes); !valid)
    return entry.wrong(
        fmt::format("wasm: {} is no WASI command: {}", use_.path, valid.error().message),
        "Build a program with a main function for WASI preview 1; `rein init tool` shows how.");
  use_.module = std::make_shared<const wasm::Module>(std::move(*bytes));
  return std::move(use_);
}

Result<std::vector<wasm::Mount>> ModuleUse::mounts(const std::string& cwd) const {
  std::vector<wasm::Mount> all;
  if (read_project) all.push_back({cwd, "/"});
  for (const auto* folders : {&read, &write}) {
    for (const std::string& name : *folders) {
      const std::string host = REIN_TRY(os::resolve(name, cwd));
      if (!is_within(host, cwd) || host == cwd)
        return fail(fmt::format(
            "the folder {} is a link to {}, which is not below the working directory", name, host));
      if (folders == &write) REIN_TRY(os::make_folders(host, 0777));
      if (!os::is_folder(host))
        return fail(fmt::format("there is no folder {} in {}", name, cwd), "Create it.");
      all.push_back({host, "/" + name, folders == &write});
    }
  }
  return all;
}

}  // namespace rein::config
