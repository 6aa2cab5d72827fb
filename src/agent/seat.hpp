#pragma once

#include <memory>
#include <optional>

#include "agent/compactor.hpp"
#include "agent/gate.hpp"
#include "agent/session.hpp"

namespace rein::agent {

/// The session's model, and what is fitted to it: the harness, the system prompt, the tools on
/// offer. It connects when it is first needed. Called on the session's thread.
class Seat {
 public:
  struct Parts {
    ModelSetup setup;
    std::string cache_key;
    Journal& journal;
    Broker& broker;
    Guards& guards;
    Gate& gate;
    const Secrets& secrets;
  };
  explicit Seat(Parts parts) : parts_(std::move(parts)) {}

  /// Whether the accessors below may be used.
  [[nodiscard]] bool taken() const { return line_ != nullptr; }

  /// Connects if need be. `closing` ends the system prompt. The preamble stays the same object for
  /// as long as nothing in it changes.
  Result<> prepare(const std::string& closing, const std::stop_token& stop);

  /// Takes a profile's name or a model's. After a failure the old model stays.
  Result<> change(const std::string& name, const std::stop_token& stop);

  void leave() { line_.reset(); }

  [[nodiscard]] ModelLine& line() const { return *line_; }
  [[nodiscard]] Compactor& compactor() const { return *compactor_; }
  [[nodiscard]] const std::shared_ptr<const Preamble>& preamble() const { return preamble_; }
  [[nodiscard]] std::optional<Guidance> guidance() const;

  [[nodiscard]] Result<std::vector<Item>> models(const std::stop_token& stop) const {
    return parts_.setup.models(stop);
  }

 private:
  Parts parts_;
  Harness harness_ = Harness::plain;
  std::unique_ptr<ModelLine> line_;
  std::shared_ptr<const Preamble> preamble_;
  std::unique_ptr<Compactor> compactor_;
  std::pair<Audience, std::string> fitted_for_;
};

}  // namespace rein::agent
