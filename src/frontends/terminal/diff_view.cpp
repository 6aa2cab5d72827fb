#include "frontends/terminal/diff_view.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "frontends/terminal/highlight.hpp"

namespace rein::terminal {
namespace {

struct DiffedFile {
  std::string_view name;  ///< Empty for what precedes the first file.
  std::string_view state;
  std::size_t added = 0;
  std::size_t removed = 0;
  std::vector<std::string_view> body;

  [[nodiscard]] Line heading() const {
    Line line = Line(file_mark, look::accent).add(name, look::strong).add(state, look::quiet);
    if (added > 0) line.add(fmt::format(" +{}", added), look::good);
    if (removed > 0) line.add(fmt::format(" -{}", removed), look::bad);
    return line;
  }
};

std::vector<DiffedFile> files_in(std::string_view diff) {
  constexpr std::string_view start = "diff --git a/";
  std::vector<DiffedFile> files;
  for (bool in_header = false; std::string_view line : split_lines(diff)) {
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (line.starts_with(start)) {
      line.remove_prefix(start.size());  // What is left is "NAME b/NAME".
      files.push_back({line.substr(0, (std::max<std::size_t>(line.size(), 3) - 3) / 2)});
      in_header = true;
      continue;
    }
    DiffedFile& file = files.empty() ? files.emplace_back() : files.back();
    in_header = in_header && !line.starts_with("@@");
    const std::string_view word = line.substr(0, line.find(' '));
    if (in_header && line.starts_with("new file"))
      file.state = " (new)";
    else if (in_header && line.starts_with("deleted file"))
      file.state = " (deleted)";
    else if (!in_header || !is_among(word, "index --- +++"))
      file.body.push_back(line);
    file.added += !in_header && line.starts_with('+') ? 1 : 0;
    file.removed += !in_header && line.starts_with('-') ? 1 : 0;
  }
  return files;
}

}  // namespace

Lines render_diff(std::string_view diff) {
  Lines lines;
  for (const DiffedFile& file : files_in(diff)) {
    if (!file.name.empty()) lines.push_back(file.heading());
    for (const std::string_view line : file.body) lines.push_back(diff_line(line));
  }
  return lines;
}

Lines render_diff_summary(std::string_view diff, std::size_t most) {
  Lines lines;
  for (const DiffedFile& file : files_in(diff))
    if (!file.name.empty()) lines.push_back(file.heading());
  if (lines.size() <= most + 1) return lines;
  const std::size_t rest = lines.size() - most;
  lines.resize(most);
  lines.emplace_back(fmt::format("… {}", plural(rest, "more file")), look::quiet);
  return lines;
}

}  // namespace rein::terminal
