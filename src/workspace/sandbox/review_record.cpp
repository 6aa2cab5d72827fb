#include "workspace/sandbox/review_record.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <ranges>
#include <utility>

#include "base/encoding.hpp"
#include "base/os/files.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"

namespace rein::sandbox {
namespace {

constexpr std::size_t record_version = 1;

// Paths and contents are arbitrary bytes, so each string is stored in base64.
template <class T>
json::Value to_record(const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    return json::Value(base64(value));
  } else if constexpr (std::is_same_v<T, FileState>) {
    return json::Object{
        {"kind", to_record(value.kind)}, {"bytes", to_record(value.bytes)}, {"mode", value.mode}};
  } else if constexpr (requires { value.has_value(); }) {
    return value ? to_record(*value) : json::Value();
  } else if constexpr (std::is_enum_v<T>) {
    return json::Value(std::to_underlying(value));
  } else if constexpr (requires { typename T::mapped_type; }) {
    json::Object all;
    for (const auto& [path, one] : value) all[base64(path)] = to_record(one);
    return all;
  } else {
    return json::strings(value | std::views::transform(base64));
  }
}

template <class T>
T from_record(json::View stored) {
  T value{};
  if constexpr (std::is_same_v<T, std::string>) {
    value = from_base64(stored.text()).value_or("");
  } else if constexpr (std::is_same_v<T, FileState>) {
    value = {from_record<FileState::Kind>(stored["kind"]),
             from_record<std::string>(stored["bytes"]),
             static_cast<mode_t>(stored["mode"].count())};
  } else if constexpr (requires { value.has_value(); }) {
    if (stored) value = from_record<typename T::value_type>(stored);
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(stored.count());
  } else if constexpr (requires { typename T::mapped_type; }) {
    for (const auto& [path, one] : stored.members())
      value[from_base64(path).value_or("")] = from_record<typename T::mapped_type>(one);
  } else {
    for (const json::View one : stored.items())
      value.insert(value.end(), from_record<std::string>(one));
  }
  return value;
}

/// Calls `visit` with the key and the value of each field that is stored.
void for_each_field(auto& review, auto visit) {
  visit("root", review.root);
  visit("report", review.report);
  visit("areas", review.layout.areas);
  visit("protections", review.layout.protections);
  visit("tripwires", review.layout.tripwires);
  visit("repositories", review.layout.repositories);
  visit("agent_folders", review.layout.agent_folders);
  visit("projects", review.layout.projects);
  visit("watched", review.watched);
  visit("git_trees", review.git_trees);
  visit("places", review.places);
}

void apply_addition(PendingReview& review, json::View entry) {
  const std::string_view kind = entry["kind"].text();
  const auto path = from_record<std::string>(entry["path"]);
  const auto states = from_record<Snapshot>(entry["states"]);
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
  for (const std::string_view line : split_lines(bytes)) {
    const json::Value value = json::parse(line).value_or(nullptr);
    const json::View entry(value);
    if (!entry) continue;
    if (entry["version"].count() != record_version)
      return fail(path_ + " is from another version of rein");
    if (entry["kind"].text() == "state")
      for_each_field(review.emplace(), [&]<class T>(const char* key, T& field) {
        field = from_record<T>(entry[key]);
      });
    else if (review)
      apply_addition(*review, entry);
  }
  return review;
}

Result<> ReviewRecord::append(std::string_view kind, json::Object entry) {
  entry["version"] = record_version;
  entry["kind"] = kind;
  // The newline comes first, to end an entry that a full disk has cut short.
  return os::write_all(file_.get(), "\n" + json::dump(entry), path_);
}

Result<> ReviewRecord::save(const PendingReview& review) {
  json::Object entry;
  for_each_field(review,
                 [&](const char* key, const auto& field) { entry[key] = to_record(field); });
  if (!pending_) clear();
  REIN_TRY(append("state", std::move(entry)));
  pending_ = true;
  return {};
}

void ReviewRecord::add(std::string_view kind, const std::string& path, const Snapshot& states) {
  if (!pending_) return;
  std::ignore = append(kind, {{"path", to_record(path)}, {"states", to_record(states)}});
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
  // After a truncation, ext4 allocates the blocks of a file when it is closed, which is slow.
  if (lseek(file_.get(), 0, SEEK_END) != 0) std::ignore = ftruncate(file_.get(), 0);
}

void ReviewRecord::remove() { unlink(path_.c_str()); }

}  // namespace rein::sandbox
