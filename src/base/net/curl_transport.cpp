// HTTP to anywhere, through libcurl: TLS, HTTP/2, proxies and redirects.

#include <array>

#include "base/limits.hpp"
#include "base/net/curl_library.hpp"
#include "base/net/transports.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rein::net {
namespace {

constexpr long connect_timeout_ms = 20'000;

bool failed_to_connect(CURLcode code) {
  return code == CURLE_COULDNT_CONNECT || code == CURLE_COULDNT_RESOLVE_HOST ||
         code == CURLE_COULDNT_RESOLVE_PROXY || code == CURLE_OPERATION_TIMEDOUT ||
         code == CURLE_SSL_CONNECT_ERROR || code == CURLE_PEER_FAILED_VERIFICATION ||
         code == CURLE_SSL_CACERT_BADFILE || code == CURLE_UNSUPPORTED_PROTOCOL;
}

/// One request, for as long as libcurl may call back into it.
class Transfer {
 public:
  /// With `bare` it only connects.
  Transfer(const CurlLibrary& curl, CURLM* multi, const HttpRequest& request, Receiver& receiver,
           bool bare = false)
      : curl_(curl),
        multi_(multi),
        easy_(curl.easy_init()),
        url_(request.url),
        receiver_(receiver) {
    configure(request);
    trust_certificates();
    if (bare) {
      set(CURLOPT_CONNECT_ONLY, 1L);
      set(CURLOPT_HTTPPROXYTUNNEL, 1L);
      set(CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
    }
    curl_.multi_add_handle(multi_, easy_);
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() {
    curl_.multi_remove_handle(multi_, easy_);
    curl_.easy_cleanup(easy_);
    curl_.slist_free_all(headers_);
  }

  [[nodiscard]] CURL* handle() const { return easy_; }

  Result<ResponseHead> run(const std::stop_token& stop) {
    const std::stop_callback wake(stop, [this] { curl_.multi_wakeup(multi_); });
    while (!stop.stop_requested()) {
      int count = 0;
      if (curl_.multi_perform(multi_, &count) != CURLM_OK) return broken(url_, "libcurl failed");
      if (const CURLMsg* done = curl_.multi_info_read(multi_, &count))
        return outcome(done->data.result);
      const int wait = milliseconds_until(receiver_.deadline());
      if (wait == 0) return timed_out(url_);
      curl_.multi_poll(multi_, nullptr, 0, wait, nullptr);
    }
    return cancelled();
  }

 private:
  template <class T>
  void set(CURLoption option, T value) {
    curl_.easy_setopt(easy_, option, value);
  }

  void configure(const HttpRequest& request) {
    set(CURLOPT_URL, url_.full().c_str());
    set(CURLOPT_USERAGENT, std::string(user_agent).c_str());
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_QUICK_EXIT, 1L);  // A cancel does not wait for a name look-up.
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_CONNECTTIMEOUT_MS, connect_timeout_ms);
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_FOLLOWLOCATION, request.follow_redirects ? 1L : 0L);
    set(CURLOPT_MAXREDIRS, 10L);
    set(CURLOPT_REDIR_PROTOCOLS_STR, url_.secure ? "https" : "http,https");
    if (url_.is_loopback() || request.without_proxy) set(CURLOPT_NOPROXY, url_.host.c_str());
    set(CURLOPT_ERRORBUFFER, error_.data());
    set(CURLOPT_HEADERFUNCTION, &Transfer::on_header);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, &Transfer::on_body);
    set(CURLOPT_WRITEDATA, this);
    for (const std::string& header : request.headers)
      headers_ = curl_.slist_append(headers_, header.c_str());
    if (!request.method.empty()) set(CURLOPT_CUSTOMREQUEST, std::string(request.method).c_str());
    if (request.json) {
      headers_ = curl_.slist_append(headers_,
                                    fmt::format("Content-Type: {}", request.content_type).c_str());
      headers_ = curl_.slist_append(headers_, "Expect:");
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.json->size()));
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is set above.
      set(CURLOPT_POSTFIELDS, request.json->data());
    }
    set(CURLOPT_HTTPHEADER, headers_);
  }

  /// A hashed folder is read one certificate at a time; parsing the whole bundle takes 50 ms.
  void trust_certificates() {
    std::string bundle = os::env("CURL_CA_BUNDLE");
    if (bundle.empty()) bundle = os::env("SSL_CERT_FILE");
    std::string folder = os::env("SSL_CERT_DIR");
    if (folder.empty() && os::exists("/etc/debian_version")) folder = "/etc/ssl/certs";
    if (!folder.empty()) set(CURLOPT_CAPATH, folder.c_str());
    if (!bundle.empty() || !folder.empty())
      set(CURLOPT_CAINFO, bundle.empty() ? nullptr : bundle.c_str());
  }

  Result<ResponseHead> outcome(CURLcode code) {
    if (code == CURLE_OK || declined_) return std::move(head_);
    const char* reason = error_[0] != '\0' ? error_.data() : curl_.easy_strerror(code);
    return failed_to_connect(code) ? unreachable(url_, reason) : broken(url_, reason);
  }

  static std::size_t on_header(char* data, std::size_t /*one*/, std::size_t size, void* context) {
    ResponseHead& head = static_cast<Transfer*>(context)->head_;
    const std::string_view line = trim({data, size});
    if (line.starts_with("HTTP/")) {  // Each redirect starts a new head.
      const auto status = parse_integer(line.substr(line.find(' ') + 1, 3));
      head = {.status = static_cast<int>(status.value_or(0))};
    } else if (const auto colon = line.find(':'); colon != std::string_view::npos) {
      add_header(head, line.substr(0, colon), trim(line.substr(colon + 1)));
    }
    return size;
  }

  static std::size_t on_body(char* data, std::size_t /*one*/, std::size_t size, void* context) {
    auto& self = *static_cast<Transfer*>(context);
    self.declined_ = !self.receiver_.on_body(self.head_, {data, size});
    return self.declined_ ? CURL_WRITEFUNC_ERROR : size;
  }

  const CurlLibrary& curl_;
  CURLM* multi_;
  CURL* easy_;
  const Url& url_;
  Receiver& receiver_;
  curl_slist* headers_ = nullptr;
  std::array<char, CURL_ERROR_SIZE> error_{};
  ResponseHead head_;
  bool declined_ = false;
};

