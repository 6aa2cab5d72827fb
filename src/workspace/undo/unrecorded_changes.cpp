#include "workspace/undo/unrecorded_changes.hpp"

#include <mutex>

namespace rein::undo {
namespace {

class UnrecordedChanges final : public Checkpoints {
 public:
  explicit UnrecordedChanges(Error why) : why_(std::move(why)) {}

  std::string open(Permit permit) override {
    const std::scoped_lock lock(mutex_);
    permit_ = std::move(permit);
    return {};
  }

  Result<> before_change(const Effect& effect, const std::stop_token& /*stop*/) override {
    // An MCP server or an extension works on this machine, and a subagent's calls come one by one.
    if (effect.foreign || effect.on_host || effect.delegates) return {};
    const std::scoped_lock lock(mutex_);
    if (permit_(why_)) return {};
    return std::unexpected(why_);
  }

  Result<> after_change(const Effect& /*effect*/) override { return {}; }
  std::unique_ptr<ChangeWatch> watch() override { return nullptr; }
  Result<> flush() override { return {}; }
  Result<> close() override { return {}; }

  Result<Restored> restore(std::span<const TurnChanges> /*steps*/,
                           const Questions& /*questions*/) override {
    return std::unexpected(why_);
  }

  Result<std::string> diff(std::span<const TurnChanges> /*steps*/,
                           const std::function<bool(const std::string&)>& /*hidden*/) override {
    return std::unexpected(why_);
  }

 private:
  const Error why_;
  std::mutex mutex_;
  Permit permit_;
};

}  // namespace

std::unique_ptr<Checkpoints> make_unrecorded(Error why) {
  return std::make_unique<UnrecordedChanges>(std::move(why));
}

}  // namespace rein::undo
