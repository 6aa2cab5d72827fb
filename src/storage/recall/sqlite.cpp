#include "storage/recall/sqlite.hpp"

#include <sqlite3.h>

namespace rein::recall {

std::int64_t Database::Row::number(int column) const {
  return sqlite3_column_int64(statement_, column);
}

std::string_view Database::Row::text(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

Database::Database(sqlite3* connection) : connection_(connection, sqlite3_close_v2) {}

std::unexpected<Error> Database::failure() const {
  const int code = sqlite3_errcode(connection_.get());
  return fail(fmt::format("the search index failed: {}", sqlite3_errmsg(connection_.get())), {},
              code == SQLITE_NOTADB || code == SQLITE_CORRUPT ? Cause::missing : Cause::other);
}

Result<Database> Database::open(const std::string& path) {
  sqlite3* connection = nullptr;
  const int code = sqlite3_open(path.empty() ? ":memory:" : path.c_str(), &connection);
  Database database(connection);
  if (code != SQLITE_OK) return database.failure();
  sqlite3_busy_timeout(connection, 5000);
  return database;
}

Result<> Database::script(const char* sql) {
  if (sqlite3_exec(connection_.get(), sql, nullptr, nullptr, nullptr) != SQLITE_OK)
    return failure();
  return {};
}

Result<> Database::run(const char* sql, std::initializer_list<Value> values,
                       const std::function<void(const Row&)>& each) {
  if (!compiled_.contains(sql)) {
    sqlite3_stmt* fresh = nullptr;
    if (sqlite3_prepare_v2(connection_.get(), sql, -1, &fresh, nullptr) != SQLITE_OK)
      return failure();
    compiled_.try_emplace(sql, fresh, sqlite3_finalize);
  }
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> use(compiled_.at(sql).get(),
                                                                  sqlite3_reset);
  sqlite3_stmt* statement = use.get();
  for (int at = 0; const Value& value : values)
    std::visit(Match{[&](std::int64_t number) { sqlite3_bind_int64(statement, ++at, number); },
                     [&](std::string_view text) {
                       sqlite3_bind_text64(statement, ++at, text.empty() ? "" : text.begin(),
                                           text.size(), nullptr, SQLITE_UTF8);
                     },
                     [&](Bytes bytes) {
                       sqlite3_bind_blob64(statement, ++at, bytes.data.begin(), bytes.data.size(),
                                           nullptr);
                     }},
               value);
  int code = SQLITE_ROW;
  while ((code = sqlite3_step(statement)) == SQLITE_ROW)
    if (each) each(Row(statement));
  if (code != SQLITE_DONE) return failure();
  return {};
}

Result<std::int64_t> Database::number(const char* sql, std::initializer_list<Value> values) {
  std::int64_t found = 0;
  REIN_TRY(run(sql, values, [&](const Row& row) { found = row.number(0); }));
  return found;
}

Result<> Database::transaction(const std::function<Result<>()>& work) {
  REIN_TRY(run("BEGIN IMMEDIATE"));
  Result<> done = work();
  if (done) done = run("COMMIT");
  if (!done) std::ignore = run("ROLLBACK");
  return done;
}

}  // namespace rein::recall
