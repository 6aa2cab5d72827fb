// Times an interception through rein's host, and a bare round trip of the same frame to the same
// program. Prints both medians, in microseconds. Usage: intercept_bench EXTENSION_FOLDER

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/os/subprocess.hpp"
#include "policy/extensions/extension_host.hpp"

namespace rein {
namespace {

using Times = std::vector<double>;

template <class Work>
void time_some(Times& times, Work work) {
  for (int i = 0; i < 500; ++i) {
    const auto start = Clock::now();
    work();
    times.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
  }
}

double median(Times times) {
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void round_trip(const os::Fd& child, std::string_view line) {
  std::array<char, 4096> reply{};
  if (write(child.get(), line.data(), line.size()) < 0 ||
      read(child.get(), reply.data(), reply.size()) <= 0)
    std::abort();
}

void measure(const config::Manifest& manifest) {
  const auto host = extensions::make_host({.found = {{manifest}}});
  host->join({.info = {"4f7k2m9qx0ab"},
              .announce = [](const Event&) {},
              .listen = [](auto) {},
              .commands_changed = [] {}});
  host->start();
  const auto guard = host->contributions({})->guards.at(0);
  const ToolCall call{"call_1", "bash", R"({"command":"rm -rf build"})"};
  const json::Value arguments = json::parse(call.arguments).value();
  const std::stop_source stop;

  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) std::abort();
  const os::Fd bare(ends[0]);
  const os::Fd theirs(ends[1]);
  const auto process = os::Subprocess::start({.argv = manifest.argv, .cwd = manifest.folder},
                                             std::array{ends[1], ends[1], STDERR_FILENO},
                                             os::Subprocess::Marker::own)
                           .value();
  round_trip(bare, "");  // Reads its greeting.
  constexpr std::string_view frame =
      R"({"tool_id":"call_1","tool_name":"bash","tool_args":{"command":"rm -rf build"},)"
      R"("type":"event_intercept","event":"tool_call","session_id":"4f7k2m9qx0ab","id":"1"})"
      "\n";

  Times intercepts;
  Times trips;
  for (int round = 0; round < 40; ++round) {
    time_some(intercepts, [&] {
      if (guard->judge({call, arguments, {}, Mode::auto_, {}}, stop.get_token()).reason != "No.")
        std::abort();
    });
    time_some(trips, [&] { round_trip(bare, frame); });
  }
  fmt::print("{:.1f} {:.1f}\n", median(intercepts), median(trips));
}

}  // namespace
}  // namespace rein

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  rein::measure(rein::config::read_manifest(argv[1]).value());
}
