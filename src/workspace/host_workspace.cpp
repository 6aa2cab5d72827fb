#include "workspace/host_workspace.hpp"

#include <fcntl.h>

#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/os/linux/file_times.hpp"
#include "base/os/linux/safe_path.hpp"
#include "base/os/process.hpp"
#include "base/os/spawned_programs.hpp"
#include "base/text.hpp"
#include "workspace/changed_files.hpp"
#include "workspace/changes/change_recorder.hpp"

namespace rein::workspace {
namespace {

class HostWorkspace final : public Workspace {
 public:
  explicit HostWorkspace(HostOptions options) : options_(std::move(options)) {}
  HostWorkspace(const HostWorkspace&) = delete;
  HostWorkspace& operator=(const HostWorkspace&) = delete;
  ~HostWorkspace() override {
    spawned_.end_all();
    if (options_.remove_scratch) std::ignore = os::remove_all(options_.scratch);
  }

  [[nodiscard]] const std::string& root() const override { return options_.root; }
  [[nodiscard]] const std::string& scratch() const override { return options_.scratch; }

  Result<std::string> resolve(std::string_view path) override {
    return os::resolve(os::expand_home(path), root());
  }

  Result<FileInfo> stat(const std::string& path) override {
    const auto place = os::SafePath::of(path);
    auto status = place ? place->status() : std::unexpected(place.error());
    if (!status) {
      status.error().message = replace_all(status.error().message, path, shown(path));
      return std::unexpected(status.error());
    }
    FileInfo info{FileInfo::Kind::other, static_cast<std::uint64_t>(status->st_size),
                  wall_time(status->st_mtim)};
    if (S_ISREG(status->st_mode)) info.kind = FileInfo::Kind::file;
    if (S_ISDIR(status->st_mode)) info.kind = FileInfo::Kind::folder;
    return info;
  }

  Result<std::vector<std::string>> list(const std::string& folder) override {
    return REIN_TRY(os::SafePath::of(folder)).list();
  }

  Result<std::string> read(const std::string& path, std::uint64_t offset,
                           std::size_t size) override {
    const os::Fd file = REIN_TRY(REIN_TRY(os::SafePath::of(path)).open(O_RDONLY));
    return os::read_range(file, path, offset, size);
  }

  Result<> write(const std::string& path, std::string_view bytes) override {
    const auto replace = [&]() -> Result<> {
      return REIN_TRY(os::SafePath::of(path, 0777)).replace(bytes, 0666);
    };
    return options_.recorder ? options_.recorder->write(path, replace) : replace();
  }

  Result<> append(const std::string& path, std::string_view bytes) override {
    const os::SafePath place = REIN_TRY(os::SafePath::of(path, os::private_folder));
    return os::write_all(REIN_TRY(place.open(O_WRONLY | O_CREAT | O_APPEND)).get(), bytes, path);
  }

  bool has_program(std::string_view name) override { return os::find_program(name).has_value(); }

  Result<Exit> run(const Program& program, const OutputSink& sink,
                   const std::stop_token& stop) override {
    Program placed = program;
    if (placed.cwd.empty()) placed.cwd = root();
    placed.env.push_back("PWD=" + placed.cwd);
    placed.env.insert(placed.env.end(), options_.env.begin(), options_.env.end());
    const auto start = [&](const Program& ready) { return os::run(ready, sink, stop); };
    return options_.recorder ? options_.recorder->run(std::move(placed), false, start)
                             : start(placed);
  }

  Result<std::unique_ptr<RunningProgram>> spawn(Program program) override {
    return spawned_.start(std::move(program));
  }

  void close() override { spawned_.end_all(); }

  Result<std::unique_ptr<Trial>> begin_trial() override {
    return options_.recorder ? options_.recorder->begin_trial(*this) : Workspace::begin_trial();
  }

  std::shared_ptr<void> lock(const std::string& path, const std::stop_token& stop) override {
    return os::lock_file(path, stop);
  }

  WallTime now() override { return os::file_clock_now(); }

  std::vector<std::string> changed_between(WallTime from, WallTime to,
                                           const std::stop_token& stop) override {
    return changed_here(*this, options_.own, from, to, stop);
  }

 private:
  HostOptions options_;
  os::SpawnedPrograms spawned_{std::bind_front(&HostWorkspace::run, this)};
};

}  // namespace

std::unique_ptr<Workspace> make_host(HostOptions options) {
  return std::make_unique<HostWorkspace>(std::move(options));
}

}  // namespace rein::workspace
