#include "harness/word_matching.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "base/text.hpp"

namespace rein::harness {
namespace {

/// Caches each compiled pattern, since the patterns are program constants. Thread-safe.
bool matches(std::string_view text, const std::string& pattern) {
  static std::mutex mutex;
  static std::map<std::string, RE2> compiled;
  const std::scoped_lock lock(mutex);
  return RE2::PartialMatch(text, compiled.try_emplace(pattern, pattern).first->second);
}

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_';
}
bool is_digit(char c) { return c >= '0' && c <= '9'; }

std::string stem_of(std::string word) {
  if (word == "database") return "db";
  if (word == "temp" || word == "temporary") return "tmp";
  for (const std::string_view abbreviation : {"config", "dev", "env", "max", "min", "prod"})
    if (is_among(word, "configuration development environment maximum minimum production") &&
        word.starts_with(abbreviation))
      return std::string(abbreviation);
  for (const std::string_view ending : {"ies", "ing", "ed", "es", "s", "e", "y"})
    if (word.size() >= ending.size() + 3 && word.ends_with(ending) && !word.ends_with("ss"))
      return word.substr(0, word.size() - ending.size());
  return word;
}

}  // namespace

bool has_phrase(std::string_view text, std::string_view pattern) {
  return matches(text, fmt::format(R"((?i)\b(?:{})\b)", pattern));
}

bool starts_with_phrase(std::string_view text, std::string_view pattern) {
  return matches(text, fmt::format(R"((?i)^[\s,]*(?:{})(?:\W|$))", pattern));
}

bool ends_with_phrase(std::string_view text, std::string_view pattern) {
  return matches(text, fmt::format(R"((?i)(?:^|\W)(?:{})[\s,:]*$)", pattern));
}

bool has_only_words(std::string_view wording, std::string_view words) {
  constexpr std::string_view harmless =
      "_ the a an our my please can could would you and then now also too it all";
  return std::ranges::all_of(split(wording, ' '), [&](std::string_view word) {
    if (word.ends_with(',')) word.remove_suffix(1);
    return word.empty() || is_among(word, harmless) || is_among(word, words);
  });
}

Keywords keywords_of(std::string_view text) {
  static const RE2 word("([A-Z]?[a-z]+|[A-Z]+)");
  constexpr std::string_view filler =
      "the and for from that this with into are was were has have its not but all any can you our "
      "should must please just then than them they there when what which where does don now also "
      "only other else leave keep make change set fix add file files def self return function "
      "const let var instead alone need want get gets use out too will would could some one bump "
      "package module itself";
  Keywords found;
  re2::StringPiece rest(text);
  for (std::string one; RE2::FindAndConsume(&rest, word, &one);)
    if (one = lower(one); (one.size() >= 3 || one == "db") && !is_among(one, filler))
      found.insert(stem_of(one));
  return found;
}

std::vector<std::string> phrases_of(std::string_view text) {
  std::vector<std::string> phrases;
  std::string last;
  for (const std::string_view word : split(text, ' ')) {
    const Keywords own = keywords_of(word);
    const std::string stem = own.size() == 1 ? *own.begin() : "";
    if (!last.empty() && !stem.empty())
      phrases.push_back(fmt::format("{}[a-z]*[_.-]?{}", last, stem));
    last = stem;
  }
  return phrases;
}

int overlap(const Keywords& keywords, std::string_view text) {
  return static_cast<int>(std::ranges::count_if(
      keywords_of(text), [&](const std::string& word) { return keywords.contains(word); }));
}

bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && std::ranges::all_of(text, is_word_character);
}

bool is_distinctive(std::string_view name) {
  static const RE2 shape(R"(\w_\w|[a-z][A-Z])");
  return RE2::PartialMatch(name, shape);
}

std::size_t find_word(std::string_view text, std::string_view word, std::size_t from) {
  if (word.empty()) return std::string_view::npos;
  const auto at_index = [&](std::size_t index) { return index < text.size() ? text[index] : ' '; };
  // `edge` is the word's outermost character on one side; `next` and `beyond` are the two
  // characters outside it.
  const auto goes_on = [](char edge, char next, char beyond) {
    return (is_word_character(edge) && is_word_character(next)) ||
           (is_digit(edge) && next == '.' && is_digit(beyond));
  };
  for (auto at = text.find(word, from); at != std::string_view::npos;
       at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if (!goes_on(word.front(), at_index(at - 1), at_index(at - 2)) &&
        !goes_on(word.back(), at_index(end), at_index(end + 1)))
      return at;
  }
  return std::string_view::npos;
}

}  // namespace rein::harness
