#include "base/net/http.hpp"

#include <algorithm>

#include "base/limits.hpp"
#include "base/net/transports.hpp"
#include "base/text.hpp"

namespace rein::net {
namespace {

struct BodyCollector final : Receiver {
  explicit BodyCollector(Deadline deadline) : end(deadline) {}

  bool on_body(const ResponseHead& /*head*/, std::string_view bytes) override {
    body += bytes;
    return body.size() <= limits::model_reply;
  }
  [[nodiscard]] Deadline deadline() const override { return end; }

  Deadline end;
  std::string body;
};

bool has_control_character(std::string_view text) {
  return std::ranges::any_of(text, [](unsigned char c) { return c < ' ' || c == 0x7F; });
}

}  // namespace

std::unexpected<Error> unreachable(const Url& url, std::string_view reason) {
  return fail(fmt::format("cannot connect to {}: {}", url.shown(), reason), {}, Cause::unreachable);
}

std::unexpected<Error> broken(const Url& url, std::string_view reason) {
  return fail(fmt::format("the connection to {} broke: {}", url.shown(), reason));
}

std::unexpected<Error> timed_out(const Url& url) {
  return fail(fmt::format("{} did not answer in time", url.shown()), {}, Cause::timed_out);
}

void add_header(ResponseHead& head, std::string_view name, std::string_view value) {
  const std::string key = lower(name);
  std::string& kept = head.headers[key];
  if (key != "www-authenticate") kept.clear();
  kept.append(kept.empty() ? "" : ", ").append(value);
}

std::string_view ResponseHead::header(std::string_view name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string_view() : found->second;
}

Result<ResponseHead> HttpClient::send(const HttpRequest& request, Receiver& receiver,
                                      const std::stop_token& stop) {
  const Url& url = request.url;
  if (std::ranges::any_of(request.headers, has_control_character))
    return misuse("a key holds a line break or another control character",
                  "Set its variable to the key alone.");
  if (!Url::parse(url.full())) return misuse(fmt::format("{} is not a valid address", url.shown()));

  if (url.is_loopback() && !url.secure && url.credentials.empty() && !request.follow_redirects) {
    if (!loopback_) loopback_ = make_loopback_transport();
    return loopback_->send(request, receiver, stop);
  }
  if (!curl_) curl_ = REIN_TRY(make_curl_transport());
  return curl_->send(request, receiver, stop);
}

Result<HttpResponse> HttpClient::fetch(const HttpRequest& request, Duration timeout,
                                       const std::stop_token& stop) {
  BodyCollector collector(after(timeout));
  ResponseHead head = REIN_TRY(send(request, collector, stop));
  if (collector.body.size() > limits::model_reply)
    return fail(fmt::format("{} sent more than the limit of 16 MiB", request.url.shown()));
  return HttpResponse{std::move(head), std::move(collector.body)};
}

}  // namespace rein::net
