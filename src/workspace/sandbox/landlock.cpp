#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/os/files.hpp"
#include "base/text.hpp"
#include "workspace/sandbox/self_restriction.hpp"

namespace rein::sandbox {
namespace {

using Rights = std::uint64_t;

// Debian 12's headers end at version 2.
constexpr Rights refer = 1U << 13U;
constexpr Rights truncate = 1U << 14U;
constexpr Rights resolve_unix = 1U << 16U;
constexpr Rights abstract_sockets_and_signals = 3;

constexpr Rights first_version = refer - 1;
constexpr Rights listing = LANDLOCK_ACCESS_FS_READ_DIR;
constexpr Rights reading = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | listing;
constexpr Rights writing = first_version | refer | truncate;
constexpr Rights of_a_file = (reading & ~listing) | LANDLOCK_ACCESS_FS_WRITE_FILE | truncate;

class Ruleset {
 public:
  explicit Ruleset(Rights wanted) {
    const int version = landlock_version();
    handled_ =
        wanted & (first_version | (version >= 2 ? refer : 0) | (version >= 3 ? truncate : 0) |
                  (version >= landlock_unix_sockets ? resolve_unix : 0));
    const std::array<Rights, 3> attributes{
        handled_, 0, version >= landlock_scopes ? abstract_sockets_and_signals : 0};
    fd_ = os::Fd(static_cast<int>(
        syscall(SYS_landlock_create_ruleset, attributes.data(), sizeof attributes, 0)));
  }

  /// A path that cannot be opened gets nothing, which errs on the safe side.
  void grant(const std::string& path, Rights rights) {
    const os::Fd place(open(path.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC));
    struct stat status{};
    if (fstat(place.get(), &status) != 0 || S_ISLNK(status.st_mode)) return;
    const landlock_path_beneath_attr rule{
        rights & handled_ & (S_ISDIR(status.st_mode) ? ~Rights() : of_a_file), place.get()};
    syscall(SYS_landlock_add_rule, fd_.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
  }

  /// A right applies to a whole tree, so folders above a hidden path are granted entry by entry.
  void grant_reading(const Layout& layout, const std::string& path) {
    if (!layout.has_below(path, Reach::hidden) && !layout.has_below(path, Reach::own))
      return grant(path, reading);
    grant(path, listing);
    for (const std::string& name : os::names_in(path))
      if (const std::string child = fmt::format("{}/{}", path == "/" ? "" : path, name);
          !layout.areas.contains(child))
        grant_reading(layout, child);
  }

  [[nodiscard]] Result<> enforce() const {
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        syscall(SYS_landlock_restrict_self, fd_.get(), 0) == 0)
      return {};
    return os::system_error("enforce", "Landlock's rules");
  }

 private:
  Rights handled_;
  os::Fd fd_;
};

}  // namespace

int landlock_version() {
  return std::max(static_cast<int>(syscall(SYS_landlock_create_ruleset, nullptr, 0,
                                           LANDLOCK_CREATE_RULESET_VERSION)),
                  0);
}

Result<> confine_to(const Layout& layout) {
  Ruleset rules(writing | resolve_unix);
  for (const auto& [path, reach] : layout.areas) {
    if (reach == Reach::write) rules.grant(path, writing);
    if (reach == Reach::read) rules.grant_reading(layout, path);
  }
  // /dev/pts is left out, since it holds the user's other terminals.
  for (const std::string_view name : split("null zero full random urandom tty shm", ' '))
    rules.grant(fmt::format("/dev/{}", name), writing);
  return rules.enforce();
}

Result<> confine_sockets() {
  if (landlock_version() < landlock_scopes) return {};
  // Any ruleset forbids moving a file to another folder unless it grants that.
  Ruleset rules(refer | resolve_unix);
  rules.grant("/", refer);
  return rules.enforce();
}

}  // namespace rein::sandbox
