#include "session/undoable_buffers.hpp"

#include <map>
#include <mutex>

#include "base/limits.hpp"
#include "tools/file_access.hpp"
#include "workspace/changes/path_version.hpp"

namespace rein::session {
namespace {

class UndoableBuffers final : public Buffers {
 public:
  UndoableBuffers(std::shared_ptr<Buffers> editor,
                  std::shared_ptr<workspace::ChangeRecorder> recorder)
      : editor_(std::move(editor)), recorder_(std::move(recorder)) {}

  Result<std::string> read(const std::string& path, const std::stop_token& stop) override {
    auto text = editor_->read(path, stop);
    std::optional<std::string> unsaved;
    if (text) {
      const auto saved =
          workspace::content_of(path, workspace::stamp_of(path), limits::edited_file);
      unsaved = REIN_TRY(tools::unsaved_bytes(saved.value_or(""), *text));
    }
    const std::scoped_lock lock(mutex_);
    if (unsaved)
      unsaved_[path] = std::move(*unsaved);
    else
      unsaved_.erase(path);
    return text;
  }

  Result<> write(const std::string& path, std::string_view text,
                 const std::stop_token& stop) override {
    std::unique_lock lock(mutex_);
    const auto unsaved = unsaved_.extract(path);
    lock.unlock();
    const workspace::PathVersion on_disk = workspace::stamp_of(path);
    auto written = editor_->write(path, text, stop);
    // After a timeout or a cancellation, the editor may still write.
    const bool refused = !written && written.error().cause == Cause::other;
    if (unsaved && !refused) recorder_->note_unsaved(path, on_disk, unsaved.mapped());
    return written;
  }

 private:
  std::shared_ptr<Buffers> editor_;
  std::shared_ptr<workspace::ChangeRecorder> recorder_;
  std::mutex mutex_;
  std::map<std::string, std::string> unsaved_;  ///< By path, for buffers that differ from the disk.
};

}  // namespace

std::shared_ptr<Buffers> make_undoable(std::shared_ptr<Buffers> editor,
                                       std::shared_ptr<workspace::ChangeRecorder> recorder) {
  return std::make_shared<UndoableBuffers>(std::move(editor), std::move(recorder));
}

}  // namespace rein::session
