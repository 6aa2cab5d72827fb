#include "base/os/linux/system_resources.hpp"

#include <sched.h>
#include <sys/auxv.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <vector>

#include "base/os/files.hpp"
#include "base/os/socket.hpp"
#include "base/text.hpp"

namespace rein::os {
namespace {

/// Reads the numbers in a cgroup file. The result is empty if the file says "max".
std::vector<std::uint64_t> cgroup_limit(const char* name) {
  const std::string text = read_file(fmt::format("/sys/fs/cgroup/{}", name)).value_or("");
  std::vector<std::uint64_t> numbers;
  for (const std::string_view word : split(trim(text), ' ')) {
    const auto number = parse_integer(word);
    if (!number || *number <= 0) return {};
    numbers.push_back(static_cast<std::uint64_t>(*number));
  }
  return numbers;
}

}  // namespace

SystemResources this_machine() {
  SystemResources machine;
  machine.memory = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  if (const auto limit = cgroup_limit("memory.max"); !limit.empty())
    machine.memory = std::min(machine.memory, limit[0]);

  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
    machine.cores = static_cast<unsigned>(CPU_COUNT(&allowed));
  if (const auto quota = cgroup_limit("cpu.max"); quota.size() == 2)
    machine.cores = std::clamp(static_cast<unsigned>(quota[0] / quota[1]), 1U, machine.cores);

  machine.nvidia_gpu = exists("/dev/nvidiactl") || exists("/usr/lib/wsl/lib/libcuda.so.1");
  machine.other_gpu = !machine.nvidia_gpu && exists("/dev/dri/renderD128");
#ifdef __x86_64__
  machine.avx2 = __builtin_cpu_supports("avx2");
#endif
  return machine;
}

std::string processor_features() {
  std::string features = fmt::format("{} {}", getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
#ifdef __x86_64__
  // Uses libgcc's start-up probe, because CPUID is slow in a virtual machine.
  for (const bool has :
       {__builtin_cpu_supports("sse4.2") != 0, __builtin_cpu_supports("avx") != 0,
        __builtin_cpu_supports("avx2") != 0, __builtin_cpu_supports("fma") != 0,
        __builtin_cpu_supports("bmi2") != 0, __builtin_cpu_supports("avx512f") != 0,
        __builtin_cpu_supports("avx512vbmi") != 0, __builtin_cpu_supports("avx512bitalg") != 0})
    features += has ? '1' : '0';
#endif
  return features;
}

Result<std::uint64_t> free_space(const std::string& folder) {
  struct statvfs disk{};
  if (statvfs(folder.c_str(), &disk) != 0) return system_error("examine", folder);
  return disk.f_bavail * disk.f_frsize;
}

Result<int> free_port() {
  const auto probe = listen_on_loopback(0);
  if (!probe) return system_error("find", "a free port");
  return port_of(*probe);
}

}  // namespace rein::os
