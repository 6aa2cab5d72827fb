#pragma once

#include <memory>
#include <optional>

#include "agent/compactor.hpp"
#include "agent/session.hpp"
#include "agent/tool_gate.hpp"

namespace rein::agent {

/// The session's model, and what is fitted to it: the harness, the system prompt, the tools on
/// offer. It connects when it is first needed. Called on the session's thread.
class ModelBinding {
 public:
  struct Parts {
    ModelSetup setup;
    std::string cache_key;
    Journal& journal;
    Broker& broker;
    Guards& guards;
    Gate& gate;
    const Secrets& secrets;
    UsageTracker& usage_tracker;
    Plugin& plugins;
    std::unique_ptr<Provider> inherited;  ///< A sub-agent's line to its parent's model.
  };
  explicit ModelBinding(Parts parts) : parts_(std::move(parts)) {}

  /// Whether the accessors below may be used.
  [[nodiscard]] bool connected() const { return client_ != nullptr; }

  /// Connects if need be. `closing` ends the system prompt. The preamble stays the same object for
  /// as long as nothing in it changes.
  Result<> prepare(const std::string& closing, const std::stop_token& stop);

  /// Only follows a change among the extensions, for between the steps of a run.
  void refresh(const std::stop_token& stop);

  /// The extensions see the system prompt again before the next request.
  void start_afresh() { adapted_from_.reset(); }

  /// The tools on offer. For any thread.
  [[nodiscard]] std::vector<ToolSpec> tools() const;

  /// Takes a profile's name or a model's. After a failure the old model stays.
  Result<> change(const std::string& name, const std::stop_token& stop);

  void leave() { client_.reset(); }

  [[nodiscard]] ModelClient& client() const { return *client_; }
  [[nodiscard]] Compactor& compactor() const { return *compactor_; }
  [[nodiscard]] const std::shared_ptr<const Preamble>& preamble() const { return preamble_; }
  [[nodiscard]] Harness& harness() const { return *harness_; }

  /// What `change` was last given.
  [[nodiscard]] const std::string& name() const { return name_; }

  [[nodiscard]] Result<std::vector<Item>> models(const std::stop_token& stop) const {
    return parts_.setup.models(stop);
  }

 private:
  void fit(const std::stop_token& stop);

  Parts parts_;
  std::string name_;
  std::unique_ptr<Harness> harness_;
  std::unique_ptr<ModelClient> client_;
  mutable std::mutex mutex_;  ///< For `tools`, and whatever changes the preamble.
  std::shared_ptr<const Preamble> preamble_;
  std::unique_ptr<Compactor> compactor_;
  std::pair<Audience, std::string> fitted_for_;
  std::shared_ptr<const Plugin::Contributions> added_;
  std::optional<std::size_t> adapted_from_;  ///< The number of reloads at that time.
  std::string system_;
};

}  // namespace rein::agent
