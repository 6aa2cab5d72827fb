#include "harness/text_calls/text_call_provider.hpp"

#include <algorithm>

#include "base/code_fences.hpp"
#include "base/text.hpp"
#include "harness/text_calls/call_finder.hpp"
#include "harness/text_calls/text_protocol.hpp"
#include "harness/text_calls/tool_aliases.hpp"

namespace rein::text_calls {
namespace {

/// Streams a reply's prose as it arrives, and holds back text that may turn out to be a call.
class MarkupFilter {
 public:
  MarkupFilter(const DeltaSink& sink, std::size_t budget, bool holds_all)
      : sink_(sink), budget_(budget), holding_(holds_all) {}

  void take(DeltaKind kind, std::string_view piece) {
    if (kind == DeltaKind::reasoning) return think(piece);
    const std::size_t before = text_.size();
    text_ += piece;
    if (shown_ == 0 && !thought_ends_ &&
        trim(std::string_view(text_).substr(0, 40)).starts_with("<think>")) {
      thought_ends_ =
          text_.find("</think>", before - std::min<std::size_t>(before, 8)) != std::string::npos;
      if (budget_ > 0 && text_.size() > budget_ && !thought_ends_) overrun.request_stop();
    }
    if (holding_) return;
    const std::size_t doubt = first_possible_call(text_, shown_);
    if (doubt > shown_)
      sink_(DeltaKind::text, std::string_view(text_).substr(shown_, doubt - shown_));
    shown_ = doubt;
    holding_ = text_.size() - shown_ > 64;  // An incomplete marker is never this long.
  }

  /// Streams the part of the reply's final text that has not been shown yet.
  void finish(std::string_view prose) {
    const std::string_view shown = std::string_view(text_).substr(0, shown_);
    for (const std::string_view start : {shown, trim(shown), std::string_view()}) {
      if (!prose.starts_with(start)) continue;
      if (prose.size() > start.size()) sink_(DeltaKind::text, prose.substr(start.size()));
      return;
    }
  }

  std::string reasoning;
  std::stop_source overrun;

 private:
  void think(std::string_view piece) {
    sink_(DeltaKind::reasoning, piece);
    reasoning += piece;
    if (budget_ > 0 && reasoning.size() > budget_) overrun.request_stop();
  }

  const DeltaSink& sink_;
  std::size_t budget_;
  bool holding_;
  bool thought_ends_ = false;
  std::string text_;
  std::size_t shown_ = 0;
};

bool refuses_tools(const ModelError& failure) {
  static const RE2 said(
      "(?i)does not support (tools|function call)|tools param "
      "requires|--enable-auto-tool-choice|tools? (use )?(is|are) not supported");
  return RE2::PartialMatch(failure.error.message, said);
}

class Guide final : public Provider {
 public:
  Guide(std::unique_ptr<Provider> model, const Guidance& guidance)
      : model_(std::move(model)),
        guidance_(guidance),
        info_(model_->info()),
        text_only_(!info_.tools || !info_.shows_calls) {
    info_.tools = info_.shows_calls = true;
  }

  [[nodiscard]] const ModelInfo& info() const override { return info_; }

  [[nodiscard]] std::unique_ptr<Provider> clone() const override {
    return guide(model_->clone(), guidance_);
  }

  void warm(const std::shared_ptr<const Preamble>& preamble, const std::stop_token& stop) override {
    model_->warm(text_only_ ? text_preamble(preamble) : preamble, stop);
  }

  ModelResult<Reply> generate(const ModelRequest& request, const DeltaSink& sink,
                              const std::stop_token& stop) override {
    const Preamble& preamble = *request.preamble;
    if (preamble.tools.empty() || !preamble.answer_schema.is_null())
      return model_->generate(
          {request.preamble,
           text_only_ && !preamble.tools.empty() ? history_.of(request.history) : request.history},
          sink, stop);
    if (!text_only_ && !preamble.must_act) {
      auto reply = ask(request, preamble.tools, false, sink, stop);
      if (reply || !refuses_tools(reply.error())) return reply;
      text_only_ = true;
    }
    if (!text_only_ && info_.schema_and_tools) {
      // Keep the prompt unchanged, so that the server's cache covers everything but the nudge.
      Preamble held = preamble;
      held.answer_schema = action_schema(preamble.tools);
      auto reply = ask({std::make_shared<const Preamble>(std::move(held)), request.history},
                       preamble.tools, true, sink, stop);
      if (reply || stop.stop_requested()) return reply;
      info_.schema_and_tools = false;
    }
    auto reply = ask({text_preamble(request.preamble), history_.of(request.history)},
                     preamble.tools, true, sink, stop);
    if (reply || reply.error().kind != ModelError::Kind::rejected ||
        !std::exchange(takes_schema_, false))
      return reply;
    source_.reset();
    return generate(request, sink, stop);
  }

