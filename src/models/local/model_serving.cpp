#include "models/local/model_serving.hpp"

#include <filesystem>

#include "base/os/files.hpp"

namespace rein::local {

std::string ServeRequest::file_identity() const {
  if (!model.repository.empty()) return path;  // A download never changes.
  std::error_code ignored;
  return fmt::format("{} {} {}", path, os::size_of(path),
                     std::filesystem::last_write_time(path, ignored).time_since_epoch().count());
}

Result<ServerLaunch> ServeRequest::launch(std::string_view variant) const {
  using std::chrono::minutes;
  const int port = REIN_TRY(os::free_port());
  return ServerLaunch{.model = model.name,
                      .identity = fmt::format("{} {} {}", engine.program, file_identity(), variant),
                      .port = port,
                      .start_timeout = settings.first_token_timeout.value_or(minutes(10)),
                      .keep_loaded = settings.keep_loaded.value_or(minutes(10))};
}

}  // namespace rein::local
