#pragma once

#include "base/json.hpp"

namespace rein::providers {

/// Rewrites a JSON Schema in the subset of OpenAPI that Gemini's function declarations take.
/// References are expanded, to a bounded size, and other constraints are dropped. The gate still
/// checks each call against the whole schema.
json::Object plain_schema(const json::Value& schema);

}  // namespace rein::providers
