#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "base/os/subprocess.hpp"

namespace rein::os {

/// A child that serves this process over a socket, which is its stdin and stdout, and that is
/// expected to end when its input does.
class HelperProcess {
 public:
  /// The program's `timeout` is how long it may take to end. `extra` becomes its descriptor 3.
  static Result<std::unique_ptr<HelperProcess>> start(const Program& program, const Fd& extra = {});

  HelperProcess(const HelperProcess&) = delete;
  HelperProcess& operator=(const HelperProcess&) = delete;
  ~HelperProcess() { end(); }

  [[nodiscard]] const Fd& socket() const { return socket_; }
  [[nodiscard]] bool running() const;

  /// Ends its input, waits, and kills it if need be. Gives what it wrote to stderr.
  std::string end();

 private:
  explicit HelperProcess(Subprocess process) : process_(std::move(process)) {}

  Subprocess process_;
  std::atomic<bool> ended_ = false;
  Duration grace_{};
  Fd socket_;
  Fd errors_;
};

/// Runs a shell script with `arguments` when the result is destroyed, or when this process dies,
/// even by SIGKILL. A line on its socket calls that off.
Result<std::unique_ptr<HelperProcess>> at_end(std::string_view script,
                                              std::vector<std::string> arguments);

/// A new private folder for temporary files, which goes when this object or this process does.
struct TemporaryFolder {
  std::string path;
  std::unique_ptr<HelperProcess> remover;

  /// It is an error if `name` is taken. By default it is a random one.
  static Result<TemporaryFolder> make(const std::string& name = {});
};

}  // namespace rein::os
