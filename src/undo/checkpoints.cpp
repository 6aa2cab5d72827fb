#include "undo/checkpoints.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "base/ids.hpp"
#include "base/json.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "os/birth.hpp"
#include "os/companion.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "protocol/workspace.hpp"
#include "undo/restore.hpp"

namespace rein::undo {
namespace {

using Paths = std::vector<std::string>;

constexpr std::uint64_t disk_block = 4096;

/// Git walks into a repository within the project only once its index names something there.
constexpr std::string_view foothold =
    "100644 e69de29bb2d1d6434b8b29ae775ad8c2e48c5391\t{}.rein-foothold";

class GitCheckpoints final : public Checkpoints {
 public:
  explicit GitCheckpoints(Options options) : options_(std::move(options)) {}

  Result<std::string> take(const Hidden& hidden, const std::stop_token& stop) override {
    const std::scoped_lock lock(mutex_);
    const os::Fd held = REIN_TRY(open(stop));
    return snapshot(hidden, stop);
  }

  Result<Restored> restore(std::span<const Step> steps, const Hidden& hidden,
                           const std::function<bool(const Paths&)>& may_overwrite) override {
    // The store is not held while a person thinks, so the files are looked at again after a yes.
    Paths edited;
    auto restored =
        restore_unless(steps, hidden, [&](const Paths& paths) { return (edited = paths).empty(); });
    if (edited.empty() || !may_overwrite(edited)) return restored;
    return restore_unless(steps, hidden,
                          [&](const Paths& paths) { return std::ranges::includes(edited, paths); });
  }

  Result<std::string> diff(const Step& step, const std::stop_token& stop) override {
    const std::scoped_lock lock(mutex_);
    const os::Fd held = REIN_TRY(open(stop));
    REIN_TRY(left_out_of(*store_, step.from));
    return cut_middle(
        REIN_TRY(
            store_->git({"diff-tree", "-p", "-M", commit_of(step.from), commit_of(step.to)}, stop)),
        limits::mib);
  }

 private:
  struct Survey {
    std::string changed;  ///< These two are for update-index.
    std::string gone;
    std::uint64_t bytes = 0;
    std::set<std::string> left_out;
    std::string footholds;
  };

  Result<os::Fd> open(const std::stop_token& stop) {
    if (!os::find_program("git")) return fail("git is not on PATH", "Install it.");
    if (!store_ && options_.folder.empty()) temporary_ = REIN_TRY(os::TemporaryFolder::make());
    if (!store_) {
      const std::string& folder = temporary_ ? temporary_->path : options_.folder;
      options_.own.push_back(folder);
      store_.emplace(fmt::format("{}/v1-{}", folder, fingerprint(options_.root)), options_.root);
      store_->remove_idle_neighbours();
    }
    return store_->lock(stop);
  }

  Result<Restored> restore_unless(std::span<const Step> steps, const Hidden& hidden,
                                  const std::function<bool(const Paths&)>& may_overwrite) {
    const std::scoped_lock lock(mutex_);
    const os::Fd held = REIN_TRY(open({}));
    const std::string now = REIN_TRY(snapshot(hidden, {}));
    Restored restored = REIN_TRY(undo::restore(*store_, options_.root, steps, now, may_overwrite));
    restored.made = {now, snapshot(hidden, {}).value_or("")};
    return restored;
  }

  [[nodiscard]] bool may_copy(const std::string& path) const {
    if (access(path.c_str(), R_OK) != 0) return false;
    return !options_.secrets.hides_any() || !options_.secrets.appear_in(
        os::read_range(path, 0, limits::checkpointed_file).value_or(""));
  }

  void sort_in(std::string_view name, const Hidden& hidden, Survey& survey) const {
    const std::string path = fmt::format("{}/{}", options_.root, name);
    if (std::ranges::any_of(options_.own,
                            [&](const std::string& own) { return is_within(path, own); }))
      return;
    if (name.ends_with('/')) {
      survey.footholds += fmt::format(foothold, name) + '\0';
      return;
    }
    struct stat status{};
    const bool file = lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
    const auto size = file ? static_cast<std::uint64_t>(status.st_size) : 0;
    if (size > limits::checkpointed_file || (file && (hidden(path) || !may_copy(path)))) {
      survey.left_out.emplace(name);
      return;
    }
    survey.changed.append(name).push_back('\0');
    survey.bytes += size + disk_block;
  }

  Result<Survey> survey(const Hidden& hidden, const std::stop_token& stop) const {
    for (std::string last_footholds;;) {
      const std::string status =
          REIN_TRY(store_->git({"status", "--porcelain", "-z", "--untracked-files=all",
                                "--no-renames", "--ignore-submodules"},
                               stop));
      Survey found;
      for (const std::string_view line : fields_of(status)) {
        if (line[1] == 'D' || line[0] == 'D')
          found.gone.append(line.substr(3)).push_back('\0');
        else
          sort_in(line.substr(3), hidden, found);
      }
      if (found.footholds.empty() ||
          found.footholds == std::exchange(last_footholds, found.footholds))
        return found;
      REIN_TRY(store_->git({"update-index", "-z", "--add", "--replace", "--index-info"}, stop,
                           found.footholds));
    }
  }

  Result<std::string> snapshot(const Hidden& hidden, const std::stop_token& stop) {
    const std::chrono::nanoseconds begun = os::file_clock_now().time_since_epoch();
    const std::string id = REIN_TRY(commit(hidden, stop));
    return fmt::format("{}@{}", id, begun.count());
  }

  Result<std::string> commit(const Hidden& hidden, const std::stop_token& stop) {
    Survey found = REIN_TRY(survey(hidden, stop));
    if (found.changed.empty() && found.gone.empty() && found.left_out == left_out_ &&
        !last_.empty() && last_ == store_->head())
      return last_;
    if (found.bytes > options_.most_bytes / 2)
      return fail(fmt::format("{} of files would have to be copied", format_size(found.bytes)),
                  "Ignore some in .gitignore, or raise `checkpoints.megabytes`.");
    // Apart, since git refuses to look at a path that now lies behind a link.
    if (!found.gone.empty())
      REIN_TRY(store_->git({"update-index", "--force-remove", "-z", "--stdin"}, stop, found.gone));
    if (!found.changed.empty())
      REIN_TRY(store_->git({"update-index", "--add", "--remove", "--replace", "-z", "--stdin"},
                           stop, found.changed));
    const std::string tree(trim(REIN_TRY(store_->git({"write-tree"}, stop))));
    std::string id(trim(REIN_TRY(
        store_->git({"commit-tree", tree}, stop, json::dump(json::strings(found.left_out))))));
    REIN_TRY(store_->keep(id));
    last_ = id;
    left_out_ = std::move(found.left_out);
    REIN_TRY(store_->stay_within(options_.most_bytes, found.bytes + (4 * disk_block), stop));
    return id;
  }

  Options options_;
  std::mutex mutex_;
  std::optional<os::TemporaryFolder> temporary_;
  std::optional<ObjectStore> store_;
  std::string last_;
  std::set<std::string> left_out_;
};

}  // namespace

std::unique_ptr<Checkpoints> make_checkpoints(Options options) {
  return std::make_unique<GitCheckpoints>(std::move(options));
}

}  // namespace rein::undo
