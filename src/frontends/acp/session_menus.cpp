#include "frontends/acp/session_menus.hpp"

#include <algorithm>

namespace rein::acp {
namespace {

using json::Object;

std::vector<Item> modes_up_to(Mode loosest) {
  std::vector<Item> all{{"plan", "Plan", "Only read, until you accept a plan"},
                        {"ask", "Ask", "Ask before each change and command"},
                        {"auto", "Auto", "Ask only for what the sandbox does not hold"},
                        {"yolo", "Yolo", "Ask nothing"}};
  std::erase_if(all, [&](const Item& one) { return from_name<Mode>(one.key) > loosest; });
  return all;
}

json::Array menu(const std::vector<Item>& items, const char* key) {
  json::Array entries;
  for (const Item& one : items)
    entries.emplace_back(Object{{key, one.key}, {"name", one.label}, {"description", one.detail}});
  return entries;
}

Object select(const char* id, const char* name, const std::string& current,
              const std::vector<Item>& items) {
  return {{"id", id},
          {"name", name},
          {"category", id},
          {"type", "select"},
          {"currentValue", current},
          {"options", menu(items, "value")}};
}

}  // namespace

std::string SessionMenus::mode() const {
  return std::string(state.planning ? "plan" : name_of(state.mode));
}

std::string SessionMenus::model() const {
  if (!picked_model.empty()) return picked_model;
  if (state.model.empty()) return "automatic";
  const auto found = std::ranges::find(models, state.model, &Item::label);
  return found == models.end() ? state.model : found->key;
}

Object SessionMenus::modes() const {
  return {{"currentModeId", mode()}, {"availableModes", menu(modes_up_to(loosest_mode), "id")}};
}

json::Array SessionMenus::options() const {
  std::vector<Item> all = models;
  if (std::ranges::count(all, model(), &Item::key) == 0)
    all.insert(all.begin(), {model(), model()});
  return {select("mode", "Mode", mode(), modes_up_to(loosest_mode)),
          select("model", "Model", model(), all)};
}

}  // namespace rein::acp
