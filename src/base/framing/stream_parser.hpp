#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rein::framing {

/// A server-sent event, or a line of NDJSON, which has no name.
struct StreamEvent {
  std::string name;
  std::string data;
  bool operator==(const StreamEvent&) const = default;
};

/// Cuts a response body into frames, wherever its bytes are split. It does no I/O.
///
/// Servers mix the formats: under status 200 a stream of events may hold an `error:` field, or be
/// one bare JSON document. So a single parser reads server-sent events, NDJSON and bare JSON.
class StreamParser {
 public:
  void feed(std::string_view bytes, std::vector<StreamEvent>& out);

  /// Ends the body, and emits a last frame that has no terminator.
  void finish(std::vector<StreamEvent>& out);

  /// Bytes held for a frame that is not complete yet.
  [[nodiscard]] std::size_t pending() const {
    return line_.size() + event_.data.size() + document_.size();
  }

  /// The last complete event's id and the retry delay in milliseconds, for resuming a stream.
  [[nodiscard]] const std::string& last_id() const { return last_id_; }
  [[nodiscard]] std::optional<std::int64_t> retry() const { return retry_; }

 private:
  void take_line(std::string_view line, std::vector<StreamEvent>& out);
  bool take_json(std::string_view line, std::vector<StreamEvent>& out);
  void dispatch(std::vector<StreamEvent>& out);

  std::string line_;
  StreamEvent event_;
  std::string document_;  ///< Bare JSON that spans lines.
  std::string id_;
  std::string last_id_;
  std::optional<std::int64_t> retry_;
  bool has_data_ = false;
  bool after_cr_ = false;
  bool at_start_ = true;
};

}  // namespace rein::framing
