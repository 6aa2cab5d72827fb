#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "api/tool.hpp"

namespace rein::tools {

/// Room to leave under an output limit for the notes that say what was cut.
constexpr std::size_t room_for_notes = 400;

constexpr std::string_view line_cut_mark = " [line cut at ";

/// A line cut to the line limit, with a mark that says by how much. `size` is its real length.
std::string cap_line(std::string_view line, std::uint64_t size);

/// Output of any size in bounded memory. The model gets its head and tail, and the rest waits in a
/// file that it can read.
class BoundedOutput {
 public:
  BoundedOutput(Workspace& workspace, std::size_t limit) : workspace_(&workspace), limit_(limit) {}

  void add(std::string_view bytes);
  [[nodiscard]] bool empty() const { return total_ == 0; }

  /// What the model is shown. Fails only if the disk is full.
  Result<ToolOutput> result();

 private:
  Result<std::string> text();
  void save(std::string_view bytes);
  [[nodiscard]] std::string where_saved() const;

  Workspace* workspace_;
  std::size_t limit_;
  std::string head_;  ///< Everything, until the limit is passed.
  std::string tail_;
  std::uint64_t total_ = 0;
  std::string file_;
  std::uint64_t saved_ = 0;
  Result<> saving_;
};

/// For a result that came whole from another program. One within the limit keeps its long lines,
/// in which JSON comes.
Result<ToolOutput> within_limit(ToolOutput output, const ToolContext& context);

}  // namespace rein::tools
