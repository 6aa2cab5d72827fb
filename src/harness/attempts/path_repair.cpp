#include "harness/attempts/path_repair.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/shell/parse.hpp"
#include "base/text.hpp"

namespace rein::harness {
namespace {

/// Returns a path in lower case, with one slash before each of its words.
std::string words_of_path(const std::string& path) {
  std::string words = "/" + lower(path);
  RE2::GlobalReplace(&words, R"([/ _.-]+)", "/");
  return words;
}

}  // namespace

std::optional<Calls> with_repaired_path(const Calls& calls, std::string_view error,
                                        ProjectView& project) {
  static const RE2 from_python(R"(No such file or directory: '([^']+)')");
  static const RE2 from_command(R"('?([^\s':]+)'?(?: for reading)?: No such file or directory)");
  std::string wrong;
  const bool is_python = RE2::PartialMatch(error, from_python, &wrong);
  if (calls.size() != 1 || calls[0].tool != "bash" ||
      (!is_python && !RE2::PartialMatch(error, from_command, &wrong)))
    return std::nullopt;
  const auto resembles = [words = words_of_path(wrong)](const std::string& path) {
    return words_of_path(path).ends_with(words);
  };
  const std::vector<std::string>& files = project.files();
  if (std::ranges::count_if(files, resembles) != 1) return std::nullopt;
  const std::string& right = *std::ranges::find_if(files, resembles);
  // The path goes into code, so it may hold nothing that could end a string.
  if (!RE2::FullMatch(right, R"([\pL\pN_./ -]+)")) return std::nullopt;
  std::string command = json::View(calls[0].arguments.at("command")).string();
  const std::string name = RE2::QuoteMeta(wrong);
  const int replaced =
      RE2::GlobalReplace(&command, fmt::format(R"((['"]){}(['"]))", name), "\\1" + right + "\\2") +
      (is_python ? 0
                 : RE2::GlobalReplace(&command, fmt::format(R"(([\s<]){}($|[\s;|)]))", name),
                                      "\\1" + shell::quote(right) + "\\2"));
  if (replaced == 0 || right == wrong) return std::nullopt;
  return run_command(command);
}

}  // namespace rein::harness
