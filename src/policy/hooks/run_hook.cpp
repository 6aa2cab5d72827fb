#include "policy/hooks/run_hook.hpp"

#include "base/limits.hpp"
#include "base/os/process.hpp"
#include "base/text.hpp"

namespace rein::hooks {

Result<Captured> capture(const Program& program, const std::stop_token& stop) {
  Captured captured;
  const auto take_reply = [&](std::string_view bytes) {
    if (captured.out.size() + bytes.size() > limits::hook_reply)
      captured.fault = "it printed more than the limit of 1 MiB";
    if (captured.fault.empty()) captured.out += bytes;
    return captured.fault.empty();
  };
  const auto take_errors = [&](std::string_view bytes) {
    captured.err += bytes.substr(0, limits::hook_reply - captured.err.size());
    return true;
  };
  captured.exit = REIN_TRY(os::run(program, take_reply, stop, take_errors));
  return captured;
}

std::string shown_errors(const Captured& ran) {
  const std::string shown = excerpt(ran.err, limits::hook_errors_shown);
  return trim(ran.err).size() > limits::hook_errors_shown
             ? fmt::format("{} (cut at the limit of {} bytes)", shown, limits::hook_errors_shown)
             : shown;
}

}  // namespace rein::hooks
