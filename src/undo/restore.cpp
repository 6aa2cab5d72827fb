#include "undo/restore.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <map>
#include <set>

#include "base/json.hpp"
#include "base/text.hpp"
#include "os/birth.hpp"
#include "os/files.hpp"
#include "os/place.hpp"

namespace rein::undo {
namespace {

using Paths = std::vector<std::string>;

/// A file in a snapshot, in git's terms. Empty if it is not there.
struct Version {
  std::string mode;
  std::string blob;
  bool operator==(const Version&) const = default;
};

struct Change {
  Version expected;
  Version wanted;
  bool edited = false;  ///< Someone else changed it between two steps, or we cannot tell.
};
using Changes = std::map<std::string, Change>;

WallTime time_of(const std::string& id) {
  return WallTime(std::chrono::nanoseconds(parse_integer(id.substr(id.find('@') + 1)).value_or(0)));
}

Version version_of(std::string_view mode, std::string_view blob) {
  return mode == "000000" ? Version() : Version{std::string(mode), std::string(blob)};
}

Result<Changes> changes_in(const ObjectStore& store, const std::string& from,
                           const std::string& to) {
  const std::string listing = REIN_TRY(
      store.git({"diff-tree", "-r", "-z", "--no-renames", commit_of(from), commit_of(to)}, {}));
  const auto fields = fields_of(listing);
  Changes changes;
  for (std::size_t at = 0; at + 1 < fields.size(); at += 2) {
    const auto words = split(fields[at].substr(1), ' ');  // :MODE MODE BLOB BLOB KIND
    changes[std::string(fields[at + 1])] = {version_of(words.at(0), words.at(2)),
                                            version_of(words.at(1), words.at(3))};
  }
  return changes;
}

Result<std::map<std::string, Version>> files_in(const ObjectStore& store, const std::string& id) {
  const std::string listing = REIN_TRY(store.git({"ls-tree", "-r", "-z", commit_of(id)}, {}));
  std::map<std::string, Version> files;
  for (const std::string_view field : fields_of(listing)) {
    const auto words = split(field.substr(0, field.find('\t')), ' ');  // MODE blob BLOB
    files[std::string(field.substr(field.find('\t') + 1))] = version_of(words.at(0), words.at(2));
  }
  return files;
}

class Restoration {
 public:
  Restoration(const ObjectStore& store, const std::string& root) : store_(store), root_(root) {}

  /// Adds up the steps. One with an empty end was cut off by a crash, and goes on until now.
  Result<> plan(std::span<const Checkpoints::Step> steps, const std::string& now) {
    std::set<std::string> uncovered;
    for (const Checkpoints::Step& step : steps) {
      const std::string from = step.from.empty() ? now : step.from;
      const std::string to = step.to.empty() ? step.from : step.to;
      for (const std::string& id : {from, to, now})
        for (std::string& path : REIN_TRY(left_out_of(store_, id)))
          uncovered.insert(std::move(path));
      const Changes changes = REIN_TRY(changes_in(store_, from, to));
      if (time_of(to) < time_of(from)) uncovered.merge(older_than(time_of(to), changes));
      for (const auto& [path, next] : changes) {
        const auto [known, is_new] = changes_.try_emplace(path, next);
        Change& change = known->second;
        change.edited =
            change.edited || step.from.empty() || (!is_new && change.wanted != next.expected);
        change.wanted = next.wanted;
      }
    }
    auto files = REIN_TRY(files_in(store_, now));
    std::erase_if(changes_, [&](const auto& entry) {
      const auto& [path, change] = entry;
      const Version& found = files[path];
      // An ignored file is on the disk and in no snapshot, so its content could not be brought
      // back.
      const bool unknown = uncovered.contains(path) ||
                           (found == Version() && change.wanted != found && is_file(path));
      if (unknown) done.left.push_back(path);
      if (unknown || found == change.wanted) return true;
      if (change.edited || found != change.expected) edited.push_back(path);
      return false;
    });
    return {};
  }

  /// A file that seems to be new may only have been ignored before, so the old rules come first.
  Result<> carry_out() {
    Paths rules;
    Paths files;
    Paths added;
    for (const auto& [path, change] : changes_)
      (change.wanted == Version()              ? added
       : ("/" + path).ends_with("/.gitignore") ? rules
                                               : files)
          .push_back(path);
    REIN_TRY(write(rules));
    for (const std::string& path : added)
      if (("/" + path).ends_with("/.gitignore")) remove(path);
    std::erase_if(added,
                  [](const std::string& path) { return ("/" + path).ends_with("/.gitignore"); });
    std::string asked;
    for (const std::string& path : added) asked += "./" + path + '\0';
    // It exits with 1 if none is ignored.
    const std::string listing =
        store_.git({"check-ignore", "--no-index", "-z", "--stdin"}, {}, asked).value_or("");
    const auto fields = fields_of(listing);
    const std::set<std::string_view> ignored(fields.begin(), fields.end());
    for (const std::string& path : added)
      ignored.contains("./" + path) ? done.left.push_back(path) : remove(path);
    return write(files);
  }

