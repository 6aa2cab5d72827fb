// The grep and glob tools. Neither follows symlinks, and with ripgrep both respect .gitignore.

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "api/file_search.hpp"
#include "base/glob.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "tools/bounded_output.hpp"
#include "tools/builtin.hpp"
#include "tools/static_tool.hpp"

namespace rein::tools {
namespace {

constexpr std::size_t most_results = 10'000;
constexpr std::size_t longest_match = 300;
constexpr std::size_t most_ignored_files = 20;
constexpr std::chrono::seconds time_for_ignored_files(5);

using Argv = std::vector<std::string>;

Argv ripgrep(const ToolContext& context, const Argv& arguments) {
  Argv argv{"rg", "--no-config", "--no-messages", "--hidden", "--null", "--glob=!.git"};
  std::ranges::move(ignore_flags(context.workspace, context.target), std::back_inserter(argv));
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  return argv;
}

/// Returns a command that prints each path followed by NUL. Like ripgrep, the commands here exit
/// with 2 if they could not read something.
Argv list_files(bool has_ripgrep, const ToolContext& context) {
  if (has_ripgrep) return ripgrep(context, {"--files"});
  return {"sh", "-c", "find . -name .git -prune -o -type f -print0 2>/dev/null || exit 2"};
}

/// Makes `.` also match invalid UTF-8 bytes. ripgrep's does not, although `read` shows a character
/// there.
std::string with_dots_for_any_byte(std::string_view pattern) {
  static const RE2 piece(R"((?s)(\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|.))");
  std::string changed;
  re2::StringPiece rest(pattern);
  for (std::string one; RE2::Consume(&rest, piece, &one);)
    changed += one == "." ? R"((?:.|(?-u:[\x80-\xff])))" : one;
  return changed.append(rest.data(), rest.size());
}

/// The options that ripgrep and grep have in common.
Argv match_options(json::View arguments) {
  Argv options;
  if (arguments["ignore_case"].is_true()) options.emplace_back("-i");
  if (arguments["names_only"].is_true())
    options.emplace_back("-m1");
  else if (const std::size_t lines = arguments["context"].count(); lines > 0)
    options.push_back(fmt::format("-C{}", std::min(lines, most_results)));
  return options;
}

/// Returns a command that prints PATH, NUL and NUMBER:TEXT for each matching line, and NUMBER-TEXT
/// for a line of context.
Argv list_matches(bool has_ripgrep, const std::string& pattern, Argv options,
                  const std::string& place, const ToolContext& context) {
  if (has_ripgrep) {
    options.insert(options.end(),
                   {"--text", "--line-number", "--with-filename", "--no-heading", "--color=never",
                    "--crlf", "--max-columns=4000", "--max-columns-preview",
                    "--regexp=" + with_dots_for_any_byte(pattern), "--", place});
    return ripgrep(context, options);
  }
  const std::string each_file = fmt::format(R"(unread=0; for file; do
      [ -r "$file" ] || unread=1
      grep -anE {} -e "$0" "$file" | while IFS= read -r line; do printf '%s\000%s\n' "$file" "$line"; done
    done; exit $unread)",
                                            join(options, " "));
  constexpr const char* search = R"(echo | grep -qE -e "$1"; [ $? -le 1 ] || exit 2
    find "$2" -name .git -prune -o -type f -exec sh -c "$3" "$1" {} + 2>/dev/null || exit 2)";
  return {"sh", "-c", search, "sh", replace_all(pattern, "\\d", "[0-9]"), place, each_file};
}

