#include "workspace/sandbox/grant_request.hpp"

#include "api/grant_texts.hpp"

namespace rein::sandbox {

std::optional<bool> request_grant(UserPrompter& user, policy::Grants& grants,
                                  const std::string& question,
                                  const std::vector<std::string>& rules, YesHolds yes,
                                  const std::stop_token& stop) {
  using Span = policy::Grants::Span;
  const auto answer = user.request(question + always_saves(rules), stop);
  if (!answer) return std::nullopt;
  if (answer == Consent::no) return false;
  if (answer == Consent::once && yes == YesHolds::once) return true;
  if (const auto saved =
          grants.add(rules, answer == Consent::always ? Span::always : Span::session);
      !saved)
    user.tell(Level::warn, always_not_saved(saved.error()));
  return true;
}

}  // namespace rein::sandbox
