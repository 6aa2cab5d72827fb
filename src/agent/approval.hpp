#pragma once

#include "agent/approval_broker.hpp"
#include "agent/guards.hpp"
#include "agent/journal.hpp"

namespace rein::agent {

struct ApprovalResult {
  Approval approval = Approval::denied;
  Decider by = Decider::policy;
  Error refusal;          ///< For the user, if it is denied.
  std::string for_model;  ///< The same, as the call's result.
};

/// Turns the guards' verdict into a decision, asking a person where the verdict calls for one.
ApprovalResult rule_on(const Proposal& proposal, const Verdict& verdict, Guards& guards,
                       Broker& broker, Journal& journal, const std::stop_token& stop);

}  // namespace rein::agent
