#include "api/event_reader.hpp"

#include <algorithm>
#include <array>

#include "api/wire_fields.hpp"
#include "base/text.hpp"

namespace rein {
namespace {

/// In milliseconds. A later time would overflow the clock.
constexpr std::size_t latest_time = WallTime::duration::max() / Duration(1);

using json::View;

/// What a missing or unknown name reads as. It must never look like success or approval.
template <class Enum>
constexpr Enum unknown_as{};
template <>
constexpr Status unknown_as<Status> = Status::failed;
template <>
constexpr RunStatus unknown_as<RunStatus> = RunStatus::failed;
template <>
constexpr Approval unknown_as<Approval> = Approval::denied;
template <>
constexpr Decision unknown_as<Decision> = Decision::deny;

/// The visitor that fills a struct from an object. It sets every field, also a missing one.
struct FieldReader {
  View in;
  bool truncated = false;  ///< The frame's longest values were cut.

  void required(std::string_view key, auto& value) const { read(in[key], value); }
  void optional(std::string_view key, auto& value) const { read(in[key], value); }

  void flag(std::string_view key, bool& value, const char* /*no*/, const char* yes) const {
    value = in[key].text() == yes;
  }

  template <class T>
  void include(T& value) const {
    wire::Fields<T>::visit(*this, value);
  }

  void manual(auto& value) const { read_manual(value); }

 private:
  static void read(View from, std::string& text) { text = from.text(); }
  static void read(View from, bool& flag) { flag = from.is_true(); }
  static void read(View from, std::size_t& count) { count = from.count(); }
  static void read(View from, double& number) { number = from.number().value_or(0); }
  static void read(View from, std::optional<bool>& flag) { flag = from.boolean(); }
  static void read(View from, std::optional<double>& number) { number = from.number(); }
  static void read(View from, json::Object& object) { object = from.members(); }
  static void read(View from, json::Value& value) { value = from.value(); }
  static void read(View from, Error& error) { error.message = from.text(); }
  static void read(View from, Duration& time) { time = Duration(from.count()); }
  static void read(View from, Clock::duration& time) {
    const double milliseconds = std::clamp(from.number().value_or(0), 0.0, 1e12);
    time = std::chrono::round<Clock::duration>(
        std::chrono::duration<double, std::milli>(milliseconds));
  }

  template <class T>
  void read(View from, std::optional<T>& value) const {
    if (from) read(from, value.emplace());
  }

  template <class T>
  void read(View from, std::vector<T>& values) const {
    // A truncated frame may hold only the start of an image.
    if (std::is_same_v<T, Image> && truncated) return;
    for (const View one : from.items()) read(one, values.emplace_back());
  }

  template <class T>
  void read(View from, T& value) const {
    if constexpr (std::is_enum_v<T>)
      value = from_name<T>(from.text()).value_or(unknown_as<T>);
    else
      FieldReader{from, truncated}.include(value);
  }

  void read_manual(ToolCall& call) const {
    call.arguments =
        in["tool_args"] ? json::dump(in["tool_args"].value()) : in["tool_args_raw"].string();
  }

  void read_manual(event::CallEnded& ended) const {
    ToolResult result{ended.call.id, ended.call.name};
    required("status", result.status);
    for (const View block : in["result"]["content"].items()) {
      result.text += block["text"].text();
      if (block["data"]) read(block, result.images.emplace_back());
    }
    ended.result = std::make_shared<const ToolResult>(std::move(result));
  }

  void read_manual(event::Ask& ask) const {
    required("agent_id", ask.agent);
    if (ask.kind == AskKind::question) {
      ask.options = {Decision::allow, Decision::deny};
      return required("options", ask.choices);
    }
    for (const View option : in["options"].items())
      if (const auto known = from_name<Decision>(option.text())) ask.options.push_back(*known);
  }

  // A subagent's `name` only repeats its `agent_id`.
  static void read_manual(event::SubagentStart& /*start*/) {}
  static void read_manual(event::SubagentStop& /*stop*/) {}
};

template <class T>
T read_fields(View frame) {
  T value;
  FieldReader{frame, static_cast<bool>(frame["truncated"])}.include(value);
  return value;
}

template <class T>
Event read_event(View frame) {
  return read_fields<T>(frame);
}

template <>
Event read_event<event::Notice>(View frame) {
  if (frame["extension"]) return read_fields<event::Note>(frame);
  return read_fields<event::Notice>(frame);
}

template <>
Event read_event<event::Response>(View frame) {
  auto response = read_fields<event::Response>(frame);
  // The event logs of rein 0.1.0 have no `view`.
  if (!from_name<ResultView>(frame["view"].text()) &&
      is_among(response.id.name, "undo retry redo go_to model reload"))
    response.result.view = ResultView::change;
  return response;
}

template <class... Events>
constexpr auto readers_of(std::type_identity<std::variant<Events...>> /*events*/) {
  return std::array{read_event<Events>...};
}

}  // namespace

std::optional<Numbered> from_frame(json::View frame) {
  static constexpr auto event_readers = readers_of(std::type_identity<Event>());
  const std::string_view name = frame["event"].text();
  const auto index = static_cast<std::size_t>(std::ranges::find(wire::event_names, name) -
                                              wire::event_names.begin());
  if (index == event_readers.size()) return std::nullopt;
  return Numbered{frame["sequence"].count(), event_readers.at(index)(frame),
                  frame[name.starts_with("subagent_") ? "parent_agent_id" : "agent_id"].string(),
                  WallTime(Duration(std::min(frame["time"].count(), latest_time)))};
}

event::State state_in(json::View frame) { return read_fields<event::State>(frame); }
event::Ask ask_in(json::View frame) { return read_fields<event::Ask>(frame); }
Usage usage_in(json::View frame) { return read_fields<Usage>(frame); }

std::optional<event::TextDelta> MissedText::before(const Numbered& next) {
  if (!next.agent.empty()) return std::nullopt;
  if (std::holds_alternative<event::TurnStart>(next.event)) seen_.clear();
  if (const auto* delta = std::get_if<event::TextDelta>(&next.event)) seen_ += delta->text;
  const auto* whole = std::get_if<event::AssistantText>(&next.event);
  if (whole == nullptr) return std::nullopt;
  const std::string seen = std::exchange(seen_, {});
  if (trim(seen).contains(trim(whole->text))) return std::nullopt;
  return {{whole->text.starts_with(seen) ? whole->text.substr(seen.size()) : "\n\n" + whole->text}};
}

}  // namespace rein