/// Sorts records of PATH, NUL and the rest by path, and formats them as grep does. With context, a
/// line of `--` separates lines that are not adjacent.
std::vector<std::string> as_grep_lines(std::vector<std::string> records, bool with_context) {
  const auto path_of = [](std::string_view record) { return record.substr(0, record.find('\0')); };
  // ripgrep searches files in parallel, so their order varies; each file's lines are in order.
  std::ranges::stable_sort(records, {}, path_of);
  std::vector<std::string> lines;
  std::pair<std::string_view, std::int64_t> adjacent;
  for (const std::string_view record : records) {
    const std::string_view path = path_of(record);
    const std::string_view rest = record.substr(path.size() + 1);
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
    const std::int64_t number = parse_integer(digits).value_or(0);
    if (with_context && !lines.empty() && adjacent != std::pair(path, number))
      lines.emplace_back("--");
    adjacent = {path, number + 1};
    lines.push_back(fmt::format("{}{}{}", path, rest.substr(digits.size(), 1), rest));
    if (digits.empty()) lines.back() = fmt::format("{}{}", path, rest);
  }
  return lines;
}

/// Runs a search command, and passes each `separator`-terminated record to a callback.
class SearchRunner {
 public:
  explicit SearchRunner(const ToolContext& context) : context_(context) {}

  using Take = std::function<void(std::string_view)>;

  Result<Exit> run(Argv argv, std::string cwd, char separator, const Take& take) {
    return collect(
        {.argv = std::move(argv), .cwd = std::move(cwd), .timeout = std::chrono::minutes(1)},
        separator, take);
  }

  /// If a search with ripgrep has found nothing, repeats it briefly with the ignored files. The
  /// report only names those, since they often hold build output or private settings.
  Result<> try_ignored(const Exit& exit, Argv argv, std::string cwd, char separator,
                       const Take& take) {
    if (!found.empty() || exit.kind != Exit::Kind::exited || argv.front() != "rg") return {};
    argv.insert(argv.begin() + 1,
                {"--no-ignore", "--no-ignore-files", "--max-count=1", "--line-buffered"});
    ignored_exit_ = REIN_TRY(
        collect({.argv = std::move(argv), .cwd = std::move(cwd), .timeout = time_for_ignored_files},
                separator, take));
    for (const std::string& record : std::exchange(found, {}))
      ignored_.insert(record.substr(0, record.find('\0')));
    return {};
  }

  Result<ToolOutput> report(const Exit& exit, std::string_view nothing) {
    const std::string matches = found.empty() ? std::string(nothing) : join(found, "\n");
    ToolOutput result = REIN_TRY(bounded(ignored_.empty() ? matches : ignored_files(), context_));
    result.found_nothing = found.empty() && ignored_.empty();
    if (exit.kind == Exit::Kind::timed_out) {
      result.status = Status::timed_out;
      result.text += "\n[The search was stopped after a minute. Narrow it.]";
    } else if (found.size() >= most_results) {
      result.text += fmt::format(
          "\n[The search was stopped at the limit of {} results. Narrow it.]", most_results);
    } else if (found.empty() && (exit.code == 2 || ignored_exit_.code == 2)) {
      result.text += "\n[Some files or folders could not be read, and were not searched.]";
    }
    if (ignored_exit_.kind == Exit::Kind::timed_out)
      result.text += "\n[There was no time to search all the ignored files. Narrow the search.]";
    return result;
  }

  /// Whether `path` is hidden. The target itself is already approved. A file's matches arrive
  /// together, so the last answer is cached.
  bool hides(std::string path) {
    if (path != last_path_) last_hidden_ = path != context_.target && context_.hidden(path);
    last_path_ = std::move(path);
    return last_hidden_;
  }

  std::vector<std::string> found;
  std::string last_binary;  ///< The latest file whose binary data has matched.

