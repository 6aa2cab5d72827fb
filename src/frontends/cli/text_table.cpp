#include "frontends/cli/text_table.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace rein::cli {

void print_table(term::Output& out, Rows rows) {
  std::vector<std::size_t> widths;
  for (auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      row[i] = excerpt(row[i], 1000);
      widths[i] = std::max(widths[i], row[i].size());
    }
  }
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:<{}}  ", row[i], widths[i]);
    out.line(line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

}  // namespace rein::cli
