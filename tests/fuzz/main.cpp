// One program holds all targets, and REIN_FUZZ names the one to run. Without that it lists them.

#include <utf8proc.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <random>

#include "base/text.hpp"
#include "fuzz.hpp"

namespace rein::fuzz {
namespace {

struct Listed {
  const char* sources;
  void (*run)(std::string_view);
};

std::map<std::string, Listed>& targets() {
  static std::map<std::string, Listed> all;
  return all;
}

void (*chosen)(std::string_view) = nullptr;

}  // namespace

Target::Target(const char* name, const char* sources, void (*run)(std::string_view)) noexcept {
  targets()[name] = {sources, run};
}

void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "Broken promise: %s\n", promise);
  std::abort();
}

std::vector<std::string> pieces_of(std::string_view input) {
  std::minstd_rand dice(std::hash<std::string_view>()(input));
  const std::size_t longest = 2 + (input.size() / 32);
  std::vector<std::string> pieces;
  for (; !input.empty(); input.remove_prefix(pieces.back().size()))
    pieces.emplace_back(input.substr(0, 1 + (dice() % longest)));
  return pieces;
}

std::vector<Step> steps_of(std::string_view input) {
  std::vector<Step> steps;
  for (const std::string_view part : split(input, '\xFF'))
    if (!part.empty()) steps.push_back({part[0], part.substr(1)});
  return steps;
}

bool is_utf8(std::string_view text) {
  for (utf8proc_int32_t point = 0; !text.empty();) {
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                       std::ssize(text), &point);
    if (size < 0) return false;
    text.remove_prefix(static_cast<std::size_t>(size));
  }
  return true;
}

// Reports then name their lines without LLVM's symbolizer, whose package is large.
extern "C" const char* __asan_default_options() { return "allow_addr2line=1:handle_abort=1"; }
extern "C" const char* __ubsan_default_options() { return "print_stacktrace=1"; }

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  const char* name = std::getenv("REIN_FUZZ");
  if (const auto found = targets().find(name != nullptr ? name : ""); found != targets().end()) {
    chosen = found->second.run;
    return 0;
  }
  for (const auto& [known, target] : targets())
    std::printf("%s %s\n", known.c_str(), target.sources);
  std::exit(name == nullptr ? 0 : 2);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen({reinterpret_cast<const char*>(data), size});
  return 0;
}

}  // namespace rein::fuzz
