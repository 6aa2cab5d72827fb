#pragma once

#include <string>
#include <string_view>

/// Reads and writes JSON numbers that have a fraction, an exponent or more than 64 bits, so that
/// they round-trip without loss. Thread-safe.
namespace rein::json {

/// Parses a number. If it has more digits than a double holds, returns a nearby double and
/// remembers the original text for `spell_number`.
double read_number(std::string_view text);

/// The shortest text that reads back as `number`, and never as an integer.
std::string spell_number(double number);

}  // namespace rein::json
