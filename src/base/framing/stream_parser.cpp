#include "base/framing/stream_parser.hpp"

#include <utility>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::framing {

void StreamParser::feed(std::string_view bytes, std::vector<StreamEvent>& out) {
  while (!bytes.empty()) {
    if (std::exchange(after_cr_, false) && bytes[0] == '\n') bytes.remove_prefix(1);
    const auto end = bytes.find_first_of("\r\n");
    line_ += bytes.substr(0, end);
    if (end == std::string_view::npos) return;
    after_cr_ = bytes[end] == '\r';
    bytes.remove_prefix(end + 1);
    take_line(line_, out);
    line_.clear();
  }
}

void StreamParser::finish(std::vector<StreamEvent>& out) {
  take_line(std::exchange(line_, {}), out);
  dispatch(out);
  if (!document_.empty()) out.push_back({.data = std::exchange(document_, {})});
}

void StreamParser::take_line(std::string_view line, std::vector<StreamEvent>& out) {
  if (std::exchange(at_start_, false) && line.starts_with(utf8::bom))
    line.remove_prefix(utf8::bom.size());
  if (take_json(line, out)) return;
  if (line.empty()) {
    dispatch(out);
    return;
  }
  const auto colon = line.find(':');
  const std::string_view field = line.substr(0, colon);
  std::string_view value = colon == std::string_view::npos ? "" : line.substr(colon + 1);
  if (value.starts_with(' ')) value.remove_prefix(1);

  if (field == "event") {
    event_.name = value;
  } else if (field == "data") {
    if (std::exchange(has_data_, true)) event_.data += '\n';
    event_.data += value;
  } else if (field == "id") {
    id_ = value;
  } else if (field == "retry") {
    retry_ = parse_integer(value);
  } else if (field == "error") {
    dispatch(out);
    out.push_back({.name = "error", .data = std::string(value)});
  }
}

bool StreamParser::take_json(std::string_view line, std::vector<StreamEvent>& out) {
  if (!document_.empty()) {
    document_ += line;
    return true;
  }
  if (!line.starts_with('{') && !line.starts_with('[')) return false;
  dispatch(out);
  if (trim(line).ends_with(line[0] == '{' ? '}' : ']'))
    out.push_back({.data = std::string(line)});
  else
    document_ = line;
  return true;
}

void StreamParser::dispatch(std::vector<StreamEvent>& out) {
  last_id_ = id_;
  StreamEvent event = std::exchange(event_, {});
  if (std::exchange(has_data_, false)) out.push_back(std::move(event));
}

}  // namespace rein::framing
