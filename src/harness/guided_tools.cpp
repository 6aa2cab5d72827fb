// The part of GuidedHarness that reduces the built-in tools. A small model fills in every parameter
// and tries every tool that it sees, so it gets as few as possible.

#include "base/text.hpp"
#include "harness/guided_harness.hpp"

namespace rein::harness {
namespace {

bool is_withheld(std::string_view tool, Audience audience) {
  return is_among(tool, "todo job agent") || (!audience.planning && is_among(tool, "glob plan")) ||
         (!audience.attended && is_among(tool, "fetch search_memory"));
}

ToolSpec reduced(ToolSpec spec, Audience audience) {
  if (spec.name == "bash") {
    spec.remove({"background"});
    if (!audience.attended) spec.remove({"unsandboxed"});
    spec.description =
        "Run a shell command, with no input. It starts in the project folder, and a `cd` lasts.";
  } else if (spec.name == "read") {
    spec.remove({"limit"});  // With it, the model reads only one line.
    spec.description = "Read a text file or an image.";
  } else if (spec.name == "edit") {
    spec.remove({"edits"});
    spec.parameters.at("required") = json::Array{"path", "old", "new"};
  } else if (spec.name == "grep") {
    spec.remove({"context", "ignore_case", "names_only"});
  }
  return spec;
}

}  // namespace

std::optional<ToolSpec> GuidedHarness::offer(const Tool& tool, Audience audience) const {
  std::optional<ToolSpec> spec = tool.offer(audience);
  if (!spec || !tool.is_default()) return spec;
  if (is_withheld(spec->name, audience)) return std::nullopt;
  return reduced(std::move(*spec), audience);
}

ToolOptions GuidedHarness::tool_options() const {
  // A small model would copy line numbers into its edits.
  return {.line_numbers = false, .syntax_check = options_.guidance.syntax_check};
}

}  // namespace rein::harness
