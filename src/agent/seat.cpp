#include "agent/seat.hpp"

namespace rein::agent {

std::optional<Guidance> Seat::guidance() const {
  return harness_ == Harness::guided ? std::optional(parts_.setup.guidance) : std::nullopt;
}

Result<> Seat::change(const std::string& name, const std::stop_token& stop) {
  if (stop.stop_requested()) return cancelled();
  const ModelSetup& setup = parts_.setup;
  auto provider = setup.connect(name, parts_.broker, stop);
  if (!provider) {
    provider.error().message = parts_.secrets.redact(std::move(provider.error().message));
    return std::unexpected(provider.error());
  }
  harness_ = setup.harness.value_or((*provider)->info().nearby ? Harness::guided : Harness::plain);
  if (guidance()) provider = setup.guide(std::move(*provider), setup.guidance);
  const ModelInfo& info = (*provider)->info();
  if (!info.tools || !info.shows_calls)
    parts_.journal.notice(
        Level::warn,
        fmt::format("{} {}. Pass --harness guided, or pick another --model.", info.choice.model,
                    info.tools ? "has a chat template with no tools, so it may only talk"
                               : "cannot call tools, so it can only talk"));
  const double spent = line_ ? line_->spent() : 0;
  compactor_.reset();
  line_ = std::make_unique<ModelLine>(std::move(*provider), parts_.journal, parts_.secrets, spent);
  return {};
}

Result<> Seat::prepare(const std::string& closing, const std::stop_token& stop) {
  if (!line_) REIN_TRY(change({}, stop));
  const Audience audience{guidance().has_value(), parts_.broker.attended(),
                          parts_.guards.planning()};
  if (std::exchange(fitted_for_, {audience, closing}) == fitted_for_ && compactor_) return {};
  Preamble fitted{.system = parts_.secrets.redact(parts_.setup.system(harness_)) + closing,
                  .cache_key = parts_.cache_key,
                  .keep_loaded = audience.guided};
  parts_.gate.guide_with(guidance().value_or(Guidance::none()));
  if (line_->info().tools) fitted.tools = parts_.gate.offer(audience);
  preamble_ = std::make_shared<const Preamble>(std::move(fitted));
  compactor_ = std::make_unique<Compactor>(parts_.journal, *line_, parts_.guards, *preamble_);
  return {};
}

}  // namespace rein::agent
