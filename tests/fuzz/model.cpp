// What a model or its server sends.

#include <algorithm>

#include "base/utf8.hpp"
#include "fuzz.hpp"
#include "harness/text_calls/call_finder.hpp"
#include "models/providers/reply_reader.hpp"
#include "storage/session_format.hpp"

namespace rein::fuzz {
namespace {

struct Heard {
  std::string text;
  std::string reasoning;
  std::optional<AssistantMessage> message;
  StopReason stop{};
  Error error;
  bool operator==(const Heard&) const = default;
};

Heard hear(const providers::Dialect& dialect, const std::vector<std::string>& pieces) {
  Heard heard;
  const DeltaSink sink = [&](DeltaKind kind, std::string_view delta) {
    require(is_utf8(delta), "a delta is UTF-8");
    (kind == DeltaKind::text ? heard.text : heard.reasoning) += delta;
  };
  providers::ReplyReader reader(dialect.decoder(), sink);
  for (const std::string& piece : pieces) reader.feed(piece);
  if (const auto reply = reader.finish()) {
    heard.message = reply->message;
    heard.stop = reply->stop;
  } else {
    heard.error = reply.error().error;
  }
  return heard;
}

void reply(std::string_view provider, std::string_view input) {
  const providers::Endpoint endpoint{.preset = providers::find_preset(provider)};
  const auto dialect = providers::make_dialect(endpoint);
  Heard heard = hear(*dialect, {std::string(input)});
  require(heard == hear(*dialect, pieces_of(input)), "a reply is the same wherever it is split");
  require(is_utf8(heard.error.text()), "an error is UTF-8");
  if (!heard.message) return;

  AssistantMessage& message = *heard.message;
  require(message.calls.empty() != (heard.stop == StopReason::tool_use), "calls mean tool_use");
  // Only the model that wrote them gets its native parts back.
  message.model = endpoint.info.id();
  json::Array request;
  dialect->encode(message, request);

  const auto stored = storage::parse_transcript(
      storage::header_line({}) + storage::entry_line(share(message), 1, 0, ""), "");
  require(stored && stored->entries.size() == 1, "a reply that was stored can be read");
}

const Target chat("chat", "models/providers/openai_chat.cpp",
                  [](std::string_view input) { reply("openai", input); });
const Target responses("responses", "models/providers/openai_responses.cpp",
                       [](std::string_view input) { reply("responses", input); });
const Target anthropic("anthropic", "models/providers/anthropic.cpp",
                       [](std::string_view input) { reply("anthropic", input); });
const Target ollama("ollama", "models/providers/ollama.cpp",
                    [](std::string_view input) { reply("ollama", input); });

ToolSpec tool(const char* name, std::string_view parameters) {
  return {.name = name, .parameters = json::parse(parameters).value()};
}

void written_calls(std::string_view input) {
  static const std::vector offered{
      tool("bash", R"({"properties":{"command":{"type":"string"},"timeout":{"type":"number"}}})"),
      tool("read", R"({"properties":{"path":{"type":"string"},"limit":{"type":"integer"}}})"),
      tool("write", R"({"properties":{"path":{"type":"string"},"content":{"type":"string"}}})")};
  // The text has come through JSON.
  const std::string text = utf8::repair(input);
  const text_calls::Recovered found = text_calls::recover(text, offered);
  require(is_utf8(found.prose) && is_utf8(found.reasoning), "no character is cut");
  require(found.problem.empty() || found.calls.empty(), "a problem drops all calls");
  for (const ToolCall& call : found.calls) {
    require(std::ranges::count(offered, call.name, &ToolSpec::name) == 1, "its tool is offered");
    require(parse_arguments(call).has_value(), "a call's arguments are an object");
  }
  const std::size_t doubt = text_calls::first_possible_call(text, 0);
  require(is_utf8(text.substr(0, doubt)), "what is shown early ends with a whole character");
}
const Target recovered("recovery", "harness/text_calls/*.cpp", written_calls);

}  // namespace
}  // namespace rein::fuzz
