#include "frontends/cli/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <array>

#include "base/os/files.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"
#include "frontends/cli/help.hpp"
#include "frontends/cli/subcommands.hpp"
#include "session/provider_names.hpp"

namespace rein::cli {
namespace {

/// A flag that stands for a key of the agent file, and is checked by the same code.
struct KeyFlag {
  const char* flag;
  const char* key;
  const char* value;
  const char* help;
};

constexpr auto key_flags = std::to_array<KeyFlag>({
    {"--provider", "provider", "NAME", "local, ollama, openai, anthropic... (default: found)"},
    {"--model", "model", "NAME", "The model's name, or a .gguf file"},
    {"--base-url", "baseUrl", "URL", "The server, such as http://127.0.0.1:8080/v1"},
    {"--thinking", "thinking", "LEVEL", "off, minimal, low, medium, high, xhigh or max"},
    {"--mode", "permissions.mode", "MODE", "ask, auto (default) or yolo"},
    {"--max-turns", "maxTurns", "N", "Model calls for one prompt (default: 200)"},
    {"--max-cost", "maxCost", "USD", "Stop once this much is spent"},
    {"--sandbox", "sandbox.backend", "BACKEND", "auto (default), off, podman, docker, ssh..."},
    {"--harness", "harness", "NAME", "plain, guided or attempts (default: by the model)"},
    {"--attempts", "attempts", "N", "With --verify: try a task up to N times from the same start"},
    {"--sandbox-host", "sandbox.host", "HOST", "The destination of the ssh backend"},
    {"--sandbox-network", "sandbox.network", "BOOL", "Whether commands may use the network"},
});

bool is_agent_file(const std::string& word) {
  const std::string name = lower(word);
  if (!name.ends_with(".yaml") && !name.ends_with(".yml")) return false;
  return word.find_first_of(" \n") == std::string::npos || os::exists(word);
}

bool is_bare_resume(std::span<const std::string> arguments, std::size_t at) {
  return arguments[at] == "--resume" &&
         (at + 1 == arguments.size() || arguments[at + 1].starts_with('-'));
}

class ArgumentParser {
 public:
  /// Without a subcommand, parses the flags of an agent run.
  explicit ArgumentParser(const Subcommand* subcommand) : subcommand_(subcommand) {
    app_.option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
    app_.set_help_flag("-h,--help", "Show this help");
    if (subcommand == nullptr) app_.set_help_all_flag("--help-all", "Show every flag");
    app_.allow_extras();
    const std::string_view name = subcommand != nullptr ? subcommand->name : "";
    if (!is_among(name, "ps send answer stop relay join completions"))
      value("--cwd", parsed_.cwd, "DIR", "Work in this folder");
    const bool has_session = name.empty() || is_among(name, "rpc acp web share");
    if (name.empty()) add_run_flags();
    if (name.empty() || name == "rpc") add_resume_flags();
    if (has_session) add_session_flags();
    if (subcommand == nullptr || subcommand->reads_settings) add_settings_flags();
    if (!is_among(name, "init trust rpc acp send answer stop completions"))
      app_.add_flag(
          "--json", parsed_.json,
          name.empty() || name == "attach" ? "Print every event as a line of JSON" : "Print JSON");
    if (name == "sessions")
      app_.add_flag("--all", parsed_.all, "List the sessions of every folder");
    if (name == "init")
      app_.add_flag("--user", parsed_.user, "Write your own settings, not the project's");
    if (name == "trust") app_.add_flag("--revoke", parsed_.revoke, "Stop trusting them");
    if (name == "trust")
      app_.add_flag("--forget", parsed_.forget, "Forget what you allowed for always here");
    if (name == "acp")
      app_.add_flag("--login", parsed_.login, "Set up a model in this terminal, and exit");
    if (name == "init")
      value("--lang", parsed_.language, "NAME", "For a tool or a hook: go (default), rust or cpp");
    if (has_session || name == "sandbox")
      value("--add-dir", parsed_.added_folders, "DIR",
            "Treat it as part of the project (repeatable)");
    if (name == "sandbox")
      value("--output", parsed_.output_file, "FILE", "With save: also write a portable archive");
    if (name == "eval") add_eval_flags();
    if (name == "mcp") add_mcp_flags();
    if (name == "send") add_send_flags();
    if (name == "web") add_web_flags();
    if (name == "attach")
      value("--after", parsed_.after, "N", "With --json: start after this sequence number")
          ->check(CLI::NonNegativeNumber.description(""));
    if (name == "relay") add_relay_flags();
    if (name == "share") add_share_flags();
    if (name == "join")
      value("--name", parsed_.room.name, "NAME", "What the others see (default: your login)");
    if (name == "hook") add_sample_flags();
    parsed_.subcommand = name;
  }