 private:
  Result<Exit> collect(const Program& program, char separator, const Take& take) {
    std::string unfinished;
    const auto sink = [&](std::string_view bytes) {
      unfinished += bytes;
      auto records = split(unfinished, separator);
      const std::size_t rest = records.back().size();
      records.pop_back();
      for (const std::string_view record : records)
        if (found.size() < most_results) take(record);
      unfinished.erase(0, unfinished.size() - rest);
      return found.size() < most_results;
    };
    const auto restart = [&] {
      unfinished.clear();
      found.clear();
      last_binary.clear();
    };
    const Exit exit = REIN_TRY(
        program.argv.front() == "rg"
            ? run_search(context_.workspace, context_.target, program, sink, restart, context_.stop)
            : context_.workspace.run(program, sink, context_.stop));
    if (context_.stop.stop_requested()) return cancelled();
    return exit;
  }

  [[nodiscard]] std::string ignored_files() const {
    std::string text = "Only ignored files match. Give one as `path` to grep or read it:";
    for (std::size_t shown = 0; const std::string& path : ignored_) {
      if (++shown > most_ignored_files) return text + "\n[More ignored files match.]";
      text.append("\n").append(path);
    }
    return text;
  }

  const ToolContext& context_;
  std::set<std::string> ignored_;  ///< The ignored files that match, if nothing else does.
  Exit ignored_exit_;
  std::string last_path_;
  bool last_hidden_ = false;
};

/// A source file or a log may hold a stray NUL, which does not make it binary.
bool is_binary(std::string_view line) {
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < '\a'; };
  return std::ranges::count_if(line, is_control) > 8;
}

std::unexpected<Error> bad_glob() { return fail("the glob has an unclosed {", "Correct it."); }

/// Implements grep's `glob` parameter. ripgrep's own --glob would include ignored files again.
class FileFilter {
 public:
  FileFilter(std::string_view glob, std::string place)
      : negated_(glob.starts_with('!')),
        place_(std::move(place) + "/"),
        regex_(regex_for(glob.substr(negated_ ? 1 : 0)), RE2::Quiet) {}

  [[nodiscard]] bool ok() const { return regex_.ok(); }

  /// The glob may be relative to the project or to the searched folder.
  [[nodiscard]] bool takes(std::string_view path) const {
    const bool matches =
        RE2::FullMatch(path, regex_) ||
        (path.starts_with(place_) && RE2::FullMatch(path.substr(place_.size()), regex_));
    return matches != negated_;
  }

 private:
  static std::string regex_for(std::string_view glob) {
    if (glob.empty()) return "(?s).*";
    const bool is_list = glob.contains(',') && !glob.contains('{');
    return glob_regex(is_list ? "{" + replace_all(glob, ", ", ",") + "}" : std::string(glob));
  }

  bool negated_;
  std::string place_;
  RE2 regex_;
};

