// Commands as frames, for a client of another process's session.

#include "api/command_fields.hpp"
#include "api/command_reader.hpp"

namespace rein {
namespace {

struct CommandFieldWriter {
  json::Object frame;

  template <class T>
  void required(std::string_view key, const T& value) {
    if constexpr (std::is_enum_v<T>)
      frame[key] = name_of(value);
    else
      frame[key] = value;
  }

  void optional(std::string_view key, const auto& value) { required(key, value); }
  void optional(std::string_view key, const std::vector<std::string>& texts) {
    frame[key] = json::strings(texts);
  }
  void optional(std::string_view key, const std::vector<Image>& images) {
    json::Array& uploads = frame[key].emplace_array();
    for (const Image& image : images) uploads.emplace_back(json::Object{{"data", image.data}});
  }

  void flag(std::string_view key, bool on, const char* if_off, const char* if_on) {
    frame[key] = on ? if_on : if_off;
  }

  void id(std::string_view key, const std::string& id) { json::set_if(frame, key, id); }

  static void manual(const command::Slash& /*slash*/) {}
  void manual(const command::Answer& answer) {
    if (!answer.only_words) required("decision", answer.decision);
  }
};

struct CommandWriter {
  using Frame = std::optional<json::Object>;

  template <class Listed>
  Frame operator()(const Listed& command) const {
    CommandFieldWriter writer{{{"type", wire::CommandFields<Listed>::type}}};
    wire::CommandFields<Listed>::visit(writer, command);
    return std::move(writer.frame);
  }

  Frame operator()(const command::Request& request) const {
    return std::visit(*this, request.what);
  }

  Frame operator()(const ToolCall& call) const {
    if (call.name != "agent") return std::nullopt;
    json::Object frame = parse_arguments(call).value_or(json::Object());
    if (const json::Value* id = frame.if_contains("id")) frame["agent_id"] = json::Value(*id);
    frame.erase("id");
    frame["type"] = "agent";
    return frame;
  }

  Frame operator()(command::LoadHistory /*load*/) const { return std::nullopt; }
  Frame operator()(command::Attend /*attend*/) const { return std::nullopt; }
};

}  // namespace

std::optional<json::Object> to_frame(const Command& command) {
  const auto* prompt = std::get_if<command::Prompt>(&command);
  if (prompt != nullptr && prompt->first_call) return std::nullopt;
  return std::visit(CommandWriter{}, command);
}

}  // namespace rein
