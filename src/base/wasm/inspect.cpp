#include "base/wasm/inspect.hpp"

#include "base/text.hpp"

namespace rein::wasm {
namespace {

constexpr unsigned import_section = 2;
constexpr unsigned export_section = 7;
constexpr unsigned function_kind = 0;

class BinaryReader {
 public:
  explicit BinaryReader(std::string_view bytes) : rest_(bytes) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }

  /// Reads an unsigned LEB128 number.
  Result<std::size_t> number() {
    std::size_t value = 0;
    for (unsigned shift = 0; shift < 35 && !rest_.empty(); shift += 7) {
      const auto byte = static_cast<unsigned char>(rest_[0]);
      rest_.remove_prefix(1);
      value |= static_cast<std::size_t>(byte & 0x7FU) << shift;
      if (byte < 0x80) return value;
    }
    return fail("it is cut short or damaged");
  }

  /// Reads a length, and then that many bytes.
  Result<std::string_view> block() {
    const std::size_t size = REIN_TRY(number());
    if (size > rest_.size()) return fail("it is cut short or damaged");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

 private:
  std::string_view rest_;
};

Result<> check_imports(BinaryReader section) {
  for (std::size_t count = REIN_TRY(section.number()); count > 0; --count) {
    const std::string_view from = REIN_TRY(section.block());
    const std::string_view name = REIN_TRY(section.block());
    if (from != "wasi_snapshot_preview1" || REIN_TRY(section.number()) != function_kind)
      return fail(fmt::format("it imports {}.{}", excerpt(from, 40), excerpt(name, 40)));
    REIN_TRY(section.number());
  }
  return {};
}

Result<bool> exports_start(BinaryReader section) {
  for (std::size_t count = REIN_TRY(section.number()); count > 0; --count) {
    const std::string_view name = REIN_TRY(section.block());
    if (REIN_TRY(section.number()) == function_kind && name == "_start") return true;
    REIN_TRY(section.number());
  }
  return false;
}

}  // namespace

Result<> check_command(std::string_view bytes) {
  using namespace std::string_view_literals;
  if (!bytes.starts_with("\0asm"sv)) return fail("it is not WebAssembly");
  if (!bytes.starts_with("\0asm\1\0\0\0"sv))
    return fail("it is a component, or of another version of WebAssembly");
  bool has_start = false;
  for (BinaryReader module(bytes.substr(8)); !module.done();) {
    const std::size_t id = REIN_TRY(module.number());
    const BinaryReader section(REIN_TRY(module.block()));
    if (id == import_section) REIN_TRY(check_imports(section));
    if (id == export_section) has_start = REIN_TRY(exports_start(section));
  }
  if (!has_start) return fail("it exports no `_start`");
  return {};
}

}  // namespace rein::wasm
