#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/declarations.hpp"
#include "policy/call_footprint.hpp"
#include "policy/patterns.hpp"

namespace rein::policy {

/// A set of `ask` or `deny` rules. They match broadly: any one command of a line, however it is
/// wrapped, and any path in the call's footprint.
class Restrictions {
 public:
  Restrictions(const std::vector<config::Rule>& rules, Workspace& workspace);

  /// Returns the first rule that matches the call, or null.
  [[nodiscard]] const config::Rule* find(const Footprint& print) const;

  /// Whether a rule covers reading `path`. Thread-safe.
  [[nodiscard]] bool covers_reading(std::string_view path) const;

  /// Whether there are `bash` rules, which an unparsable line might violate unnoticed.
  [[nodiscard]] bool has_command_rules() const;

 private:
  struct Restriction {
    config::Rule rule;
    TextPattern tool;
    std::optional<TextPattern> text;
    std::optional<PathPattern> path;
    /// The commands of a rule such as `curl * | sh`, which must all match.
    std::vector<TextPattern> parts;
  };

  [[nodiscard]] bool matches(const Restriction& entry, const Footprint& print) const;

  Workspace& workspace_;
  std::vector<Restriction> entries_;
};

/// A set of `allow` rules. They match strictly: every command of a line must match as written, and
/// the line must do no more than its commands show. A destructive command needs a rule that names
/// the destructive part.
class Permissions {
 public:
  explicit Permissions(Workspace& workspace) : workspace_(workspace) {}

  void add(const config::Rule& rule, bool remembered);

  struct Coverage {
    /// The narrowest rules that would allow the call. Empty if it is already allowed.
    std::vector<std::string> missing;
    bool remembered = false;  ///< A saved approval was used.
  };
  [[nodiscard]] Coverage cover(const Footprint& print) const;

 private:
  struct Allowance {
    std::string tool;
    std::string pattern;
    std::optional<TextPattern> text;
    std::optional<PathPattern> path;
    bool remembered;
  };

  [[nodiscard]] Coverage cover_line(const Footprint& print) const;

  Workspace& workspace_;
  std::vector<Allowance> entries_;
};

}  // namespace rein::policy
