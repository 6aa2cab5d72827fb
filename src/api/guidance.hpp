#pragma once

#include <cstddef>

#include "base/enum_names.hpp"

namespace rein {

enum class HarnessKind { plain, guided, attempts };
Names names(HarnessKind);

/// The parts of the guided harness. Each can be switched off, to measure what it is worth.
struct Guidance {
  bool recovery = true;   ///< Run the calls that arrive as text.
  bool constrain = true;  ///< Retry with a schema after a model mistake.
  bool facts = true;
  bool syntax_check = true;
  bool run_shell_blocks = false;
  std::size_t thinking_budget = 2048;  ///< Tokens per reply; 0 means no limit.
};

}  // namespace rein
