#include "api/frame_line.hpp"

#include "base/limits.hpp"
#include "base/utf8.hpp"

namespace rein {
namespace {

void cut(json::Value& value, std::size_t most) {
  if (auto* text = value.if_string()) {
    text->resize(utf8::head(*text, most).size());
  } else if (auto* items = value.if_array()) {
    if (items->size() > most) items->resize(most);
    for (json::Value& item : *items) cut(item, most);
  } else if (auto* members = value.if_object()) {
    while (members->size() > most) members->erase(members->end() - 1);
    for (auto& member : *members) cut(member.value(), most);
  }
}

}  // namespace

std::string frame_line(json::Value frame) {
  constexpr std::size_t least = 64;  // No name or id is as long.
  std::string line = json::dump(frame);
  for (std::size_t most = limits::mib; line.size() + 1 >= limits::frame; most /= 4) {
    for (auto& member : frame.get_object()) {
      if (most < least && member.value().is_structured()) member.value() = nullptr;
      cut(member.value(), std::max(most, least));
    }
    frame.get_object()["truncated"] = true;
    line = json::dump(frame);
  }
  return line += '\n';
}

}  // namespace rein
