#include "models/local/hugging_face.hpp"

#include <fcntl.h>
#include <re2/re2.h>
#include <unistd.h>

#include "base/hash.hpp"
#include "base/limits.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/system_resources.hpp"
#include "base/text.hpp"

namespace rein::local {
namespace {

using namespace std::chrono_literals;

/// A mirror may fetch a file before it sends the first byte.
constexpr Duration longest_silence = 5min;
constexpr int most_fruitless_tries = 4;

/// A download in progress, hashed as it is written.
class Partial final : public net::Receiver {
 public:
  Partial(const HubFile& file, std::string path, os::Fd fd, UserPrompter& prompter)
      : file_(file),
        path_(std::move(path)),
        fd_(std::move(fd)),
        prompter_(prompter),
        digest_(fresh_digest()) {}

  /// Hashes the data that an earlier run left, in order to resume after it.
  Result<> read_back(const std::stop_token& stop) {
    if (os::size_of(path_) > file_.size) return start_over();
    while (!stop.stop_requested()) {
      const std::string block = REIN_TRY(os::read_range(path_, size_, limits::mib));
      if (block.empty()) return {};
      digest_.add(block);
      size_ += block.size();
    }
    return cancelled();
  }

  void expect_response() {
    responding_ = false;
    deadline_ = after(longest_silence);
  }

  bool on_body(const net::ResponseHead& head, std::string_view bytes) override {
    if (!head.ok()) return false;
    // A server that ignores the range sends the file from its start.
    if (!std::exchange(responding_, true) && head.status != 206) state = start_over();
    if (state) state = os::write_all(fd_.get(), bytes, path_);
    if (!state) return false;
    digest_.add(bytes);
    size_ += bytes.size();
    deadline_ = after(longest_silence);
    if (file_.size > limits::mib && (since(reported_) > 200ms || size_ == file_.size)) {
      reported_ = Clock::now();
      prompter_.progress(file_.name, size_, file_.size);
    }
    return size_ <= file_.size;
  }

  [[nodiscard]] Deadline deadline() const override { return deadline_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }

  Result<> finish(const std::string& target) {
    if (size_ != file_.size || digest_.hex() != file_.checksum) {
      REIN_TRY(os::remove_all(path_));
      return fail(
          fmt::format("the download of {} has the wrong checksum, and was removed", file_.name),
          "Run the command again.");
    }
    if (fsync(fd_.get()) != 0 || rename(path_.c_str(), target.c_str()) != 0)
      return os::system_error("write", target);
    return {};
  }

  Result<> state;

 private:
  [[nodiscard]] Digest fresh_digest() const {
    if (file_.checksum.size() == 64) return Digest(Digest::Kind::sha256);
    Digest git(Digest::Kind::sha1);
    git.add(fmt::format("blob {}{}", file_.size, '\0'));
    return git;
  }

  Result<> start_over() {
    if (ftruncate(fd_.get(), 0) != 0) return os::system_error("write", path_);
    digest_ = fresh_digest();
    size_ = 0;
    return {};
  }

