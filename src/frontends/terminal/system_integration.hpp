#pragma once

#include <mutex>
#include <optional>
#include <span>
#include <thread>

#include "api/message.hpp"

/// Access to the user's editor, shell, clipboard and files. These functions run with the user's
/// rights, outside any sandbox, so only the user's own key presses may trigger them.
namespace rein::terminal {

/// `edit_elsewhere` and `run_own_shell` need the terminal to be out of raw mode.
Result<std::string> edit_elsewhere(std::string_view text, const std::string& cwd,
                                   const std::stop_token& stop);

/// Runs `command`, and returns a note for the model with the command, its output and its exit code.
Result<std::string> run_own_shell(const std::string& command, const std::string& cwd,
                                  const std::stop_token& stop);

Result<Image> clipboard_image(const std::stop_token& stop);

/// Loads the image whose path is `text`, either typed or pasted by dropping a file on the terminal.
/// Returns nullopt if `text` names no image.
Result<std::optional<Image>> image_named(std::string_view text, const std::string& cwd);

/// The project's files that are not ignored. They are listed in the background.
class FileList {
 public:
  FileList(std::string folder, std::function<void()> on_ready)
      : folder_(std::move(folder)), on_ready_(std::move(on_ready)) {}

  /// Returns the current list, and starts a refresh if it is out of date.
  std::span<const std::string> paths();

  /// Takes over the result of a finished refresh. Returns whether there was one.
  bool update();
  void outdate() { fresh_ = false; }

 private:
  std::string folder_;
  std::function<void()> on_ready_;
  bool fresh_ = false;
  std::vector<std::string> paths_;
  std::mutex mutex_;
  std::optional<std::vector<std::string>> listed_;
  std::jthread lister_;
};

}  // namespace rein::terminal