  Checkpoints::Restored done;
  Paths edited;

 private:
  /// The files that seem to be new, but were there before, ignored then or under another name.
  /// Removing one loses it, unless its content comes back elsewhere.
  [[nodiscard]] std::set<std::string> older_than(WallTime time, const Changes& changes) const {
    std::set<std::string_view> returning;
    for (const auto& entry : changes) returning.insert(entry.second.wanted.blob);
    std::set<std::string> older;
    for (const auto& [path, change] : changes)
      if (change.wanted == Version() && !returning.contains(change.expected.blob) &&
          is_file(path) && os::birth_of(root_ + "/" + path) < time)
        older.insert(path);
    return older;
  }

  [[nodiscard]] bool is_file(const std::string& path) const {
    const auto place = os::Place::of(root_ + "/" + path);
    if (!place) return false;
    const auto status = place->status();
    return status && !S_ISDIR(status->st_mode);
  }

  void remove(const std::string& path) {
    const auto place = os::Place::of(root_ + "/" + path);
    if (!place || !place->remove()) return done.left.push_back(path);
    done.removed.push_back(path);
    for (std::string folder = os::parent_of(root_ + "/" + path);
         folder != root_ && rmdir(folder.c_str()) == 0;)
      folder = os::parent_of(folder);
  }

  Result<> write(const Paths& paths) {
    if (paths.empty()) return {};
    std::string asked;
    for (const std::string& path : paths) asked += changes_[path].wanted.blob + "\n";
    const std::string blobs =
        REIN_TRY(store_.git({"cat-file", "--batch=%(objectsize)"}, {}, asked));
    std::string_view rest = blobs;
    for (const std::string& path : paths) {
      const std::string_view head = rest.substr(0, rest.find('\n'));
      const auto size = parse_integer(head);
      if (!size) return fail(fmt::format("the checkpoint has lost its copy of {}", path));
      const std::string_view bytes = rest.substr(head.size() + 1, static_cast<std::size_t>(*size));
      rest.remove_prefix(std::min(rest.size(), head.size() + bytes.size() + 2));
      (put(path, changes_[path].wanted.mode, bytes) ? done.written : done.left).push_back(path);
    }
    return {};
  }

  /// Follows no link, since the agent may have put one in the way.
  Result<> put(const std::string& path, std::string_view mode, std::string_view bytes) const {
    const os::Place place = REIN_TRY(os::Place::of(root_ + "/" + path, 0777));
    const bool link = mode == "120000";
    const bool runs = mode == "100755";
    if (const auto old = place.status(); old && (link || !S_ISREG(old->st_mode)))
      REIN_TRY(place.remove());
    if (link) return place.make_link(std::string(bytes));
    REIN_TRY(place.replace(bytes, runs ? 0777 : 0666));
    const mode_t bits = REIN_TRY(place.status()).st_mode & 07777U;
    if (runs == ((bits & S_IXUSR) != 0)) return {};
    const os::Fd file = REIN_TRY(place.open(O_RDONLY));
    fchmod(file.get(), runs ? bits | ((bits & 0444U) >> 2U) : bits & ~0111U);
    return {};
  }

  const ObjectStore& store_;
  const std::string& root_;
  Changes changes_;
};

}  // namespace

std::string commit_of(const std::string& id) { return id.substr(0, id.find('@')); }

Result<Paths> left_out_of(const ObjectStore& store, const std::string& id) {
  const auto commit = store.git({"cat-file", "commit", "--end-of-options", commit_of(id)}, {});
  if (!commit)
    return fail("that checkpoint is no longer in the store",
                "Old ones make room for new ones: see `checkpoints.megabytes`.");
  const json::Value message =
      REIN_TRY(json::parse(std::string_view(*commit).substr(commit->find("\n\n") + 1)));
  Paths paths;
  paths.reserve(json::View(message).items().size());
  for (const json::View path : json::View(message).items()) paths.push_back(path.string());
  return paths;
}

Result<Checkpoints::Restored> restore(const ObjectStore& store, const std::string& root,
                                      std::span<const Checkpoints::Step> steps,
                                      const std::string& now,
                                      const std::function<bool(const Paths&)>& may_overwrite) {
  Restoration restoration(store, root);
  REIN_TRY(restoration.plan(steps, now));
  if (!restoration.edited.empty() && !may_overwrite(restoration.edited))
    return fail("nothing was changed", {}, Cause::cancelled);
  REIN_TRY(restoration.carry_out());
  return std::move(restoration.done);
}

}  // namespace rein::undo
