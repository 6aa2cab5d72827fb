#pragma once

#include <string>
#include <vector>

#include "api/user_prompter.hpp"
#include "policy/grants.hpp"

namespace rein::sandbox {

/// How long a plain "yes" holds.
enum class YesHolds { once, until_exit };

/// Asks `question`, and adds `rules` to the grants for as long as the user says. Returns nothing if
/// there is nobody to ask.
std::optional<bool> request_grant(UserPrompter& user, policy::Grants& grants,
                                  const std::string& question,
                                  const std::vector<std::string>& rules, YesHolds yes,
                                  const std::stop_token& stop);

}  // namespace rein::sandbox
