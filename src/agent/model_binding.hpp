#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "agent/compactor.hpp"
#include "agent/session.hpp"
#include "agent/tool_gate.hpp"

namespace rein::agent {

struct BindingParts {
  ModelSetup setup;
  std::string cache_key;
  Journal& journal;
  Broker& broker;
  Guards& guards;
  Gate& gate;
  UsageTracker& usage_tracker;
  Plugin& plugins;
  std::unique_ptr<Provider> inherited;  ///< A subagent's clone of its parent's provider.
};

/// The session's model and what depends on it: the harness, the system prompt and the offered
/// tools. Connects on first use. Called on the session's thread.
class ModelBinding {
 public:
  explicit ModelBinding(BindingParts parts) : parts_(std::move(parts)) {}

  /// Whether the accessors below may be used.
  [[nodiscard]] bool connected() const { return client_ != nullptr; }

  /// Connects if needed, and appends `closing` to the system prompt. The preamble stays the same
  /// object for as long as its content is unchanged.
  Result<> prepare(const std::string& closing, const std::stop_token& stop);

  /// Picks up changes in the plug-ins' contributions. Call it between the steps of a run.
  void refresh(const std::stop_token& stop);

  /// Makes the plug-ins adapt the system prompt again before the next request.
  void reset_system_prompt() { adapted_from_.reset(); }

  /// The tools offered to the model. Thread-safe.
  [[nodiscard]] std::vector<ToolSpec> tools() const;

  /// Switches to the named profile or model. On failure the old model stays.
  Result<> change(const std::string& name, const std::stop_token& stop);

  /// Calls `ask`, which uses `client`. While the model is down, moves to the next one of its
  /// `fallback` list and calls `ask` again. If all are down, waits for the first that is only busy.
  /// The next `prepare` returns to the session's own model.
  ModelResult<Reply> with_fallback(const std::function<ModelResult<Reply>()>& ask,
                                   const std::stop_token& stop);

  [[nodiscard]] bool on_fallback() const { return current_ != 0; }

  /// Connects to the same model again with that level. Nullopt returns to the level of the
  /// settings. The level also applies to later models. On failure the old level stays.
  Result<> set_thinking(std::optional<Thinking> level, const std::stop_token& stop);

  /// Takes new settings, with which the next `prepare` connects. Unless `changes_model` is set, a
  /// model that the user has picked in the session stays.
  void reconfigure(ModelSetup setup, bool changes_model);

  /// The level that was asked for, in the session or in the settings.
  [[nodiscard]] std::optional<Thinking> thinking() const;

  void leave() {
    client_.reset();
    candidates_.clear();
  }

  [[nodiscard]] ModelClient& client() const { return *client_; }
  [[nodiscard]] Compactor& compactor() const { return *compactor_; }
  [[nodiscard]] const std::shared_ptr<const Preamble>& preamble() const { return preamble_; }
  [[nodiscard]] Harness& harness() const { return *harness_; }

  /// The name last passed to `change`.
  [[nodiscard]] const std::string& name() const { return name_; }

  [[nodiscard]] Result<std::vector<Item>> models(const std::stop_token& stop) const {
    return parts_.setup.models(stop);
  }

 private:
  /// The session's own model, or one of its fallbacks. Once connected, it is kept while another is
  /// in use: to connect again could discover a different server, and a harness may be leading a
  /// run.
  struct Candidate {
    std::string name;
    std::unique_ptr<Harness> harness;
    std::unique_ptr<ModelClient> client;
  };

  Result<Candidate> connect(const std::string& name, const std::stop_token& stop);
  Result<> connect_or_fall_back(const std::stop_token& stop);
  void list_candidates(const std::vector<std::string>& fallback);
  Result<> use(std::size_t index, const std::stop_token& stop);
  bool fall_back_to(std::size_t index, const Error& why, const std::stop_token& stop);
  void fit_to_model(const std::string& closing, const std::stop_token& stop);
  void fit(const std::stop_token& stop);

  BindingParts parts_;
  std::string name_;
  bool outdated_ = false;  ///< The client was made from earlier settings.
  std::unique_ptr<Harness> harness_;
  std::unique_ptr<ModelClient> client_;
  /// The session's own model comes first. The one in use lends its members to the two above.
  std::vector<Candidate> candidates_;
  std::size_t current_ = 0;
  mutable std::mutex mutex_;  ///< Guards `preamble_` against concurrent calls of `tools`.
  std::shared_ptr<const Preamble> preamble_;
  std::unique_ptr<Compactor> compactor_;
  std::pair<Audience, std::string> fitted_for_;
  std::shared_ptr<const Plugin::Contributions> added_;
  std::optional<std::size_t> adapted_from_;  ///< The reload count when `system_` was adapted.
  std::string system_;
};

}  // namespace rein::agent
