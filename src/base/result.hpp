#pragma once

#include <fmt/core.h>

#include <exception>
#include <expected>
#include <string>
#include <utility>

/// The base layer holds utilities that know nothing about agents: errors, JSON, text, time and size
/// limits, with OS, network and terminal code in its subfolders. Errors are values: a function that
/// can fail returns `Result<T>`.
namespace rein {

/// The few causes that a caller acts on. Everything else is `other`.
enum class Cause { other, usage, cancelled, missing, disk_full, unreachable, timed_out, blocked };

/// What happened, and what to do next. Both are shown verbatim to the user or the model.
struct Error {
  std::string message;
  std::string hint;
  Cause cause = Cause::other;

  [[nodiscard]] std::string text() const { return hint.empty() ? message : message + ". " + hint; }
  bool operator==(const Error&) const = default;
};

template <class T = void>
using Result = std::expected<T, Error>;

inline std::unexpected<Error> fail(std::string message, std::string hint = {},
                                   Cause cause = Cause::other) {
  return std::unexpected(Error{std::move(message), std::move(hint), cause});
}

/// A failure that the user's flags or settings caused.
inline std::unexpected<Error> misuse(std::string message, std::string hint = {}) {
  return fail(std::move(message), std::move(hint), Cause::usage);
}

inline std::unexpected<Error> cancelled() { return fail("cancelled", {}, Cause::cancelled); }

/// Returns the Result of `work`, or an error if a library throws. Use it at the top of a thread,
/// where an exception would terminate the program.
template <class Work>
auto catching(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::exception& error) {
    return fail(fmt::format("unexpected error: {}", error.what()));
  }
}

/// A visitor made of lambdas, so that the compiler finds every unhandled case of a variant.
template <class... Cases>
struct Match : Cases... {
  using Cases::operator()...;
};

}  // namespace rein

/// Yields an expected's value, or returns its error from the enclosing function.
/// Not for use inside a braced initialiser: g++ 12 would leak the members built before it.
#define REIN_TRY(...)                                                       \
  ({                                                                        \
    auto rein_tried = (__VA_ARGS__);                                        \
    if (!rein_tried) return std::unexpected(std::move(rein_tried).error()); \
    std::move(rein_tried).value();                                          \
  })
