#pragma once

#include <memory>
#include <string>
#include <vector>

#include "protocol/client.hpp"
#include "protocol/interceptor.hpp"

namespace rein::agent {

/// All that a session is made of. Each part is an interface of `protocol`, so the agent knows no
/// vendor, terminal or file format.
struct SessionSetup {
  SessionInfo info;
  std::unique_ptr<Store> store;
  Conversation conversation;  ///< What a resumed session starts from.
  std::unique_ptr<Workspace> workspace;
  Tools tools;
  Interceptors interceptors;
  Connect connect;  ///< Called when the model is first needed.
  std::function<std::string(Harness)> system;
  Mode mode = Mode::auto_;
  Mode loosest_mode = Mode::yolo;
  std::size_t max_turns = 0;
  std::optional<double> max_cost;
  json::Value answer_schema;
  std::optional<Harness> harness;  ///< If not set, guided for a model nearby.
  Guidance guidance;
  std::function<std::unique_ptr<Provider>(std::unique_ptr<Provider>, const Guidance&)> guide;
  bool task = false;
  std::string verify;
  bool warm_up = false;                ///< A person is about to type the first prompt.
  std::vector<event::Notice> notices;  ///< For the first client.
};

/// The session owns its state on a thread of its own. Destroying it shuts it down and waits for
/// that. It borrows `secrets`.
std::unique_ptr<SessionPort> make_session(SessionSetup setup, const Secrets& secrets);

}  // namespace rein::agent
