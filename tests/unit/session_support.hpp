#pragma once

#include <gmock/gmock.h>

#include <deque>
#include <map>
#include <mutex>

#include "agent/session.hpp"
#include "storage/session_file.hpp"
#include "tools/builtin.hpp"

/// What the tests need to drive a whole session in their own process, with no disk and no network.
namespace rein::test {

/// The replies that a model will give, and the requests that it got.
struct ModelScript {
  using Step = std::function<ModelResult<Reply>(const std::stop_token&)>;
  std::mutex mutex;
  std::deque<Step> steps;
  std::vector<History> requests;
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

/// Fill in `setup` and `model`, and then call `start`.
class SessionTest : public testing::Test {
 protected:
  SessionTest() {
    setup.info = {"session", "/project"};
    setup.store = store;
    setup.workspace = std::make_unique<FakeWorkspace>(files);
    setup.tools = {tools::make_read(), tools::make_write(), tools::make_edit()};
    setup.model = {
        .connect = [this](const auto&...) { return std::make_unique<ScriptedProvider>(model); },
        .system = [](HarnessKind) { return "You are a test."; },
        .harness = [](const ModelInfo&) { return std::make_unique<Harness>(); }};
    setup.max_turns = 10;
    setup.interactive = true;
  }

  void TearDown() override {
    session.reset();
    EXPECT_TRUE(model.steps.empty()) << "the model had replies left";
  }

  void start(bool can_answer = false) {
    session = agent::make_session(std::move(setup), secrets);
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

  Secrets secrets;
  Files files;
  ModelScript model;
  std::shared_ptr<Store> store = storage::make_memory_store();
  agent::SessionSetup setup;
  std::unique_ptr<SessionPort> session;
  std::shared_ptr<EventQueue> events;
  std::vector<Numbered> seen;
};

}  // namespace rein::test
