#include "harness/attempts/reply_prefill.hpp"

namespace rein::harness {
namespace {

/// Extra output tokens for the prose and reasoning around a block that was not prefilled.
constexpr std::size_t room_for_prose = 2048;

class ReplyStart final : public Provider {
 public:
  explicit ReplyStart(std::unique_ptr<Provider> model)
      : model_(std::move(model)), can_prefill_(model_->info().prefill) {}

  [[nodiscard]] const ModelInfo& info() const override { return model_->info(); }
  [[nodiscard]] std::unique_ptr<Provider> clone() const override {
    return with_reply_start(model_->clone());
  }

  void warm(const std::shared_ptr<const Preamble>& preamble, const std::stop_token& stop) override {
    model_->warm(preamble, stop);
  }

  ModelResult<Reply> generate(const ModelRequest& request, const DeltaSink& sink,
                              const std::stop_token& stop) override {
    if (request.preamble->reply_start.empty()) return model_->generate(request, sink, stop);
    if (can_prefill_) {
      auto reply = prefilled(request, sink, stop);
      if (reply || reply.error().kind != ModelError::Kind::rejected) return reply;
      can_prefill_ = false;
    }
    Preamble plain = *request.preamble;
    plain.stop.clear();
    plain.max_output += room_for_prose;
    return model_->generate({std::make_shared<const Preamble>(std::move(plain)), request.history},
                            sink, stop);
  }

 private:
  ModelResult<Reply> prefilled(const ModelRequest& request, const DeltaSink& sink,
                               const std::stop_token& stop) {
    Preamble preamble = *request.preamble;
    preamble.no_thinking = true;
    const std::string& start = request.preamble->reply_start;
    History history(request.history.begin(), request.history.end());
    history.push_back(share(AssistantMessage{.text = start}));

    // Some servers echo the prefill, so hold text back until it is clear whether this one does.
    std::string text;
    std::size_t shown = 0;
    const auto whole = [&] { return text.starts_with(start) ? text : start + text; };
    const auto take = [&](DeltaKind kind, std::string_view piece) {
      if (kind != DeltaKind::text) return sink(kind, piece);
      if (start.starts_with(text.append(piece))) return;
      const std::string all = whole();
      sink(kind, std::string_view(all).substr(std::exchange(shown, all.size())));
    };
    auto reply = model_->generate({std::make_shared<const Preamble>(std::move(preamble)), history},
                                  take, stop);
    if (!reply) return reply;
    std::string& block = reply->message.text = whole();
    const std::string fence = start.substr(0, start.find_first_not_of('`'));
    if (!block.contains("\n" + fence)) block += (block.ends_with('\n') ? "" : "\n") + fence;
    sink(DeltaKind::text, std::string_view(block).substr(shown));
    return reply;
  }

  std::unique_ptr<Provider> model_;
  bool can_prefill_;
};

}  // namespace

std::unique_ptr<Provider> with_reply_start(std::unique_ptr<Provider> model) {
  return std::make_unique<ReplyStart>(std::move(model));
}

}  // namespace rein::harness
