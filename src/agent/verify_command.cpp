#include "agent/verify_command.hpp"

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::agent {

using namespace std::chrono_literals;

Result<CheckResult> run_check(const std::string& command, Workspace& workspace,
                              const Secrets& secrets, std::size_t limit,
                              const std::stop_token& stop) {
  CheckResult check;
  StreamCleaner cleaner(secrets);
  const auto take = [&](std::string_view bytes) {
    check.tail += cleaner.feed(bytes);
    if (check.tail.size() > 2 * limit) check.tail.erase(0, check.tail.size() - limit);
    return true;
  };
  const Program program{.argv = {workspace.shell(), "-c", "--", command}, .timeout = 10min};
  check.exit = REIN_TRY(workspace.run(program, take, stop));
  if (stop.stop_requested()) return cancelled();
  check.tail = utf8::repair(trim(utf8::tail(check.tail + cleaner.finish(), limit)));
  return check;
}

}  // namespace rein::agent
