#pragma once

#include "protocol/checkpoints.hpp"
#include "undo/object_store.hpp"

namespace rein::undo {

/// What it takes to make the changes of some steps on the files as they are.
struct Plan {
  struct Change {
    Version found;
    Version wanted;
  };
  std::map<std::string, Change> changes;

  /// Those among them that someone else has changed too, or may have. In order.
  std::vector<std::string> edited;

  /// Paths that must stay, since no snapshot could bring them back, with what belongs there.
  std::map<std::string, Version> left;

  WallTime since = WallTime::max();  ///< The earliest time that the steps lead to.
};

/// `now` is the snapshot of the files as they are. It changes nothing.
Result<Plan> make_plan(const ObjectStore& store, const std::string& root,
                       std::span<const Checkpoints::Step> steps, const std::string& now);

}  // namespace rein::undo
