#include "frontends/terminal/system_integration.hpp"

#include <re2/re2.h>

#include <climits>

#include "base/code_fences.hpp"
#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/helper_process.hpp"
#include "base/os/process.hpp"
#include "base/term/pty.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::terminal {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t noted_output = 8 * limits::kib;
constexpr std::size_t most_listed = 16 * limits::mib;

Result<Exit> run_in_foreground(std::vector<std::string> argv, const std::string& cwd,
                               const std::stop_token& stop, const OutputSink& copy = {}) {
  return term::on_own_terminal(
      [&](int terminal) {
        return os::run(
            {.argv = std::move(argv), .cwd = cwd, .outlives = true, .terminal = terminal},
            [](std::string_view) { return true; }, stop);
      },
      copy);
}

std::string first_set(std::initializer_list<const char*> variables, const char* fallback) {
  for (const char* name : variables)
    if (std::string value = os::env(name); !trim(value).empty()) return value;
  return fallback;
}

}  // namespace

Result<std::string> edit_elsewhere(std::string_view text, const std::string& cwd,
                                   const std::stop_token& stop) {
  const std::string editor = first_set({"VISUAL", "EDITOR"}, "vi");
  const os::TemporaryFolder folder = REIN_TRY(os::TemporaryFolder::make());
  const std::string path = folder.path + "/prompt.md";
  REIN_TRY(os::replace_file(path, text, os::private_file));
  // The variable is a shell line, as in `code --wait`.
  const Exit exit =
      REIN_TRY(run_in_foreground({"sh", "-c", editor + " \"$1\"", "sh", path}, cwd, stop));
  if (!exit.ok())
    return fail(
        fmt::format("`{}` exited with {}, so the prompt stays as it was", editor, exit.code),
        exit.code == 127 ? "Set EDITOR to your editor." : "");
  return std::string(
      trim(REIN_TRY(clean_text(REIN_TRY(os::read_file(path, limits::piped_input))))));
}

Result<std::string> run_own_shell(const std::string& command, const std::string& cwd,
                                  const std::stop_token& stop) {
  std::string output;
  const Exit exit = REIN_TRY(run_in_foreground(
      {first_set({"SHELL"}, "sh"), "-c", command}, cwd, stop, [&](std::string_view bytes) {
        if (output.append(bytes).size() > 8 * noted_output)
          output.erase(noted_output, output.size() - (4 * noted_output));
        return true;
      }));
  output = utf8::repair(output);
  RE2::GlobalReplace(&output,
                     R"(\x1b(\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(\a|\x1b\\)|[()].|[=>78M])|\r)", "");
  return fmt::format(
      "I ran this in my own shell, and it exited with {}:\n{}", exit.code,
      trim(fenced(fmt::format("$ {}\n{}", command, cut_middle(output, noted_output)))));
}

Result<Image> clipboard_image(const std::stop_token& stop) {
  using Words = std::vector<std::string>;
  bool has_program = false;
  for (const Words& argv :
       {Words{"wl-paste", "--type", "image/png"},
        Words{"xclip", "-selection", "clipboard", "-target", "image/png", "-out"}}) {
    if (!os::find_program(argv[0])) continue;
    has_program = true;
    const Captured ran = REIN_TRY(os::capture({.argv = argv, .timeout = 2s}, limits::image, stop));
    if (ran.out.size() > limits::image)
      return fail(
          fmt::format("the image is larger than the limit of {}", format_size(limits::image)),
          "Save a smaller copy, and name it with @.");
    if (auto image = as_image(ran.out)) return std::move(*image);
  }
  if (has_program)
    return fail("the clipboard holds no image", "Text is pasted with your terminal's own key.");
  return fail("reading the clipboard needs wl-paste or xclip",
              "Install one, or name the image's file with @.");
}

Result<std::optional<Image>> image_named(std::string_view text, const std::string& cwd) {
  std::string name;
  if (text.size() > PATH_MAX ||
      !RE2::FullMatch(trim(text),
                      R"re((?i)['"]?(?:file://)?([^\n]+\.(?:png|jpe?g|gif|webp))['"]?)re", &name))
    return std::nullopt;
  for (const std::string& spelling :
       {name, replace_all(name, "\\", ""), replace_all(name, "%20", " ")}) {
    const std::string path = os::resolve(os::expand_home(spelling), cwd).value_or("");
    if (os::size_of(path) > 0) return as_image(REIN_TRY(os::read_file(path, limits::image)));
  }
  return std::nullopt;
}

std::span<const std::string> FileList::paths() {
  if (std::exchange(fresh_, true)) return paths_;
  lister_ = std::jthread([this](const std::stop_token& stop) {
    const Program list{
        .argv = {"rg", "--no-config", "--files", "--hidden", "--no-require-git", "--glob=!.git",
                 os::exists(folder_ + "/../.git") ? "--ignore-parent" : "--no-ignore-parent"},
        .cwd = folder_,
        .timeout = 10s};
    const std::string listing = os::capture(list, most_listed, stop).value_or(Captured()).out;
    const auto lines = split_lines(listing);
    const std::scoped_lock lock(mutex_);
    listed_.emplace(lines.begin(), lines.end());
    std::ranges::sort(*listed_);
    on_ready_();
  });
  return paths_;
}

bool FileList::update() {
  const std::scoped_lock lock(mutex_);
  if (listed_) paths_ = std::move(*listed_);
  return std::exchange(listed_, {}).has_value();
}

}  // namespace rein::terminal
