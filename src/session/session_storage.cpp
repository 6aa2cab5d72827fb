#include "session/session_storage.hpp"

#include "base/os/files.hpp"
#include "base/random_id.hpp"
#include "session/project_context.hpp"
#include "storage/recall/recall_service.hpp"
#include "storage/session_catalog.hpp"
#include "storage/session_file.hpp"

namespace rein::session {
namespace {

Result<SessionStorage> reopen(const SessionOptions& options, const std::string& path,
                              const std::string& cwd) {
  storage::ReopenedSession reopened;
  if (options.no_session) {
    reopened.transcript = REIN_TRY(storage::read_session_file(path));
    reopened.store = storage::make_memory_store(reopened.transcript.tree);
  } else {
    reopened = REIN_TRY(storage::reopen_session_file(path));
  }
  const storage::SessionHeader& header = reopened.transcript.header;
  SessionStorage opened{.info = {header.id, cwd},
                        .path = options.no_session ? "" : path,
                        .store = std::move(reopened.store)};
  if (options.cwd.empty() && !options.continue_latest) {
    if (!os::is_folder(header.cwd))
      return misuse(fmt::format("that session's folder {} is gone", header.cwd),
                    "Name its new place with --cwd.");
    opened.info.cwd = header.cwd;
  }
  for (const Entry& entry : reopened.transcript.entries) opened.conversation.apply(entry);
  for (const auto& [id, node] : reopened.transcript.tree.nodes)
    if (const auto* message = std::get_if<MessagePtr>(&node.entry))
      if (const auto* reply = std::get_if<AssistantMessage>(message->get()))
        opened.used += reply->usage;
  return opened;
}

}  // namespace

Result<SessionStorage> open_storage(const SessionOptions& options) {
  const std::string cwd = REIN_TRY(working_folder(options));
  const storage::SessionCatalog catalog(config::Folders::from_environment().sessions());
  if (options.continue_latest) return reopen(options, REIN_TRY(catalog.latest(cwd)).path, cwd);
  if (!options.resume.empty())
    return reopen(options, REIN_TRY(catalog.find(options.resume)).path, cwd);
  SessionStorage opened{.info = {random_id(12), cwd}, .store = storage::make_memory_store()};
  if (options.no_session) return opened;
  opened.path = catalog.path_for(cwd, opened.info.id);
  opened.store = storage::create_session_file(opened.path, {.id = opened.info.id, .cwd = cwd});
  return opened;
}

Result<> remove_session(const storage::ListedSession& listed) {
  const std::string project = storage::preview_session(listed.path).cwd;
  if (os::exists(listed.path)) REIN_TRY(storage::remove_session_file(listed.path));
  // The recall index holds the session's text, so delete it; it is rebuilt on demand.
  return os::remove_all(recall::indexes_of(config::Folders::from_environment().cache, project));
}

}  // namespace rein::session
