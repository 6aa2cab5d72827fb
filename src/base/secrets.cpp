#include "base/secrets.hpp"

#include <algorithm>
#include <functional>
#include <mutex>
#include <utility>

#include "base/fetched_keys.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein {
namespace {

/// Local servers are given keys like "none" or "ollama"; hiding those would mangle ordinary text.
bool worth_hiding(const std::string& key) {
  return key.size() >= 8 &&
         !is_among(lower(key),
                   "lm-studio lmstudio llama.cpp llamacpp not-needed not-required no-key-needed "
                   "no-key-required sk-no-key-required placeholder changeme anything whatever");
}

std::mutex list_mutex;
std::vector<std::string> fetched_keys;

/// Never destroyed, since a thread may still shorten a text while the process exits.
Secrets& all_secrets() {
  static auto* const all = new Secrets;
  return *all;
}

}  // namespace

void hide_fetched_key(std::string_view key) {
  const std::scoped_lock lock(list_mutex);
  if (std::string text(key); worth_hiding(text) && std::ranges::count(fetched_keys, text) == 0)
    fetched_keys.push_back(std::move(text));
}

bool holds_fetched_key(std::string_view text) {
  const std::scoped_lock lock(list_mutex);
  return std::ranges::any_of(fetched_keys,
                             [&](const std::string& key) { return text.contains(key); });
}

Secrets::List Secrets::hidden() const {
  const std::scoped_lock lock(list_mutex);
  if (fetched_keys.empty()) return hidden_;
  auto all = std::make_shared<std::vector<Hidden>>(*hidden_);
  for (const std::string& key : fetched_keys) all->push_back({key});
  std::ranges::stable_sort(*all, std::greater(), [](const Hidden& one) { return one.text.size(); });
  return all;
}

void Secrets::hide(std::string_view value, std::string_view lead) {
  if (value.empty()) return;
  const Hidden fresh{std::string(lead).append(value), lead.size()};
  insert(fresh);
  all_secrets().insert(fresh);
}

void Secrets::insert(const Hidden& fresh) {
  const std::scoped_lock lock(list_mutex);
  if (std::ranges::count(*hidden_, fresh) > 0) return;
  auto all = std::make_shared<std::vector<Hidden>>(*hidden_);
  const auto is_shorter = [&](const Hidden& other) {
    return other.text.size() < fresh.text.size();
  };
  all->insert(std::ranges::find_if(*all, is_shorter), fresh);
  hidden_ = std::move(all);
}

void Secrets::add(std::string variable, std::string value) {
  if (worth_hiding(value)) hide(value);
  values_.insert_or_assign(std::move(variable), std::move(value));
}

Secrets Secrets::only_keys() const {
  Secrets keys;
  for (const auto& [variable, value] : values_) keys.add(variable, value);
  return keys;
}

std::string Secrets::get(std::string_view variable) const {
  const auto found = values_.find(variable);
  return found == values_.end() ? std::string() : found->second;
}

bool Secrets::appear_in(std::string_view text) const {
  return std::ranges::any_of(*hidden(), [&](const Hidden& one) { return text.contains(one.text); });
}

std::string Secrets::redact(std::string text) const {
  for (const List all = hidden(); const Hidden& one : *all)
    if (text.contains(one.text))
      text = replace_all(text, one.text, one.text.substr(0, one.lead).append(mark));
  return text;
}

std::size_t Secrets::partial_key(std::string_view text) const {
  std::size_t longest = 0;
  for (const List all = hidden(); const Hidden& one : *all)
    for (std::size_t size = std::min(one.text.size() - 1, text.size()); size > longest; --size)
      if (text.ends_with(std::string_view(one.text).substr(0, size))) longest = size;
  return longest;
}

std::string redact_all(std::string text) { return all_secrets().redact(std::move(text)); }

std::string StreamCleaner::feed(std::string_view bytes) {
  std::string text = secrets_.redact(std::exchange(held_, {}).append(bytes));
  const std::size_t ready =
      text.size() - std::max(secrets_.partial_key(text), utf8::unfinished(text));
  held_ = text.substr(ready);
  text.resize(ready);
  return text;
}

std::string StreamCleaner::finish() { return std::exchange(held_, {}); }

}  // namespace rein
