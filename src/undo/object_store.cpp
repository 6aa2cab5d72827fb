#include "undo/object_store.hpp"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/text.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/process.hpp"

namespace rein::undo {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view settings =
    "[core]\nrepositoryformatversion = 0\nbare = false\nfilemode = true\nquotepath = false\n"
    "looseCompression = 1\nlogAllRefUpdates = false\nprotectNTFS = false\nsharedRepository = 0600\n"
    "[gc]\nauto = 0\n[user]\nname = rein\nemail = rein@localhost\n";

/// Outranks every .gitattributes.
constexpr std::string_view attributes =
    "* -text -eol -filter -ident -working-tree-encoding !diff\n";

std::vector<std::string> own_environment(const std::string& folder, const std::string& root) {
  std::vector<std::string> changes;
  for (const std::string& variable : os::environment_with({}))
    if (variable.starts_with("GIT_")) changes.push_back(variable.substr(0, variable.find('=')));
  std::vector<std::string> own{"GIT_DIR=" + folder, "GIT_WORK_TREE=" + root,
                               "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1"};
  std::erase_if(changes, [](const std::string& name) {
    return is_among(name, "GIT_DIR GIT_WORK_TREE GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM");
  });
  own.insert(own.end(), changes.begin(), changes.end());
  return own;
}

}  // namespace

std::vector<std::string_view> fields_of(std::string_view output) {
  std::vector<std::string_view> fields = split(output, '\0');
  fields.pop_back();
  return fields;
}

Result<os::Fd> ObjectStore::lock(const std::stop_token& stop) const {
  REIN_TRY(os::make_folders(folder_, os::private_folder));
  os::Fd held = REIN_TRY(os::open_file(folder_ + "/lock", O_WRONLY | O_CREAT));
  // A lock cannot be waited for in a way that a stop interrupts.
  while (!os::try_lock(held))
    if (!sleep_for(20ms, stop)) return cancelled();
  futimens(held.get(), nullptr);
  REIN_TRY(os::remove_all(folder_ + "/index.lock"));  // Left by a git that was stopped.
  if (os::exists(folder_ + "/HEAD")) return held;
  for (const char* name : {"/objects", "/refs/heads", "/refs/kept", "/info"})
    REIN_TRY(os::make_folders(folder_ + name, os::private_folder));
  REIN_TRY(os::replace_file(folder_ + "/config", settings, os::private_file));
  REIN_TRY(os::replace_file(folder_ + "/info/attributes", attributes, os::private_file));
  REIN_TRY(os::replace_file(folder_ + "/HEAD", "ref: refs/heads/now\n", os::private_file));
  return held;
}

Result<std::string> ObjectStore::git(std::vector<std::string> arguments,
                                     const std::stop_token& stop, std::string input) const {
  Program program{.argv = {"git"},
                  .cwd = root_,
                  .env = own_environment(folder_, root_),
                  .timeout = 2min,
                  .input = std::move(input)};
  std::ranges::move(arguments, std::back_inserter(program.argv));
  return os::output_of(program, stop);
}

std::string ObjectStore::head() const {
  return std::string(trim(os::read_file(folder_ + "/refs/heads/now").value_or("")));
}

Result<Notes> ObjectStore::notes_of(const std::string& id) const {
  const auto commit = git({"cat-file", "commit", "--end-of-options", commit_of(id)}, {});
  if (!commit)
    return fail("that checkpoint is no longer in the store",
                "Old ones make room for new ones: see `checkpoints.megabytes`.");
  return Notes::decode(trim(std::string_view(*commit).substr(commit->find("\n\n") + 1)));
}

Result<std::set<std::uint32_t>> ObjectStore::inodes(const std::stop_token& stop) const {
  static const RE2 entry(
      R"([^\x00]*\x00(?:  .*\n)*?  dev: \d+\s+ino: (\d+)\n(?:  .*\n)*?  size: .*\n)", RE2::Latin1);
  const std::string listing = REIN_TRY(git({"ls-files", "--debug", "-z"}, stop));
  re2::StringPiece rest(listing);
  std::set<std::uint32_t> all;
  for (std::uint32_t inode = 0; RE2::Consume(&rest, entry, &inode);) all.insert(inode);
  return all;
}

Result<> ObjectStore::keep(const std::string& id) const {
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  REIN_TRY(os::replace_file(fmt::format("{}/refs/kept/{:020}", folder_, now), id + "\n",
                            os::private_file));
  return os::replace_file(folder_ + "/refs/heads/now", id + "\n", os::private_file);
}

Result<std::uint64_t> ObjectStore::size(const std::stop_token& stop) const {
  std::uint64_t kilobytes = 0;
  RE2::PartialMatch(REIN_TRY(git({"count-objects"}, stop)), R"(, (\d+))", &kilobytes);
  return kilobytes * 1024;
}

Result<std::uint64_t> ObjectStore::shrink_to(std::uint64_t bytes,
                                             const std::stop_token& stop) const {
  const std::string kept = folder_ + "/refs/kept/";
  while (true) {
    const std::vector<std::string> names = REIN_TRY(os::list_folder(kept));
    // The newest two may be the turn that has just ended.
    const std::size_t dropped = names.size() > 2 ? std::min(names.size() / 2, names.size() - 2) : 0;
    for (const std::string& name : std::span(names).first(dropped))
      REIN_TRY(os::remove_all(kept + name));
    REIN_TRY(git({"prune", "--expire=now"}, stop));
    const std::uint64_t left = REIN_TRY(size(stop));
    if (left <= bytes || dropped == 0) return left;
  }
}

/// Counting the objects takes longer than a snapshot, so an estimate says when that is due.
Result<> ObjectStore::stay_within(std::uint64_t most, std::uint64_t added,
                                  const std::stop_token& stop) const {
  const std::string estimate = folder_ + "/size";
  const auto known = parse_integer(os::read_file(estimate).value_or(""));
  std::uint64_t bytes = static_cast<std::uint64_t>(known.value_or(0)) + added;
  if (!known || bytes > most) bytes = REIN_TRY(size(stop));
  if (bytes > most) bytes = REIN_TRY(shrink_to(most * 3 / 4, stop));
  return os::replace_file(estimate, std::to_string(bytes), os::private_file);
}

void ObjectStore::remove_idle_neighbours() const {
  const std::string parent = os::parent_of(folder_);
  for (const std::string& name : os::names_in(parent)) {
    const std::string store = fmt::format("{}/{}", parent, name);
    std::error_code error;
    const auto used = std::filesystem::last_write_time(store + "/lock", error);
    if (!error && std::chrono::file_clock::now() - used > std::chrono::days(30))
      std::ignore = os::remove_all(store);
  }
}

}  // namespace rein::undo