class Grep final : public StaticTool {
 public:
  explicit Grep(bool has_ripgrep)
      : StaticTool(
            "grep", "Search file contents with a regular expression.",
            R"({"type":"object","properties":{"pattern":{"type":"string"},"path":{"type":"string"},
                      "glob":{"type":"string","description":"Only files like *.py"},
                      "context":{"type":"integer","minimum":0,"description":"Lines around each match"},
                      "ignore_case":{"type":"boolean"},
                      "names_only":{"type":"boolean","description":"List only the files that match"}},
                      "required":["pattern"]})"),
        has_ripgrep_(has_ripgrep) {}

  [[nodiscard]] Result<Effect> effect(json::View arguments) const override {
    return Effect{Effect::Kind::read,
                  arguments["path"].text().empty() ? "." : arguments["path"].string()};
  }

  Result<ToolOutput> run(json::View arguments, const ToolContext& context) override {
    if (REIN_TRY(context.workspace.stat(context.target)).kind == FileInfo::Kind::other)
      return fail("the path is neither a file nor a folder");
    const std::string place = context.workspace.shown(context.target);
    const FileFilter filter(arguments["glob"].text(), place);
    if (!filter.ok()) return bad_glob();
    const Argv argv =
        list_matches(has_ripgrep_, arguments["pattern"].string(), match_options(arguments),
                     place.starts_with('/') || place == "." ? place : "./" + place, context);
    SearchRunner search(context);
    const bool names_only = arguments["names_only"].is_true();
    std::string complaint;
    const auto take = [&](std::string_view line) {
      const auto end = line.find('\0');
      if (trim(line.substr(end + 1)) == "--") return;
      if (end == std::string_view::npos) {
        complaint.append(line).append("\n");
        return;
      }
      const std::string_view path = line.substr(0, end).substr(line.starts_with("./") ? 2 : 0);
      if (!filter.takes(path) ||
          search.hides(path.starts_with('/')
                           ? std::string(path)
                           : fmt::format("{}/{}", context.workspace.root(), path)))
        return;
      const std::string record = std::string(path) + '\0';
      if (names_only) return search.found.push_back(record);
      const std::string text =
          replace_all(line.substr(end + 1, line.size() - end - (line.ends_with('\r') ? 2 : 1)),
                      std::string(1, '\0'), "\\0");
      if (is_binary(line.substr(end + 1))) {
        const bool is_match = text[text.find_first_not_of("0123456789")] == ':';
        if (is_match && std::exchange(search.last_binary, path) != path)
          search.found.push_back(record + ": [binary data matches]");
        return;
      }
      search.found.push_back(record + cut_end(text, longest_match, " [...]"));
    };
    const Exit exit = REIN_TRY(search.run(argv, {}, '\n', take));
    // Exit code 2 without an error message only means that some file could not be read.
    if (exit.code == 2 && search.found.empty() && !complaint.empty())
      return fail(excerpt(complaint.substr(0, complaint.find("Consider enabling")), limits::line),
                  "Put a backslash before each of ( ) [ { . * + ? that is meant literally.");
    REIN_TRY(search.try_ignored(exit, argv, {}, '\n', take));
    search.found =
        as_grep_lines(std::move(search.found), !names_only && arguments["context"].count() > 0);
    return search.report(exit, "No matches.");
  }

 private:
  bool has_ripgrep_;
};

class Glob final : public StaticTool {
 public:
  explicit Glob(bool has_ripgrep)
      : StaticTool(
            "glob", "List the files that match a pattern like src/**/*.js.",
            R"({"type":"object","properties":{"pattern":{"type":"string"}},"required":["pattern"]})"),
        has_ripgrep_(has_ripgrep) {}

  [[nodiscard]] Result<Effect> effect(json::View arguments) const override {
    return Effect{Effect::Kind::read, parse_glob(arguments["pattern"].text()).folder};
  }

  Result<ToolOutput> run(json::View arguments, const ToolContext& context) override {
    const RE2 pattern(parse_glob(arguments["pattern"].text()).regex, RE2::Quiet);
    if (!pattern.ok()) return bad_glob();
    SearchRunner search(context);
    Exit exit;
    if (const auto info = context.workspace.stat(context.target);
        info && info->kind == FileInfo::Kind::folder) {
      const std::string folder =
          context.target.ends_with('/') ? context.target : context.target + "/";
      const auto take = [&](std::string_view path) {
        if (path.starts_with("./")) path.remove_prefix(2);
        if (RE2::FullMatch(path, pattern) && !search.hides(folder + std::string(path)))
          search.found.push_back(context.workspace.shown(folder + std::string(path)));
      };
      const Argv argv = list_files(has_ripgrep_, context);
      exit = REIN_TRY(search.run(argv, context.target, '\0', take));
      REIN_TRY(search.try_ignored(exit, argv, context.target, '\0', take));
    }
    std::ranges::sort(search.found);
    return search.report(exit, "No files match.");
  }

 private:
  bool has_ripgrep_;
};

}  // namespace

std::unique_ptr<Tool> make_grep(bool has_ripgrep) { return std::make_unique<Grep>(has_ripgrep); }
std::unique_ptr<Tool> make_glob(bool has_ripgrep) { return std::make_unique<Glob>(has_ripgrep); }

}  // namespace rein::tools