class CurlTransport final : public Transport {
 public:
  explicit CurlTransport(const CurlLibrary& curl)
      : curl_(curl), multi_(curl.multi_init(), curl.multi_cleanup) {}

  Result<ResponseHead> send(const HttpRequest& request, Receiver& receiver,
                            const std::stop_token& stop) override {
    return Transfer(curl_, multi_.get(), request, receiver).run(stop);
  }

 private:
  const CurlLibrary& curl_;
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi_;  ///< Holds the open connections.
};

class CurlStream final : public TlsStream, Receiver {
 public:
  CurlStream(const CurlLibrary& curl, const Url& url)
      : curl_(curl),
        request_{.url = url},
        multi_(curl.multi_init(), curl.multi_cleanup),
        transfer_(curl, multi_.get(), request_, *this, true) {}

  Result<> connect(const std::stop_token& stop) {
    REIN_TRY(transfer_.run(stop));
    curl_.easy_getinfo(transfer_.handle(), CURLINFO_ACTIVESOCKET, &socket_);
    return {};
  }

  [[nodiscard]] int fd() const override { return socket_; }

  bool read(std::string& into) override {
    std::array<char, 16384> block{};
    // All of it, since `poll` does not know what TLS has buffered.
    for (std::size_t size = 0;; into.append(block.data(), size)) {
      const CURLcode code = curl_.easy_recv(transfer_.handle(), block.data(), block.size(), &size);
      if (code != CURLE_OK || size == 0) return code == CURLE_AGAIN;
      if (into.size() > limits::queued_bytes) return false;
    }
  }

  bool write(std::string& bytes) override {
    std::size_t size = 0;
    const CURLcode code = curl_.easy_send(transfer_.handle(), bytes.data(), bytes.size(), &size);
    bytes.erase(0, size);
    return code == CURLE_OK || code == CURLE_AGAIN;
  }

 private:
  bool on_body(const ResponseHead& /*head*/, std::string_view /*bytes*/) override { return false; }
  [[nodiscard]] Deadline deadline() const override { return deadline_; }

  const CurlLibrary& curl_;
  const HttpRequest request_;
  const Deadline deadline_ = after(Duration(2 * connect_timeout_ms));
  std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> multi_;
  Transfer transfer_;
  curl_socket_t socket_ = -1;
};

}  // namespace

Result<std::unique_ptr<TlsStream>> open_through_curl(const Url& url, const std::stop_token& stop) {
  auto duplex = std::make_unique<CurlStream>(*REIN_TRY(CurlLibrary::load()), url);
  REIN_TRY(duplex->connect(stop));
  return duplex;
}

Result<std::unique_ptr<Transport>> make_curl_transport() {
  const CurlLibrary* curl = REIN_TRY(CurlLibrary::load());
  return std::make_unique<CurlTransport>(*curl);
}

}  // namespace rein::net
