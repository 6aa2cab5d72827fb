#include "models/providers/call_assembler.hpp"

#include <ranges>

#include "base/text.hpp"
#include "models/providers/dialect.hpp"

namespace rein::providers {
namespace {

bool is_whole(std::string_view arguments) {
  return trim(arguments).ends_with('}') && json::parse(arguments).has_value();
}

/// Whether `piece` continues `call` rather than starting a new one.
bool continues(const ToolCall& call, const ToolCall& piece) {
  if (piece.name.empty() || call.name.empty()) return true;
  if (piece.name != call.name) return false;
  const bool opens_object = trim(piece.arguments).starts_with('{');
  if (!piece.id.empty() && piece.id == call.id)
    return !opens_object || !is_whole(call.arguments) || piece.arguments == call.arguments;
  if (is_whole(call.arguments)) return false;
  return piece.id.empty() || (!call.arguments.empty() && !opens_object);
}

}  // namespace

CallAssembler::Slot* CallAssembler::candidate(const Slot& piece) {
  // Search only recent calls, to avoid quadratic time. No server keeps more open at once.
  const auto recent = std::views::reverse(slots_) | std::views::take(256);
  for (Slot& slot : recent) {
    const bool same_id = !piece.call.id.empty() && slot.call.id == piece.call.id;
    if (same_id && (!piece.index || slot.index == piece.index)) return &slot;
  }
  for (Slot& slot : recent)
    if (!piece.index || slot.index == piece.index) return &slot;
  // A new index without a name or id continues the last call: some servers number the fragments.
  const bool bare = piece.call.name.empty() && piece.call.id.empty();
  return bare && !slots_.empty() ? &slots_.back() : nullptr;
}

void CallAssembler::add(json::View fragment) {
  Slot piece{.index = fragment["index"].number(),
             .call = {.id = std::string(trim(fragment["id"].text())),
                      .name = std::string(trim(fragment["function"]["name"].text())),
                      .arguments = arguments_text(fragment["function"]["arguments"]),
                      .native = fragment["extra_content"].value()}};
  Slot* slot = candidate(piece);
  if (slot == nullptr || !continues(slot->call, piece.call)) {
    slots_.push_back(std::move(piece));
    return;
  }
  ToolCall& call = slot->call;
  if (call.id.empty()) call.id = piece.call.id;
  if (call.name.empty()) call.name = piece.call.name;
  if (call.native.is_null()) call.native = piece.call.native;
  // Some servers repeat the complete arguments at the end, and some start with an empty object.
  if (piece.call.arguments == call.arguments && is_whole(call.arguments)) return;
  if (call.arguments == "{}" && piece.call.arguments.starts_with('{')) call.arguments.clear();
  call.arguments += piece.call.arguments;
}

std::vector<ToolCall> CallAssembler::take() {
  std::vector<ToolCall> calls;
  for (Slot& slot : slots_)
    if (!slot.call.name.empty() || !slot.call.arguments.empty())
      calls.push_back(std::move(slot.call));
  return calls;
}

}  // namespace rein::providers
