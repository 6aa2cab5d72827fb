#pragma once

#include "agent/approval_broker.hpp"
#include "agent/guards.hpp"
#include "agent/journal.hpp"

namespace rein::agent {

struct ApprovalResult {
  Approval approval = Approval::denied;
  Decider by = Decider::policy;
  Error refusal;          ///< The reason for a denial, for the user.
  std::string for_model;  ///< The reason for a denial, as the call's result.
};

/// Turns the guards' verdict into a decision, and asks the user if the verdict requires that.
ApprovalResult rule_on(const Proposal& proposal, const Verdict& verdict, Guards& guards,
                       Broker& broker, Journal& journal, const std::stop_token& stop);

}  // namespace rein::agent
