#pragma once

#include <memory>

#include "base/secrets.hpp"
#include "protocol/checkpoints.hpp"

namespace rein::undo {

struct Options {
  std::string root;
  std::string folder;  ///< Holds a store for each project. Empty for one that goes with rein.
  std::vector<std::string> own;  ///< rein's folders, which may lie in the project.
  std::uint64_t most_bytes = 0;
  const Secrets& secrets;  ///< A file that holds one is not copied.
};

std::unique_ptr<Checkpoints> make_checkpoints(Options options);

}  // namespace rein::undo
