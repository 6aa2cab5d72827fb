#pragma once

#include "api/events.hpp"

namespace rein::acp {

/// A session's mode and model, as an editor's menus. Plan mode counts as a mode there. No I/O.
struct SessionMenus {
  event::State state;
  Mode loosest_mode = Mode::yolo;
  std::vector<Item> models;
  std::string picked_model;  ///< The model's key, if the editor has picked one.

  [[nodiscard]] std::string mode() const;
  [[nodiscard]] std::string model() const;

  /// The values of ACP's `modes` and `configOptions`.
  [[nodiscard]] json::Object modes() const;
  [[nodiscard]] json::Array options() const;
};

}  // namespace rein::acp
