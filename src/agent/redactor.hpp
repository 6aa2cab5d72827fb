#pragma once

#include "api/events.hpp"
#include "base/secrets.hpp"

namespace rein::agent {

/// The boundary that keeps a session's secrets from the model, the logs, the clients, the hooks and
/// the extensions. The journal passes every entry and event through it, the broker every question,
/// `Guards` all that an interceptor is told, and the model client what is not in the journal.
class Redactor {
 public:
  explicit Redactor(const Secrets& secrets) : secrets_(secrets), keys_(secrets.only_keys()) {}

  /// Returns valid UTF-8 without secrets.
  [[nodiscard]] std::string clean(std::string_view text) const;

  /// Each returns the same object if it holds no secret, so that the providers' caches stay valid.
  [[nodiscard]] MessagePtr clean(MessagePtr message) const;
  [[nodiscard]] std::shared_ptr<const Preamble> clean(
      std::shared_ptr<const Preamble> preamble) const;

  void clean_event(Event& event) const;
  void hide(std::string& text) const;
  void hide(Error& error) const;

  /// From replies and calls only rein's own keys are removed; `Secrets::only_keys` says why.
  void hide_keys(AssistantMessage& reply) const;
  void hide_keys(ToolCall& call) const;
  [[nodiscard]] StreamCleaner reply_cleaner() const { return StreamCleaner(keys_); }

 private:
  void hide(json::Value& value) const;
  void hide(CommandResult& result) const;

  const Secrets& secrets_;
  Secrets keys_;
};

}  // namespace rein::agent
