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

/// One connection, for one thread at a time. Text only ever travels as a bound value.
class Database {
 public:
  struct Bytes {
    std::string_view data;
  };
  using Value = std::variant<std::int64_t, std::string_view, Bytes>;

  /// Valid only during the call that gets it.
  class Row {
   public:
    explicit Row(sqlite3_stmt* statement) : statement_(statement) {}
    [[nodiscard]] std::int64_t number(int column) const;
    [[nodiscard]] std::string_view text(int column) const;

   private:
    sqlite3_stmt* statement_;
  };

  /// An empty path is a database in memory.
  static Result<Database> open(const std::string& path);

  /// Several statements, with no values.
  Result<> script(const char* sql);

  /// One statement, which is compiled once.
  Result<> run(const char* sql, std::initializer_list<Value> values = {},
               const std::function<void(const Row&)>& each = {});

  /// The first column of its last row, or 0.
  Result<std::int64_t> number(const char* sql, std::initializer_list<Value> values = {});

  /// All of `work` or nothing.
  Result<> transaction(const std::function<Result<>()>& work);

 private:
  explicit Database(sqlite3* connection);
  [[nodiscard]] std::unexpected<Error> failure() const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  std::map<const char*, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>> compiled_;
};

}  // namespace rein::recall
