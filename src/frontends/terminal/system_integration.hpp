#pragma once

#include <mutex>
#include <optional>
#include <span>
#include <thread>

#include "api/message.hpp"

/// The person's own programs and files. These act with the person's rights, outside any sandbox,
/// so only the person's keys may lead here.
namespace rein::terminal {

/// These two need the terminal as rein found it.
Result<std::string> edit_elsewhere(std::string_view text, const std::string& cwd,
                                   const std::stop_token& stop);

/// Gives the command, its output and its end, as a note for the model.
Result<std::string> run_own_shell(const std::string& command, const std::string& cwd,
                                  const std::stop_token& stop);

Result<Image> clipboard_image(const std::stop_token& stop);

/// The image that `text` names, as it is typed or as a terminal pastes a dropped file. Nothing if
/// it names none.
Result<std::optional<Image>> image_named(std::string_view text, const std::string& cwd);

/// The project's files that are not ignored. They are listed in the background.
class FileList {
 public:
  FileList(std::string folder, std::function<void()> on_ready)
      : folder_(std::move(folder)), on_ready_(std::move(on_ready)) {}

  /// What is known now. Starts a listing if the last is out of date.
  std::span<const std::string> paths();

  /// Returns whether a new list has come.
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
