#include <filesystem>

#include "base/os/files.hpp"
#include "base/text.hpp"
#include "models/local/engine_choice.hpp"
#include "models/local/model_catalog.hpp"
#include "models/providers/call_assembler.hpp"
#include "models/providers/reply_reader.hpp"
#include "models/providers/server_errors.hpp"
#include "support.hpp"

namespace rein::providers {
namespace {

using namespace std::chrono_literals;
using json::View;

Endpoint endpoint_of(std::string_view provider) {
  return make_endpoint({.provider = std::string(provider), .base_url = "http://127.0.0.1:1/v1"}, {})
      .value();
}

/// The reply as the shared cases spell it, from bytes that arrive `step` at a time.
json::Value outcome(std::string_view provider, std::string_view bytes, std::size_t step) {
  const Endpoint endpoint = endpoint_of(provider);
  std::string streamed;
  const DeltaSink sink = [&](DeltaKind kind, std::string_view text) {
    streamed += kind == DeltaKind::text ? text : "";
  };
  ReplyReader reader(make_dialect(endpoint)->decoder(), sink);
  for (std::size_t at = 0; at < bytes.size(); at += step) reader.feed(bytes.substr(at, step));
  const auto reply = reader.finish();
  if (!reply || reply->call_cut)
    return json::Object{{"text", ""}, {"calls", json::Array()}, {"error", true}};
  EXPECT_EQ(streamed, reply->message.text);
  json::Array calls;
  for (const ToolCall& call : reply->message.calls)
    calls.emplace_back(
        json::Object{{"name", call.name}, {"arguments", parse_arguments(call).value()}});
  return json::Object{{"text", reply->message.text}, {"calls", calls}, {"error", false}};
}

void expect_cases(const std::string& path) {
  const std::string text = os::read_file(path).value();
  ASSERT_FALSE(split_lines(text).empty());
  for (const std::string_view line : split_lines(text)) {
    const json::Value value = parsed(line);
    const View one(value);
    std::string bytes;
    for (const View chunk : one["chunks"].items()) bytes += chunk.text();
    for (const std::size_t step : {bytes.size(), 1UL, 7UL})
      EXPECT_EQ(
          json::dump(outcome(one["provider"] ? one["provider"].text() : "openai", bytes, step)),
          json::dump(one["expect"].value()))
          << one["id"].text() << " in steps of " << step;
  }
}

TEST(ReplyReader, GivesEachStreamsExpectedResultWholeAndByteByByte) {
  expect_cases(REIN_TESTS_DIR "/cases/openai-streams.jsonl");
}

TEST(ReplyReader, ReadsTheRecordedRepliesOfRealServers) {
  expect_cases(REIN_TESTS_DIR "/fixtures/llama-server.jsonl");
  expect_cases(REIN_TESTS_DIR "/fixtures/ollama.jsonl");
}

TEST(ReplyReader, TakesTheLooserFormsThatServersSend) {
  const auto text_of = [](std::string_view bytes) {
    return View(outcome("openai", bytes, 1))["text"].string();
  };
  EXPECT_EQ(text_of(R"({"choices":[{"message":{"content":"unstreamed"},"finish_reason":"stop"}]})"),
            "unstreamed");
  EXPECT_EQ(text_of("data: {\"choices\":[{\"delta\":{\"content\":\"joined\"}}]}\ndata: [DONE]\n"),
            "joined");
  EXPECT_EQ(text_of("data: "
                    "{\"error\":null,\"choices\":[{\"delta\":{\"content\":[{\"type\":\"thinking\","
                    "\"thinking\":"
                    "[{\"text\":\"no\"}]},{\"type\":\"text\",\"text\":\"listed\"}],\"tool_calls\":"
                    "null}}]}\r\rdata: [DONE]"),
            "listed");
}

TEST(ReplyReader, NeverSkipsAGarbledFrame) {
  EXPECT_TRUE(View(outcome("openai", "data: {\"choi\n\ndata: [DONE]\n\n", 1))["error"].is_true());
}

TEST(Responses, AFailureIsJudgedByItsErrorAndNotByThePromptBesideIt) {
  const auto kind = [](std::string_view code) {
    const Endpoint endpoint = endpoint_of("responses");
    const DeltaSink sink = [](DeltaKind, std::string_view) {};
    ReplyReader reader(make_dialect(endpoint)->decoder(), sink);
    reader.feed(fmt::format(R"(data: {{"type":"response.failed","response":{{"instructions":)"
                            R"("rate limit; prompt is too long","error":{{"code":"{}"}}}}}})"
                            "\n\n",
                            code));
    return reader.finish().error().kind;
  };
  EXPECT_EQ(kind("server_error"), ModelError::Kind::transient);
  EXPECT_EQ(kind("context_length_exceeded"), ModelError::Kind::overflow);
  EXPECT_EQ(kind("invalid_prompt"), ModelError::Kind::fatal);
}

TEST(Responses, AnEditedReplyGoesBackWithoutItsOldText) {
  const Endpoint endpoint = endpoint_of("responses");
  const AssistantMessage message{
      .text = "new",
      .model = endpoint.info.id(),
      .native = parsed(R"([{"type":"reasoning"},{"role":"assistant","content":"old","phase":"p"},)"
                       R"({"role":"assistant","content":"older"}])"),
      .edited = true};
  json::Array sent;
  make_dialect(endpoint)->encode(message, sent);
  EXPECT_EQ(json::dump(sent),
            R"([{"type":"reasoning"},{"role":"assistant","content":"new","phase":"p"}])");
}

TEST(FrameParser, GivesTheSameFramesWhereverTheBytesAreSplit) {
  constexpr std::string_view bytes =
      "\xEF\xBB\xBF: ping\r\nevent: delta\r\ndata: café\r\ndata:  ok\r\n\r\n{\"a\":1}\nerror: "
      "bad\n{\n\"b\":2\n}";
  const std::vector<framing::StreamEvent> want{
      {"delta", "café\n ok"}, {"", "{\"a\":1}"}, {"error", "bad"}, {"", "{\"b\":2}"}};
  for (std::size_t cut = 0; cut <= bytes.size(); ++cut) {
    framing::StreamParser parser;
    std::vector<framing::StreamEvent> got;
    parser.feed(bytes.substr(0, cut), got);
    parser.feed(bytes.substr(cut), got);
    parser.finish(got);
    EXPECT_EQ(got, want) << "split at byte " << cut;
  }
}

struct Fragment {
  int index;  ///< -1 for none.
  const char* id;
  const char* name;
  const char* arguments;
};

std::string assembled(std::initializer_list<Fragment> fragments) {
  CallAssembler assembler;
  for (const Fragment& one : fragments) {
    json::Object piece{
        {"id", one.id},
        {"function", json::Object{{"name", one.name}, {"arguments", one.arguments}}}};
    if (one.index >= 0) piece["index"] = one.index;
    assembler.add(json::Value(piece));
  }
  std::vector<std::string> calls;
  for (const ToolCall& call : assembler.take()) calls.push_back(call.name + call.arguments);
  return join(calls, " ");
}

TEST(CallAssembler, JoinsOneCallWhateverItsFragmentsClaim) {
  EXPECT_EQ(assembled({{0, "a", "f", "{\"x\""}, {0, "b", "", ":1"}, {0, "c", "f", "}"}}),
            "f{\"x\":1}");
  EXPECT_EQ(assembled({{0, "", "f", ""}, {0, "", "f", "{\"x\":"}, {0, "", "f", "{}}"}}),
            "f{\"x\":{}}");
  EXPECT_EQ(assembled({{0, "a", "f", "{\"x\""}, {1, "", "", ":1}"}}), "f{\"x\":1}");
  EXPECT_EQ(assembled({{0, "a", "", ""}, {0, "", "f", "{\"x\":1}"}, {0, "a", "f", "{\"x\":1}"}}),
            "f{\"x\":1}");
  EXPECT_EQ(assembled({{0, "a", "f", "{}"}, {0, "", "", "{\"x\":1}"}}), "f{\"x\":1}");
}

TEST(CallAssembler, LooksBackOverOnlyTheLatestCalls) {
  providers::CallAssembler assembler;
  for (int index = 0; index < 300; ++index)
    assembler.add(json::Value{{"index", index}, {"function", {{"name", "f"}, {"arguments", "{"}}}});
  assembler.add(json::Value{{"index", 44}, {"function", json::Object{{"arguments", "}"}}}});
  assembler.add(json::Value{{"index", 43}, {"function", json::Object{{"arguments", "}"}}}});
  const std::vector<ToolCall> calls = assembler.take();
  EXPECT_EQ(calls.at(44).arguments, "{}");
  EXPECT_EQ(calls.at(43).arguments, "{");
}

TEST(CallAssembler, PartsCallsThatShareAnIndexOrAnId) {
  EXPECT_EQ(assembled({{0, "", "f", "{\"x\":1}"}, {0, "", "f", "{\"x\":2}"}}),
            "f{\"x\":1} f{\"x\":2}");
  EXPECT_EQ(assembled({{0, "a", "f", "{"}, {1, "a", "f", "{"}, {0, "", "", "}"}, {1, "", "", "}"}}),
            "f{} f{}");
  EXPECT_EQ(assembled({{-1, "a", "f", "{"}, {-1, "b", "g", "{}"}, {-1, "a", "", "}"}}), "f{} g{}");
  EXPECT_EQ(assembled({{0, "a", "f", "{}"}, {0, "a", "g", "{}"}}), "f{} g{}");
}

TEST(Failure, KnowsEachServersWordsForAnOverflow) {
  for (const auto& [said, window] : std::initializer_list<std::pair<const char*, std::size_t>>{
           {R"({"error":{"type":"exceed_context_size_error","n_prompt_tokens":9000,"n_ctx":8192}})",
            8192},
           {"prompt too long; exceeded max context length by 5 tokens", 0},
           {"input is longer than the context length", 0},
           {"no user query found in messages", 0},
           {"Trying to keep the first 6547 tokens. The model is loaded with context length of only "
            "4096",
            4096},
           {"The number of tokens to keep is greater than the context length", 0},
           {"Cannot truncate prompt with n_keep (5000) >= n_ctx (4096)", 0},
           {"This model's Maximum Context Length is 32768 tokens", 32768},
           {"Your input exceeds the context window of this model", 0},
           {R"({"error":{"code":"context_length_exceeded"}})", 0},
           {"prompt is too long: 201000 tokens > 200000 maximum", 200000},
           {"The input token count (9) exceeds the maximum number of tokens allowed (8)", 8},
           {"Please reduce the length of the messages or completion", 0},
           {"This model's maximum prompt length is 131072", 131072},
       }) {
    const ModelError failure = http_failure(endpoint_of("openai"), {.status = 400}, said);
    EXPECT_EQ(failure.kind, ModelError::Kind::overflow) << said;
    EXPECT_EQ(failure.window, window) << said;
  }
}

TEST(Failure, RetriesOnlyWhatMayPass) {
  const auto retried = [](int status, const char* body) {
    return http_failure(endpoint_of("openai"), {.status = status}, body).kind ==
           ModelError::Kind::transient;
  };
  EXPECT_TRUE(retried(429, "reduce the length of the messages, or wait"));
  EXPECT_TRUE(retried(500, "error parsing tool call: raw='{'"));
  EXPECT_TRUE(retried(400, R"({"error":{"code":"tool_use_failed"}})"));
  EXPECT_FALSE(retried(429, R"({"error":{"code":"insufficient_quota"}})"));
  EXPECT_FALSE(retried(500, "tools param requires --jinja flag"));
  EXPECT_FALSE(retried(400, "bad temperature"));
}

TEST(Failure, ReadsRetryAfterInEachForm) {
  const WallTime now{784'111'777s};
  const auto wait = [&](const char* name, const char* value) {
    return retry_after({.headers = {{name, value}}}, now);
  };
  EXPECT_EQ(wait("retry-after", "2"), 2s);
  EXPECT_EQ(wait("retry-after-ms", "250"), 250ms);
  EXPECT_EQ(wait("retry-after", "Sun, 06 Nov 1994 08:49:40 GMT"), 3s);
  EXPECT_EQ(wait("retry-after", "Sun, 06 Nov 1994 08:00:00 GMT"), 0s);
  EXPECT_EQ(wait("retry-after", "soon"), std::nullopt);
}

TEST(LocalCatalog, PicksByMemoryAndCores) {
  const auto pick = [](std::uint64_t gib, unsigned cores, bool gpu = false) {
    return local::picks_for({.memory = gib << 30U, .cores = cores, .nvidia_gpu = gpu}).front().name;
  };
  EXPECT_EQ(pick(32, 16), "qwen3.5-9b");
  EXPECT_EQ(pick(32, 2, true), "qwen3.5-9b");
  EXPECT_EQ(pick(8, 16), "qwen3.5-4b");
  EXPECT_EQ(pick(32, 2), "qwen3.5-2b");
  EXPECT_EQ(pick(2, 8), "qwen3-0.6b");
  EXPECT_EQ(pick(1, 1), "smollm2-360m");
}

TEST(LocalEngine, TriesAGpuBuildFirstWhereThereIsAGpu) {
  const auto specs = [](const os::SystemResources& machine) {
    return join(local::conda_specs("ollama", machine), " ");
  };
  EXPECT_EQ(specs({.nvidia_gpu = true}), "ollama=*=cuda* ollama=*=cpu*");
  EXPECT_EQ(specs({.other_gpu = true}), "ollama=*=cpu*");  // conda-forge has no Vulkan build.
  EXPECT_EQ(specs({}), "ollama=*=cpu*");
}

}  // namespace
}  // namespace rein::providers
