#include "undo/restore.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.hpp"
#include "os/birth.hpp"
#include "os/files.hpp"
#include "os/place.hpp"

namespace rein::undo {
namespace {

using Paths = std::vector<std::string>;

/// Lists a folder and those within it, the deepest first. False if it holds anything else.
bool list_hollow(const std::string& path, Paths& folders) {
  const auto place = os::Place::of(path);
  if (!place) return false;
  const auto status = place->status();
  if (!status || !S_ISDIR(status->st_mode)) return false;
  const auto names = place->list();
  if (!names) return false;
  for (const std::string& name : *names)
    if (!list_hollow(fmt::format("{}/{}", path, name), folders)) return false;
  folders.push_back(path);
  return true;
}

/// Follows no link, since the agent may have put one in the way.
class Restoration {
 public:
  Restoration(const Plan& plan, const std::string& root)
      : plan_(plan), root_(root + "/"), left_(plan.left) {}

  Result<> read(const ObjectStore& store) {
    for (const auto& entry : plan_.changes) contents_[entry.second.wanted.blob];
    for (const auto& entry : left_) contents_[entry.second.blob];
    contents_.erase("");
    std::string asked;
    for (const auto& entry : contents_) asked += entry.first + "\n";
    blobs_ = REIN_TRY(store.git({"cat-file", "--batch=%(objectsize)"}, {}, asked));
    std::string_view rest = blobs_;
    for (auto& [blob, bytes] : contents_) {
      const std::string_view head = rest.substr(0, rest.find('\n'));
      const auto size = parse_integer(head);
      if (!size) return fail("the checkpoint has lost its copy of a file, so nothing was changed");
      bytes = rest.substr(head.size() + 1, static_cast<std::size_t>(*size));
      rest.remove_prefix(std::min(rest.size(), head.size() + bytes.size() + 2));
    }
    return {};
  }

  Checkpoints::Restored carry_out() {
    look();
    // Removals first, which make room.
    for (const bool writes : {false, true})
      for (const auto& [path, change] : plan_.changes) {
        if (change.wanted.exists() != writes) continue;
        if (writes ? put(path, change.wanted) : remove(path))
          done_.insert(path);
        else
          left_[path] = change.wanted;
      }
    keep_last_copies();

    Checkpoints::Restored restored;
    for (const std::string& path : done_)
      (plan_.changes.at(path).wanted.exists() ? restored.written : restored.removed)
          .push_back(path);
    for (const auto& entry : left_) restored.left.push_back(entry.first);
    return restored;
  }

 private:
  [[nodiscard]] Result<struct stat> status_of(const std::string& path) const {
    return REIN_TRY(os::Place::of(root_ + path)).status();
  }

  void look() {
    for (const auto& [path, change] : plan_.changes) {
      const auto status = status_of(path);
      if (status && S_ISREG(status->st_mode))
        bits_.try_emplace(change.found.blob, status->st_mode & ACCESSPERMS).first->second &=
            status->st_mode;
      if (change.wanted.exists() && !status && !os::is_folder(os::parent_of(root_ + path)))
        folders_return_ = true;
    }
  }

  /// A file that cannot go back to its old name must not vanish from its new one.
  void keep_last_copies() {
    std::multimap<std::string, std::string> holders;
    for (const std::string& path : done_) holders.emplace(plan_.changes.at(path).found.blob, path);
    Paths homeless;
    for (const auto& entry : left_) homeless.push_back(entry.second.blob);
    while (!homeless.empty()) {
      const std::string blob = std::move(homeless.back());
      homeless.pop_back();
      if (blob.empty() || contents_.at(blob).empty()) continue;
      while (const auto holder = holders.extract(blob)) {
        const std::string& path = holder.mapped();
        const Plan::Change& change = plan_.changes.at(path);
        if (!put(path, change.found)) continue;
        done_.erase(path);
        left_[path] = change.wanted;
        homeless.push_back(change.wanted.blob);
      }
    }
  }

  /// An older folder that this empties was empty before, unless it is one that was renamed.
  [[nodiscard]] Result<> remove(const std::string& path) const {
    REIN_TRY(REIN_TRY(os::Place::of(root_ + path)).remove());
    for (std::string folder = os::parent_of(root_ + path);
         folder.size() > root_.size() && (folders_return_ || os::birth_of(folder) >= plan_.since) &&
         rmdir(folder.c_str()) == 0;)
      folder = os::parent_of(folder);
    return {};
  }

  [[nodiscard]] Result<> put(const std::string& path, const Version& version) const {
    const std::string full = root_ + path;
    const os::Place place = REIN_TRY(os::Place::of(full, ACCESSPERMS));
    const std::string_view bytes = contents_.at(version.blob);
    const bool link = version.mode == "120000";
    const bool runs = version.mode == "100755";
    if (Paths folders; list_hollow(full, folders))
      for (const std::string& folder : folders) rmdir(folder.c_str());

    const auto old = place.status();
    const bool regular = old && S_ISREG(old->st_mode);
    // Writing to a file with several names would change the others too.
    if (old && (link || !regular || old->st_nlink > 1 || access(full.c_str(), W_OK) != 0))
      REIN_TRY(place.remove());
    if (link) return place.make_link(std::string(bytes));

    // A private file that moves back stays private.
    std::optional<mode_t> bits;
    if (regular) bits = old->st_mode & ALLPERMS;
    if (const auto moved = bits_.find(version.blob); moved != bits_.end())
      bits = bits.value_or(ACCESSPERMS) & moved->second;
    REIN_TRY(place.replace(bytes, bits ? os::private_file : runs ? ACCESSPERMS : DEFFILEMODE));
    if (!bits) return {};
    if (runs != ((*bits & S_IXUSR) != 0))
      bits = runs ? *bits | ((*bits & 0444U) >> 2U) : *bits & ~0111U;
    if (const auto file = place.open(O_RDONLY)) fchmod(file->get(), *bits);
    return {};
  }

  const Plan& plan_;
  std::string root_;
  std::map<std::string, Version> left_;
  std::set<std::string> done_;
  std::string blobs_;
  std::map<std::string, std::string_view> contents_;  ///< These two are by blob.
  std::map<std::string, mode_t> bits_;
  bool folders_return_ = false;
};

}  // namespace

Result<Checkpoints::Restored> carry_out(const Plan& plan, const ObjectStore& store,
                                        const std::string& root) {
  Restoration restoration(plan, root);
  REIN_TRY(restoration.read(store));
  return restoration.carry_out();
}

}  // namespace rein::undo
