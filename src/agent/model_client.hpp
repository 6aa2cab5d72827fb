#pragma once

#include <memory>
#include <optional>

#include "agent/journal.hpp"
#include "agent/usage_tracker.hpp"
#include "api/plugin.hpp"

namespace rein::agent {

/// Sends a session's requests to its model: retries, announces events and counts usage. Called on
/// the session's thread.
class ModelClient {
 public:
  ModelClient(std::unique_ptr<Provider> provider, Journal& journal, UsageTracker& usage_tracker,
              Plugin& plugins, std::string agent_id)
      : provider_(std::move(provider)),
        journal_(journal),
        usage_(usage_tracker),
        plugins_(plugins),
        agent_id_(std::move(agent_id)),
        window_(info().window),
        cold_(!info().loaded) {}

  [[nodiscard]] const ModelInfo& info() const { return provider_->info(); }

  /// The model's window, or a smaller one that an overflow error named.
  [[nodiscard]] std::size_t window() const { return window_; }

  /// Dollars spent since this process started. `cost_unknown` says if a reply's cost is missing.
  [[nodiscard]] double spent() const { return usage_.sum().usage.cost.value_or(0); }
  [[nodiscard]] bool cost_unknown() const { return cost_unknown_; }

  [[nodiscard]] std::unique_ptr<Provider> clone() const { return provider_->clone(); }

  /// Returns the last reply's text as the user may see it, and announces it if it was held back.
  std::string reveal(const std::string& text, const std::stop_token& stop);

  /// Whether the reply's text is not streamed, and waits for `reveal`.
  [[nodiscard]] bool holds_back() const { return held_back_; }

  /// Whether the server has yet to load the model.
  [[nodiscard]] bool cold() const { return cold_; }

  /// With a `step`, each attempt is announced as a turn. The caller records a successful reply and
  /// then announces its TurnEnd. The reply's call ids are unique in the session.
  ModelResult<Reply> ask(const ModelRequest& request, std::optional<std::size_t> step,
                         const std::stop_token& stop);

  /// Like `ask`, for messages that are not in the journal and so still need redacting.
  ModelResult<Reply> ask_aside(std::shared_ptr<const Preamble> preamble, History history,
                               std::optional<std::size_t> step, const std::stop_token& stop);

  void warm(const std::shared_ptr<const Preamble>& preamble, const std::stop_token& stop) {
    provider_->warm(preamble, stop);
    cold_ = cold_ && stop.stop_requested();
  }

 private:
  ModelResult<Reply> attempt(const ModelRequest& request, std::optional<std::size_t> step,
                             const std::stop_token& stop);
  void accept(Reply& reply);

  std::unique_ptr<Provider> provider_;
  Journal& journal_;
  UsageTracker& usage_;
  Plugin& plugins_;
  /// Set in a subagent, whose replies go to its parent and not to the user.
  std::string agent_id_;
  std::size_t window_;
  bool cold_;
  bool cost_unknown_ = false;
  bool held_back_ = false;
};

}  // namespace rein::agent
