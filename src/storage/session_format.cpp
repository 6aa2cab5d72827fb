#include "storage/session_format.hpp"

#include <algorithm>
#include <map>

#include "base/text.hpp"

namespace rein::storage {
namespace {

using json::Object;
using json::View;

void put_images(Object& out, const std::vector<Image>& images) {
  if (images.empty()) return;
  json::Array& list = out["images"].emplace_array();
  for (const Image& image : images)
    list.emplace_back(Object{{"mime_type", image.mime_type}, {"data", image.data}});
}

std::vector<Image> images_in(View entry) {
  std::vector<Image> images;
  for (const View image : entry["images"].items())
    images.push_back({image["mime_type"].string(), image["data"].string()});
  return images;
}

struct Encode {
  Object operator()(const MessagePtr& message) const { return std::visit(*this, *message); }

  Object operator()(const UserMessage& message) const {
    Object out{{"type", "user"}, {"origin", name_of(message.origin)}, {"text", message.text}};
    if (message.typed > 0) out["typed"] = message.typed;
    put_images(out, message.images);
    return out;
  }
  Object operator()(const AssistantMessage& message) const {
    Object out{{"type", "assistant"}, {"model", message.model}, {"text", message.text}};
    json::set_if(out, "reasoning", message.reasoning);
    json::Array& calls = out["calls"].emplace_array();
    for (const ToolCall& call : message.calls) {
      Object item{{"id", call.id}, {"name", call.name}, {"arguments", call.arguments}};
      if (!call.native.is_null()) item["native"] = call.native;
      calls.emplace_back(std::move(item));
    }
    if (!message.native.is_null()) out["native"] = message.native;
    const Usage& usage = message.usage;
    Object counts{{"input", usage.input},
                  {"output", usage.output},
                  {"cached", usage.cached},
                  {"cache_written", usage.cache_written}};
    if (usage.cost) counts["cost"] = *usage.cost;
    out["usage"] = std::move(counts);
    return out;
  }
  Object operator()(const ToolResult& result) const {
    Object out{{"type", "tool_result"},
               {"call_id", result.call_id},
               {"name", result.name},
               {"status", name_of(result.status)},
               {"text", result.text}};
    put_images(out, result.images);
    if (result.seen)
      out["seen"] = Object{{"path", result.seen->path},
                           {"version", result.seen->version},
                           {"first", result.seen->lines.first},
                           {"last", result.seen->lines.last}};
    return out;
  }
  Object operator()(const Compaction& compaction) const {
    return {{"type", "compaction"},
            {"elided", json::Array(compaction.elided.begin(), compaction.elided.end())},
            {"dropped", compaction.dropped},
            {"summary", compaction.summary},
            {"cut_to", compaction.cut_to}};
  }
  Object operator()(const Cleared& /*cleared*/) const { return {{"type", "cleared"}}; }
  Object operator()(const ModelChoice& choice) const {
    return {{"type", "model"},
            {"provider", choice.provider},
            {"model", choice.model},
            {"base_url", choice.base_url},
            {"key_variable", choice.key_variable}};
  }
  Object operator()(const Checkpoint& checkpoint) const {
    Object out{{"type", "checkpoint"}, {"before", checkpoint.before}};
    json::set_if(out, "after", checkpoint.after);
    json::set_if(out, "log", checkpoint.log);
    return out;
  }
  Object operator()(const SequenceMark& mark) const {
    return {{"type", "sequence"}, {"limit", mark.limit}};
  }
};

AssistantMessage assistant_in(View entry) {
  const View usage = entry["usage"];
  AssistantMessage message{
      .text = entry["text"].string(),
      .reasoning = entry["reasoning"].string(),
      .model = entry["model"].string(),
      .native = entry["native"].value(),
      .usage = {usage["input"].count(), usage["output"].count(), usage["cached"].count(),
                usage["cache_written"].count(), usage["cost"].number()}};
  for (const View call : entry["calls"].items())
    message.calls.push_back({call["id"].string(), call["name"].string(), call["arguments"].string(),
                             call["native"].value()});
  return message;
}

ToolResult result_in(View entry) {
  ToolResult result{.call_id = entry["call_id"].string(),
                    .name = entry["name"].string(),
                    .status = from_name<Status>(entry["status"].text()).value_or(Status::failed),
                    .text = entry["text"].string(),
                    .images = images_in(entry)};
  if (const View seen = entry["seen"])
    result.seen = {seen["path"].string(),
                   seen["version"].string(),
                   {seen["first"].count(), seen["last"].count()}};
  return result;
}

std::optional<Entry> decode(View entry) {
  const std::string_view type = entry["type"].text();
  if (type == "user")
    return share(UserMessage{entry["text"].string(), images_in(entry),
                             from_name<Origin>(entry["origin"].text()).value_or(Origin::nudge),
                             entry["typed"].count()});
  if (type == "assistant") return share(assistant_in(entry));
  if (type == "tool_result") return share(result_in(entry));
  if (type == "cleared") return Cleared{};
  if (type == "checkpoint")
    return Checkpoint{entry["log"].string(), entry["before"].string(), entry["after"].string()};
  if (type == "sequence") return SequenceMark{entry["limit"].count()};
  if (type == "model")
    return ModelChoice{entry["provider"].string(), entry["model"].string(),
                       entry["base_url"].string(), entry["key_variable"].string()};
  if (type != "compaction") return std::nullopt;
  Compaction compaction{.dropped = entry["dropped"].count(),
                        .summary = entry["summary"].string(),
                        .cut_to = entry["cut_to"].count()};
  for (const View at : entry["elided"].items()) compaction.elided.push_back(at.count());
  return compaction;
}

Result<SessionHeader> parse_header(std::string_view line, std::string_view name) {
  const json::Value value = json::parse(line).value_or(nullptr);
  const View header(value);
  if (header["type"].text() != "session")
    return fail(fmt::format("{} is not a session file", name));
  if (const auto version = header["version"].count(); version > format_version)
    return misuse(fmt::format("{} has format version {}, and this rein reads up to {}", name,
                              version, format_version),
                  "Open it with a newer rein.");
  return SessionHeader{header["id"].string(), header["cwd"].string(), header["created"].string()};
}

}  // namespace

json::Object to_json(const Entry& entry) { return std::visit(Encode{}, entry); }

std::string header_line(const SessionHeader& header) {
  return json::dump(Object{{"type", "session"},
                           {"version", format_version},
                           {"id", header.id},
                           {"cwd", header.cwd},
                           {"created", header.created}}) +
         '\n';
}

std::string entry_line(const Entry& entry, std::uint64_t id, std::uint64_t parent,
                       std::string_view time) {
  Object line = to_json(entry);
  line["id"] = id;
  line["parent"] = parent;
  line["time"] = time;
  return json::dump(std::move(line)) + '\n';
}

Result<StoredSession> parse_transcript(std::string_view bytes, std::string_view name) {
  auto lines = split(bytes, '\n');
  lines.pop_back();  // A line without its newline was never announced, so it can be dropped.
  if (lines.empty()) return fail(fmt::format("{} holds no session yet", name), {}, Cause::missing);
  StoredSession transcript;
  transcript.header = REIN_TRY(parse_header(lines[0], name));
  transcript.whole_bytes = lines[0].size() + 1;

  Tree& tree = transcript.tree;
  // An entry of an unknown type is skipped, and its children are attached to its parent.
  std::map<std::uint64_t, std::uint64_t> known_as{{0, 0}};
  for (std::size_t i = 1; i < lines.size(); ++i) {
    const json::Value value = json::parse(lines[i]).value_or(nullptr);
    const View line(value);
    const std::uint64_t id = line["id"].count();
    const std::uint64_t parent = line["parent"].count();
    if (id > transcript.highest_id && known_as.contains(parent)) {
      auto entry = decode(line);
      tree.head = known_as[id] = entry ? id : known_as[parent];
      if (entry) tree.nodes[id] = {known_as[parent], std::move(*entry)};
      transcript.last_id = transcript.highest_id = id;
    } else if (i + 1 == lines.size() && value.is_null()) {
      break;  // After a power loss, the last line may have its newline and still hold garbage.
    } else if (!trim(lines[i]).empty()) {
      return fail(fmt::format("{}:{}: this line is damaged", name, i + 1),
                  "Repair it, or remove it and the lines after it; rein has changed nothing.");
    }
    transcript.whole_bytes += lines[i].size() + 1;
  }
  transcript.entries = tree.conversation();
  return transcript;
}

}  // namespace rein::storage
