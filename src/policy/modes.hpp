#pragma once

#include "policy/policy.hpp"

namespace rein::policy {

/// The permission mode's verdict on an effect, without considering any rule.
Verdict mode_verdict(Mode mode, const Effect& effect, const Boundary& boundary);

}  // namespace rein::policy
