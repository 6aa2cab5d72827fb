#include "api/session_store.hpp"

#include <algorithm>

namespace rein {

std::vector<std::uint64_t> Tree::way_to(std::uint64_t id) const {
  std::vector<std::uint64_t> ids;
  for (; id != 0; id = nodes.at(id).parent) ids.push_back(id);
  std::ranges::reverse(ids);
  return ids;
}

std::vector<Entry> Tree::conversation() const {
  std::vector<Entry> entries;
  for (const std::uint64_t id : way_to(head)) entries.push_back(nodes.at(id).entry);
  return entries;
}

}  // namespace rein
