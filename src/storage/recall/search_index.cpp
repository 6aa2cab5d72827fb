#include "storage/recall/search_index.hpp"

#include <fcntl.h>

#include <cmath>

#include "base/os/files.hpp"

namespace rein::recall {
namespace {

constexpr std::int64_t format_version = 1;

constexpr const char* tables = R"(
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
PRAGMA temp_store = MEMORY;
PRAGMA user_version = 1;
CREATE TABLE IF NOT EXISTS model(name TEXT);
CREATE TABLE IF NOT EXISTS sources(path TEXT PRIMARY KEY, stamp INTEGER, bytes INTEGER);
CREATE TABLE IF NOT EXISTS pieces(id INTEGER PRIMARY KEY AUTOINCREMENT, source TEXT, place TEXT, text TEXT);
CREATE INDEX IF NOT EXISTS chunks_of_source ON pieces(source);
CREATE TABLE IF NOT EXISTS vectors(id INTEGER PRIMARY KEY, vector BLOB);
CREATE TABLE IF NOT EXISTS signs(id INTEGER PRIMARY KEY, bits BLOB);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(text, content = pieces, content_rowid = id,
                                                    tokenize = 'porter unicode61');
CREATE TRIGGER IF NOT EXISTS piece_removed AFTER DELETE ON pieces BEGIN
  INSERT INTO words(words, rowid, text) VALUES('delete', old.id, old.text);
  DELETE FROM vectors WHERE id = old.id;
  DELETE FROM signs WHERE id = old.id;
END;
)";

}  // namespace

Result<> SearchIndex::prepare(std::string_view model) {
  const std::int64_t version = REIN_TRY(database_.number("PRAGMA user_version"));
  if (version != 0 && version != format_version)
    return fail("the index has another version", {}, Cause::missing);
  REIN_TRY(database_.script(tables));
  if (model.empty() ||
      REIN_TRY(database_.number("SELECT count(*) FROM model WHERE name = ?", {model})) > 0)
    return {};
  return database_.transaction([&]() -> Result<> {
    REIN_TRY(database_.script("DELETE FROM vectors; DELETE FROM signs; DELETE FROM model;"));
    return database_.run("INSERT INTO model VALUES(?)", {model});
  });
}

Result<SearchIndex> SearchIndex::open(const std::string& path, std::string_view model) {
  for (bool again = false;; again = true) {
    if (!path.empty()) REIN_TRY(os::make_folders(os::parent_of(path), os::private_folder));
    if (!path.empty() && !os::exists(path)) REIN_TRY(os::open_file(path, O_WRONLY | O_CREAT));
    SearchIndex index(REIN_TRY(Database::open(path)));
    const auto ready = index.prepare(model);
    if (ready) return index;
    if (again || path.empty() || ready.error().cause != Cause::missing)
      return std::unexpected(ready.error());
    for (const char* suffix : {"", "-wal", "-shm"}) REIN_TRY(os::remove_all(path + suffix));
  }
}

Result<std::map<std::string, SearchIndex::Mark>> SearchIndex::sources() {
  std::map<std::string, Mark> marks;
  REIN_TRY(
      database_.run("SELECT path, stamp, bytes FROM sources", {}, [&](const Database::Row& row) {
        marks[std::string(row.text(0))] = {row.number(1), row.number(2)};
      }));
  return marks;
}

Result<> SearchIndex::add(const std::string& source, Mark old, Mark now,
                          std::span<const Chunk> pieces) {
  return database_.transaction([&]() -> Result<> {
    if (REIN_TRY(database_.number("SELECT bytes FROM sources WHERE path = ?", {source})) !=
        old.bytes)
      return {};
    for (const Chunk& piece : pieces) {
      REIN_TRY(database_.run("INSERT INTO pieces(source, place, text) VALUES(?, ?, ?)",
                             {source, piece.place, piece.text}));
      REIN_TRY(database_.run("INSERT INTO words(rowid, text) VALUES(last_insert_rowid(), ?)",
                             {piece.text}));
    }
    return database_.run("REPLACE INTO sources VALUES(?, ?, ?)", {source, now.stamp, now.bytes});
  });
}

Result<> SearchIndex::remove(const std::string& source) {
  return database_.transaction([&]() -> Result<> {
    REIN_TRY(database_.run("DELETE FROM pieces WHERE source = ?", {source}));
    return database_.run("DELETE FROM sources WHERE path = ?", {source});
  });
}

Result<> SearchIndex::grow(const std::function<Result<>()>& adding) {
  const auto stage = [&]() -> Result<int> {
    const std::int64_t pieces = REIN_TRY(database_.number("SELECT max(id) FROM pieces"));
    return static_cast<int>(std::log1p(static_cast<double>(pieces)) / std::log(1.25));
  };
  const int before = REIN_TRY(stage());
  REIN_TRY(adding());
  if (REIN_TRY(stage()) == before) return {};
  return database_.run("INSERT INTO words(words) VALUES('optimize')");
}

Result<std::optional<Passage>> SearchIndex::passage(std::int64_t id) {
  std::optional<Passage> found;
  REIN_TRY(database_.run(
      "SELECT place, source, text FROM pieces WHERE id = ?", {id}, [&](const Database::Row& row) {
        found = {std::string(row.text(0)), std::string(row.text(1)), std::string(row.text(2))};
      }));
  return found;
}

}  // namespace rein::recall
