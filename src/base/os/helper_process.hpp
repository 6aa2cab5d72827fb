#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "base/os/subprocess.hpp"

namespace rein::os {

/// A Subprocess that serves rein over a socket, which is its stdin and stdout. It is expected to
/// exit when its input ends.
class HelperProcess {
 public:
  /// The program's `timeout` is how long it may take to exit. `extra` becomes its descriptor 3.
  static Result<std::unique_ptr<HelperProcess>> start(const Program& program, const Fd& extra = {});

  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;
  ~HelperProcess() { end(); }

  [[nodiscard]] const Fd& socket() const { return socket_; }
  [[nodiscard]] bool running() const;

  /// Closes the helper's input, waits, and kills it if necessary. Returns the start of its stderr.
  std::string end();

 private:
  explicit HelperProcess(Subprocess process) : process_(std::move(process)) {}

  Subprocess process_;
  std::atomic<bool> ended_ = false;
  Duration grace_{};
  Fd socket_;
  Fd errors_;
};

/// Runs a shell script with `arguments` when the result is destroyed or this process dies, even by
/// SIGKILL. Writing a line to the result's socket cancels the script.
Result<std::unique_ptr<HelperProcess>> at_end(std::string_view script,
                                              std::vector<std::string> arguments);

/// A private temporary folder, removed when this object is destroyed or this process dies.
struct TemporaryFolder {
  std::string path;
  std::unique_ptr<HelperProcess> remover;

  /// Fails if `name` is taken. The default is a random name.
  static Result<TemporaryFolder> make(const std::string& name = {});
};

}  // namespace rein::os