  /// Returns the position of the first argument that is not a flag or its value, unless -p or `--`
  /// precedes it.
  [[nodiscard]] std::optional<std::size_t> first_bare_word(
      std::span<const std::string> arguments) const {
    for (std::size_t at = 0; at < arguments.size(); ++at) {
      const std::string& word = arguments[at];
      if (word == "--" || word == "-p" || word == "--print") break;
      if (!word.starts_with('-')) return at;
      const CLI::Option* option = app_.get_option_no_throw(word);
      if (option != nullptr && option->get_expected_min() > 0 && !is_bare_resume(arguments, at))
        ++at;
    }
    return std::nullopt;
  }

  /// Treats the command in `sandbox run ls -l`, and all after it, as if it followed `--`. The
  /// command is the bare word number `place`, counting from `action`.
  void set_command_apart(std::vector<std::string>& arguments, std::string_view action,
                         std::size_t place) const {
    std::size_t at = 0;
    for (std::size_t seen = 0; const auto next = first_bare_word(std::span(arguments).subspan(at));
         ++at) {
      at += *next;
      if (is_agent_file(arguments[at]) && !arguments[at].contains(' ')) continue;
      if (seen == place && !arguments[at].starts_with("http://") &&
          !arguments[at].starts_with("https://"))
        arguments.insert(arguments.begin() + static_cast<long>(at), "--");
      if (seen == place || (seen == 0 && arguments[at] != action)) return;
      ++seen;
    }
  }

  Result<Invocation> parse(std::vector<std::string> arguments) {
    if (parsed_.subcommand == "sandbox") set_command_apart(arguments, "run", 1);
    if (parsed_.subcommand == "mcp") set_command_apart(arguments, "add", 2);
    const auto dashes = std::ranges::find(arguments, "--");
    const std::vector<std::string> literal(dashes == arguments.end() ? dashes : dashes + 1,
                                           arguments.end());
    arguments.erase(dashes, arguments.end());
    for (std::size_t at = arguments.size(); subcommand_ == nullptr && at-- > 0;) {
      if (!is_bare_resume(arguments, at)) continue;
      parsed_.pick_session = true;
      arguments.erase(arguments.begin() + static_cast<long>(at));
    }
    std::ranges::reverse(arguments);
    try {
      app_.parse(arguments);
    } catch (const CLI::CallForHelp&) {
      return Invocation{.help = subcommand_ != nullptr ? full_help(subcommand_) : overview()};
    } catch (const CLI::CallForAllHelp&) {
      return Invocation{.help = full_help(subcommand_)};
    } catch (const CLI::ParseError& error) {
      return misuse(error.what(), see_help());
    }
    if (version_) return Invocation{.help = "rein " REIN_VERSION "\n"};
    if (manual_) return Invocation{.help = manual_page()};
    REIN_TRY(apply_key_flags());
    REIN_TRY(take_words(app_.remaining(), literal));
    note_lasting_flags();
    const bool resumes = parsed_.pick_session || !parsed_.resume.empty();
    if (parsed_.worktree && (parsed_.continue_latest || resumes))
      return misuse("--worktree is for a new session", "Leave it out; a session keeps its folder.");
    if (parsed_.continue_latest && resumes)
      return misuse("--continue and --resume each name a session", "Pass one of them.");
    return std::move(parsed_);
  }

  [[nodiscard]] std::vector<Flag> flags() const {
    std::vector<Flag> all;
    for (const CLI::Option* option : app_.get_options()) {
      if (option->get_group().empty()) continue;
      const std::string type = option->get_expected_min() > 0 ? option->get_type_name() : "";
      all.push_back({.letter = option->get_snames().empty() ? "" : "-" + option->get_snames()[0],
                     .name = "--" + option->get_single_name(),
                     .value = type.substr(0, type.find(':')),
                     .help = option->get_description()});
    }
    return all;
  }

 private:
  template <class T>
  CLI::Option* value(const char* flag, T& target, const char* name, const char* help) {
    CLI::Option* option = app_.add_option(flag, target, help)->type_name(name);
    if constexpr (std::is_same_v<T, std::vector<std::string>>)
      option->allow_extra_args(false)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    return option;
  }

