#pragma once

#include <string>
#include <string_view>
#include <vector>

/// Reads a bash line as far as guards need to: which programs it would run, with which words.
/// No I/O.
namespace rein::shell {

struct Word {
  std::string text;      ///< Without its quotes. An expansion stays as it was written.
  bool dynamic = false;  ///< It holds an expansion, so its value is known only when it runs.
  bool glob = false;

  bool operator==(const Word&) const = default;
};

struct Redirect {
  bool writes = false;
  Word target;  ///< A file. Here-documents and copies of descriptors are not listed.
};

/// One program and its arguments.
struct Command {
  std::vector<Word> assignments;  ///< A `for` loop has one for each of its values.
  std::vector<Word> words;
  std::vector<Redirect> redirects;
  std::vector<std::string> here_texts;  ///< What here-documents and here-strings feed it.
  std::size_t pipeline = 0;             ///< Shared by the commands of one pipeline.
  std::size_t depth = 0;                ///< How many substitutions it lies in.

  bool needs_previous =
      false;  ///< It runs only if the command before it succeeded, in the same shell.

  /// The words, with quotes around any that would not read back as one.
  [[nodiscard]] std::string text() const;
};

struct Script {
  /// Every command, also those inside substitutions, loops and groups.
  std::vector<Command> commands;

  /// It has a substitution, a loop, a function or the like: `commands` is whole, but does not tell
  /// all that the line does.
  bool intricate = false;

  /// It starts something with `&`, `coproc`, `<(` or `>(`, which may outlast it.
  bool detaches = false;

  /// Part of it could not be read, so `commands` may lack some.
  bool broken = false;
};

Script parse(std::string_view line);

/// `text` as one word of a shell line.
std::string quote(std::string_view text);

}  // namespace rein::shell
