#pragma once

#include <memory>

#include "api/editor_buffers.hpp"
#include "workspace/changes/change_recorder.hpp"

namespace rein::session {

/// Wraps the editor's buffers. A write saves the user's unsaved typing along with the agent's
/// change, so this tells `recorder` what the buffer held when it was last read.
std::shared_ptr<Buffers> make_undoable(std::shared_ptr<Buffers> editor,
                                       std::shared_ptr<workspace::ChangeRecorder> recorder);

}  // namespace rein::session
