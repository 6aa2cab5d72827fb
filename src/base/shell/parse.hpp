#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Parses bash command lines far enough for permission checks: which programs a line would run, and
/// with which arguments. command_classifier.hpp classifies those programs. No I/O.
namespace rein::shell {

struct Word {
  std::string text;      ///< With quotes removed. Expansions are left as written.
  bool dynamic = false;  ///< Contains an expansion, so its value is known only at run time.
  bool glob = false;

  bool operator==(const Word&) const = default;
};

struct Redirect {
  bool writes = false;
  Word target;  ///< A file. Here-documents and descriptor duplications are not listed.
};

/// One program and its arguments.
struct Command {
  std::vector<Word> assignments;  ///< A `for` loop has one for each of its values.
  std::vector<Word> words;
  std::vector<Redirect> redirects;
  std::vector<std::string> here_texts;  ///< Input from here-documents and here-strings.
  std::size_t pipeline = 0;             ///< Shared by the commands of one pipeline.
  std::size_t depth = 0;                ///< The number of enclosing substitutions.

  /// True if the command runs only after the previous one succeeded, in the same shell.
  bool needs_previous = false;

  /// Joins the words, quoting any that would not parse back as one word.
  [[nodiscard]] std::string text() const;
};

struct Script {
  /// Every command, including those inside substitutions, loops and groups.
  std::vector<Command> commands;

  /// The line has a substitution, loop, function or similar. `commands` is complete, but does not
  /// describe everything that the line does.
  bool intricate = false;

  /// The line starts a process that may outlive it, with `&`, `coproc`, `<(` or `>(`.
  bool detaches = false;

  /// Part of the line could not be parsed, so `commands` may be incomplete.
  bool broken = false;
};

Script parse(std::string_view line);

/// Quotes `text` so that a shell reads it as one word.
std::string quote(std::string_view text);

}  // namespace rein::shell
