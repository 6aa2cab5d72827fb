#pragma once

#include "agent/model_binding.hpp"
#include "agent/turn_history.hpp"

namespace rein::agent {

/// Does what clients request. Called on the session's thread.
class Errands {
 public:
  struct Parts {
    Journal& journal;
    ModelBinding& binding;
    Gate& gate;
    Guards& guards;
    TurnHistory& turns;
    const Secrets& secrets;
    Extensions& extensions;
    Knowledge knowledge;
    std::function<Result<>(const std::stop_token&)> prepare_model;
    std::function<Result<>(const std::stop_token&)> prepare_workspace;
  };
  explicit Errands(Parts parts) : parts_(std::move(parts)) {}

  /// Exactly one Response follows. That to an extension's command comes when the extension answers.
  void serve(const command::Request& request, const std::stop_token& stop);

  /// What the library has on a prompt and the window lacks, as quoted data; usually nothing.
  std::string recall(std::string_view prompt, const std::stop_token& stop);

 private:
  using Response = event::Response;

  Result<Response> perform(const command::Request& request, const std::stop_token& stop);
  Result<Response> tools(const std::stop_token& stop);
  Result<Response> search(RecallSource shelf, std::string_view query, const std::stop_token& stop);
  Result<Response> aside(const std::string& question, const std::stop_token& stop);
  Result<Response> advise(const std::string& question, const std::stop_token& stop);
  Result<Response> change_model(const std::string& name, const std::stop_token& stop);
  Result<Response> note(const std::string& text);
  Result<Response> call(const command::Request& request, const std::stop_token& stop);
  Result<Response> reload(const std::stop_token& stop);

  Parts parts_;
};

}  // namespace rein::agent
