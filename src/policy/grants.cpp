#include "policy/grants.hpp"

#include <algorithm>
#include <ranges>

#include "base/os/files.hpp"

namespace rein::policy {

Grants::Grants(const std::vector<std::string>& saved, Storage storage)
    : storage_(std::move(storage)) {
  for (const std::string& rule : saved) grants_[rule] = Span::always;
}

Result<> Grants::add(const std::vector<std::string>& rules, Span span) {
  const std::scoped_lock lock(mutex_);
  Result<> saved = span == Span::always && storage_.save ? storage_.save(rules) : Result<>();
  for (const std::string& rule : rules) {
    Span& held = grants_[rule];
    if (saved) held = std::max(held, span);
  }
  ++version_;
  return saved;
}

Result<> Grants::revoke(const std::string& rule) {
  const std::scoped_lock lock(mutex_);
  if (storage_.remove) REIN_TRY(storage_.remove(rule));
  grants_.erase(rule);
  ++version_;
  return {};
}

void Grants::reload() {
  const std::scoped_lock lock(mutex_);
  const auto saved = storage_.load ? storage_.load() : fail("nothing is saved");
  if (!saved) return;
  std::map<std::string, Span> now = grants_;
  std::erase_if(now, [](const auto& grant) { return grant.second == Span::always; });
  for (const std::string& rule : *saved) now[rule] = Span::always;
  if (std::exchange(grants_, now) != now) ++version_;
}

bool Grants::has(const std::string& rule) const {
  const std::scoped_lock lock(mutex_);
  return grants_.contains(rule);
}

std::map<std::string, Grants::Span> Grants::all() const {
  const std::scoped_lock lock(mutex_);
  return grants_;
}

std::vector<std::string> Grants::values(std::string_view kind) const {
  const std::string opening = fmt::format("{}(", kind);
  std::vector<std::string> found;
  const std::scoped_lock lock(mutex_);
  for (const std::string& rule : std::views::keys(grants_))
    if (rule.starts_with(opening) && rule.ends_with(')'))
      found.push_back(rule.substr(opening.size(), rule.size() - opening.size() - 1));
  return found;
}

std::vector<std::string> Grants::folders() const {
  std::vector<std::string> found = values("folder");
  // A folder that has since become a link is not the one that was granted.
  std::erase_if(found, [](const std::string& path) {
    return os::resolve(path, "/") != path || !os::is_folder(path);
  });
  return found;
}

}  // namespace rein::policy
