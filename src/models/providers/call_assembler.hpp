#pragma once

#include <optional>
#include <vector>

#include "api/message.hpp"

namespace rein::providers {

/// Joins the `tool_calls` fragments of a chat-completions stream. Servers omit, reuse, repeat or
/// change a call's index, id and name, so none of the three is reliable on its own.
class CallAssembler {
 public:
  void add(json::View fragment);
  std::vector<ToolCall> take();

 private:
  struct Slot {
    std::optional<double> index;
    ToolCall call;
  };

  /// The call that a fragment may belong to.
  Slot* candidate(const Slot& piece);

  std::vector<Slot> slots_;
};

}  // namespace rein::providers
