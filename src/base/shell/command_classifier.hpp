#pragma once

#include <string>
#include <string_view>

#include "base/shell/parse.hpp"

/// Classifies commands by what common programs are known to do. This only prevents accidents: a
/// script can always do more than its command line shows. No I/O.
namespace rein::shell {

/// A command's program, without its folder.
std::string_view program_of(const Command& command);

/// Adds the commands that other commands would start through `sudo`, `env`, `xargs`, `sh -c`,
/// `eval`, `find -exec` and the like. Also adds a copy of each git command without the options
/// before its subcommand.
Script unwrap(Script script);

/// Whether the command only starts another command given in its arguments, as `env` does.
bool is_wrapper(const Command& command);

/// Whether an option makes this command run other programs, or change files, as `find -exec` does.
bool has_side_effect_option(const Command& command);

/// Whether the command leaves the files that it names unchanged.
bool only_reads(const Command& command);

/// Whether the command can change the contents of a folder that it is given.
bool changes_trees(const Command& command);

/// Describes why an unwrapped script is destructive, such as "recursive deletion". Empty if it is
/// not.
/// With `files_are_safe`, deleting or overwriting files does not count.
std::string_view destructive(const Script& script, bool files_are_safe = false);

/// Whether an unwrapped script sends something to another machine, or controls a service.
bool acts_remotely(const Script& script);

/// The words of a line that name programs or scripts, as opposed to data.
std::vector<std::string> code_named_in(const Script& script);

}  // namespace rein::shell
