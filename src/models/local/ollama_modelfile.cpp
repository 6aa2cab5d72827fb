#include "models/local/ollama_modelfile.hpp"

#include <cstring>

#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rein::local {
namespace {

/// The template parts that differ between ChatML models.
struct ChatMl {
  std::string_view how_to_call;
  std::string_view calls;
  std::string_view result;
  /// Starts a reply with thinking off. Empty if the model never thinks.
  std::string empty_thought;
};

/// The template leaves a final assistant message open, so that the model continues it.
json::Object recipe(const ChatMl& form) {
  std::string text = R"(<|im_start|>system
{{ .System }}{{ if .Tools }}

You have access to the following tools:
<tools>[{{ range $i, $tool := .Tools }}{{ if $i }}, {{ end }}{{ json $tool.Function }}{{ end }}]</tools>

To call a tool, reply in this format:
@HOW_TO_CALL{{ end }}<|im_end|>
{{ range $at, $message := .Messages }}{{ $last := eq (len (slice $.Messages $at)) 1 }}{{ if eq .Role "user" }}<|im_start|>user
{{ .Content }}<|im_end|>
{{ else if eq .Role "tool" }}<|im_start|>user
@RESULT<|im_end|>
{{ else if eq .Role "assistant" }}<|im_start|>assistant
@THOUGHT@NO_THOUGHT{{ .Content }}{{ if .ToolCalls }}@CALLS{{ end }}{{ if not $last }}<|im_end|>
{{ end }}{{ end }}{{ if and $last (ne .Role "assistant") }}<|im_start|>assistant
@NO_THOUGHT{{ end }}{{ end }})";
  const bool thinks = !form.empty_thought.empty();
  text = replace_all(text, "@HOW_TO_CALL", form.how_to_call);
  text = replace_all(text, "@RESULT", form.result);
  text = replace_all(text, "@CALLS", form.calls);
  // Ollama infers thinking support, and the tags for it, from the text around `.Thinking`.
  text = replace_all(
      text, "@THOUGHT",
      thinks ? "{{ if and $.Think .Thinking }}<think>{{ .Thinking }}</think>{{ end }}" : "");
  text = replace_all(text, "@NO_THOUGHT",
                     thinks ? "{{ if not $.Think }}" + form.empty_thought + "{{ end }}" : "");
  return {{"template", text},
          {"parameters", json::Object{{"stop", json::Array{"<|im_start|>", "<|im_end|>"}},
                                      {"num_predict", thinks ? 8192 : 2048}}}};
}

/// Reads a string from a GGUF header: the key is followed by a 4-byte type, an 8-byte length and
/// the text.
std::string_view text_in(std::string_view header, std::string_view key) {
  const auto at = header.find(key);
  std::uint64_t size = 0;
  const std::size_t start = at + key.size() + 4 + sizeof size;
  if (at == std::string_view::npos || start > header.size()) return {};
  std::memcpy(&size, header.substr(start - sizeof size).data(), sizeof size);
  return header.substr(start, size);
}

}  // namespace

std::optional<json::Object> modelfile_for_gguf(const std::string& path) {
  const std::string header = os::read_range(path, 0, 24 * limits::mib).value_or("");
  // Qwen3.5 writes calls in XML, for which Ollama has a built-in renderer and parser.
  if (text_in(header, "general.architecture").starts_with("qwen35"))
    return json::Object{{"renderer", "qwen3.5"}, {"parser", "qwen3.5"}};
  const std::string_view jinja = text_in(header, "tokenizer.chat_template");
  if (!jinja.contains("<|im_start|>") || jinja.contains("<|im_sep|>")) return std::nullopt;
  ChatMl form{.how_to_call =
                  "<tool_call>\n"
                  R"({"name": "func_name", "arguments": {"argument1": "value1"}})"
                  "\n</tool_call>",
              .calls =
                  "{{ range .ToolCalls }}<tool_call>\n"
                  R"({"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}})"
                  "\n</tool_call>{{ end }}",
              .result = jinja.contains("<tool_response>")
                            ? "<tool_response>\n{{ .Content }}\n</tool_response>"
                            : "{{ .Content }}"};
  if (jinja.contains("<think>"))
    form.empty_thought =
        jinja.contains(R"(</think>\n\n)") ? "<think>\n\n</think>\n\n" : "<think>\n\n</think>\n";
  return recipe(form);
}

/// SmolLM2's own template has no tools, but the model was trained on calls in this form.
json::Object modelfile_for_smollm2() {
  return recipe(
      {.how_to_call =
           R"(<tool_call>[{"name": "func_name", "arguments": {"argument1": "value1"}}]</tool_call>)",
       .calls =
           R"(<tool_call>[{{ range $i, $call := .ToolCalls }}{{ if $i }}, {{ end }})"
           R"({"name": "{{ $call.Function.Name }}", "arguments": {{ $call.Function.Arguments }}})"
           R"({{ end }}]</tool_call>)",
       .result = "The tool has run. Its output:\n{{ .Content }}\n\nWhat was the outcome? Answer in "
                 "one plain sentence, unless my request needs another tool."});
}

}  // namespace rein::local
