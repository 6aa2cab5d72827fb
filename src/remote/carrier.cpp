#include "remote/carrier.hpp"

#include "os/process.hpp"

namespace rein::remote {

OutputSink noting(std::string& complaint) {
  return [&complaint](std::string_view bytes) {
    if (complaint.size() < 1000) complaint += bytes;
    return true;
  };
}

Carrier::Carrier(Program client, std::string_view nonce, OutputSink sink)
    : reader_(nonce),
      sink_(std::move(sink)),
      thread_([this, client = std::move(client)](const std::stop_token& stop) {
        std::string complaint;
        const auto exit =
            os::run(client, std::bind_front(&Carrier::take, this), stop, noting(complaint));
        const std::scoped_lock lock(mutex_);
        ended_ = exit ? Result<Outcome>({reader_.status(), exit->code, complaint})
                      : std::unexpected(exit.error());
        changed_.notify_all();
      }) {}

bool Carrier::take(std::string_view bytes) {
  const std::scoped_lock lock(mutex_);
  const std::string text = reader_.feed(bytes);
  if (sink_ && !refused_ && !text.empty()) refused_ = !sink_(text);
  if (refused_ || reader_.status()) changed_.notify_all();
  return true;
}

bool Carrier::wait(const std::stop_token& stop, Duration limit, Until until, bool or_refused) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock, stop, limit, [&] {
    return ended_ || (until == Until::answered && reader_.status()) || (or_refused && refused_);
  });
}

bool Carrier::refused() {
  const std::scoped_lock lock(mutex_);
  return refused_;
}

Result<Carrier::Outcome> Carrier::let_go() {
  const std::scoped_lock lock(mutex_);
  sink_ = {};
  return ended_.value_or(Outcome{reader_.status()});
}

}  // namespace rein::remote
