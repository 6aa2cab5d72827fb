#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/session_store.hpp"

/// The session file, as bytes and values. No I/O. docs/sessions.md describes it for users.
///
/// It is JSON lines, because a line is appended by one write, and a crash can then tear only the
/// last. Each entry names its parent, so that a file can hold branches; the conversation is the
/// path from the last line back to the header. A reader skips entries and fields that it does not
/// know, and refuses a higher version.
namespace rein::storage {

constexpr std::size_t format_version = 1;

struct SessionHeader {
  std::string id;
  std::string cwd;
  std::string created;
  bool operator==(const SessionHeader&) const = default;
};

struct StoredSession {
  SessionHeader header;
  Tree tree;
  std::vector<Entry> entries;  ///< The conversation.
  std::uint64_t last_id = 0;   ///< The parent of the next entry; 0 is the header.
  std::uint64_t highest_id = 0;
  std::size_t whole_bytes = 0;  ///< Where the torn last line starts, if there is one.
};

std::string header_line(const SessionHeader& header);
std::string entry_line(const Entry& entry, std::uint64_t id, std::uint64_t parent,
                       std::string_view time);

/// An entry without its place in the file.
json::Object to_json(const Entry& entry);

/// Fails with the cause `missing` if not even the header is whole. `name` is for messages.
Result<StoredSession> parse_transcript(std::string_view bytes, std::string_view name);

}  // namespace rein::storage
