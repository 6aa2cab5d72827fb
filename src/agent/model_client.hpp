#pragma once

#include <memory>
#include <optional>

#include "agent/journal.hpp"
#include "agent/usage_tracker.hpp"
#include "api/plugin.hpp"
#include "base/secrets.hpp"

namespace rein::agent {

/// A session's line to its model: it retries, announces, and keeps the account.
/// Called on the session's thread.
class ModelClient {
 public:
  ModelClient(std::unique_ptr<Provider> provider, Journal& journal, const Secrets& secrets,
              UsageTracker& usage_tracker, Plugin& plugins, std::string agent_id)
      : provider_(std::move(provider)),
        journal_(journal),
        secrets_(secrets),
        keys_(secrets.only_keys()),
        usage_(usage_tracker),
        plugins_(plugins),
        agent_id_(std::move(agent_id)),
        window_(info().window),

        cold_(!info().loaded) {}

  [[nodiscard]] const ModelInfo& info() const { return provider_->info(); }

  /// The model's window, or a smaller one that an overflow error named.
  [[nodiscard]] std::size_t window() const { return window_; }

  /// Dollars since this process started, and whether some reply's cost is missing from that.
  [[nodiscard]] double spent() const { return usage_.sum().usage.cost.value_or(0); }
  [[nodiscard]] bool cost_unknown() const { return cost_unknown_; }

  [[nodiscard]] std::unique_ptr<Provider> clone() const { return provider_->clone(); }

  /// What people may see of the last reply's text. If that was held back, it is announced now.
  std::string reveal(const std::string& text, const std::stop_token& stop);

  /// Whether a reply's text waits for `reveal`.
  [[nodiscard]] bool holds_back() const { return held_back_; }

  /// Whether its server has yet to load it.
  [[nodiscard]] bool cold() const { return cold_; }

  /// With a `step`, each attempt is announced as a turn. The caller ends the turn of a reply that
  /// succeeds, after recording it. Its calls have ids that are unique in the session.
  ModelResult<Reply> ask(const ModelRequest& request, std::optional<std::size_t> step,
                         const std::stop_token& stop);

  /// Does the same for messages that are not in the journal, and so have yet to be redacted.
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
  const Secrets& secrets_;
  Secrets keys_;  ///< What is redacted from the model's own words: rein's keys alone.
  UsageTracker& usage_;
  Plugin& plugins_;
  std::string
      agent_id_;  ///< Set in a sub-agent, whose replies are for its parent and not for people.
  std::size_t window_;
  bool cold_;
  bool cost_unknown_ = false;
  bool held_back_ = false;
};

}  // namespace rein::agent
