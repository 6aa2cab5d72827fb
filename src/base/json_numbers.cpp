#include "base/json_numbers.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>
#include <limits>
#include <map>
#include <mutex>

namespace rein::json {
namespace {

constexpr std::size_t most_remembered = 10'000;
constexpr std::size_t longest_remembered = 1000;

struct LongNumbers {
  std::mutex mutex;
  std::map<double, std::string> spellings;
};

LongNumbers& long_numbers() {
  static LongNumbers all;
  return all;
}

std::string significant_digits(std::string_view text) {
  text = text.substr(0, text.find_first_of("eE"));
  const auto first = text.find_first_of("123456789");
  if (first == std::string_view::npos) return {};
  std::string digits(text.substr(first, text.find_last_of("123456789") + 1 - first));
  std::erase(digits, '.');
  return digits;
}

}  // namespace

double read_number(std::string_view text) {
  using Limits = std::numeric_limits<double>;
  double number = 0;
  const bool in_range = std::from_chars(text.begin(), text.end(), number).ec == std::errc();
  const bool is_integer = text.find_first_of(".eE") == std::string_view::npos;
  if (in_range && !is_integer &&
      (text.size() <= Limits::digits10 ||
       significant_digits(text) == significant_digits(fmt::format("{}", number))))
    return number;
  if (!in_range)
    number =
        std::copysign(text.contains("e-") || text.contains("E-") ? Limits::min() : Limits::max(),
                      text.starts_with('-') ? -1 : 1);
  auto& [mutex, spellings] = long_numbers();
  const std::scoped_lock lock(mutex);
  if (spellings.size() == most_remembered || text.size() > longest_remembered) return number;
  // Pick an unused neighbour: the nearest double may be a round number that also occurs in its own
  // right.
  do {
    number = std::nextafter(number, 0.0);
  } while (spellings.try_emplace(number, text).first->second != text);
  return number;
}

std::string spell_number(double number) {
  if (!std::isfinite(number)) return "null";
  auto& [mutex, spellings] = long_numbers();
  const std::scoped_lock lock(mutex);
  if (const auto known = spellings.find(number); known != spellings.end()) return known->second;
  std::string text = fmt::format("{}", number);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

}  // namespace rein::json
