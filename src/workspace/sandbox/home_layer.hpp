#pragma once

#include <string>
#include <string_view>

#include "base/os/fd.hpp"

namespace rein::sandbox {

constexpr std::string_view layer_flag = "--sandbox-layer";

/// The project's private layer over the home folder, as an overlay mount. Tools find what the host
/// has there, and what they write stays with the project. Two sandboxes cannot share a layer, so a
/// second session of the project gets another.
struct HomeLayer {
  std::string folder;
  os::Fd lock;

  /// Takes the first layer below `parent` that no session is using.
  static Result<HomeLayer> take(const std::string& parent);

  /// Removes what the last mount has left in the work folder. It would refuse the next mount.
  void clean() const;

  /// Where the home appears with the layer on top, for bubblewrap to bind.
  [[nodiscard]] std::string merged() const { return folder + "/merged"; }
};

/// Runs as `rein --sandbox-layer HOME FOLDER COMMAND...`. It mounts the layer in a namespace of its
/// own and then executes the command, since older versions of bubblewrap cannot mount overlays.
[[noreturn]] void run_with_layer(char** arguments);

}  // namespace rein::sandbox
