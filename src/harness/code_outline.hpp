#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// Finds the functions and classes of a source file by their headers and their indentation, which
/// needs no parser for each language. No I/O.
namespace rein::harness {

using Lines = std::vector<std::string_view>;

struct Definition {
  std::string name;
  std::size_t begin = 0;  ///< Its header's line, from 0.
  std::size_t end = 0;    ///< The line after its last.
  bool is_class = false;
};

std::vector<Definition> definitions_in(const Lines& lines);

/// The innermost one that holds that line.
std::optional<Definition> definition_at(const Lines& lines, std::size_t line);

/// The lines from `begin` to before `end`, each with its newline.
std::string text_of(const Lines& lines, std::size_t begin, std::size_t end);

/// The line after the docstring that starts at line `at`, or `at` if none does.
std::size_t after_docstring(const Lines& lines, std::size_t at);

std::string_view indentation_of(std::string_view line);

/// `text` shifted so that its first line has that indentation.
std::string reindent(std::string_view text, std::string_view indentation);

/// The name of a file's language in a Markdown fence.
std::string language_of(std::string_view path);

bool is_source(std::string_view path);
bool is_test(std::string_view path);

std::string_view base_name(std::string_view path);

/// The base name without its extension.
std::string_view stem_of(std::string_view path);

/// The name by which Python imports that file.
std::string python_module(std::string_view path);

}  // namespace rein::harness
