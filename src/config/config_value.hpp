#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/enum_names.hpp"
#include "base/time.hpp"
#include "config/yaml.hpp"

namespace rein::config {

/// A value from an agent file or a flag, together with its location for error messages.
class Field {
 public:
  /// If `file` is empty, `path` is the name of a flag.
  Field(const Node& node, std::string_view file, std::string path)
      : node_(node), file_(file), path_(std::move(path)) {}

  [[nodiscard]] const Node& node() const { return node_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Field child(const Node& member) const;

  /// Returns the location as "FILE:LINE: PATH".
  [[nodiscard]] std::string place() const;
  [[nodiscard]] std::unexpected<Error> wrong(std::string_view problem, std::string hint = {}) const;

  [[nodiscard]] Result<std::string> text() const;
  [[nodiscard]] Result<bool> boolean() const;
  [[nodiscard]] Result<std::size_t> count(std::size_t least) const;
  [[nodiscard]] Result<double> amount() const;
  [[nodiscard]] Result<Duration> duration() const;
  [[nodiscard]] Result<> expect_map() const;

  /// Returns a list's entries, each named as in `tools[2] (find_note)`. A single value counts as a
  /// list of one.
  [[nodiscard]] Result<std::vector<Field>> items() const;
  [[nodiscard]] Result<std::vector<std::string>> texts() const;

  /// Returns the value's index in `choices`, ignoring case.
  [[nodiscard]] Result<std::size_t> one_of(Names choices) const;

  template <class Enum>
  [[nodiscard]] Result<Enum> choice() const {
    return static_cast<Enum>(REIN_TRY(one_of(names(Enum{}))));
  }

 private:
  [[nodiscard]] std::unexpected<Error> expected(std::string_view what) const;

  const Node& node_;
  std::string_view file_;
  std::string path_;
};

using Read = std::function<Result<>(const Field&)>;

/// Returns a reader that parses a field with `parse` and stores the result in `target`.
template <class Target, class Parse, class... Arguments>
Read into(Target& target, Parse parse, Arguments... arguments) {
  return [&target, parse, ... arguments = std::move(arguments)](const Field& field) -> Result<> {
    target = REIN_TRY(std::invoke(parse, field, arguments...));
    return {};
  };
}

struct ConfigKey {
  std::string_view name;
  Read read;
};
using Keys = std::vector<ConfigKey>;

/// Passes each member of a map to the reader with its name in `keys`. Null members are skipped.
Result<> read_map(const Field& map, const Keys& keys);

}  // namespace rein::config
