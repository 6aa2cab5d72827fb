#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"

namespace rein::agent {

/// The line for the system prompt that asks for an answer in `schema`.
std::string answer_instruction(const json::Value& schema);

/// A reply as compact JSON that is valid under `schema`. The reply may wrap it in a code fence.
Result<std::string> checked_answer(std::string_view reply, const json::Value& schema);

}  // namespace rein::agent
