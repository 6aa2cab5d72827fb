#pragma once

#include <memory>
#include <string>

#include "storage/session_format.hpp"

/// Stores sessions on disk: one append-only JSONL file per session, with its event log and other
/// files beside it. This folder also lists and exports sessions, and recall/ searches them.
namespace rein::storage {

/// The file is created with the first entry, so a run that never starts leaves nothing behind.
std::unique_ptr<Store> create_session_file(std::string path, SessionHeader header);

struct ReopenedSession {
  std::unique_ptr<Store> store;
  StoredSession transcript;
};

/// Locks the file as its only writer, and removes an incomplete last line.
Result<ReopenedSession> reopen_session_file(const std::string& path);

/// Reads without writing or locking.
Result<StoredSession> read_session_file(const std::string& path);

bool is_running(const std::string& path);

/// Fails if the session is running.
Result<> remove_session_file(const std::string& path);

/// The folder for the session's tool output that was too long to show.
std::string output_folder(const std::string& path);

/// The folder for the session's subagent transcripts.
std::string agents_folder(const std::string& path);

/// The session's event log.
std::string events_file(const std::string& path);

/// The file with the flags that are used to resume the session on demand.
std::string launch_file(const std::string& path);

/// A store that writes nothing to disk.
std::unique_ptr<Store> make_memory_store(Tree tree = {});

}  // namespace rein::storage
