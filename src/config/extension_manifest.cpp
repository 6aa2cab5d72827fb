#include "config/extension_manifest.hpp"

#include <re2/re2.h>

#include <array>
#include <filesystem>
#include <set>

#include "api/workspace.hpp"
#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "config/trust.hpp"

namespace rein::config {
namespace {

namespace fs = std::filesystem;
using json::View;
using Source = Manifest::Source;

constexpr std::size_t most_code_files = 10'000;

Result<std::string> text_at(View root, std::string_view key) {
  if (root[key] && !root[key].value().is_string())
    return fail(fmt::format("`{}` must be a string", key));
  return root[key].string();
}

Result<std::vector<std::string>> texts_at(View root, std::string_view key) {
  std::vector<std::string> all;
  for (const View item : root[key].items())
    if (item.value().is_string()) all.push_back(item.string());
  if (root[key] && (!root[key].value().is_array() || all.size() < root[key].items().size()))
    return fail(fmt::format("`{}` must be a list of strings", key));
  return all;
}

Result<Duration> milliseconds_at(View root, std::string_view key, Duration usual) {
  constexpr std::size_t most = 300'000;
  if (!root[key]) return usual;
  const std::size_t count = root[key].count();
  if (count < 1 || count > most)
    return fail(fmt::format("`{}` must be a whole number from 1 to {}", key, most));
  return Duration(count);
}

Result<> read_program(View root, Manifest& manifest) {
  std::string exec = REIN_TRY(text_at(root, "exec"));
  manifest.argv = REIN_TRY(texts_at(root, "args"));
  if (exec.empty()) {
    manifest.argv.clear();
    const bool is_theme = os::exists(manifest.folder + "/theme.json") ||
                          os::exists(manifest.folder + "/themes/theme.json");
    if (is_theme || !manifest.skills.empty()) return {};
    return fail("it has no `exec`", "Name the program to run, as in \"exec\": \"./main.py\".");
  }
  if (exec.contains('/')) exec = (fs::path(manifest.folder) / exec).lexically_normal();
  manifest.argv.insert(manifest.argv.begin(), std::move(exec));
  return {};
}

Result<> read_keys(View root, Manifest& manifest) {
  if (!root.value().is_object()) return fail("it is not a JSON object");
  manifest.name = trim(REIN_TRY(text_at(root, "name")));
  if (manifest.name.size() > 100 || !RE2::FullMatch(manifest.name, R"([^\pC]+)"))
    return fail("it needs a `name` of up to 100 characters, on one line");
  manifest.version = root["version"].string();
  manifest.description = root["description"].string();
  if (root["enabled"] && !root["enabled"].boolean()) return fail("`enabled` must be true or false");
  manifest.enabled = root["enabled"].boolean().value_or(true);
  for (const std::string& path : REIN_TRY(texts_at(root, "skills"))) {
    manifest.skills.push_back(REIN_TRY(os::resolve(path, manifest.folder)));
    if (!is_within(manifest.skills.back(), manifest.folder))
      return fail(fmt::format("the skills at `{}` are outside its folder", path));
  }
  manifest.hello_timeout =
      REIN_TRY(milliseconds_at(root, "hello_timeout_ms", manifest.hello_timeout));
  if (root["intercept"])
    manifest.intercept = REIN_TRY(read_reply_timeout(root["intercept"], intercept_timeout));
  if (root["request_transform"])
    manifest.transform = REIN_TRY(read_reply_timeout(root["request_transform"], transform_timeout));
  return read_program(root, manifest);
}

Result<> read_into(Manifest& manifest) {
  const json::Value root = REIN_TRY(json::parse(
      REIN_TRY(clean_text(REIN_TRY(os::read_file(manifest.path(), limits::agent_file))))));
  return read_keys(root, manifest);
}

bool is_code(const fs::directory_entry& file) {
  static const RE2 source(
      R"((?i)(\.(py[cz]?|[cm]?[jt]sx?|go|rs|rb|sh|bash|zsh|fish|pl|pm|php|lua|java|jar|kts?|cs|swift|exs?|nu|so|node|wasm)|/(package(-lock)?\.json|go\.(mod|sum)|deno\.jsonc?|pyproject\.toml|cargo\.(toml|lock)|\.npmrc|makefile))$)");
  std::error_code ignored;
  return (file.status(ignored).permissions() & fs::perms::owner_exec) != fs::perms::none ||
         RE2::PartialMatch(file.path().string(), source);
}

class ExtensionFinder {
 public:
  explicit ExtensionFinder(const ExtensionSearch& search) : search_(search) {}

  Result<> add(const std::string& entry, Source source) {
    Manifest manifest = REIN_TRY(read_manifest(entry));
    manifest.source = source;
    const std::string folder_name =
        fs::path(source == Source::flag ? manifest.folder : entry).filename();
    if (names_.contains(manifest.name) || folders_.contains(folder_name)) return {};
    if (source == Source::project && !search_.trust_project) REIN_TRY(check_trust_in(manifest));
    if (manifest.trusted) {
      names_.insert(manifest.name);
      folders_.insert(folder_name);
    }
    found.all.push_back(std::move(manifest));
    return {};
  }

