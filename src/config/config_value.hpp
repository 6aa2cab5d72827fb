#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/enum_names.hpp"
#include "base/time.hpp"
#include "config/yaml.hpp"

namespace rein::config {

/// A value of an agent file or of a flag, which can say where it stands when it is wrong.
class Field {
 public:
  /// With no `file`, the path is a flag's name.
  Field(const Node& node, std::string_view file, std::string path)
      : node_(node), file_(file), path_(std::move(path)) {}

  [[nodiscard]] const Node& node() const { return node_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Field child(const Node& member) const;

  /// "FILE:LINE: PATH"
  [[nodiscard]] std::string place() const;
  [[nodiscard]] std::unexpected<Error> wrong(std::string_view problem, std::string hint = {}) const;

  [[nodiscard]] Result<std::string> text() const;
  [[nodiscard]] Result<bool> boolean() const;
  [[nodiscard]] Result<std::size_t> count(std::size_t least) const;
  [[nodiscard]] Result<double> amount() const;
  [[nodiscard]] Result<Duration> duration() const;
  [[nodiscard]] Result<> expect_map() const;

  /// A list's entries, each named as in `tools[2] (find_note)`. One value counts as a list of it.
  [[nodiscard]] Result<std::vector<Field>> items() const;
  [[nodiscard]] Result<std::vector<std::string>> texts() const;

  /// The position in `choices`, in any case.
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

/// Stores what `parse` makes of a field.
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

/// Reads each member of a map with the key of its name. A member without a value is not set.
Result<> read_map(const Field& map, const Keys& keys);

}  // namespace rein::config
