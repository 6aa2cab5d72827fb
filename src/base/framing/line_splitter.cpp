#include "base/framing/line_splitter.hpp"

#include <utility>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::framing {

void LineSplitter::feed(std::string_view bytes, const Take& take) {
  while (!bytes.empty()) {
    const std::size_t end = bytes.find('\n');
    const std::string_view part = bytes.substr(0, end);
    if (!skipping_ && held_.size() + part.size() >= limit_) {
      skipping_ = true;
      held_ = std::string();
      take(std::nullopt);
    }
    if (!skipping_) held_ += part;
    if (end == std::string_view::npos) return;
    bytes.remove_prefix(end + 1);
    skipping_ = false;
    const std::string whole = std::exchange(held_, {});
    std::string_view line = whole;
    if (line.starts_with(utf8::bom)) line.remove_prefix(utf8::bom.size());
    if (!trim(line).empty()) take(trim(line));
  }
}

}  // namespace rein::framing
