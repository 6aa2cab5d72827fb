#include "policy/extensions/encoded_event.hpp"

#include "api/frame_line.hpp"
#include "base/text.hpp"
#include "policy/extensions/zot_arguments.hpp"

namespace rein::extensions {

bool is_lifecycle_event(std::string_view name) {
  return is_among(
      name,
      "session_start session_end user_prompt_submit turn_start assistant_message tool_call "
      "turn_end "
      "tool_confirmation_requested permission_decision tool_result pre_compact post_compact "
      "subagent_start subagent_stop");
}

const QueuedMessage& EncodedEvent::queued(bool control) {
  std::optional<QueuedMessage>& form = forms_.at(control ? 1 : 0);
  if (form) return *form;
  json::Object frame = to_frame(session_, numbered_);
  frame["sequence"] = sequence_;
  if (control)
    frame["session_sequence"] = numbered_.sequence;
  else if (json::Value* arguments = frame.if_contains("tool_args"))
    *arguments = to_zot(frame.at("tool_name").get_string(), std::move(*arguments));
  return form.emplace(is_live(numbered_.event) ? QueuedMessage{.delta = std::move(frame)}
                                               : QueuedMessage::of(frame_line(std::move(frame))));
}

}  // namespace rein::extensions
