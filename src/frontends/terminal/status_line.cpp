#include "frontends/terminal/status_line.hpp"

#include <array>

#include "base/text.hpp"

namespace rein::terminal {
namespace {

using namespace std::chrono_literals;

std::size_t percent(std::uint64_t part, std::uint64_t all) {
  return all == 0 ? 0 : part * 100 / all;
}

std::string thousands(std::size_t count) {
  // Show 32768 as 32k, as is usual.
  if (count % 1024 == 0) return fmt::format("{}k", count / 1024);
  return count < 1000 ? std::to_string(count) : fmt::format("{}k", (count + 500) / 1000);
}

}  // namespace

void StatusLine::begin(std::string step) {
  retry_at_.reset();
  if (std::exchange(step_, std::move(step)) != step_) began_ = Clock::now();
}

void StatusLine::add(const Usage& usage) {
  ++requests_;
  total_ += usage;
}

void StatusLine::start_from(const Usage& total, std::size_t requests) {
  last_ = total_ = total;
  requests_ = requests;
}

void StatusLine::count(const event::UsageReport& report) {
  add(last_ = report.usage);
  const std::chrono::duration<double> writing = since(asked_) - report.first_token;
  if (writing > 100ms && last_.output > 1)
    speed_ = static_cast<double>(last_.output) / writing.count();
}

void StatusLine::show(const Event& event) {
  std::visit(
      Match{[&](const event::State& state) {
              if (state.busy != state_.busy) begin("Working");
              if (state.busy != state_.busy || state.readiness != state_.readiness)
                began_ = Clock::now();
              state_ = state;
            },
            [&](const event::TurnStart&) {
              asked_ = Clock::now();
              if (!state_.local) return begin("Waiting for the model");
              begin(state_.readiness == Readiness::cold ? "Loading the model and reading the prompt"
                                                        : "Reading the prompt");
            },
            [&](const event::Retry& retry) {
              begin("Waiting for the model");
              retry_at_ = WallTime(Duration(retry.until));
            },
            [&](const event::ReasoningDelta&) { begin("Thinking"); },
            [&](const event::TextDelta&) { begin("Writing"); },
            [&](const event::PermissionDecision& call) { begin("Running " + call.call.name); },
            [&](const event::SubagentStart&) { ++agents_; },
            [&](const event::SubagentStop&) { agents_ -= std::min<std::size_t>(agents_, 1); },
            [&](const event::PreCompact&) { begin("Compacting"); },
            [&](const event::Progress& progress) {
              step_ = progress.done >= progress.total
                          ? "Working"
                          : fmt::format("Fetching {}: {}% of {}", progress.label,
                                        percent(progress.done, progress.total),
                                        format_size(progress.total));
            },
            [&](const event::UsageReport& report) { count(report); }, [](const auto&) {}},
      event);
}

std::string StatusLine::doing() const {
  if (state_.readiness == Readiness::starting)
    return step_.starts_with("Fetching") ? step_ : "Starting the model";
  if (state_.readiness == Readiness::warming)
    return "Loading the model and reading its instructions";
  return state_.busy ? step_ : "";
}

std::optional<Line> StatusLine::activity(std::size_t width) const {
  constexpr std::array frames{"⠋", "⠙", "⠹", "⠸", "⠼", "⠴", "⠦", "⠧", "⠇", "⠏"};
  if (!moving()) return std::nullopt;
  const Duration elapsed = since(began_);
  Line line(frames.at(static_cast<std::size_t>(elapsed / 100ms) % frames.size()), look::accent);
  const auto left = std::chrono::ceil<std::chrono::seconds>(retry_at_.value_or(WallTime()) -
                                                            std::chrono::system_clock::now());
  line.add(left > 0s ? " Retrying in " + format_duration(left) : " " + doing());
  if (left <= 0s && elapsed >= 1s)
    line.add(" · " + format_duration(std::chrono::floor<std::chrono::seconds>(elapsed)),
             look::quiet);
  if (state_.busy) line.add(" · esc interrupts", look::quiet);
  return line.clip(width);
}

Lines StatusLine::status(std::size_t width) const {
  Lines parts;
  parts.emplace_back(state_.model.empty() ? "no model yet" : state_.model, look::quiet);

  if (state_.planning) parts.emplace_back("plan", look::chosen);
  parts.emplace_back(name_of(state_.mode), state_.mode == Mode::yolo ? look::warning : look::quiet);
  if (agents_ > 0) parts.emplace_back(plural(agents_, "subagent"), look::accent);
  if (state_.jobs > 0) parts.emplace_back(plural(state_.jobs, "job"), look::accent);
  if (state_.sandbox == "off")
    parts.emplace_back("no sandbox", look::warning);
  else if (!state_.sandbox.empty())
    parts.emplace_back(state_.sandbox, look::quiet);
  if (const std::size_t used = percent(state_.context_tokens, state_.window); state_.window > 0)
    parts.emplace_back(fmt::format("{}% of {}", used, thousands(state_.window)),
                       used >= 75 ? look::warning : look::quiet);
  if (!state_.harness.empty()) parts.emplace_back(state_.harness, look::quiet);
  if (total_.cached > 0)
    parts.emplace_back(fmt::format("{}% cached", percent(last_.cached, last_.input)), look::quiet);
  if (speed_)
    parts.emplace_back(fmt::format("{:.{}f} tok/s", *speed_, *speed_ < 10 ? 1 : 0), look::quiet);
  if (total_.cost) parts.emplace_back(fmt::format("${:.3f}", *total_.cost), look::quiet);

  Lines lines;
  for (const Line& part : parts) {
    if (lines.empty() || lines.back().width() + 3 + part.width() > width)
      lines.push_back(part.clip(width));
    else
      lines.back().add(" · ", look::quiet).add(part);
  }
  return lines;
}

}  // namespace rein::terminal
