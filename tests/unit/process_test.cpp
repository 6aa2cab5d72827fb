#include <gmock/gmock.h>

#include <cstdlib>
#include <thread>

#include "base/framing/rpc_peer.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/helper_process.hpp"
#include "base/os/stdio_child.hpp"
#include "base/text.hpp"
#include "workspace/changes/change_recorder.hpp"
#include "workspace/remote/remote_workspace.hpp"
#include "workspace/sandbox/home_layer.hpp"
#include "workspace/sandbox/sandbox_helper.hpp"
#include "workspace/subagent_workspace.hpp"

namespace rein::process_test {
namespace {

using namespace std::chrono_literals;
using framing::RpcPeer;
using testing::HasSubstr;

/// A sandbox starts the running binary as its helper, which here is the test program.
[[gnu::constructor]] void act_as_sandbox_helper(int argc, char** argv) {
  if (argc > 4 && argv[1] == sandbox::layer_flag) sandbox::run_with_layer(argv + 2);
  if (argc == 2 && argv[1] == sandbox::helper_flag) sandbox::run_sandbox_helper();
}

TEST(RpcPeer, MatchesResponsesThatArriveOutOfOrder) {
  RpcPeer peer;
  auto first = peer.begin_call();
  auto second = peer.begin_call();
  const std::jthread reader([&] {
    peer.deliver(second.id(), "two");
    peer.deliver(first.id(), "one");
  });
  EXPECT_EQ(first.next(never, {}).value(), "one");
  EXPECT_EQ(second.next(never, {}).value(), "two");
}

TEST(RpcPeer, SaysWhyACallGotNoResponse) {
  RpcPeer peer;
  auto call = peer.begin_call();
  EXPECT_EQ(call.next(Clock::now(), {}).error().cause, Cause::timed_out);
  const std::stop_source stop;
  stop.request_stop();
  EXPECT_EQ(call.next(never, stop.get_token()).error().cause, Cause::cancelled);

  peer.deliver(call.id(), "sent before it died");
  EXPECT_TRUE(peer.disconnect({"died"}));
  EXPECT_FALSE(peer.disconnect({"died again"}));
  EXPECT_TRUE(call.next(never, {}));
  EXPECT_EQ(call.next(never, {}).error(), (Error{"died", {}, Cause::unreachable}));
  call.abort({"too large"});
  EXPECT_EQ(call.next(never, {}).error().message, "too large");
}

TEST(RpcPeer, BoundsUnreadProgressButKeepsTheResponse) {
  RpcPeer peer;
  auto call = peer.begin_call();
  for (int i = 0; i < 2000; ++i) peer.deliver_interim(call.id(), i);
  peer.deliver(call.id(), "done");
  const auto unread = call.close();
  EXPECT_EQ(unread.size(), 1001U);
  EXPECT_EQ(unread.back(), "done");
  EXPECT_FALSE(peer.deliver(call.id(), "late"));
}

TEST(RpcPeer, CallsACallbackAtMostOnce) {
  RpcPeer peer;
  int calls = 0;
  const auto count = [&](const json::Value&) { ++calls; };
  const auto answered = peer.expect(count);
  const auto forgotten = peer.expect(count);
  EXPECT_TRUE(peer.forget(forgotten));
  for (const auto id : {answered, answered, forgotten}) peer.deliver(id, nullptr);
  EXPECT_EQ(calls, 1);
  EXPECT_FALSE(peer.forget(answered));
}

TEST(StdioChild, PassesOnEveryLineAndExplainsTheExit) {
  os::ChildLog log("");
  const auto child =
      os::StdioChild::start(
          {.argv = {"sh", "-c", R"(read -r x; echo "$x"; read -r x; echo oops >&2; exit 3)"}}, log)
          .value();
  ASSERT_EQ(child->write_some("hello\n"), 6U);
  std::vector<std::string> lines;
  const auto take = [&](std::optional<std::string_view> line) {
    lines.emplace_back(*line);
    child->close_input();
  };
  os::Poller poller({});
  framing::LineSplitter splitter(100);
  while (child->pump(poller, after(20s), splitter, take)) continue;
  EXPECT_EQ(lines, std::vector<std::string>{"hello"});
  EXPECT_EQ(child->end(after(20s)), "exited with code 3 (oops)");
}

class Spawn : public testing::TestWithParam<std::string_view> {
 protected:
  void SetUp() override {
    ASSERT_TRUE(os::make_folders(root_, os::private_folder));
    sandbox::SandboxOptions options{
        .paths = {.root = root_, .writable = {root_}, .caches = folder_.path + "/caches"},
        .host = {.root = root_, .scratch = folder_.path + "/scratch"},
        .cache = folder_.path + "/cache"};
    options.host.recorder = std::make_shared<workspace::ChangeRecorder>(
        workspace::ChangeRecorder::RecorderOptions{.root = root_});
    if (GetParam() == "ssh") {
      // This stand-in prints a login message and runs the command line on this machine.
      ASSERT_TRUE(os::replace_file(
          folder_.path + "/ssh", "#!/bin/sh\necho Welcome; for line; do :; done; eval \"$line\"\n",
          0700));
      setenv("PATH", fmt::format("{}:{}", folder_.path, path_).c_str(), 1);
      options.settings = {.backend = config::Backend::ssh, .host = "stand-in", .dir = root_};
      owner_ = remote::open_workspace(std::move(options), {}).value();
    } else if (const auto backend = from_name<config::Backend>(GetParam())) {
      options.settings.backend = backend;
      owner_ = sandbox::make_local(std::move(options));
      if (const auto usable = owner_->stat(root_); !usable) GTEST_SKIP() << usable.error().text();
    } else {
      owner_ = workspace::make_host(options.host);
    }
    if (GetParam() == "subagent") borrowed_ = workspace::borrow(*owner_);
  }

