#pragma once

#include <stop_token>

namespace rein {

/// A stop token that fires when either of two others does, for as long as this object lives.
class CombinedStopToken {
 public:
  CombinedStopToken(const std::stop_token& one, const std::stop_token& other)
      : one_(one, StopForwarder{source_}), other_(other, StopForwarder{source_}) {}

  [[nodiscard]] std::stop_token token() const { return source_.get_token(); }

 private:
  struct StopForwarder {
    std::stop_source source;
    void operator()() const { source.request_stop(); }
  };

  std::stop_source source_;
  std::stop_callback<StopForwarder> one_;
  std::stop_callback<StopForwarder> other_;
};

}  // namespace rein
