#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "api/provider.hpp"
#include "models/providers/endpoint.hpp"

namespace rein::providers {

/// A reply while it streams in.
struct ReplyDraft {
  const DeltaSink& sink;
  Reply reply;
  /// Incremented for each piece of real output, but not for keep-alives.
  std::size_t activity = 0;
  bool finished = false;  ///< The server said why the reply ended.
  bool closed = false;    ///< The server said that nothing more will come.

  void add_text(std::string_view text);
  void add_reasoning(std::string_view text);
};

/// Accumulates the frames of one reply into a draft. No I/O.
class Decoder {
 public:
  virtual ~Decoder() = default;
  virtual ModelResult<void> take(json::View frame, ReplyDraft& draft) = 0;

  /// Moves what the decoder still holds into the draft.
  virtual void finish(ReplyDraft& /*draft*/) {}
};

/// Encodes requests and decodes replies for one API. No I/O. The endpoint must outlive the dialect.
class Dialect {
 public:
  explicit Dialect(const Endpoint& endpoint) : endpoint_(endpoint) {}
  virtual ~Dialect() = default;

  [[nodiscard]] virtual std::string_view route() const = 0;

  /// Returns a request body without the history. Its last member is the list to add messages to.
  [[nodiscard]] virtual json::Object request(const Preamble& preamble) const = 0;

  /// Returns `request` without the optional fields that the server has refused.
  [[nodiscard]] json::Object accepted_request(const Preamble& preamble) const;

  virtual void encode(const UserMessage& message, bool follows_reply, json::Array& out) const = 0;
  virtual void encode(const AssistantMessage& message, json::Array& out) const = 0;

  /// Encodes the results of one reply's tool calls.
  virtual void encode(std::span<const ToolResult* const> results, json::Array& out) const = 0;

  [[nodiscard]] virtual std::unique_ptr<Decoder> decoder() const = 0;

  /// Whether a request asks for summaries of thinking although the user set no level.
  [[nodiscard]] virtual bool volunteers_summaries(const Preamble& /*preamble*/) const {
    return false;
  }

 protected:
  [[nodiscard]] const Endpoint& endpoint() const { return endpoint_; }

  /// Whether the server has not refused that optional field.
  [[nodiscard]] bool takes(std::string_view field) const {
    return !endpoint_.refused_fields.contains(field);
  }

  /// Returns the provider-specific data attached to a message. Empty if another model wrote the
  /// message, or if the server has rejected that data.
  [[nodiscard]] json::View native(const AssistantMessage& message) const;

  /// Returns `text`, with a note appended if there are images that the model cannot see.
  [[nodiscard]] std::string text_with(const std::string& text, std::span<const Image> images) const;
  [[nodiscard]] std::span<const Image> visible(std::span<const Image> images) const;

  /// Returns a user message that carries the results' images, for APIs with text-only tool results.
  [[nodiscard]] std::optional<UserMessage> images_of(
      std::span<const ToolResult* const> results) const;

 private:
  const Endpoint& endpoint_;
};

std::unique_ptr<Dialect> make_dialect(const Endpoint& endpoint);
std::unique_ptr<Dialect> make_chat_dialect(const Endpoint& endpoint);
std::unique_ptr<Dialect> make_responses_dialect(const Endpoint& endpoint);
std::unique_ptr<Dialect> make_anthropic_dialect(const Endpoint& endpoint);
std::unique_ptr<Dialect> make_ollama_dialect(const Endpoint& endpoint);

/// Returns a call's arguments for the history. Malformed arguments become `{}`, because servers
/// would reject every later request that contains them.
json::Object replayed_arguments(const ToolCall& call);

/// Returns arguments as text, whether they arrived as a string or as an object.
std::string arguments_text(json::View arguments);

std::string data_url(const Image& image);

/// Encodes tools in the chat-completions format, which Ollama also uses.
json::Array function_tools(const std::vector<ToolSpec>& tools);

/// Renames the key `from` to `to`. If both are set, `to` keeps its value.
void rename_key(json::Object& object, std::string_view from, std::string_view to);

}  // namespace rein::providers
