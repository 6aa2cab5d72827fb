#include <algorithm>

#include "base/os/files.hpp"
#include "base/text.hpp"
#include "frontends/cli/subcommands.hpp"
#include "frontends/cli/text_table.hpp"
#include "session/project_context.hpp"
#include "session/session_storage.hpp"
#include "storage/session_catalog.hpp"
#include "storage/session_export.hpp"
#include "storage/session_file.hpp"

namespace rein::cli {
namespace {

Result<> list(const storage::SessionCatalog& catalog, const Invocation& invocation,
              StandardStreams& terminal) {
  const std::string cwd = REIN_TRY(session::working_folder(invocation));
  json::Array items;
  Rows rows{{"ID", "UPDATED", "FOLDER", "FIRST PROMPT"}};
  for (const storage::ListedSession& session :
       invocation.all ? catalog.all() : catalog.of_project(cwd)) {
    const storage::SessionPreview seen = storage::preview_session(session.path);
    const std::string updated = format_time(session.updated);
    items.emplace_back(json::Object{{"session_id", session.id},
                                    {"cwd", seen.cwd},
                                    {"updated", updated},
                                    {"prompt", seen.first_prompt},
                                    {"path", session.path}});
    rows.push_back({session.id, updated, seen.cwd, excerpt(seen.first_prompt, 60)});
  }
  if (!invocation.all)
    for (auto& row : rows) row.erase(row.begin() + 2);
  if (invocation.json)
    terminal.out.data(json::dump(items) + '\n');
  else if (items.empty())
    terminal.err.line(invocation.all ? "There are no sessions."
                                     : "This folder has no sessions; --all lists every folder's.");
  else
    print_table(terminal.out, std::move(rows));
  return {};
}

Result<> print(const std::string& path, bool whole, bool as_json, term::Output& out) {
  const std::string bytes = REIN_TRY(os::read_file(path));
  const storage::StoredSession transcript = REIN_TRY(storage::parse_transcript(bytes, path));
  if (!as_json) {
    out.data(storage::as_markdown(transcript.header, transcript.entries, whole ? SIZE_MAX : 600));
  } else if (whole) {
    out.data(std::string_view(bytes).substr(0, transcript.whole_bytes));
  } else {
    json::Array messages;
    for (const Entry& entry : transcript.entries)
      if (std::holds_alternative<MessagePtr>(entry)) messages.emplace_back(storage::to_json(entry));
    const storage::SessionHeader& header = transcript.header;
    out.data(json::dump(json::Object{{"session_id", header.id},
                                     {"cwd", header.cwd},
                                     {"created", header.created},
                                     {"messages", std::move(messages)}}) +
             '\n');
  }
  return {};
}

Result<> remove(const storage::SessionCatalog& catalog, std::span<const std::string> ids,
                term::Output& out) {
  // Resolve all ids first, so that no session is removed if one id is wrong.
  std::vector<storage::ListedSession> chosen;
  for (const std::string& id : ids) chosen.push_back(REIN_TRY(catalog.find(id)));
  for (const storage::ListedSession& session : chosen) {
    REIN_TRY(session::remove_session(session));
    out.line(fmt::format("Removed {}.", session.id));
  }
  return {};
}

}  // namespace

Result<ExitCode> run_sessions(const Invocation& invocation, StandardStreams& terminal) {
  const storage::SessionCatalog catalog(config::Folders::from_environment().sessions());
  const std::span<const std::string> words = invocation.words;
  const std::string action = words.empty() ? "list" : words.front();
  if (action == "list" && words.size() < 2) {
    REIN_TRY(list(catalog, invocation, terminal));
  } else if ((action == "show" || action == "export") && words.size() <= 2) {
    const std::string cwd = REIN_TRY(session::working_folder(invocation));
    const storage::ListedSession session =
        REIN_TRY(words.size() == 2 ? catalog.find(words[1]) : catalog.latest(cwd));
    REIN_TRY(print(session.path, action == "export", invocation.json, terminal.out));
  } else if (action == "rm" && words.size() > 1) {
    REIN_TRY(remove(catalog, words.subspan(1), terminal.out));
  } else {
    return misuse(fmt::format("cannot do `sessions {}`", join(words, " ")),
                  "Use list, show [ID], export [ID] or rm ID...");
  }
  return ExitCode::finished;
}

}  // namespace rein::cli
