// Reads and writes files through the editor's `fs/` methods, which see unsaved changes.

#include "frontends/acp/editor_connection.hpp"

namespace rein::acp {
namespace {

constexpr Duration editor_timeout = std::chrono::seconds(30);

std::unexpected<Error> on_disk() { return fail("the editor does not have it", {}, Cause::missing); }

class EditorBuffers final : public Buffers {
 public:
  EditorBuffers(EditorConnection& editor, std::string session_id)
      : editor_(editor), session_id_(std::move(session_id)) {}

  Result<std::string> read(const std::string& path, const std::stop_token& stop) override {
    if (!editor_.abilities().reads) return on_disk();
    const auto reply = call("fs/read_text_file", {{"path", path}}, stop);
    // Editors give all kinds of errors for a file that they cannot open.
    if (!reply)
      return reply.error().cause == Cause::other ? on_disk() : std::unexpected(reply.error());
    const json::View content = json::View(*reply)["content"];
    if (!content.value().is_string()) return on_disk();
    return content.string();
  }

  Result<> write(const std::string& path, std::string_view text,
                 const std::stop_token& stop) override {
    if (!editor_.abilities().writes) return on_disk();
    auto reply = call("fs/write_text_file", {{"path", path}, {"content", text}}, stop);
    if (reply) return {};
    if (reply.error().cause == Cause::other)
      reply.error().message.insert(0, "the editor did not write it: ");
    return std::unexpected(reply.error());
  }

 private:
  Result<json::Value> call(std::string_view method, json::Object params,
                           const std::stop_token& stop) {
    params["sessionId"] = session_id_;
    return editor_.call(method, std::move(params), editor_timeout, stop);
  }

  EditorConnection& editor_;
  std::string session_id_;
};

}  // namespace

std::shared_ptr<Buffers> make_buffers(EditorConnection& editor, std::string session_id) {
  if (!editor.abilities().reads && !editor.abilities().writes) return nullptr;
  return std::make_shared<EditorBuffers>(editor, std::move(session_id));
}

}  // namespace rein::acp
