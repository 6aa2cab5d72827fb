#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "base/framing/stream_parser.hpp"
#include "models/providers/dialect.hpp"

namespace rein::providers {

/// Turns the body of a successful response into a reply, wherever its bytes are split. No I/O.
class ReplyReader {
 public:
  ReplyReader(std::unique_ptr<Decoder> decoder, const DeltaSink& sink)
      : decoder_(std::move(decoder)), draft_{.sink = sink} {}

  /// Returns false once the reply has failed.
  bool feed(std::string_view bytes);

  /// Call at the end of the body. A reply that failed or was cut off yields no tool calls.
  ModelResult<Reply> finish();

  [[nodiscard]] const ReplyDraft& draft() const { return draft_; }

 private:
  void take(const std::vector<framing::StreamEvent>& frames);
  ModelResult<void> take(const framing::StreamEvent& frame);
  ModelResult<void> decode(json::View frame, std::size_t bytes);
  [[nodiscard]] std::size_t size() const;

  std::unique_ptr<Decoder> decoder_;
  ReplyDraft draft_;
  framing::StreamParser parser_;
  std::optional<ModelError> failure_;
  std::string opening_;  ///< The first bytes, for the error if the peer is not a model server.
  std::size_t frames_ = 0;
  std::size_t other_bytes_ = 0;
};

/// Drops the calls of a reply that failed or ended inside one, and sets `stop` and `call_cut`.
Reply without_cut_calls(Reply reply);

}  // namespace rein::providers
