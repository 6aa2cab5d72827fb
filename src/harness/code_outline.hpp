#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// Finds the functions and classes in a source file from their header lines and indentation,
/// without a parser for each language. No I/O.
namespace rein::harness {

using Lines = std::vector<std::string_view>;

struct Definition {
  std::string name;
  std::size_t begin = 0;  ///< The zero-based line of its header.
  std::size_t end = 0;    ///< One past its last line.
  bool is_class = false;
};

std::vector<Definition> definitions_in(const Lines& lines);

/// Returns the innermost definition that contains `line`.
std::optional<Definition> definition_at(const Lines& lines, std::size_t line);

/// Joins the lines in [begin, end), each with its newline.
std::string text_of(const Lines& lines, std::size_t begin, std::size_t end);

/// The line after the docstring that starts at line `at`, or `at` if none does.
std::size_t after_docstring(const Lines& lines, std::size_t at);

std::string_view indentation_of(std::string_view line);

/// Shifts `text` so that its first line has the given indentation.
std::string reindent(std::string_view text, std::string_view indentation);

/// The name of a file's language in a Markdown fence.
std::string language_of(std::string_view path);

bool is_import(std::string_view line);
bool is_comment(std::string_view line);

bool is_source(std::string_view path);
bool is_test(std::string_view path);

std::string_view base_name(std::string_view path);

/// The base name without its extension.
std::string_view stem_of(std::string_view path);

/// Returns the module name by which Python imports the file.
std::string python_module(std::string_view path);

}  // namespace rein::harness
