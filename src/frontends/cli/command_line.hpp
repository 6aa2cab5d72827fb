#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/result.hpp"
#include "session/options.hpp"

namespace rein::cli {

/// The parsed command line, validated as far as is possible without reading files.
struct Invocation : session::SessionOptions {
  std::string subcommand;          ///< Empty for a run.
  std::vector<std::string> words;  ///< A subcommand's operands.
  std::string help;                ///< If set, print this and do nothing else.

  /// `settings` as typed, to pass to another rein process.
  std::vector<std::string> settings_flags;
  bool json = false;

  bool print = false;
  std::string prompt;
  std::vector<std::string> images;
  std::string schema_file;
  bool detach = false;
  bool worktree = false;
  bool pick_session = false;  ///< --resume came without an id.

  bool all = false;
  bool user = false;
  bool revoke = false;
  bool forget = false;
  bool login = false;
  std::string output_file;
  std::string language = "go";

  struct HookSample {
    std::string tool = "bash";
    std::string input = R"({"command":"ls"})";
    std::string prompt = "List the files.";
    std::string output = "README.md";
    std::size_t repeat = 0;
  };
  HookSample sample;

  struct Eval {
    std::vector<std::string> only;
    std::vector<std::string> hosts;
    std::string agent;
    std::size_t repeats = 1;
    std::size_t jobs = 1;
    double timeout = 600;
    bool verify = false;
    bool list = false;
    bool test_tasks = false;
  };
  Eval eval;

  struct Mcp {
    std::vector<std::string> env;
    std::vector<std::string> headers;
    bool project = false;
  };
  Mcp mcp;

  struct Send {
    std::string id;
    bool steer = false;
    bool wait = false;
  };
  Send send;
  std::optional<std::size_t> after;

  struct Web {
    std::string address = "127.0.0.1";
    int port = 7346;
    std::vector<std::string> origins;
    bool new_token = false;
  };
  Web web;

  struct RoomFlags {
    std::string name;
    std::vector<std::string> share_flags;  ///< As `/share` takes them.
    std::size_t most_rooms = 256;
  };
  RoomFlags room;
};

struct Flag {
  std::string letter;  ///< `-p`, if it has one.
  std::string name;    ///< `--print`
  std::string value;   ///< What follows it, such as `FILE`; empty for a switch.
  std::string help;
};

struct Subcommand;

/// Returns the user-facing flags of a subcommand, or of an agent run if it is null.
std::vector<Flag> flags_of(const Subcommand* subcommand);

/// `arguments` are without the program's name.
Result<Invocation> parse_command_line(std::vector<std::string> arguments);

}  // namespace rein::cli
