#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"

/// Validates JSON against JSON Schema drafts 7 to 2020-12, with messages from which a model can
/// correct itself. `format` is only an annotation, as in the later drafts. Patterns use RE2 syntax.
namespace rein::schema {

/// Rejects a schema that is malformed, or that has a rule which `validate` would not enforce.
Result<> check(const json::Value& schema);

/// Returns up to ten problems with `value`, or none if it is valid.
std::vector<std::string> validate(const json::Value& schema, const json::Value& value);

}  // namespace rein::schema