 private:
  const std::shared_ptr<const Preamble>& text_preamble(
      const std::shared_ptr<const Preamble>& preamble) {
    if (std::exchange(source_, preamble) == preamble) return text_;
    Preamble text = with_tools_as_text(*preamble);
    if (!takes_schema_) text.answer_schema = nullptr;
    return text_ = std::make_shared<const Preamble>(std::move(text));
  }

  ModelResult<Reply> ask(const ModelRequest& request, const std::vector<ToolSpec>& tools,
                         bool as_json, const DeltaSink& sink, const std::stop_token& stop) {
    MarkupFilter screen(sink, guidance_.thinking_budget * 4, as_json);
    const std::stop_callback on_stop(stop, [&] { screen.overrun.request_stop(); });
    auto reply = model_->generate(request, std::bind_front(&MarkupFilter::take, &screen),
                                  screen.overrun.get_token());
    if (!reply && reply.error().error.cause == Cause::cancelled && !stop.stop_requested())
      return Reply{.message = {.reasoning = screen.reasoning, .model = info_.id()},
                   .stop = StopReason::length,
                   .overthought = true};
    if (!reply) return reply;
    AssistantMessage& message = reply->message;
    for (ToolCall& call : message.calls) translate(call, tools);
    if (auto answer = as_json ? answer_in(message.text) : std::nullopt)
      message.text = std::move(*answer);
    else if (guidance_.recovery || as_json)
      read_text(*reply, tools);
    screen.finish(message.text);
    return reply;
  }

  /// Maps other agents' tool and parameter names, which even a structured call may use, to rein's.
  void translate(ToolCall& call, const std::vector<ToolSpec>& tools) const {
    const auto arguments = parse_arguments(call);
    const auto own = arguments && guidance_.recovery ? in_own_terms({call.name, *arguments}, tools)
                                                     : std::nullopt;
    if (!own) return;
    call.name = own->name;
    if (parse_arguments(*own) != arguments) call.arguments = own->arguments;
  }

  void read_text(Reply& reply, const std::vector<ToolSpec>& tools) const {
    AssistantMessage& message = reply.message;
    Recovered found = recover(message.text, tools);
    message.text = std::move(found.prose);
    message.reasoning += found.reasoning;
    // If the reply has structured calls, any calls in its text only repeat them.
    if (!message.calls.empty() || reply.call_cut || reply.stop == StopReason::error ||
        !reply.malformed.empty())
      return;
    const bool cut = reply.stop == StopReason::length;
    reply.call_cut = cut && !found.problem.empty();
    if (!cut) reply.malformed = std::move(found.problem);
    if (const std::string block =
            guidance_.run_shell_blocks && !cut ? shell_blocks(message.text) : "";
        found.calls.empty() && reply.malformed.empty() && !block.empty() &&
        !message.text.contains("DONE:"))
      if (auto call = in_own_terms({"bash", {{"command", block}}}, tools))
        found.calls.push_back(std::move(*call));
    for (ToolCall& call : found.calls) call.recovered = true;
    message.calls = std::move(found.calls);
    if (!message.calls.empty()) reply.stop = StopReason::tool_use;
  }

  std::unique_ptr<Provider> model_;
  Guidance guidance_;
  ModelInfo info_;
  bool text_only_;
  bool takes_schema_ = true;
  std::shared_ptr<const Preamble> source_;
  std::shared_ptr<const Preamble> text_;
  TextHistory history_;
};

}  // namespace

std::unique_ptr<Provider> guide(std::unique_ptr<Provider> model, const Guidance& guidance) {
  return std::make_unique<Guide>(std::move(model), guidance);
}

}  // namespace rein::text_calls
