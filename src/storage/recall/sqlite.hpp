#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <variant>

#include "base/result.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace rein::recall {

/// One SQLite connection. Not thread-safe. Text is only ever passed as a bound parameter.
class Database {
 public:
  struct Bytes {
    std::string_view data;
  };
  using Value = std::variant<std::int64_t, std::string_view, Bytes>;

  /// Valid only during the callback that receives it.
  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    [[nodiscard]] std::int64_t number(int column) const;
    [[nodiscard]] std::string_view text(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  /// An empty path opens an in-memory database.
  static Result<Database> open(const std::string& path);

  /// Runs several statements that have no parameters.
  Result<> script(const char* sql);

  /// Runs one statement. The compiled form is cached by the address of `sql`.
  Result<> run(const char* sql, std::initializer_list<Value> values = {},
               const std::function<void(const Row&)>& each = {});

  /// Returns the first column of the last result row, or 0.
  Result<std::int64_t> number(const char* sql, std::initializer_list<Value> values = {});

  /// Commits if `work` succeeds, and otherwise rolls back.
  Result<> transaction(const std::function<Result<>()>& work);

 private:
  explicit Database(sqlite3* connection);
  [[nodiscard]] std::unexpected<Error> failure() const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<const char*, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> compiled_;
};

}  // namespace rein::recall
