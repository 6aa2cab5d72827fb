// Presents a model that an extension serves as a provider.

#include <algorithm>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "models/providers/hosted_models.hpp"
#include "policy/extensions/adapters.hpp"
#include "policy/extensions/extension_models.hpp"
#include "policy/extensions/model_frames.hpp"

namespace rein::extensions {
namespace {

using namespace std::chrono_literals;
using json::View;
using ReadyMembers = std::function<Members(const std::stop_token&)>;

struct ServedModel {
  std::shared_ptr<Extension> extension;
  ModelOffer offer;
};

/// An empty `name` stands for the first model.
Result<ServedModel> find_model(const Members& members, const std::string& name) {
  std::vector<std::string> others;
  for (const auto& one : members)
    for (const auto profile = one->profile(); const ModelOffer& offer : profile->models) {
      if (name.empty() || offer.name == name) return ServedModel{one, offer};
      others.push_back(offer.name);
    }
  if (others.empty())
    return misuse("no running extension serves a model",
                  "Install one or pass --ext, and see `rein ext list`.");
  return misuse(fmt::format("no extension serves the model `{}`", excerpt(name, 80)),
                fmt::format("They serve: {}.", some_of(others, 20, 80)));
}

class ExtensionProvider final : public Provider {
 public:
  ExtensionProvider(ModelInfo info, config::ModelSettings settings, std::string key,
                    ReadyMembers members)
      : info_(std::move(info)),
        settings_(std::move(settings)),
        key_(std::move(key)),
        members_(std::move(members)) {}

  [[nodiscard]] const ModelInfo& info() const override { return info_; }
  [[nodiscard]] std::unique_ptr<Provider> clone() const override {
    return std::make_unique<ExtensionProvider>(info_, settings_, key_, members_);
  }

  ModelResult<Reply> generate(const ModelRequest& request, const DeltaSink& sink,
                              const std::stop_token& stop) override {
    const auto served = find_model(members_(stop), info_.choice.model);
    if (stop.stop_requested()) return std::unexpected(ModelError{.error = cancelled().error()});
    if (!served) return std::unexpected(ModelError{.error = served.error()});
    Extension& extension = *served->extension;
    framing::RpcPeer::Call call = extension.process().request(frame_for(request, extension));
    auto reply = read_reply(call, extension, sink, stop);
    if (!reply) {
      Error& error = reply.error().error;
      if (error.cause == Cause::unreachable) error.hint = "Start it again with /reload.";
      error = extension.blame(std::move(error));
      return reply;
    }
    reply->message.model = info_.id();
    if (Usage& usage = reply->message.usage; settings_.price && !usage.cost && usage.input > 0)
      usage.cost = providers::cost_of(usage, *settings_.price);
    return reply;
  }

 private:
  json::Object frame_for(const ModelRequest& request, Extension& extension) const {
    json::Object frame = encode_model_request(request, info_);
    frame["type"] = "model_request";
    frame["session_id"] = extension.bridge().info().id;
    if (const auto thinking = request.preamble->no_thinking ? Thinking::off : settings_.thinking)
      frame["thinking"] = name_of(*thinking);
    if (!settings_.sampling.empty()) frame["sampling"] = settings_.sampling;
    json::set_if(frame, "base_url", settings_.base_url);
    json::set_if(frame, "api_key", key_);
    return frame;
  }

  ModelResult<Reply> read_reply(framing::RpcPeer::Call& call, Extension& extension,
                                const DeltaSink& sink, const std::stop_token& stop) const {
    const auto give_up = [&](Error why) {
      extension.process().send({{"type", "model_cancel"}, {"id", std::to_string(call.id())}});
      return std::unexpected(ModelError{.error = std::move(why)});
    };
    const auto began = Clock::now();
    std::optional<Duration> first_token;
    AssistantMessage streamed;
    while (true) {
      const Duration wait = first_token ? settings_.watchdog_timeout.value_or(5min)
                                        : settings_.first_token_timeout.value_or(10min);
      const auto frame = call.next(after(wait), stop);
      if (stop.stop_requested()) return give_up(cancelled().error());
      if (!frame && frame.error().cause == Cause::timed_out)
        return give_up({"sent nothing of its reply for " + format_duration(wait),
                        first_token ? "Check it, or raise `watchdogTimeout`."
                                    : "Check it, or raise `firstTokenTimeout`.",
                        Cause::timed_out});
      if (!frame) return give_up(frame.error());
      if (!first_token) first_token = since(began);
      const View view(*frame);
      const std::string_view text = view["text"].text();
      const std::string_view reasoning = view["reasoning"].text();
      const bool is_delta = view["type"].text() == "model_delta";
      if ((is_delta
               ? streamed.text.size() + streamed.reasoning.size() + text.size() + reasoning.size()
               : json::dump(*frame).size()) > limits::model_reply)
        return give_up({"gave a reply past the limit of 16 MiB"});
      // The response repeats what was streamed, if it has those fields at all.
      if (!reasoning.empty() && (is_delta || streamed.reasoning.empty()))
        sink(DeltaKind::reasoning, reasoning);
      if (!text.empty() && (is_delta || streamed.text.empty())) sink(DeltaKind::text, text);
      if (!is_delta) {
        auto reply = decode_model_response(view, std::move(streamed));
        if (reply) reply->first_token = *first_token;
        return reply;
      }
      streamed.reasoning += reasoning;
      streamed.text += text;
    }
  }

  ModelInfo info_;
  config::ModelSettings settings_;
  std::string key_;
  ReadyMembers members_;
};

}  // namespace

Result<std::unique_ptr<Provider>> make_provider(config::ModelSettings settings, std::string key,
                                                ReadyMembers members, const std::stop_token& stop) {
  const Members all = members(stop);
  if (stop.stop_requested()) return cancelled();
  const ModelOffer offer = REIN_TRY(find_model(all, settings.model)).offer;
  ModelInfo info{
      .choice = {std::string(provider_name), offer.name, settings.base_url, settings.key_variable},
      .window = settings.context_window.value_or(offer.window),
      .tools = offer.tools,
      .vision = offer.vision};
  return std::make_unique<ExtensionProvider>(std::move(info), std::move(settings), std::move(key),
                                             std::move(members));
}

}  // namespace rein::extensions
