#pragma once

#include <functional>
#include <optional>

#include "agent/request_filter.hpp"

namespace rein::agent {

/// Sends the request without these further parts, and returns whether the server took it. An error
/// ends the search.
using SendWithout = std::function<ModelResult<bool>(const RequestParts&)>;

/// Finds the parts of a refused request that the server objects to, by experiment, so the wording
/// of the refusal does not matter.
///
/// Refused requests are usually free and accepted ones are not. So it first leaves out all parts of
/// one kind at a time, and then puts parts back by halves. The newest go back first, so that under
/// a limit on number or size the oldest stay out. The text of the latest prompt is never left out,
/// and the number of tries is bounded.
///
/// `omitted` is what is left out already. The whole request is tried again before
/// any part is blamed. The result is the argument of the last accepted try, or nullopt if none was.
ModelResult<std::optional<RequestParts>> find_refused_parts(const ModelRequest& request,
                                                            const RequestParts& omitted,
                                                            const SendWithout& send);

}  // namespace rein::agent
