#pragma once

#include <memory>

#include "base/net/http.hpp"
#include "base/net/tls_stream.hpp"

namespace rein::net {

constexpr std::string_view user_agent = "rein/" REIN_VERSION;

std::unique_ptr<Transport> make_loopback_transport();
Result<std::unique_ptr<Transport>> make_curl_transport();

Result<std::unique_ptr<TlsStream>> open_through_curl(const Url& url, const std::stop_token& stop);

/// Keeps the last value of a repeated header, but joins authentication challenges.
void add_header(ResponseHead& head, std::string_view name, std::string_view value);

std::unexpected<Error> unreachable(const Url& url, std::string_view reason);
std::unexpected<Error> broken(const Url& url, std::string_view reason);
std::unexpected<Error> timed_out(const Url& url);

}  // namespace rein::net
