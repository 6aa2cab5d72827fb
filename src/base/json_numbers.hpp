#pragma once

#include <string>
#include <string_view>

/// JSON's numbers with a fraction, an exponent or more than 64 bits, so that each is written as the
/// same number that was read. Thread-safe.
namespace rein::json {

/// A number with more digits than a double holds gets a double close to it, whose spelling is
/// remembered for `spell_number`.
double read_number(std::string_view text);

/// The shortest text that reads back as `number`, and never as an integer.
std::string spell_number(double number);

}  // namespace rein::json
