#pragma once

#include <memory>
#include <string>

#include "storage/session_format.hpp"

namespace rein::storage {

/// The file appears with its first entry, so a run that never began leaves nothing.
std::unique_ptr<Store> create_session_file(std::string path, SessionHeader header);

struct ReopenedSession {
  std::unique_ptr<Store> store;
  StoredSession transcript;
};

/// Becomes the file's one writer, and removes a torn last line.
Result<ReopenedSession> reopen_session_file(const std::string& path);

/// Reads without writing or locking.
Result<StoredSession> read_session_file(const std::string& path);

bool is_running(const std::string& path);

/// Refuses a session that is running.
Result<> remove_session_file(const std::string& path);

/// Where a session keeps tool output that was too long to show.
std::string output_folder(const std::string& path);

/// Where it keeps its sub-agents.
std::string agents_folder(const std::string& path);

/// Where it keeps its events.
std::string events_file(const std::string& path);

/// Where it keeps the flags with which it is resumed on demand.
std::string launch_file(const std::string& path);

/// Leaves nothing on disk.
std::unique_ptr<Store> make_memory_store(Tree tree = {});

}  // namespace rein::storage
