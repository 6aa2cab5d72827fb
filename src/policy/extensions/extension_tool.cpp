#include "base/text.hpp"
#include "policy/extensions/adapters.hpp"
#include "tools/bounded_output.hpp"

namespace rein::extensions {
namespace {

using namespace std::chrono_literals;
using json::View;

constexpr Duration tool_timeout = 60s;

class ExtensionTool final : public Tool {
 public:
  ExtensionTool(std::shared_ptr<Extension> extension, ToolOffer offer)
      : extension_(std::move(extension)), offer_(std::move(offer)) {}

  [[nodiscard]] const ToolSpec& spec() const override { return offer_.spec; }

  [[nodiscard]] std::optional<ToolSpec> offer(Audience /*audience*/) const override {
    if (offer_.deferred && !extension_->bridge().is_active(spec().name)) return std::nullopt;
    return spec();
  }

  [[nodiscard]] Result<Effect> effect(View arguments) const override {
    return Effect{
        .kind = Effect::Kind::declared, .subject = json::dump(arguments.value()), .on_host = true};
  }

  Result<ToolOutput> run(View arguments, const ToolContext& context) override {
    if (offer_.interactive && extension_->bridge().headless())
      return fail("this tool needs a person at a terminal, and there is none");
    const auto running = extension_->tool_runs();
    framing::RpcPeer::Call call = extension_->process().request(
        {{"type", "tool_call"}, {"name", spec().name}, {"args", arguments.value()}});
    const auto result = await(call, context);
    for (const json::Value& late : call.close())
      if (View(late)["type"].text() == "call_tool")
        extension_->answer_call(View(late)["id"].string(),
                                fail("the tool that made this call has ended"));
    if (!result) {
      if (extension_->profile()->tool_cancel)
        extension_->process().send({{"type", "tool_cancel"}, {"id", std::to_string(call.id())}});
      return std::unexpected(extension_->blame(result.error()));
    }
    std::vector<std::string> activated;
    for (const View name : View(*result)["activate_tools"].items())
      activated.push_back(name.string());
    extension_->bridge().activate(activated);
    return output_of(*result, context);
  }

 private:
  /// Waits for the result. Time spent in the tool's own calls, approvals included, is not counted.
  Result<json::Value> await(framing::RpcPeer::Call& call, const ToolContext& context) const {
    for (Deadline deadline = after(tool_timeout);;) {
      json::Value frame = REIN_TRY(call.next(offer_.interactive ? never : deadline, context.stop));
      if (View(frame)["type"].text() != "call_tool") return frame;
      const auto began = Clock::now();
      extension_->call_within(frame, context);
      deadline += Clock::now() - began;
    }
  }

  std::shared_ptr<Extension> extension_;
  ToolOffer offer_;
};

}  // namespace

Result<ToolOutput> output_of(View result, const ToolContext& context) {
  ToolOutput output{.status = result["is_error"].is_true() ? Status::failed : Status::completed};
  std::vector<std::string> texts;
  for (const View block : result["content"].items()) {
    const std::string_view type = block["type"].text();
    if (type == "text")
      texts.push_back(block["text"].string());
    else if (type == "image")
      output.images.push_back(REIN_TRY(image_from_base64(block["data"].text())));
    else
      texts.push_back(fmt::format("[a block of the unknown type `{}`]", excerpt(type, 40)));
  }
  output.text = join(texts, "\n");
  if (output.text.empty())
    output.text = output.images.empty() ? "[no output]" : plural(output.images.size(), "image");
  return tools::within_limit(std::move(output), context);
}

std::shared_ptr<Tool> make_tool(std::shared_ptr<Extension> extension, ToolOffer offer) {
  return std::make_shared<ExtensionTool>(std::move(extension), std::move(offer));
}

}  // namespace rein::extensions
