// What programs write to a terminal, of which no more than colours may reach a person's.

#include <re2/re2.h>
#include <sys/mman.h>
#include <unistd.h>
#include <vterm.h>

#include <map>

#include "base/term/ansi_text.hpp"
#include "base/term/escape_text.hpp"
#include "base/text.hpp"
#include "frontends/rooms/shared_screen.hpp"
#include "fuzz.hpp"

namespace rein::fuzz {
namespace {

void require_harmless(std::string_view text) {
  static const RE2 harmless(R"(([^\x00-\x1f\x7f-\x{9f}]|\x1b\[[0-9;]*m)*)");
  require(is_utf8(text) && RE2::FullMatch(text, harmless), "only text and colours get through");
}

void coloured_text(std::string_view input) {
  for (const std::string& text : {term::inert(input), term::without_colours(input)}) {
    require(!text.contains('\x1b'), "plain text holds no escape");
    require_harmless(replace_all(replace_all(text, "\n", " "), "\t", " "));
  }
  const term::Line line = term::coloured(input);
  const std::size_t width = 2 + (input.size() % 20);
  require(line.clip(width).width() <= width, "a clipped line fits");
  for (const term::Line& row : line.wrap(width)) {
    require(row.width() <= width, "a wrapped row fits");
    require_harmless(row.encode(true));
  }
}
const Target coloured("coloured", "base/term/ansi_text.cpp", coloured_text);

/// The system's libvterm has no sanitizer in it, so each of its blocks lies against a page that
/// cannot be touched: before its start for some inputs, and after its end for the others.
struct Fence {
  static inline bool before = false;
  static inline std::map<void*, std::pair<void*, std::size_t>> mappings;

  static void* allocate(std::size_t size, void* /*unused*/) {
    const auto page = static_cast<std::size_t>(getpagesize());
    const std::size_t inside = (size + page - 1) / page * page;
    const std::size_t whole = inside + (2 * page);
    auto* start =
        static_cast<char*>(mmap(nullptr, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    require(mprotect(start + page, inside, PROT_READ | PROT_WRITE) == 0, "there is memory");
    void* block = start + page + (before ? 0 : (inside - size) / 8 * 8);
    mappings[block] = {start, whole};
    return block;
  }

  static void release(void* block, void* /*unused*/) {
    if (const auto gone = mappings.extract(block))
      munmap(gone.mapped().first, gone.mapped().second);
  }
};

void require_harmless_rows(const json::Value& message) {
  for (const char* key : {"rows", "scrolled"})
    for (const json::View row : json::View(message)[key].items()) require_harmless(row.text());
}

void shared_screen(std::string_view input) {
  rooms::EscapeFilter sieve;
  std::string passed;
  for (const std::string& piece : pieces_of(input)) passed += sieve.pass(piece);
  require(passed == rooms::EscapeFilter().pass(input),
          "the sieve passes the same wherever it is split");
  require(is_utf8(passed), "the sieve passes UTF-8");

  Fence::before = input.size() % 2 == 0;
  rooms::SharedScreen screen;
  // The least that /size allows, where edges are near and drawing is quick.
  screen.resize({20, 5});
  for (const auto& [action, bytes] : steps_of(input)) {
    if (action == 'r' && bytes.size() >= 2)
      screen.resize({20 + (bytes[0] & 31), 5 + (bytes[1] & 7)});
    else if (action == 'i')
      screen.insert(bytes);
    else if (action == 'k')
      screen.keys(bytes);
    else
      screen.feed(bytes);
  }
  require_harmless_rows(screen.changes());
}
const Target screen("screen", "frontends/rooms/escape_filter.cpp", shared_screen);

}  // namespace
}  // namespace rein::fuzz

/// Takes the place of the library's.
VTerm* vterm_new(int rows, int cols) {
  using rein::fuzz::Fence;
  static VTermAllocatorFunctions fenced{Fence::allocate, Fence::release};
  return vterm_new_with_allocator(rows, cols, &fenced, nullptr);
}
