#include "api/recall.hpp"

#include "base/code_fences.hpp"
#include "base/text.hpp"

namespace rein {

std::string quote(std::span<const Passage> passages) {
  std::string text;
  for (const Passage& passage : passages)
    text += fmt::format("{}\n{}", excerpt(passage.place, 300), fenced(passage.text));
  return std::string(trim(text));
}

}  // namespace rein