  void TearDown() override { setenv("PATH", path_.c_str(), 1); }

  std::unique_ptr<RunningProgram> spawn(std::vector<std::string> argv) {
    return (borrowed_ ? borrowed_ : owner_)->spawn({.argv = std::move(argv)}).value();
  }

  static std::string read(RunningProgram& program, std::size_t size) {
    std::string bytes;
    while (bytes.size() < size) {
      const auto more = program.read(after(20s), {});
      if (!more) return bytes + more.error().message;
      bytes += *more;
    }
    return bytes;
  }

  /// Starts a program whose child holds a lock on a file for as long as it lives.
  std::unique_ptr<RunningProgram> spawn_lock_holder() {
    auto program = spawn({"sh", "-c", "flock lock sh -c 'echo up; exec sleep 60' & wait"});
    EXPECT_EQ(read(*program, 3), "up\n");
    return program;
  }

  [[nodiscard]] bool lock_is_released() const {
    return os::lock_file(root_ + "/lock", {}) != nullptr;
  }

  const std::string path_ = os::env("PATH");
  const os::TemporaryFolder folder_ = os::TemporaryFolder::make().value();
  const std::string root_ = folder_.path + "/project";
  std::unique_ptr<Workspace> owner_;
  std::unique_ptr<Workspace> borrowed_;
};

TEST_P(Spawn, CarriesAnyBytesBothWaysWithoutStderr) {
  const auto program = spawn({"sh", "-c", "echo noise >&2; pwd; exec cat"});
  EXPECT_EQ(read(*program, root_.size() + 1), root_ + "\n");
  EXPECT_EQ(program->read(after(10ms), {}).error().cause, Cause::timed_out);
  ASSERT_TRUE(program->write("no newline", never, {}));
  EXPECT_EQ(read(*program, 10), "no newline");

  std::string bytes(1'000'000, '\0');
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(i % 251);
  const std::jthread writer([&] { EXPECT_TRUE(program->write(bytes, after(20s), {})); });
  EXPECT_TRUE(read(*program, bytes.size()) == bytes);
}

TEST_P(Spawn, SaysWhyTheProgramEnded) {
  const auto program = spawn({"sh", "-c", "cat; echo bye; echo oops >&2; exit 3"});
  program->end(20s);
  EXPECT_EQ(read(*program, 4), "bye\n");
  EXPECT_EQ(program->read(never, {}).error(),
            (Error{"sh exited with code 3 (oops)", {}, Cause::unreachable}));
  EXPECT_EQ(program->write("x", never, {}).error().cause, Cause::unreachable);
  EXPECT_THAT(read(*spawn({"no-such-program"}), 1), HasSubstr("no-such-program"));
}

TEST_P(Spawn, KillsTheProgramsChildrenWithItsHandle) {
  spawn_lock_holder().reset();
  EXPECT_TRUE(lock_is_released());
}

TEST_P(Spawn, KillsTheProgramWithTheWorkspace) {
  const auto program = spawn_lock_holder();
  owner_.reset();
  EXPECT_EQ(program->read(never, {}).error().cause, Cause::unreachable);
  EXPECT_TRUE(lock_is_released());
}

INSTANTIATE_TEST_SUITE_P(Workspaces, Spawn,
                         testing::Values("host", "subagent", "bwrap", "landlock", "ssh"),
                         [](const auto& test) { return std::string(test.param); });

}  // namespace
}  // namespace rein::process_test
