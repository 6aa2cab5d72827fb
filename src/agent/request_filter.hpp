#pragma once

#include <compare>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "api/provider.hpp"

namespace rein::agent {

/// A part of a request that can be left out while the rest stays valid.
struct RequestPart {
  /// In the order of what their loss costs, the cheapest first.
  enum class Kind {
    reasoning,   ///< A reply's reasoning and signatures. With no `message`, those of every reply.
    turn_order,  ///< User messages that follow no reply. A short reply is put before each.
    image,
    tool,   ///< A tool of another program.
    calls,  ///< A reply's calls. Their names and results stay, as text.
    text,   ///< One of a message's `text_pieces`.
  };
  MessagePtr message;
  Kind kind = Kind::reasoning;
  std::size_t index = 0;  ///< Which image, or which piece of the text.
  std::string tool;
  auto operator<=>(const RequestPart&) const = default;
};
using RequestParts = std::set<RequestPart>;

/// The number of runs of lines into which a message's text is divided.
std::size_t text_pieces(const Message& message);

/// Returns a part for each image of the history that is not in `omitted`, the oldest first.
std::vector<RequestPart> images_in(std::span<const MessagePtr> history,
                                   const RequestParts& omitted);

/// Names the parts for the user, as in "an image from `read`".
std::string describe_parts(const RequestParts& parts);

/// Leaves out of requests the parts that a server has refused, and tells the model of each gap. The
/// stored history is not changed. The same input gives the same objects, so that a provider still
/// encodes each message once. No I/O.
class RequestFilter {
 public:
  [[nodiscard]] const RequestParts& omitted() const { return omitted_; }
  void set_omitted(RequestParts parts);

  std::shared_ptr<const Preamble> apply(const std::shared_ptr<const Preamble>& preamble);
  History apply(std::span<const MessagePtr> history);

 private:
  [[nodiscard]] bool omits(const MessagePtr& message, RequestPart::Kind kind,
                           std::size_t index = 0) const;
  [[nodiscard]] std::string kept_text(const MessagePtr& message, const std::string& text) const;
  MessagePtr filtered(const MessagePtr& message);
  MessagePtr as_note(std::span<const MessagePtr> results);

  RequestParts omitted_;
  std::map<MessagePtr, MessagePtr> filtered_;
  std::map<MessagePtr, MessagePtr> notes_;  ///< By the last of their results.
  std::shared_ptr<const Preamble> source_;
  std::shared_ptr<const Preamble> preamble_;
};

}  // namespace rein::agent