  void add_run_flags() {
    app_.add_flag("-p,--print", parsed_.print, "Run the prompt, and what is piped in, once");
    value("--image", parsed_.images, "FILE", "Show the model an image (repeatable)");
    app_.add_flag("--detach", parsed_.detach,
                  "Go on without a terminal, and print the session's id");
    app_.add_flag("--as-before", parsed_.as_before)->group("");
    app_.add_flag("--worktree", parsed_.worktree, "Work in a new git worktree of the project");
    app_.add_flag("--version", version_, "Show the version");
    app_.add_flag("--manual-page", manual_)->group("");
  }

  void add_send_flags() {
    app_.add_flag("--steer", parsed_.send.steer, "Join the run under way, and do not queue");
    app_.add_flag("--task", parsed_.task, "Judge the end on the evidence");
    app_.add_flag("--wait", parsed_.send.wait,
                  "Wait for the end, print the answer and exit as -p does");
    value("--id", parsed_.send.id, "NAME", "Sent again under this name, the prompt runs once");
  }

  void add_web_flags() {
    Invocation::Web& web = parsed_.web;
    value("--port", web.port, "N", "7346 by default; 0 picks a free one")
        ->check(CLI::Range(0, 65535).description(""));
    value("--listen", web.address, "ADDRESS", "The address to listen on, if not 127.0.0.1");
    value("--origin", web.origins, "URL", "Where a proxy serves the page (repeatable)");
    app_.add_flag("--new-token", web.new_token, "Sign every browser out");
  }