  void scan(const std::string& folder, Source source) {
    for (const std::string& name : os::names_in(folder)) {
      const std::string entry = fmt::format("{}/{}", folder, name);
      if (name.starts_with('.') || !os::exists(fmt::format("{}/{}", entry, manifest_name)))
        continue;
      if (const auto added = add(entry, source); !added)
        found.warnings.push_back("an extension is skipped: " + added.error().text());
    }
  }

  FoundExtensions found;

 private:
  Result<> check_trust_in(Manifest& manifest) {
    const Trust trust = check_trust(search_.folders, REIN_TRY(code_of(manifest)));
    manifest.trusted = trust.holds;
    manifest.lapsed = !trust.changed.empty();
    if (manifest.lapsed && manifest.enabled)
      found.lapsed.push_back(
          {trust.changes, REIN_TRY(code_of(manifest)), manifest.entry, manifest.fails_closed()});
    // Python would run bytecode from __pycache__, which trust cannot cover because Python writes
    // there. Move that cache out of the extension's folder.
    manifest.env = {"PYTHONPYCACHEPREFIX=" + search_.folders.cache + "/python"};
    if (!trust.holds && manifest.enabled)
      found.warnings.push_back(fmt::format(
          "the extension {} is not trusted{}, so it does not run. Read it, then run `rein trust` "
          "or pass --trust.",
          manifest.entry,
          trust.changed.empty() ? "" : fmt::format(" ({} has changed)", trust.changed)));
    return {};
  }

  const ExtensionSearch& search_;
  std::set<std::string> names_;
  std::set<std::string> folders_;
};

}  // namespace

Names names(Manifest::Source) {
  static constexpr auto all = std::to_array<std::string_view>({"flag", "project", "user"});
  return all;
}

Result<ReplyTimeout> read_reply_timeout(View options, Duration usual) {
  if (options && !options.value().is_object())
    return fail("expected an object such as {\"timeout_ms\": 5000, \"on_timeout\": \"fail\"}");
  const std::string without = lower(REIN_TRY(text_at(options, "on_timeout")));
  if (!without.empty() && !is_among(without, "fail pass"))
    return fail("`on_timeout` must be fail or pass");
  const Duration timeout = REIN_TRY(milliseconds_at(options, "timeout_ms", usual));
  return ReplyTimeout{timeout, without == "pass"};
}

Result<Manifest> read_manifest(const std::string& folder) {
  std::error_code error;
  Manifest manifest{.folder = fs::canonical(os::expand_home(folder), error), .entry = folder};
  if (error || !os::exists(manifest.path()))
    return misuse(fmt::format("there is no {} in {}", manifest_name, folder),
                  "Name an extension's folder.");
  if (const auto read = read_into(manifest); !read)
    return misuse(fmt::format("{}: {}", manifest.path(), read.error().message), read.error().hint);
  return manifest;
}

Result<std::vector<std::string>> code_of(const Manifest& manifest) {
  std::set<std::string> code;
  std::error_code error;
  for (const std::string& word : manifest.argv)
    if (const std::string path = os::resolve(word, manifest.folder).value_or("");
        fs::is_regular_file(path, error) &&
        (is_within(path, manifest.folder) || !is_within(path, "/usr")))
      code.insert(path);
  std::size_t seen = 0;
  for (fs::recursive_directory_iterator
           at(manifest.folder, fs::directory_options::follow_directory_symlink, error),
       end;
       !error && at != end; at.increment(error)) {
    if (++seen > 10 * most_code_files || code.size() > most_code_files)
      return fail(
          fmt::format("{} has too many files to be trusted by their content", manifest.folder),
          "Install it with `rein ext install`, or name it with --ext.");
    std::error_code ignored;
    if (is_among(at->path().filename().string(), ".git __pycache__"))
      at.disable_recursion_pending();
    if (at->is_regular_file(ignored) && is_code(*at)) code.insert(at->path());
  }
  if (error) return fail(fmt::format("cannot list {}: {}", manifest.folder, error.message()));
  code.erase(manifest.path());
  std::vector<std::string> files{manifest.path()};
  files.insert(files.end(), code.begin(), code.end());
  return files;
}

std::vector<std::string> project_extension_folders(const std::string& cwd) {
  std::vector<std::string> bases{cwd};
  if (std::string root = repository_root(cwd); root != cwd) bases.push_back(std::move(root));
  std::vector<std::string> folders;
  for (const std::string& base : bases)
    for (const char* folder : {"/.rein/extensions", "/.zot/extensions"})
      folders.push_back(base + folder);
  return folders;
}

Result<FoundExtensions> find_extensions(const ExtensionSearch& search) {
  ExtensionFinder finder(search);
  for (const std::string& folder : search.named) REIN_TRY(finder.add(folder, Source::flag));
  if (!search.discover) return std::move(finder.found);
  for (const std::string& folder : project_extension_folders(search.cwd))
    if (folder != search.folders.extensions()) finder.scan(folder, Source::project);
  finder.scan(search.folders.extensions(), Source::user);
  return std::move(finder.found);
}

std::string extension_log(const Folders& folders, std::string_view name) {
  return fmt::format("{}/logs/ext-{}.log", folders.state, replace_all(name, "/", "-"));
}

}  // namespace rein::config
