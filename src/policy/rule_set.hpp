#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/declarations.hpp"
#include "policy/call_footprint.hpp"
#include "policy/patterns.hpp"

namespace rein::policy {

/// Rules that hold a call back (`ask`, `deny`). They match generously: any one command of a line,
/// however it is wrapped, and any path that the call is seen to touch.
class Restrictions {
 public:
  Restrictions(const std::vector<config::Rule>& rules, Workspace& workspace);

  /// The first rule that holds the call back.
  [[nodiscard]] const config::Rule* find(const Footprint& print) const;

  /// Whether a rule covers reading `path`. Safe from any thread.
  [[nodiscard]] bool covers_reading(std::string_view path) const;

  /// Whether there are rules about commands, which a line that cannot be read might break.
  [[nodiscard]] bool has_command_rules() const;

 private:
  struct Entry {
    config::Rule rule;
    TextPattern tool;
    std::optional<TextPattern> text;
    std::optional<PathPattern> path;
    std::vector<TextPattern> parts;  ///< For a rule such as `curl * | sh`, which needs all of them.
  };

  [[nodiscard]] bool matches(const Entry& entry, const Footprint& print) const;

  Workspace& workspace_;
  std::vector<Entry> entries_;
};

/// Rules that let a call through (`allow`). They match strictly: every command of a line, as it is
/// written, and only a line that does no more than its commands show. A destructive command needs a
/// rule that spells out what is destructive about it.
class Permissions {
 public:
  explicit Permissions(Workspace& workspace) : workspace_(workspace) {}

  void add(const config::Rule& rule, bool remembered);

  struct Coverage {
    std::vector<std::string>
        missing;              ///< The narrowest rules that would let it through; none if it is.
    bool remembered = false;  ///< It took a saved approval.
  };
  [[nodiscard]] Coverage cover(const Footprint& print) const;

 private:
  struct Entry {
    std::string tool;
    std::string pattern;
    std::optional<TextPattern> text;
    std::optional<PathPattern> path;
    bool remembered;
  };

  [[nodiscard]] Coverage cover_line(const Footprint& print) const;

  Workspace& workspace_;
  std::vector<Entry> entries_;
};

}  // namespace rein::policy
