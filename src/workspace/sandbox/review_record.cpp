#include "workspace/sandbox/review_record.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "base/os/files.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"

namespace rein::sandbox {
namespace {

constexpr std::string_view record_heading = "rein pending review 1\n";

class WordWriter {
 public:
  WordWriter& text(std::string_view word) {
    bytes.append(std::to_string(word.size())).append(":").append(word);
    return *this;
  }
  template <class Number>
  WordWriter& number(Number value) {
    return text(std::to_string(static_cast<std::int64_t>(value)));
  }
  template <class Paths>
  WordWriter& paths(const Paths& all) {
    number(all.size());
    for (const std::string& path : all) text(path);
    return *this;
  }
  template <class Table>
  WordWriter& table(const Table& all) {
    number(all.size());
    for (const auto& [path, value] : all) text(path).number(value);
    return *this;
  }
  WordWriter& snapshot(const Snapshot& states) {
    number(states.size());
    for (const auto& [path, state] : states)
      text(path).number(state.kind).text(state.bytes).number(state.mode);
    return *this;
  }
  WordWriter& snapshots(const std::map<std::string, Snapshot>& all) {
    number(all.size());
    for (const auto& [top, states] : all) text(top).snapshot(states);
    return *this;
  }

  std::string bytes;
};

/// Past the end, or in a torn word, it returns empty values.
class WordReader {
 public:
  explicit WordReader(std::string_view bytes) : rest_(bytes) {}

  std::string_view text() {
    const std::size_t colon = rest_.find(':');
    const auto size = static_cast<std::size_t>(parse_integer(rest_.substr(0, colon)).value_or(-1));
    if (colon == std::string_view::npos || size >= rest_.size() - colon) return rest_ = {};
    const std::string_view word = rest_.substr(colon + 1, size);
    rest_.remove_prefix(colon + 1 + size);
    return word;
  }
  template <class Number>
  Number number() {
    return static_cast<Number>(parse_integer(text()).value_or(0));
  }
  template <class Paths>
  void paths(Paths& all) {
    each([&](std::string path) { all.insert(all.end(), std::move(path)); });
  }
  template <class Table>
  void table(Table& all) {
    each([&](const std::string& path) { all[path] = number<typename Table::mapped_type>(); });
  }
  Snapshot snapshot() {
    Snapshot states;
    each([&](const std::string& path) {
      states[path] = {number<FileState::Kind>(), std::string(text()), number<mode_t>()};
    });
    return states;
  }
  void snapshots(std::map<std::string, Snapshot>& all) {
    each([&](const std::string& top) { all[top] = snapshot(); });
  }

 private:
  template <class Read>
  void each(Read read) {
    for (auto left = number<std::size_t>(); left > 0 && !rest_.empty(); --left)
      read(std::string(text()));
  }

  std::string_view rest_;
};

PendingReview read_whole_state(WordReader& entry) {
  PendingReview review{.root = std::string(entry.text())};
  review.report = entry.text();
  entry.table(review.layout.areas);
  entry.table(review.layout.protections);
  entry.paths(review.layout.tripwires);
  entry.paths(review.layout.repositories);
  entry.paths(review.layout.agent_folders);
  entry.paths(review.layout.projects);
  entry.snapshots(review.watched);
  entry.snapshots(review.git_trees);
  if (entry.number<bool>()) entry.paths(review.places.emplace());
  return review;
}

void apply_addition(PendingReview& review, std::string_view kind, WordReader& entry) {
  const std::string path(entry.text());
  const Snapshot states = entry.snapshot();
  if (kind == "watched") review.watched[path] = states;
  if (kind == "git tree") review.git_trees[path] = states;
  if (kind != "written") return;
  for (auto& [top, known] : review.watched) {
    if (!is_within(path, top)) continue;
    known.erase(path);
    known.insert(states.begin(), states.end());
  }
}

}  // namespace

Result<ReviewRecord> ReviewRecord::create(const std::string& prefix) {
  REIN_TRY(os::make_folders(os::parent_of(prefix), os::private_folder));
  while (true) {
    const std::string path = prefix + random_id(8);
    os::Fd file = REIN_TRY(os::open_file(path, O_RDWR | O_APPEND | O_CREAT | O_EXCL));
    // Before it was locked, another rein may have taken the empty file for a leftover.
    const bool is_taken = !os::try_lock(file) && errno == EWOULDBLOCK;
    if (!is_taken && os::exists(path)) return ReviewRecord(path, std::move(file));
  }
}

Result<ReviewRecord> ReviewRecord::take_over(const std::string& path) {
  os::Fd file = REIN_TRY(os::open_file(path, O_RDWR | O_APPEND));
  if (!os::try_lock(file) || !os::exists(path)) return fail(path + " is in use");
  return ReviewRecord(path, std::move(file));
}

Result<std::optional<PendingReview>> ReviewRecord::read() const {
  const std::string bytes = REIN_TRY(os::read_file(path_));
  std::optional<PendingReview> review;
  if (record_heading.starts_with(bytes)) return review;
  if (!bytes.starts_with(record_heading)) return fail(path_ + " is from another version of rein");
  WordReader entries(std::string_view(bytes).substr(record_heading.size()));
  for (std::string_view words = entries.text(); !words.empty(); words = entries.text()) {
    WordReader entry(words);
    if (const std::string_view kind = entry.text(); kind == "state")
      review = read_whole_state(entry);
    else if (review)
      apply_addition(*review, kind, entry);
  }
  return review;
}

Result<> ReviewRecord::save(const PendingReview& review) {
  const Layout& layout = review.layout;
  WordWriter entry;
  entry.text("state").text(review.root).text(review.report);
  entry.table(layout.areas).table(layout.protections).paths(layout.tripwires);
  entry.paths(layout.repositories).paths(layout.agent_folders).paths(layout.projects);
  entry.snapshots(review.watched).snapshots(review.git_trees);
  if (review.places) entry.number(true).paths(*review.places);
  if (!pending_) clear();
  WordWriter log{std::string(pending_ ? "" : record_heading)};
  REIN_TRY(os::write_all(file_.get(), log.text(entry.bytes).bytes, path_));
  pending_ = true;
  return {};
}

void ReviewRecord::add(std::string_view kind, const std::string& path, const Snapshot& states) {
  if (!pending_) return;
  WordWriter entry;
  entry.text(kind).text(path).snapshot(states);
  std::ignore = os::write_all(file_.get(), WordWriter().text(entry.bytes).bytes, path_);
}

void ReviewRecord::add_watched(const std::string& top, const Snapshot& states) {
  add("watched", top, states);
}

void ReviewRecord::add_git_tree(const std::string& tree, const Snapshot& states) {
  add("git tree", tree, states);
}

void ReviewRecord::add_written(const std::string& path, const FileState& state) {
  add("written", path,
      state.kind == FileState::Kind::absent ? Snapshot() : Snapshot{{path, state}});
}

void ReviewRecord::clear() {
  pending_ = false;
  std::ignore = ftruncate(file_.get(), 0);
}

void ReviewRecord::remove() { unlink(path_.c_str()); }

}  // namespace rein::sandbox