  const HubFile& file_;
  std::string path_;
  os::Fd fd_;
  UserPrompter& prompter_;
  Digest digest_;
  std::uint64_t size_ = 0;
  bool responding_ = false;
  Deadline deadline_;
  Clock::time_point reported_;
};

std::unexpected<Error> refused(const std::string& host, int status, std::string_view what) {
  const bool absent = status == 401 || status == 403 || status == 404;
  return fail(fmt::format("{} answered {} for {}", host, status, what),
              absent ? "Check the name; a gated model needs HF_TOKEN." : "Try again later.",
              absent ? Cause::missing : Cause::other);
}

/// Takes only the query from the Link header. A mirror may pass on the hub's own address there, and
/// the token must go to no other host.
std::optional<net::Url> next_page(net::Url url, const net::ResponseHead& head) {
  static const RE2 next(R"(<([^>]*)>\s*;\s*rel="?next\b)");
  std::string link;
  if (!RE2::PartialMatch(head.header("link"), next, &link)) return std::nullopt;
  const auto named = url.follow(link);
  if (!named || named->query == url.query) return std::nullopt;
  url.query = named->query;
  return url;
}

}  // namespace

Result<ModelHub> ModelHub::from_environment(const Secrets& secrets) {
  const std::string mirror = os::env("HF_ENDPOINT");
  auto base = net::Url::parse(mirror.empty() ? "https://huggingface.co" : trim(mirror));
  if (!base) return misuse("HF_ENDPOINT is not an http or https address");
  std::vector<std::string> headers;
  if (const std::string token = secrets.get(hub_key_variable); !token.empty())
    headers.push_back("Authorization: Bearer " + token);
  return ModelHub(std::move(*base), std::move(headers));
}

Result<std::vector<HubFile>> ModelHub::files(const std::string& repository,
                                             const std::stop_token& stop) {
  constexpr int most_pages = 100;
  std::vector<HubFile> found;
  std::optional url = base_ / fmt::format("/api/models/{}/tree/main", repository);
  for (int page = 0; url && page < most_pages; ++page) {
    auto response =
        client_.fetch({.url = *url, .headers = headers_, .follow_redirects = true}, 1min, stop);
    if (!response) {
      response.error().hint = "Check the network, or name a mirror in HF_ENDPOINT.";
      return std::unexpected(response.error());
    }
    if (!response->head.ok()) return refused(host(), response->head.status, repository);
    const json::Value listing = json::parse(response->body).value_or(nullptr);
    for (const json::View entry : json::View(listing).items()) {
      const json::View content = entry["lfs"] ? entry["lfs"] : entry;
      // Reject names with a slash, because each name becomes a local path.
      if (entry["type"].text() == "file" && !entry["path"].text().contains('/'))
        found.push_back(
            {repository, entry["path"].string(), content["size"].count(), content["oid"].string()});
    }
    url = next_page(*url, response->head);
  }
  return found;
}

Result<> ModelHub::download(const HubFile& file, const std::string& path, UserPrompter& prompter,
                            const std::stop_token& stop) {
  if (os::exists(path)) return {};
  const std::string folder = os::parent_of(path);
  const std::string part_path = path + ".part";
  REIN_TRY(os::make_folders(folder, os::private_folder));
  os::Fd fd = REIN_TRY(os::open_file(part_path, O_WRONLY | O_CREAT | O_APPEND));
  if (!os::try_lock(fd))
    return fail(fmt::format("another rein is downloading {}", file.name), "Wait for it to finish.");
  Partial partial(file, part_path, std::move(fd), prompter);
  REIN_TRY(partial.read_back(stop));
  if (REIN_TRY(os::free_space(folder)) < file.size - partial.size())
    return fail(
        fmt::format("{} has no room for {} ({})", folder, file.name, format_size(file.size)),
        "Free some disk space, or move the cache with XDG_CACHE_HOME.", Cause::disk_full);

  std::uint64_t furthest = partial.size();
  for (int fruitless = 0; partial.size() < file.size;) {
    const std::uint64_t before = partial.size();
    net::HttpRequest request{
        .url = base_ / fmt::format("/{}/resolve/main/{}", file.repository, net::escape(file.name)),
        .headers = headers_,
        .follow_redirects = true};
    if (before > 0) request.headers.push_back(fmt::format("Range: bytes={}-", before));
    partial.expect_response();
    const auto head = client_.send(request, partial, stop);
    REIN_TRY(partial.state);
    if (stop.stop_requested()) return cancelled();
    if (head && head->status / 100 == 4 && head->status != 429)
      return refused(host(), head->status, file.name);
    // Only new data resets the count. Otherwise a server that ignores the range and keeps breaking
    // off at different points would be retried for ever.
    if (partial.size() > furthest) {
      furthest = partial.size();
      fruitless = 0;
    }
    if (partial.size() > before) continue;
    if (++fruitless == most_fruitless_tries)
      return fail(fmt::format("the download of {} stopped: {}", file.name,
                              head ? fmt::format("status {}", head->status) : head.error().message),
                  "Run the command again; it goes on where it stopped.");
    if (!sleep_for(500ms * fruitless, stop)) return cancelled();
  }
  return partial.finish(path);
}

}  // namespace rein::local
