#pragma once

#include "protocol/checkpoints.hpp"
#include "undo/object_store.hpp"

namespace rein::undo {

/// A snapshot's id is `COMMIT@TIME`, with the nanoseconds at which it was begun.
std::string commit_of(const std::string& id);

/// A snapshot is a commit with no parent. Its message is a JSON array of the paths that it does not
/// cover, so that such a file is never taken for one that was added or deleted.
Result<std::vector<std::string>> left_out_of(const ObjectStore& store, const std::string& id);

/// Checkpoints::restore, with `now` as the snapshot of the files as they are. It leaves `made`
/// empty.
Result<Checkpoints::Restored> restore(
    const ObjectStore& store, const std::string& root, std::span<const Checkpoints::Step> steps,
    const std::string& now,
    const std::function<bool(const std::vector<std::string>&)>& may_overwrite);

}  // namespace rein::undo
