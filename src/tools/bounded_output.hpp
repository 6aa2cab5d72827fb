#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "api/tool.hpp"

namespace rein::tools {

/// Space reserved within an output limit for the notes that say what was cut.
constexpr std::size_t room_for_notes = 400;

constexpr std::string_view line_cut_mark = " [line cut at ";

/// Truncates a line to the line limit, with a marker that says by how much. `size` is its full
/// length.
std::string cap_line(std::string_view line, std::uint64_t size);

/// Collects output of any size in bounded memory. The model gets the head and the tail, and the
/// full output is saved to a file that it can read. A stream must pass a `StreamCleaner` first.
class BoundedOutput {
 public:
  BoundedOutput(Workspace& workspace, std::size_t limit) : workspace_(&workspace), limit_(limit) {}

  void add(std::string_view bytes);
  [[nodiscard]] bool empty() const { return total_ == 0; }

  /// Returns the output for the model. Fails only if the disk is full.
  Result<ToolOutput> result();

 private:
  Result<std::string> text();
  void save(std::string_view bytes);
  [[nodiscard]] std::string where_saved() const;

  Workspace* workspace_;
  std::size_t limit_;
  std::string head_;  ///< The whole output, up to the limit.
  std::string tail_;
  std::uint64_t total_ = 0;
  std::string file_;
  std::uint64_t saved_ = 0;
  Result<> saving_;
};

/// Returns a complete text as a `BoundedOutput` would, after redacting it.
Result<ToolOutput> bounded(std::string text, const ToolContext& context);

/// Applies the output limit to a complete result from another program. A result within the limit
/// keeps its long lines, which are usual in JSON.
Result<ToolOutput> within_limit(ToolOutput output, const ToolContext& context);

}  // namespace rein::tools
