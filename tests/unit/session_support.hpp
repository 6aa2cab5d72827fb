#pragma once

#include <gmock/gmock.h>

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/helper_process.hpp"
#include "session/open_session.hpp"

/// What the tests need to drive a whole session in their own process, with no network.
namespace rein::test {

/// The replies that a model will give, and the requests that it got.
struct ModelScript {
  using Step = std::function<ModelResult<Reply>(const std::stop_token&)>;
  std::mutex mutex;
  std::deque<Step> steps;
  std::vector<History> requests;
  std::condition_variable requested;

  void wait_for_requests(std::size_t count) {
    std::unique_lock lock(mutex);
    requested.wait(lock, [&] { return requests.size() >= count; });
  }
};

class ScriptedProvider final : public Provider {
 public:
  explicit ScriptedProvider(ModelScript& script) : script_(script) {}

  [[nodiscard]] const ModelInfo& info() const override { return info_; }
  [[nodiscard]] std::unique_ptr<Provider> clone() const override {
    return std::make_unique<ScriptedProvider>(script_);
  }

  ModelResult<Reply> generate(const ModelRequest& request, const DeltaSink& /*sink*/,
                              const std::stop_token& stop) override {
    std::unique_lock lock(script_.mutex);
    script_.requests.emplace_back(request.history.begin(), request.history.end());
    script_.requested.notify_all();
    if (script_.steps.empty()) {
      ADD_FAILURE() << "the model got a request that its script did not expect";
      return std::unexpected(ModelError{.error = {"unexpected request"}});
    }
    const ModelScript::Step step = std::move(script_.steps.front());
    script_.steps.pop_front();
    lock.unlock();
    return step(stop);
  }

 private:
  ModelScript& script_;
  ModelInfo info_{.choice = {"test", "scripted"}, .window = 100'000};
};

using Files = std::map<std::string, std::string>;

/// A project that is a map from paths to contents. It has no programs.
class FakeWorkspace final : public Workspace {
 public:
  explicit FakeWorkspace(Files& files) : files_(files) {}

  [[nodiscard]] const std::string& root() const override { return root_; }
  [[nodiscard]] const std::string& scratch() const override { return scratch_; }

  Result<std::string> resolve(std::string_view path) override {
    return path.starts_with('/') ? std::string(path) : fmt::format("{}/{}", root_, path);
  }
  Result<FileInfo> stat(const std::string& path) override {
    if (!files_.contains(path)) return fail(path + " does not exist", {}, Cause::missing);
    return FileInfo{.size = files_[path].size()};
  }
  Result<std::vector<std::string>> list(const std::string& /*folder*/) override { return {}; }
  Result<std::string> read(const std::string& path, std::uint64_t offset,
                           std::size_t size) override {
    return files_[path].substr(std::min(offset, REIN_TRY(stat(path)).size), size);
  }
  Result<> write(const std::string& path, std::string_view bytes) override {
    files_[path] = bytes;
    return {};
  }
  Result<> append(const std::string& path, std::string_view bytes) override {
    files_[path] += bytes;
    return {};
  }
  bool has_program(std::string_view /*name*/) override { return false; }
  Result<Exit> run(const Program& /*program*/, const OutputSink& /*sink*/,
                   const std::stop_token& /*stop*/) override {
    return fail("this workspace has no programs");
  }
  Result<std::unique_ptr<RunningProgram>> spawn(Program /*program*/) override {
    return fail("the fake workspace runs no programs");
  }
  WallTime now() override { return {}; }
  std::vector<std::string> changed_between(WallTime /*from*/, WallTime /*to*/,
                                           const std::stop_token& /*stop*/) override {
    return {};
  }

 private:
  Files& files_;
  std::string root_ = "/project";
  std::string scratch_ = "/scratch";
};

inline ModelScript::Step says(const std::string& text) {
  return [=](const std::stop_token&) {
    return Reply{{.text = text, .usage = {.input = 10, .output = 2}}};
  };
}

inline ModelScript::Step calls(const std::string& tool, const json::Object& arguments) {
  return [=](const std::stop_token&) {
    return Reply{{.calls = {{.name = tool, .arguments = json::dump(arguments)}}},
                 StopReason::tool_use};
  };
}

/// A reply that never comes.
inline ModelResult<Reply> hangs(const std::stop_token& stop) {
  sleep_for(std::chrono::minutes(1), stop);
  return std::unexpected(ModelError{.error = cancelled().error()});
}

/// Sets an environment variable while it exists.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value) : name_(name), old_(os::env(name)) {
    setenv(name_, value.c_str(), 1);
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { old_.empty() ? unsetenv(name_) : setenv(name_, old_.c_str(), 1); }

 private:
  const char* name_;
  std::string old_;
};

/// Fill in `options` and `model`, and then call `start`. The user's files are in a temporary
/// folder.
class SessionTest : public testing::Test {
 protected:
  SessionTest() {
    options.cwd = home.path + "/project";
    EXPECT_TRUE(os::make_folders(options.cwd, 0700));
    options.settings.mode = Mode::yolo;
    options.settings.checkpoints = {.enabled = false};
    options.workspace = [this] { return std::make_unique<FakeWorkspace>(files); };
    options.connect = [this](const auto&...) { return std::make_unique<ScriptedProvider>(model); };
  }

  void TearDown() override {
    session.port.reset();
    EXPECT_TRUE(model.steps.empty()) << "the model had replies left";
  }

  /// Writes a file of the user's settings, such as `agent.yaml`.
  static void configure(const std::string& name, std::string_view text) {
    const std::string path = config::Folders::from_environment().config + "/" + name;
    ASSERT_TRUE(os::make_folders(os::parent_of(path), 0700));
    ASSERT_TRUE(os::replace_file(path, text));
  }

  void start(bool can_answer = false) {
    auto opened = session::open_session(options);
    ASSERT_TRUE(opened) << opened.error().text();
    session = std::move(*opened);
    events = session->attach(can_answer);
  }

  void send(Command command) { ASSERT_TRUE(session->send(std::move(command))); }

  /// Skips to the next event of that type. All events are kept in `seen`.
  template <class Wanted>
  Wanted next() {
    while (true) {
      seen.push_back(events->pop().value());
      if (const auto* wanted = std::get_if<Wanted>(&seen.back().event)) return *wanted;
    }
  }

  event::RunEnd run(std::string prompt) {
    send(command::Prompt{std::move(prompt)});
    return next<event::RunEnd>();
  }

  event::Response slash(std::string line, std::string id = {}) {
    send(command::Request{command::Slash{std::move(line)}, {.command_id = std::move(id)}});
    return next<event::Response>();
  }

  /// The texts of the messages in one of the model's requests.
  std::vector<std::string> sent(std::size_t request) {
    const std::scoped_lock lock(model.mutex);
    std::vector<std::string> texts;
    for (const MessagePtr& message : model.requests.at(request))
      texts.push_back(std::visit([](const auto& one) { return one.text; }, *message));
    return texts;
  }

  const os::TemporaryFolder home = os::TemporaryFolder::make().value();
  const ScopedVariable home_variable{"HOME", home.path};
  const ScopedVariable rein_home_variable{"REIN_HOME", home.path + "/rein"};
  Files files;
  ModelScript model;
  session::SessionOptions options;
  session::Session session;
  std::shared_ptr<EventQueue> events;
  std::vector<Numbered> seen;
};

}  // namespace rein::test
