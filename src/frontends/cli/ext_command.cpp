// The `rein ext` subcommand.

#include <filesystem>

#include "api/workspace.hpp"
#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/reaper.hpp"
#include "base/os/process.hpp"
#include "base/random_id.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"
#include "config/trust.hpp"
#include "frontends/cli/subcommands.hpp"
#include "frontends/cli/text_table.hpp"
#include "session/project_context.hpp"

namespace rein::cli {
namespace {

namespace fs = std::filesystem;
using config::Manifest;

std::string_view state_of(const Manifest& one) {
  if (!one.enabled) return "disabled";
  return one.trusted ? "enabled" : "untrusted";
}

void list(const config::FoundExtensions& found, bool as_json, StandardStreams& terminal) {
  for (const std::string& warning : found.warnings)
    terminal.err.report("rein: " + warning, term::Style::warning);
  json::Array items;
  Rows rows{{"NAME", "VERSION", "STATE", "FROM", "DESCRIPTION"}};
  for (const Manifest& one : found.all) {
    items.emplace_back(json::Object{{"name", one.name},
                                    {"version", one.version},
                                    {"description", one.description},
                                    {"enabled", one.enabled},
                                    {"trusted", one.trusted},
                                    {"source", name_of(one.source)},
                                    {"path", one.folder}});
    rows.push_back({one.name, one.version, std::string(state_of(one)),
                    std::string(name_of(one.source)), excerpt(one.description, 60)});
  }
  if (as_json) return terminal.out.data(json::dump(items) + '\n');
  if (items.empty())
    return terminal.out.line("There are no extensions. `rein ext install FOLDER` adds one.");
  print_table(terminal.out, std::move(rows));
}

Result<Manifest> find(const config::FoundExtensions& found, const std::string& name) {
  std::vector<std::string_view> known;
  for (const bool trusted : {true, false})
    for (const Manifest& one : found.all) {
      if (one.trusted == trusted && (one.name == name || fs::path(one.entry).filename() == name))
        return one;
      known.emplace_back(one.name);
    }
  return misuse(fmt::format("there is no extension `{}`", name),
                known.empty() ? "`rein ext install FOLDER` adds one."
                              : suggest(name, known, "`rein ext list` shows them all.",
                                        "The nearest is `{}`."));
}

/// A relative link that leaves `root` would dangle in the copy, so its target is copied instead.
Result<> copy_tree(const fs::path& from, const fs::path& to, const std::string& root) {
  std::error_code error;
  if (const auto target = os::link_target(from); target && !target->starts_with('/')) {
    const std::string real = session::resolved(from);
    if (!is_within(real, root) && !is_within(root, real) && os::exists(real))
      return copy_tree(real, to, real);
  }
  if (fs::is_directory(fs::symlink_status(from, error))) {
    fs::create_directory(to, error);
    for (const std::string& name : REIN_TRY(os::list_folder(from)))
      REIN_TRY(copy_tree(from / name, to / name, root));
  } else {
    fs::copy(from, to, fs::copy_options::copy_symlinks, error);
  }
  if (error) return fail(fmt::format("cannot copy {}: {}", from.string(), error.message()));
  return {};
}

Result<> fetch(const std::string& source, const std::string& into) {
  if (!os::is_folder(source) && (source.contains("://") || source.starts_with("git@"))) {
    REIN_TRY(
        os::output_of({.argv = {"git", "clone", "--quiet", "--depth=1", "--", source, into}}, {}));
    if (os::exists(fmt::format("{}/{}", into, config::manifest_name))) return {};
    return misuse(fmt::format("{} has no {} at its top", source, config::manifest_name),
                  "Clone it, and install the extension's folder.");
  }
  const std::string folder = REIN_TRY(config::read_manifest(source)).folder;
  if (is_within(session::resolved(into), folder))
    return misuse("that folder holds rein's own", "Give the extension a folder to itself.");
  return copy_tree(folder, into, folder);
}

/// Installs atomically, through a temporary folder.
Result<std::string> install(const config::Folders& folders, const std::string& source) {
  REIN_TRY(os::make_folders(folders.extensions(), os::private_folder));
  const std::string draft = fmt::format("{}/.{}", folders.extensions(), random_id(8));
  auto done = [&]() -> Result<std::string> {
    REIN_TRY(fetch(source, draft));
    const std::string name = REIN_TRY(config::read_manifest(draft)).name;
    const std::string place =
        fmt::format("{}/{}{}", folders.extensions(), name.starts_with('.') ? "_" : "",
                    replace_all(name, "/", "-"));
    if (os::exists(place))
      return misuse(fmt::format("`{}` is installed already", name),
                    fmt::format("Run `rein ext remove {}` first; its data goes with it.", name));
    if (std::rename(draft.c_str(), place.c_str()) != 0) return os::system_error("create", place);
    return fmt::format("Installed {} in {}. It runs with all your rights.", name, place);
  }();
  std::ignore = os::remove_all(draft);
  return done;
}

Result<std::string> remove(const Manifest& manifest) {
  if (manifest.source != Manifest::Source::user)
    return misuse(fmt::format("`{}` belongs to the project", manifest.name),
                  fmt::format("Disable it, or delete {} yourself.", manifest.entry));
  REIN_TRY(os::remove_all(manifest.entry));
  return fmt::format("Removed {}.", manifest.entry);
}

Result<std::string> switch_to(bool enabled, const Manifest& manifest,
                              const config::Folders& folders) {
  if (manifest.enabled != enabled) {
    json::Value keys =
        REIN_TRY(json::parse(REIN_TRY(clean_text(REIN_TRY(os::read_file(manifest.path()))))));
    keys.get_object()["enabled"] = enabled;
    std::vector<std::string> lines;
    for (const auto& [key, value] : keys.get_object())
      lines.push_back(fmt::format("  {}: {}", json::dump(key), json::dump(value)));
    REIN_TRY(os::replace_file(manifest.path(), fmt::format("{{\n{}\n}}\n", join(lines, ",\n"))));
    // The user made this change, so renew the trust.
    if (manifest.source == Manifest::Source::project && manifest.trusted)
      REIN_TRY(config::trust(folders, REIN_TRY(config::code_of(manifest)), manifest.entry));
  }
  return fmt::format("{} is {}{}.", manifest.name, enabled ? "enabled" : "disabled",
                     enabled && !manifest.trusted ? ", and runs after `rein trust`" : "");
}

Result<std::string> log_of(const config::Folders& folders, const std::string& name) {
  const std::string path = config::extension_log(folders, name);
  const std::uint64_t size = os::size_of(path);
  if (size == 0) return fmt::format("{} has logged nothing.", name);
  return os::read_range(path, size - std::min<std::uint64_t>(size, limits::mib), limits::mib);
}

Result<std::string> act(const std::string& action, const std::string& operand,
                        const config::Folders& folders, const config::FoundExtensions& found) {
  // An extension that was named with --ext has a log too.
  if (action == "logs" && os::exists(config::extension_log(folders, operand)))
    return log_of(folders, operand);
  if (action != "logs" && os::started_by_rein())
    return misuse("an agent cannot change which extensions run",
                  "Run this in a shell of your own.");
  if (action == "install") return install(folders, operand);
  const Manifest manifest = REIN_TRY(find(found, operand));
  if (action == "logs") return log_of(folders, manifest.name);
  return action == "remove" ? remove(manifest) : switch_to(action == "enable", manifest, folders);
}

}  // namespace

Result<ExitCode> run_ext(const Invocation& invocation, StandardStreams& terminal) {
  const auto folders = config::Folders::from_environment();
  const std::string cwd = REIN_TRY(session::working_folder(invocation));
  const config::FoundExtensions found = REIN_TRY(config::find_extensions({folders, cwd}));
  const std::vector<std::string>& words = invocation.words;
  if (words.empty() || (words.size() == 1 && words[0] == "list"))
    list(found, invocation.json, terminal);
  else if (words.size() == 2 && is_among(words[0], "install remove enable disable logs"))
    terminal.out.line(trim(REIN_TRY(act(words[0], words[1], folders, found))));
  else
    return misuse(
        fmt::format("cannot do `ext {}`", join(words, " ")),
        "Use list, install FOLDER or URL, or one of remove, enable, disable and logs with a NAME.");
  return ExitCode::finished;
}

}  // namespace rein::cli
