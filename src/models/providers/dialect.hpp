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
  std::size_t activity = 0;  ///< Rises with each piece of real output, and not with a keep-alive.
  bool finished = false;     ///< The server said why the reply ended.
  bool closed = false;       ///< The server said that nothing more will come.

  void add_text(std::string_view text);
  void add_reasoning(std::string_view text);
};

/// Folds the frames of one reply into a draft. No I/O.
class Decoder {
 public:
  virtual ~Decoder() = default;
  virtual ModelResult<void> take(json::View frame, ReplyDraft& draft) = 0;

  /// Moves what the decoder still holds into the draft.
  virtual void finish(ReplyDraft& /*draft*/) {}
};

/// One API's spelling of requests and replies. No I/O. It borrows its endpoint.
class Dialect {
 public:
  explicit Dialect(const Endpoint& endpoint) : endpoint_(endpoint) {}
  virtual ~Dialect() = default;

  [[nodiscard]] virtual std::string_view route() const = 0;

  /// A request without its history. The last member is the list to which messages are added.
  [[nodiscard]] virtual json::Object request(const Preamble& preamble) const = 0;

  virtual void encode(const UserMessage& message, bool follows_reply, json::Array& out) const = 0;
  virtual void encode(const AssistantMessage& message, json::Array& out) const = 0;

  /// The results of one reply's calls.
  virtual void encode(std::span<const ToolResult* const> results, json::Array& out) const = 0;

  [[nodiscard]] virtual std::unique_ptr<Decoder> decoder() const = 0;

  /// Whether a request asks for summaries of thinking although the user set no level.
  [[nodiscard]] virtual bool volunteers_summaries(const Preamble& /*preamble*/) const {
    return false;
  }

 protected:
  [[nodiscard]] const Endpoint& endpoint() const { return endpoint_; }

  /// What the provider attached to a message; nothing if another model wrote it, or it is stale.
  [[nodiscard]] json::View native(const AssistantMessage& message) const;

  /// Leaves a note in the place of images that the model cannot see.
  [[nodiscard]] std::string text_with(const std::string& text, std::span<const Image> images) const;
  [[nodiscard]] std::span<const Image> visible(std::span<const Image> images) const;

  /// For APIs whose tool results hold only text: a message that carries their images.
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

/// A call's arguments for the history. Servers refuse malformed ones for ever, so those become
/// `{}`.
json::Object replayed_arguments(const ToolCall& call);

/// Arguments that may have come as a string or as an object.
std::string arguments_text(json::View arguments);

std::string data_url(const Image& image);

/// Tools in the form of chat completions, which Ollama shares.
json::Array function_tools(const std::vector<ToolSpec>& tools);

/// Gives `from`'s value to `to` instead, unless that is set too.
void rename_key(json::Object& object, std::string_view from, std::string_view to);

}  // namespace rein::providers
