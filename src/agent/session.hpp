#pragma once

#include <memory>
#include <string>
#include <vector>

#include "protocol/checkpoints.hpp"
#include "protocol/client.hpp"
#include "protocol/interceptor.hpp"
#include "protocol/library.hpp"

namespace rein::agent {

struct ModelSetup {
  Connect connect;  ///< Called when the model is first needed, and for each change of it.
  std::function<Result<std::vector<Item>>(const std::stop_token&)> models;
  std::function<std::string(Harness)> system;
  std::optional<Harness> harness;  ///< If not set, guided for a model nearby.
  Guidance guidance;
  std::function<std::unique_ptr<Provider>(std::unique_ptr<Provider>, const Guidance&)> guide;
};

struct Knowledge {
  std::shared_ptr<Library> library;
  std::size_t recall_hits = 0;  ///< At most so many passages are added to each prompt,
  double recall_score = 0;      ///< and only those that score this much.
  std::vector<Item> skills;
  std::vector<Item> hooks;
};

/// All that a session is made of. Each part is an interface of `protocol`, so the agent knows no
/// vendor, terminal or file format.
struct SessionSetup {
  SessionInfo info;
  std::unique_ptr<Store> store;
  Conversation conversation;  ///< What a resumed session starts from.
  std::unique_ptr<Workspace> workspace;
  std::unique_ptr<Checkpoints> checkpoints;  ///< May be null.
  Tools tools;
  Interceptors interceptors;
  ModelSetup model;
  Knowledge knowledge;
  Mode mode = Mode::auto_;
  Mode loosest_mode = Mode::yolo;
  bool planning = false;
  std::size_t max_turns = 0;
  std::optional<double> max_cost;
  json::Value answer_schema;
  bool task = false;   ///< Every prompt is one.
  std::string verify;  ///< For each prompt that is a task.

  /// A person works in it prompt by prompt. It then announces State, and gets ready while they
  /// type.
  bool interactive = false;
  bool warm_up = false;                ///< The first prompt is yet to be typed.
  std::vector<event::Notice> notices;  ///< For the first client.
};

/// The session owns its state on a thread of its own. Destroying it shuts it down and waits for
/// that. It borrows `secrets`.
std::unique_ptr<SessionPort> make_session(SessionSetup setup, const Secrets& secrets);

}  // namespace rein::agent
