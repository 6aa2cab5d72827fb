#pragma once

#include <span>

#include "api/events.hpp"
#include "api/session_store.hpp"
#include "base/os/fd.hpp"

namespace rein::storage {

/// An event as a line of the log and of a session's socket: its frame, with its `time`.
std::string event_line(const SessionInfo& session, const Numbered& numbered);

/// Zero for what is no whole event.
std::uint64_t sequence_of(std::string_view line);

/// Stores a session's events across resumes, except live output. docs/sessions.md has the
/// format. The numbers rise, so any place is found by bisection, and no reader pays for the size
/// of the log. For one thread.
class EventLog {
 public:
  /// Leaves nothing on disk, until `keep_at`.
  EventLog();

  /// Fails with the cause `missing` if there is none.
  static Result<EventLog> read(const std::string& path);

  /// For the process that runs the session. Events past `last` are of steps that the session
  /// file does not have, and go.
  static Result<EventLog> reopen(const std::string& path, std::uint64_t last);

  /// For a session that has no log, such as a fork: what its entries tell, numbered up to `last`.
  static EventLog from_entries(const SessionInfo& session, std::span<const Entry> entries,
                               std::uint64_t last);

  Result<> keep_at(const std::string& path);

  /// Whole lines. On failure none was stored.
  Result<> append(std::string_view lines);

  /// About `bytes` of lines, and one at least.
  struct Page {
    std::string lines;
    bool more = false;  ///< There are others, in the direction that was read.

    [[nodiscard]] json::Array frames() const;
  };
  [[nodiscard]] Page after(std::uint64_t sequence, std::size_t bytes) const;
  [[nodiscard]] Page before(std::uint64_t sequence, std::size_t count, std::size_t bytes) const;

 private:
  EventLog(os::Fd file, std::uint64_t size) : file_(std::move(file)), size_(size) {}
  static Result<EventLog> open(const std::string& path, int flags);

  [[nodiscard]] std::string bytes_at(std::uint64_t offset, std::size_t size) const;

  /// Up to and with the next line end; empty if there is none.
  [[nodiscard]] std::string rest_of_line(std::uint64_t offset) const;

  /// Where the last event up to `sequence` ends.
  [[nodiscard]] std::uint64_t end_of(std::uint64_t sequence) const;

  os::Fd file_;
  std::uint64_t size_ = 0;
};

}  // namespace rein::storage
