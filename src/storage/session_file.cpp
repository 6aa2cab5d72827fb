#include "storage/session_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/time.hpp"

namespace rein::storage {
namespace {

Result<os::Fd> open_locked(const std::string& path, int flags) {
  os::Fd file = REIN_TRY(os::open_file(path, O_WRONLY | O_APPEND | flags));
  if (!os::try_lock(file))
    return misuse(fmt::format("another rein is running the session in {}", path),
                  "Join it with `rein attach`, or end it with `rein stop`. If an editor has it, "
                  "close it there.");
  return file;
}

std::string beside(const std::string& path, const char* ending) {
  return path.substr(0, path.rfind('.')) + ending;
}

/// An upper bound on the size of the results of an entry's tool calls, unless they contain images
/// or are mostly escapes. It is twice the output limit per call, since a hook may add as much
/// again.
std::size_t room_for_results(const Entry& entry) {
  const auto* message = std::get_if<MessagePtr>(&entry);
  const auto* reply = message != nullptr ? std::get_if<AssistantMessage>(message->get()) : nullptr;
  constexpr std::size_t most_calls = 32;  // A model in a loop must not claim the whole disk.
  if (reply == nullptr) return 0;
  return std::min(reply->calls.size(), most_calls) * 2 * limits::tool_output;
}

class SessionFile final : public Store {
 public:
  SessionFile(std::string path, SessionHeader header)
      : path_(std::move(path)), header_(std::move(header)) {}

  SessionFile(std::string path, os::Fd file, const StoredSession& transcript)
      : path_(std::move(path)),
        file_(std::move(file)),
        size_(transcript.whole_bytes),
        last_id_(transcript.last_id),
        highest_id_(transcript.highest_id) {}

  SessionFile(const SessionFile&) = delete;
  SessionFile& operator=(const SessionFile&) = delete;
  ~SessionFile() override {
    if (reserved_ > size_) trim();
  }

  Result<> append(const Entry& entry) override { return branch(last_id_, entry); }

  Result<Tree> tree() override {
    return size_ == 0 ? Tree() : REIN_TRY(read_session_file(path_)).tree;
  }

  Result<> branch(std::uint64_t parent, const Entry& entry) override {
    const std::string now = format_time(std::chrono::system_clock::now());
    std::string line = entry_line(entry, highest_id_ + 1, parent, now);
    if (!file_) {
      REIN_TRY(os::make_folders(os::parent_of(path_), os::private_folder));
      file_ = REIN_TRY(open_locked(path_, O_CREAT | O_EXCL));
      header_.created = now;
    }
    if (size_ == 0) line.insert(0, header_line(header_));
    if (auto written = write(line, room_for_results(entry)); !written) {
      trim();
      return written;
    }
    size_ += line.size();
    last_id_ = ++highest_id_;
    return {};
  }

  Result<> sync() override {
    if (file_ && fdatasync(file_.get()) != 0 && errno != EINVAL)
      return os::system_error("write", path_);
    return {};
  }

 private:
  /// Reserves `room` bytes for the results before storing tool calls, which run only once they are
  /// stored. A disk that fills up meanwhile then loses no finished step.
  Result<> write(std::string_view line, std::size_t room) {
    if (const std::size_t needed = line.size() + room; room > 0 && size_ + needed > reserved_) {
      // Reserve extra, so that most steps need no system call.
      constexpr std::size_t ahead = 64 * limits::kib;
      REIN_TRY(os::reserve_space(file_, path_, size_, needed + ahead));
      reserved_ = size_ + needed + ahead;
    }
    return os::write_all(file_.get(), line, path_);
  }

  /// Removes a partly written line, and releases the reserved space.
  void trim() {
    std::ignore = ftruncate(file_.get(), static_cast<off_t>(size_));
    reserved_ = 0;
  }

  std::string path_;
  SessionHeader header_;
  os::Fd file_;
  std::size_t size_ = 0;
  std::size_t reserved_ = 0;  ///< The file length up to which disk space is reserved.
  std::uint64_t last_id_ = 0;
  std::uint64_t highest_id_ = 0;
};

class MemoryStore final : public Store {
 public:
  explicit MemoryStore(Tree tree) : tree_(std::move(tree)) {}

  Result<> append(const Entry& entry) override { return branch(tree_.head, entry); }
  Result<Tree> tree() override { return tree_; }
  Result<> sync() override { return {}; }

  Result<> branch(std::uint64_t parent, const Entry& entry) override {
    tree_.head = tree_.nodes.empty() ? 1 : tree_.nodes.rbegin()->first + 1;
    tree_.nodes[tree_.head] = {parent, entry};
    return {};
  }

 private:
  Tree tree_;
};

}  // namespace

std::unique_ptr<Store> create_session_file(std::string path, SessionHeader header) {
  return std::make_unique<SessionFile>(std::move(path), std::move(header));
}

Result<StoredSession> read_session_file(const std::string& path) {
  const std::string bytes = REIN_TRY(os::read_file(path));
  return parse_transcript(bytes, path);
}

Result<ReopenedSession> reopen_session_file(const std::string& path) {
  os::Fd file = REIN_TRY(open_locked(path, 0));
  StoredSession transcript = REIN_TRY(read_session_file(path));
  struct stat status{};
  if (fstat(file.get(), &status) != 0) return os::system_error("read", path);
  // A crash can leave an incomplete line or reserved space.
  const bool has_spare = status.st_blocks * 512 > status.st_size + status.st_blksize;
  if ((has_spare || std::cmp_less(transcript.whole_bytes, status.st_size)) &&
      ftruncate(file.get(), static_cast<off_t>(transcript.whole_bytes)) != 0)
    return os::system_error("repair", path);
  auto store = std::make_unique<SessionFile>(path, std::move(file), transcript);
  return ReopenedSession{std::move(store), std::move(transcript)};
}

bool is_running(const std::string& path) {
  const auto file = os::open_file(path, O_RDONLY);
  return file && !os::try_lock(*file);
}

Result<> remove_session_file(const std::string& path) {
  const os::Fd lock = REIN_TRY(open_locked(path, 0));
  for (const auto part : {output_folder, agents_folder, events_file, launch_file})
    REIN_TRY(os::remove_all(part(path)));
  return os::remove_all(path);
}

std::string agents_folder(const std::string& path) { return beside(path, ".agents"); }
std::string output_folder(const std::string& path) { return beside(path, ".output"); }
std::string events_file(const std::string& path) { return beside(path, ".events"); }
std::string launch_file(const std::string& path) { return beside(path, ".launch"); }

std::unique_ptr<Store> make_memory_store(Tree tree) {
  return std::make_unique<MemoryStore>(std::move(tree));
}

}  // namespace rein::storage
