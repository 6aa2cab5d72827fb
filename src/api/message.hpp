#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/enum_names.hpp"
#include "base/json.hpp"

namespace rein {

struct Image {
  std::string mime_type;
  std::string data;  ///< Base64.
  bool operator==(const Image&) const = default;
};

/// The image that `bytes` hold, if they are in a format that models take.
std::optional<Image> as_image(std::string_view bytes);

/// Detects the type from the content: a mislabelled image in the history fails every later request.
Result<Image> image_from_base64(std::string_view data);

struct Usage {
  std::size_t input = 0;  ///< The whole prompt, cached or not.
  std::size_t output = 0;
  std::size_t cached = 0;
  std::size_t cache_written = 0;
  std::optional<double> cost;  ///< US dollars.
  bool operator==(const Usage&) const = default;

  Usage& operator+=(const Usage& more);
};

struct ToolCall {
  std::string id;
  std::string name;
  std::string arguments;   ///< As the model wrote them, so perhaps not JSON.
  json::Value native;      ///< Provider data that must be sent back with this call.
  bool recovered = false;  ///< The model wrote it as text. Not stored.
  /// Set if an extension (its name) or a client, not the model, made the call.
  std::optional<std::string> origin;
  bool operator==(const ToolCall&) const = default;
};

/// Blank arguments are an empty object. Anything else that is no object is an error.
Result<json::Object> parse_arguments(const ToolCall& call);

enum class Status { completed, failed, blocked, cancelled, timed_out };
Names names(Status);

/// Who wrote a message in the user's role.
enum class Origin {
  person,
  nudge,
  summary,
  steer,  ///< The user, in the middle of a run.
  note,   ///< Tells the model of something that the user did.
};
Names names(Origin);

struct UserMessage {
  std::string text;
  std::vector<Image> images;
  Origin origin = Origin::person;
  std::size_t typed = 0;  ///< If not 0, the text after this many bytes was added by rein or a hook.
  bool operator==(const UserMessage&) const = default;

  [[nodiscard]] bool by_user() const { return origin == Origin::person || origin == Origin::steer; }
  [[nodiscard]] std::string_view as_typed() const {
    return std::string_view(text).substr(0, typed > 0 ? typed : text.size());
  }
};

struct AssistantMessage {
  std::string text;
  std::string reasoning;
  std::vector<ToolCall> calls;
  std::string model;   ///< PROVIDER/MODEL
  json::Value native;  ///< Signed reasoning and the like; replayed to the same model only.
  Usage usage;
  bool edited = false;  ///< `text` was changed for this request, and `native` has the old text.
  bool operator==(const AssistantMessage&) const = default;
};

/// Lines of a file, counted from 1. It is empty if `last` is 0.
struct LineRange {
  static constexpr std::size_t end = 1'000'000'000'000;  ///< Stands for the last line.
  std::size_t first = 0;
  std::size_t last = 0;
  bool operator==(const LineRange&) const = default;

  static constexpr LineRange all() { return {1, end}; }
};

/// A file as the model saw it in one result.
struct FileVersion {
  std::string path;
  std::string version;
  LineRange lines;
  bool operator==(const FileVersion&) const = default;
};

struct ToolResult {
  std::string call_id;
  std::string name;
  Status status = Status::completed;
  std::string text;
  std::vector<Image> images;
  std::optional<FileVersion> seen;
  bool operator==(const ToolResult&) const = default;
};

using Message = std::variant<UserMessage, AssistantMessage, ToolResult>;

/// Messages are immutable, so the address identifies the content. Providers rely on that to encode
/// each message once.
using MessagePtr = std::shared_ptr<const Message>;
using History = std::vector<MessagePtr>;

inline MessagePtr share(Message message) { return std::make_shared<Message>(std::move(message)); }

}  // namespace rein
