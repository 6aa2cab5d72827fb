#pragma once

#include "undo/plan.hpp"

namespace rein::undo {

/// Changes the files. If it fails, it has changed none. It leaves `made` empty.
Result<Checkpoints::Restored> carry_out(const Plan& plan, const ObjectStore& store,
                                        const std::string& root);

}  // namespace rein::undo
