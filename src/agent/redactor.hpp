#pragma once

#include "api/events.hpp"
#include "base/secrets.hpp"

namespace rein::agent {

/// The boundary that keeps secrets from the model, the logs and the clients. The journal passes
/// every entry and every event through it, and the model client every message that is not in the
/// journal. Code that cuts a text must still redact first, since half a secret is not recognised.
/// What the model wrote is left alone here: the model client has removed rein's keys from it.
class Redactor {
 public:
  explicit Redactor(const Secrets& secrets) : secrets_(secrets) {}

  /// Returns valid UTF-8 without secrets.
  [[nodiscard]] std::string clean(std::string_view text) const;

  /// Each returns the same object if it holds no secret, so that the providers' caches stay valid.
  [[nodiscard]] MessagePtr clean(MessagePtr message) const;
  [[nodiscard]] std::shared_ptr<const Preamble> clean(
      std::shared_ptr<const Preamble> preamble) const;

  void clean_event(Event& event) const;

 private:
  void hide(std::string& text) const;
  void hide(Error& error) const;
  void hide(json::Value& value) const;
  void hide(CommandResult& result) const;

  const Secrets& secrets_;
};

}  // namespace rein::agent
