// Commands as frames, for a client of another process's session.

#include "api/command_reader.hpp"

namespace rein {
namespace {

using json::Object;
using Frame = std::optional<Object>;

struct CommandWriter {
  Frame operator()(const command::Prompt& prompt) const {
    if (prompt.first_call) return std::nullopt;
    json::Array images;
    for (const Image& image : prompt.images) images.emplace_back(Object{{"data", image.data}});
    return Object{{"type", "prompt"},
                  {"text", prompt.text},
                  {"images", std::move(images)},
                  {"task", prompt.task},
                  {"mode", prompt.steer ? "steer" : "queue"}};
  }

  Frame operator()(const command::Request& request) const {
    return std::visit(*this, request.what);
  }

  Frame operator()(const command::Slash& slash) const {
    Frame frame = (*this)(command::Prompt{slash.text, slash.images, slash.steer});
    (*frame)["type"] = "command";
    return frame;
  }

  Frame operator()(const command::AddNote& note) const {
    return Object{{"type", "note"}, {"text", note.text}};
  }
  Frame operator()(const command::Advice& advice) const {
    return Object{{"type", "advice"}, {"text", advice.text}};
  }
  Frame operator()(command::LoadHistory /*load*/) const { return std::nullopt; }

  Frame operator()(const ToolCall& call) const {
    if (call.name != "agent") return std::nullopt;
    Object frame = parse_arguments(call).value_or(Object());
    if (const json::Value* id = frame.if_contains("id")) frame["agent_id"] = json::Value(*id);
    frame.erase("id");
    frame["type"] = "agent";
    return frame;
  }

  Frame operator()(const command::Answer& answer) const {
    Object frame{{"type", "answer"}, {"ask_id", answer.ask_id}, {"text", answer.text}};
    if (!answer.only_words) frame["decision"] = name_of(answer.decision);
    return frame;
  }

  Frame operator()(const command::Ask& ask) const {
    return Object{{"type", "ask"},
                  {"prompt", ask.prompt},
                  {"options", json::strings(ask.choices)},
                  {"multiple", ask.multiple}};
  }

  Frame operator()(const command::PanelKey& key) const {
    return Object{{"type", "panel_key"}, {"key", key.key}, {"text", key.text}};
  }
  Frame operator()(command::SetMode set) const {
    return Object{{"type", "set_mode"}, {"mode", name_of(set.mode)}};
  }
  Frame operator()(command::SetPlanning set) const {
    return Object{{"type", "set_plan"}, {"on", set.on}};
  }
  Frame operator()(command::Attend /*attend*/) const { return std::nullopt; }
  Frame operator()(const command::Withdraw& withdraw) const {
    return Object{{"type", "withdraw"}, {"text", withdraw.text}};
  }
  Frame operator()(const command::Cancel& cancel) const {
    Object frame{{"type", "cancel"}};
    json::set_if(frame, "command_id", cancel.command_id);
    return frame;
  }
  Frame operator()(command::Compact /*plain*/) const { return Object{{"type", "compact"}}; }
  Frame operator()(command::Clear /*plain*/) const { return Object{{"type", "clear"}}; }
  Frame operator()(command::Shutdown /*plain*/) const { return Object{{"type", "shutdown"}}; }
};

}  // namespace

std::optional<json::Object> to_frame(const Command& command) {
  return std::visit(CommandWriter{}, command);
}

}  // namespace rein
