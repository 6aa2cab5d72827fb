#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "agent/journal.hpp"
#include "agent/request_filter.hpp"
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

  /// Call it after `ask` failed for what the request holds. Finds the parts that the server
  /// refuses, leaves them out of this and all later requests, and tells the user. Returns the reply
  /// as `ask` does, or `refusal` if nothing helps. It gives up when `may_spend` returns false.
  ModelResult<Reply> ask_without_refused(const ModelRequest& request, const ModelError& refusal,
                                         std::size_t step, const std::function<bool()>& may_spend,
                                         const std::stop_token& stop);

  /// Leaves the older half of the images out from now on, if images are most of the history's
  /// bytes.
  bool omit_older_images(std::span<const MessagePtr> history);

  /// Returns the messages without the parts that the server has refused.
  History as_sent(std::span<const MessagePtr> history) { return filter_.apply(history); }

  /// Whether the server has lately refused text that it took before, which points to a limit on
  /// size. Returns true only once.
  bool take_outgrown() { return std::exchange(outgrown_, false); }

  /// Whether a busy server is waited for. It is not while there is a fallback to move to.
  void set_patient(bool patient) { patient_ = patient; }

  /// Like `ask`, for messages that are not in the journal and so still need redacting.
  ModelResult<Reply> ask_aside(std::shared_ptr<const Preamble> preamble, History history,
                               std::optional<std::size_t> step, const std::stop_token& stop);

  void warm(const std::shared_ptr<const Preamble>& preamble, const std::stop_token& stop) {
    provider_->warm(preamble, stop);
    cold_ = cold_ && stop.stop_requested();
  }

 private:
  /// With `searching`, a suspect failure is an answer, and is not retried.
  ModelResult<Reply> with_retries(const ModelRequest& request, std::optional<std::size_t> step,
                                  bool searching, const std::stop_token& stop);
  void shrink_window(const ModelError& overflow, std::span<const MessagePtr> history);
  void omit(const RequestParts& parts, std::span<const MessagePtr> history);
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
  bool patient_ = true;
  RequestFilter filter_;
  MessagePtr last_taken_;  ///< The end of the last history that the server took.
  bool outgrown_ = false;
  std::size_t reasoning_refusals_ = 0;
};

}  // namespace rein::agent
