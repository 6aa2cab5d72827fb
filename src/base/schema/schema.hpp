#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"

/// JSON Schema, drafts 7 to 2020-12, with messages from which a model can correct itself.
/// `format` is an annotation, as the later drafts have it; patterns are RE2's.
namespace rein::schema {

/// Refuses a schema that is malformed, or that has a rule which `validate` would not enforce.
Result<> check(const json::Value& schema);

/// What is wrong with `value`, at most ten things. Empty if it is valid.
std::vector<std::string> validate(const json::Value& schema, const json::Value& value);

}  // namespace rein::schema
