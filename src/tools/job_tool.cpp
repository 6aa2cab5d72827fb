#include <re2/re2.h>

#include "tools/builtin.hpp"
#include "tools/command_runner.hpp"
#include "tools/jobs.hpp"
#include "tools/static_tool.hpp"

namespace rein::tools {
namespace {

constexpr Duration wait_for_news = std::chrono::seconds(3);

class JobTool final : public StaticTool {
 public:
  explicit JobTool(std::shared_ptr<Jobs> jobs)
      : StaticTool("job", "Get a background job's new output, wait for it, or stop it.",
                   R"({"type":"object","properties":{"id":{"type":"integer"},
                      "wait":{"type":"boolean","description":"Wait for its end"},
                      "until":{"type":"string","description":"Wait for output that matches this regular expression"},
                      "timeout":{"type":"number","exclusiveMinimum":0,"description":"Seconds to wait, default 120"},
                      "stop":{"type":"boolean"}},"required":["id"]})"),
        jobs_(std::move(jobs)) {}

  [[nodiscard]] Result<Effect> effect(json::View arguments) const override {
    return Effect{Effect::Kind::none, json::dump(arguments["id"].value())};
  }

  Result<ToolOutput> run(json::View arguments, const ToolContext& context) override {
    const std::string until = arguments["until"].string();
    const RE2 pattern("(?m)" + until, RE2::Quiet);
    if (!pattern.ok())
      return fail("`until` is not a regular expression: " + pattern.error(),
                  "Put a backslash before each of ( ) [ { . * + ? that is meant literally.");
    const bool waits = arguments["wait"].is_true() || !until.empty();
    Jobs::Wait wait{waits ? default_timeout : wait_for_news, !waits,
                    until.empty() ? nullptr : &pattern};
    if (const auto seconds = arguments["timeout"].number()) wait.timeout = from_seconds(*seconds);
    return jobs_->look(arguments["id"].count(), arguments["stop"].is_true(), wait, context);
  }

 private:
  std::shared_ptr<Jobs> jobs_;
};

}  // namespace

std::unique_ptr<Tool> make_job(std::shared_ptr<Jobs> jobs) {
  return std::make_unique<JobTool>(std::move(jobs));
}

}  // namespace rein::tools
