#include "base/hash.hpp"
#include "base/text.hpp"
#include "policy/extensions/adapters.hpp"
#include "policy/extensions/request_draft.hpp"

namespace rein::extensions {
namespace {

using json::View;

class TransformedProvider final : public Provider {
 public:
  TransformedProvider(std::unique_ptr<Provider> model,
                      std::function<Members(const std::stop_token&)> members)
      : model_(std::move(model)), members_(std::move(members)) {}

  [[nodiscard]] const ModelInfo& info() const override { return model_->info(); }
  [[nodiscard]] std::unique_ptr<Provider> clone() const override {
    return transformed(model_->clone(), members_);
  }

  /// Warming up sends a request that no transform would see, so it is skipped if there is one.
  void warm(const std::shared_ptr<const Preamble>& preamble, const std::stop_token& stop) override {
    if (chain(stop).empty()) model_->warm(preamble, stop);
  }

  ModelResult<Reply> generate(const ModelRequest& request, const DeltaSink& sink,
                              const std::stop_token& stop) override {
    const Members all = chain(stop);
    if (stop.stop_requested()) return std::unexpected(ModelError{.error = cancelled().error()});
    if (all.empty()) return model_->generate(request, sink, stop);
    const bool strict = std::ranges::any_of(
        all, [](const auto& one) { return !one->profile()->transform->passes; });
    RequestDraft draft(request);
    for (const auto& one : all) {
      auto done = apply(*one, draft, stop);
      if (done) continue;
      Error& error = done.error();
      if (error.cause == Cause::cancelled) return std::unexpected(ModelError{.error = error});
      if (strict)
        return std::unexpected(
            ModelError{.error = {error.message + ", so the request was not sent",
                                 {},
                                 error.cause == Cause::blocked ? Cause::blocked : Cause::other}});
      one->bridge().warn(error.message + ", so the request goes on without its changes");
    }
    return model_->generate(draft.request(), sink, stop);
  }

 private:
  [[nodiscard]] Members chain(const std::stop_token& stop) const {
    Members all = members_(stop);
    std::erase_if(all, [](const auto& one) { return !one->profile()->transform; });
    return all;
  }

  Result<> apply(Extension& extension, RequestDraft& draft, const std::stop_token& stop) const {
    const auto blamed = [&](Error error) {
      return std::unexpected(extension.blame(std::move(error)));
    };
    const bool chat = !draft.request().preamble->for_compaction;
    auto segments = draft.segments();
    if (!segments) return blamed(segments.error());
    json::Value hashed = json::Object{{"provider", info().choice.provider},
                                      {"model", info().choice.model},
                                      {"purpose", chat ? "chat" : "compaction_side"}};
    json::Object& frame = hashed.get_object();
    frame["segments"] = std::move(*segments);
    const std::string hash = "sha256:" + sha256(json::dump(hashed));
    const Duration timeout = extension.profile()->transform->timeout;
    const auto deadline = std::chrono::system_clock::now() + timeout;
    json::merge(frame, {{"type", "request_transform"},
                        {"session_id", extension.bridge().info().id},
                        {"request_hash", hash},
                        {"deadline_ms", deadline.time_since_epoch() / Duration(1)}});
    const json::Value answer = REIN_TRY(extension.ask(std::move(frame), timeout, stop));
    const View reply(answer);
    if (!reply["error"].text().empty())
      return blamed({"refuses: " + excerpt(reply["error"].text(), 500), {}, Cause::blocked});
    const View context = reply["prepend_user_context"];
    if ((reply["replacements"] && !reply["replacements"].value().is_object()) ||
        (context && !context.value().is_string()) || context.text().size() > limits::mib)
      return blamed({"gave a malformed reply, or more than 1 MiB of context"});
    if (const auto replaced = draft.replace(reply["replacements"].members()); !replaced)
      return blamed(replaced.error());
    if (chat && !trim(context.text()).empty()) draft.prepend(context.string());
    return {};
  }

  std::unique_ptr<Provider> model_;
  std::function<Members(const std::stop_token&)> members_;
};

}  // namespace

std::unique_ptr<Provider> transformed(std::unique_ptr<Provider> model,
                                      std::function<Members(const std::stop_token&)> members) {
  return std::make_unique<TransformedProvider>(std::move(model), std::move(members));
}

}  // namespace rein::extensions