  void add_relay_flags() {
    parsed_.web.port = 7347;
    value("--port", parsed_.web.port, "N", "7347 by default; 0 picks a free one")
        ->check(CLI::Range(0, 65535).description(""));
    value("--listen", parsed_.web.address, "ADDRESS", "The address to listen on, if not 127.0.0.1");
    value("--rooms", parsed_.room.most_rooms, "N", "The maximum number of rooms (default: 256)")
        ->check(CLI::Range(1, 10'000).description(""));
  }

  void add_share_flags() {
    std::vector<std::string>& flags = parsed_.room.share_flags;
    const auto pass_on = [&](const std::string& flag, const char* name, const char* help) {
      app_.add_option_function<std::string>(
              flag,
              [&flags, flag](const std::string& given) { flags.push_back(flag + "=" + given); },
              help)
          ->type_name(name);
    };
    pass_on("--relay", "URL", "Else that of the agent file, else one on this machine");
    pass_on("--rights", "LIST", "Of prompt, act, approve, drive and owner");
    pass_on("--uses", "N", "How many may join with this invitation (default: 1)");
    pass_on("--expires", "TIME", "Default: 1h");
    app_.add_flag_callback(
        "--no-sandbox-terminal", [&flags] { flags.emplace_back("--no-sandbox-terminal"); },
        "Share a terminal even if it has no sandbox");
  }

  void note_lasting_flags() {
    constexpr std::string_view of_this_start =
        "print image detach as-before worktree relay rights uses expires no-sandbox-terminal json "
        "cwd continue resume port listen origin new-token";
    if (!parsed_.agent_file.empty()) parsed_.lasting_flags.push_back(parsed_.agent_file);
    for (const CLI::Option* option : app_.get_options())
      if (const std::string& name = option->get_single_name(); !is_among(name, of_this_start))
        for (const std::string& given : option->results())
          parsed_.lasting_flags.push_back(option->get_expected_min() == 0 && given == "true"
                                              ? "--" + name
                                              : fmt::format("--{}={}", name, given));
  }

  void add_mcp_flags() {
    app_.add_flag("--project", parsed_.mcp.project,
                  "Change the project's .mcp.json, not your own list");
    value("-e,--env", parsed_.mcp.env, "NAME=VALUE", "For a command (repeatable)");
    value("-H,--header", parsed_.mcp.headers, "TEXT",
          "For a URL, as in 'Authorization: Bearer ${TOKEN}'");
  }

  void add_resume_flags() {
    app_.add_flag("-c,--continue", parsed_.continue_latest,
                  "Go on with this folder's latest session");
    if (subcommand_ == nullptr)
      value("--resume", parsed_.resume, "[ID]", "Go on with that session, or pick one from a list");
    else
      value("--resume", parsed_.resume, "ID", "Go on with that session");
  }

  void add_session_flags() {
    app_.add_flag("--no-session", parsed_.no_session, "Keep no transcript");
    app_.add_flag("--task", parsed_.task,
                  "Judge the end on the evidence; exit 3 if it falls short");
    app_.add_flag("--plan", parsed_.plan, "Only read, until you accept a plan");
    value("--verify", verify_, "CMD", "A task is done only when this command passes");
    value("--schema", parsed_.schema_file, "FILE", "Answer in JSON that fits this JSON Schema");
    value("--ext", parsed_.extensions, "DIR", "Run this extension (repeatable)");
    app_.add_flag("--no-ext", no_extensions_, "Run no extension but those");
    app_.add_flag("--download", parsed_.download, "Agree to fetch a local model if one is needed");
  }

  void add_eval_flags() {
    Invocation::Eval& eval = parsed_.eval;
    const auto positive = CLI::Range(1, 1'000'000).description("");
    value("--only", eval.only, "GROUP", "A kind, a level, tuning or held-out (repeatable)");
    value("--repeat", eval.repeats, "N", "Trials of each task")->check(positive);
    value("--jobs", eval.jobs, "N", "Trials at once")->check(CLI::Range(1, 256).description(""));
    value("--host", eval.hosts, "HOST", "Spread the jobs over SSH hosts (repeatable)");
    value("--timeout", eval.timeout, "SECONDS", "For one trial (default: 600)")->check(positive);
    value("--output", parsed_.output_file, "DIR", "Keep the results here, or go on with them");
    value("--agent", eval.agent, "CMD", "Run another agent, as in 'pi -p {prompt}'");
    app_.add_flag("--with-verify", eval.verify, "Give rein each task's check as --verify");
    app_.add_flag("--list", eval.list, "List the tasks");
    app_.add_flag("--test-tasks", eval.test_tasks,
                  "Test each task's check on its start and its solution");
  }

  void add_sample_flags() {
    Invocation::HookSample& sample = parsed_.sample;
    value("--tool", sample.tool, "NAME", "The sample call's tool (default: bash)");
    value("--input", sample.input, "JSON", "Its arguments");
    value("--output", sample.output, "TEXT", "Its output, or the model's answer");
    value("--prompt", sample.prompt, "TEXT", "The sample prompt");
    value("--repeat", sample.repeat, "N", "Call N more times, and show the median time")
        ->check(CLI::Range(0, 1'000'000).description(""));
  }

  void add_settings_flags() {
    for (std::size_t i = 0; const KeyFlag& flag : key_flags)
      value(flag.flag, key_values_.at(i++), flag.value, flag.help);
    value("--deny", denied_, "RULE", "Refuse the calls that match (repeatable)");
    app_.add_flag("--yolo", yolo_, "Ask nothing: the same as --mode yolo");
    value("--profile", parsed_.profile, "NAME", "Use a profile of the agent file");
    app_.add_flag("--trust", parsed_.trust, "Trust the project's settings this once");
  }

  Result<> apply_key_flags() {
    for (std::size_t i = 0; const KeyFlag& flag : key_flags) {
      const std::string& given = key_values_.at(i++);
      if (const CLI::Option* option = app_.get_option_no_throw(flag.flag);
          option == nullptr || option->count() == 0)
        continue;
      REIN_TRY(config::set_from_flag(parsed_.settings, flag.flag, flag.key, given,
                                     session::provider_names()));
      parsed_.settings_flags.push_back(fmt::format("{}={}", flag.flag, given));
    }
    if (!parsed_.profile.empty()) parsed_.settings_flags.push_back("--profile=" + parsed_.profile);
    for (const std::string& rule : denied_) {
      REIN_TRY(config::set_from_flag(parsed_.settings, "--deny", "permissions.deny", rule,
                                     session::provider_names()));
      parsed_.settings_flags.push_back("--deny=" + rule);
    }
    if (const CLI::Option* option = app_.get_option_no_throw("--verify");
        option != nullptr && option->count() > 0) {
      if (trim(verify_).empty())
        return misuse("--verify has no command", "Give one, as in: --verify 'make test'");
      parsed_.settings.verify = verify_;
      parsed_.task = true;
    }
    if (yolo_ && parsed_.settings.mode.value_or(Mode::yolo) != Mode::yolo)
      return misuse("--yolo contradicts --mode", "Pass one of them.");
    if (yolo_) parsed_.settings.mode = Mode::yolo;
    if (no_extensions_) parsed_.settings.extensions = false;
    return {};
  }

  Result<> take_words(const std::vector<std::string>& bare,
                      const std::vector<std::string>& literal) {
    std::vector<std::string> words;
    const bool takes_words = is_among(
        parsed_.subcommand,
        "models sessions init hook sandbox eval ext mcp attach send answer stop share join "
        "completions");
    const bool takes_file = subcommand_ == nullptr || subcommand_->reads_settings;
    for (const std::string& word : bare) {
      if (word.size() > 1 && word.starts_with('-') && !word.substr(0, word.find('=')).contains(' '))
        return unknown_flag(word.substr(0, word.find('=')));
      const bool must_be_file = parsed_.subcommand == "models"
                                    ? word != "unload" && os::exists(word)
                                    : subcommand_ != nullptr && !takes_words;
      if (takes_file && parsed_.agent_file.empty() && (must_be_file || is_agent_file(word)))
        parsed_.agent_file = word;
      else
        words.push_back(word);
    }
    if (subcommand_ == nullptr && !parsed_.print && literal.empty() && !words.empty() &&
        words[0].find_first_of(" \t\n") == std::string::npos &&
        (words.size() == 1 || is_among(words[1], "list show export rm")))
      return unknown_subcommand(words[0]);
    words.insert(words.end(), literal.begin(), literal.end());
    if (subcommand_ == nullptr) {
      std::erase(words, "-");  // It stands for stdin, which is read anyway.
      parsed_.prompt = join(words, " ");
    } else if (!words.empty() && !takes_words) {
      return misuse(fmt::format("unexpected `{}`", words.front()), see_help());
    }
    parsed_.words = std::move(words);
    return {};
  }

  [[nodiscard]] std::unexpected<Error> unknown_flag(const std::string& flag) const {
    std::vector<std::string> known;
    std::ranges::transform(flags(), std::back_inserter(known), &Flag::name);
    const std::vector<std::string_view> views(known.begin(), known.end());
    return misuse(fmt::format("unknown flag {}", flag),
                  suggest(flag, views, see_help(), "Did you mean {}?"));
  }

  static std::unexpected<Error> unknown_subcommand(const std::string& word) {
    std::vector<std::string_view> known;
    std::ranges::transform(subcommands(), std::back_inserter(known), &Subcommand::name);
    return misuse(fmt::format("`{}` is not a subcommand", word),
                  suggest(word, known, fmt::format("For a prompt, use `rein -- {}`.", word),
                          "The nearest is `{}`."));
  }

  [[nodiscard]] std::string see_help() const {
    return fmt::format("See `rein {}--help`.",
                       subcommand_ != nullptr ? parsed_.subcommand + " " : "");
  }

  const Subcommand* subcommand_;
  CLI::App app_{"", "rein"};
  Invocation parsed_;
  std::array<std::string, key_flags.size()> key_values_;
  std::vector<std::string> denied_;
  std::string verify_;
  bool yolo_ = false;
  bool no_extensions_ = false;
  bool version_ = false;
  bool manual_ = false;
};

}  // namespace

std::vector<Flag> flags_of(const Subcommand* subcommand) {
  return ArgumentParser(subcommand).flags();
}

Result<Invocation> parse_command_line(std::vector<std::string> arguments) {
  ArgumentParser run(nullptr);
  const bool prints =
      std::ranges::count(arguments, "-p") + std::ranges::count(arguments, "--print") > 0;
  auto at = run.first_bare_word(arguments);
  // In `sandbox run mkdir -p x` the flag is not rein's.
  const auto runs = [&](std::string_view name, std::string_view action) {
    return at && arguments[*at] == name && std::ranges::count(arguments, action) > 0;
  };
  if (prints && !runs("sandbox", "run") && !runs("mcp", "add") && !runs("completions", "--"))
    at.reset();
  if (at && arguments[*at] == "help") {
    arguments.erase(arguments.begin() + static_cast<long>(*at));
    arguments.emplace_back("--help");
    return parse_command_line(std::move(arguments));
  }
  const Subcommand* subcommand = at ? find_subcommand(arguments[*at]) : nullptr;
  if (subcommand == nullptr) return run.parse(std::move(arguments));
  arguments.erase(arguments.begin() + static_cast<long>(*at));
  return ArgumentParser(subcommand).parse(std::move(arguments));
}

}  // namespace rein::cli
