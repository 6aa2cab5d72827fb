#pragma once

#include <span>
#include <string>
#include <string_view>

#include "frontends/cli/subcommands.hpp"

namespace rein::cli {

struct Template {
  std::string_view path;  ///< Below templates/.
  std::string_view text;
};

/// The build makes this from the folder templates/.
std::span<const Template> templates();

/// rein init tool|hook [NAME]: writes a module that builds as it is, and says how to use it.
Result<> scaffold(const Invocation& invocation, const std::string& cwd, term::Output& out);

}  // namespace rein::cli
