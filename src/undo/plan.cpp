#include "undo/plan.hpp"

#include "base/text.hpp"
#include "os/birth.hpp"
#include "os/place.hpp"

namespace rein::undo {
namespace {

struct Difference {
  Version expected;
  Version wanted;
  bool edited = false;  ///< Someone else changed it between two steps, or we cannot tell.
};
using Differences = std::map<std::string, Difference>;

Version version_of(std::string_view mode, std::string_view blob) {
  return mode == "000000" ? Version() : Version{std::string(mode), std::string(blob)};
}

Result<Differences> between(const ObjectStore& store, const std::string& from,
                            const std::string& to) {
  const std::string listing = REIN_TRY(
      store.git({"diff-tree", "-r", "-z", "--no-renames", commit_of(from), commit_of(to)}, {}));
  const auto fields = fields_of(listing);
  Differences all;
  for (std::size_t at = 0; at + 1 < fields.size(); at += 2) {
    const auto words = split(fields[at].substr(1), ' ');  // :MODE MODE BLOB BLOB KIND
    all[std::string(fields[at + 1])] = {version_of(words.at(0), words.at(2)),
                                        version_of(words.at(1), words.at(3))};
  }
  return all;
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

std::string_view name_in(std::string_view path) { return path.substr(path.rfind('/') + 1); }

/// The names of the files with no copy that are no longer where they were.
std::set<std::string_view> vanished(const Notes& before, const Notes& after) {
  std::set<std::string_view> names;
  for (const auto* paths : {&before.ignored, &before.left_out})
    for (const std::string& path : *paths)
      if (!after.ignores(path) && !after.left_out.contains(path)) names.insert(name_in(path));
  return names;
}

class Planner {
 public:
  Planner(const ObjectStore& store, const std::string& root, const std::string& now)
      : store_(store), root_(root), now_(now) {}

  /// A step with an empty end was cut off by a crash, and goes on until now.
  Result<> add(const Checkpoints::Step& step) {
    const std::string from = step.from.empty() ? now_ : step.from;
    const std::string to = step.to.empty() ? step.from : step.to;
    const Notes here = REIN_TRY(store_.notes_of(from));
    const Notes there = REIN_TRY(store_.notes_of(to));
    const Differences differences = REIN_TRY(between(store_, from, to));
    const WallTime begun = time_of(step.turn.empty() ? to : step.turn);
    // The files' clock is coarse, so two neighbours may have the same time.
    const bool neighbours = here.follows == commit_of(to);
    const bool back = neighbours || time_of(to) < time_of(from);
    plan_.since = std::min(plan_.since, begun);

    std::set<std::string> older;
    if (back) older = neighbours ? arrived(here, begun) : seem_older(differences, begun);
    // An editor writes a new file, so only its name tells that it was moved before that.
    const std::set<std::string_view> missed = vanished(there, here);
    note_uncovered(here, there);
    note_uncovered(there, here);
    for (const auto& [path, next] : differences) {
      const bool removes = back && !next.wanted.exists();
      if (here.left_out.contains(path) || there.left_out.contains(path) || older.contains(path) ||
          (removes && (there.ignores(path) || missed.contains(name_in(path))))) {
        plan_.left[path] = next.wanted;
        continue;
      }
      plan_.left.erase(path);
      const auto [known, is_new] = sum_.try_emplace(path, next);
      Difference& sum = known->second;
      sum.edited = sum.edited || step.from.empty() || step.shared || (removes && !there.whole) ||
                   (!is_new && sum.wanted != next.expected);
      sum.wanted = next.wanted;
    }
    return {};
  }

  Result<Plan> finish() {
    const Notes notes = REIN_TRY(store_.notes_of(now_));
    auto files = REIN_TRY(files_in(store_, now_));
    for (const auto& [path, sum] : sum_) {
      const Version& found = files[path];
      // An ignored file is on the disk and in no snapshot, so /redo could not bring it back.
      if (notes.left_out.contains(path) || (!found.exists() && is_file(path))) {
        plan_.left[path] = sum.wanted;
      } else if (found != sum.wanted) {
        plan_.changes[path] = {found, sum.wanted};
        if (sum.edited || found != sum.expected) plan_.edited.push_back(path);
      }
    }
    return std::move(plan_);
  }

 private:
  /// Such a file has come, gone or grown, which the trees do not show.
  void note_uncovered(const Notes& one, const Notes& other) {
    for (const std::string& path : one.left_out)
      if (!other.left_out.contains(path) && !other.ignores(path)) plan_.left.try_emplace(path);
  }

  /// The turn moved these in from where no snapshot looks, so each may be the only copy.
  static std::set<std::string> arrived(const Notes& notes, WallTime begun) {
    std::set<std::string> older;
    for (const auto& [path, birth] : notes.arrivals)
      if (birth < begun) older.insert(path);
    return older;
  }

  /// The same as a guess from the disk, for after a crash or when another rein came between.
  [[nodiscard]] std::set<std::string> seem_older(const Differences& differences,
                                                 WallTime begun) const {
    std::set<std::string_view> returning;
    for (const auto& entry : differences) returning.insert(entry.second.wanted.blob);
    std::set<std::string> older;
    for (const auto& [path, one] : differences) {
      const auto status = status_of(path);
      if (status && !S_ISDIR(status->st_mode) && !returning.contains(one.expected.blob) &&
          os::birth_of(root_ + "/" + path) < begun &&
          (!one.wanted.exists() || wall_time(status->st_mtim) < begun))
        older.insert(path);
    }
    return older;
  }

  [[nodiscard]] Result<struct stat> status_of(const std::string& path) const {
    return REIN_TRY(os::Place::of(root_ + "/" + path)).status();
  }

  [[nodiscard]] bool is_file(const std::string& path) const {
    const auto status = status_of(path);
    return status && !S_ISDIR(status->st_mode);
  }

  const ObjectStore& store_;
  const std::string& root_;
  const std::string& now_;
  Differences sum_;
  Plan plan_;
};

}  // namespace

Result<Plan> make_plan(const ObjectStore& store, const std::string& root,
                       std::span<const Checkpoints::Step> steps, const std::string& now) {
  Planner planner(store, root, now);
  for (const Checkpoints::Step& step : steps) REIN_TRY(planner.add(step));
  return planner.finish();
}

}  // namespace rein::undo
