#include "tools/file_access.hpp"

#include "base/diff.hpp"
#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/random_id.hpp"
#include "base/suggestion.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::tools {
namespace {

Error with_neighbour(Error error, const ToolContext& context) {
  const auto slash = context.target.rfind('/');
  const auto names =
      context.workspace.list(context.target.substr(0, std::max<std::size_t>(slash, 1)));
  error.hint = "Find the right path with glob.";
  if (!names || names->empty()) return error;
  const std::vector<std::string_view> views(names->begin(), names->end());
  if (const auto meant = close_match(context.target.substr(slash + 1), views); !meant.empty())
    error.hint = fmt::format("The nearest name in that folder is {}.", meant);
  return error;
}

/// Decodes `bytes` to text without a byte order mark, and with LF line endings.
std::string text_of(std::string_view bytes) {
  return replace_all(decode(bytes).value_or(""), "\r\n", "\n");
}

/// Editors are trusted only with UTF-8 text in the project.
bool is_for_editor(std::string_view bytes, const ToolContext& context) {
  return context.buffers != nullptr && is_within(context.target, context.workspace.root()) &&
         !bytes.contains('\0') && utf8::repair(bytes) == bytes &&
         context.workspace.resolve(context.target) == context.target;
}

/// Returns the editor's buffer, if it differs from the `saved` content.
Result<std::optional<std::string>> unsaved(std::string_view saved, const ToolContext& context) {
  if (!is_for_editor(saved, context)) return std::nullopt;
  auto text = context.buffers->read(context.target, context.stop);
  if (!text && text.error().cause != Cause::missing) return std::unexpected(text.error());
  if (!text) return std::nullopt;
  return unsaved_bytes(saved, std::move(*text));
}

/// Sends `bytes` to the editor. If the editor also saved the file, possibly formatted, returns what
/// it saved.
Result<std::optional<std::string>> give_to_editor(std::string_view bytes,
                                                  const ToolContext& context) {
  if (!is_for_editor(bytes, context)) return std::nullopt;
  const auto on_disk = [&] {
    return context.workspace.read(context.target, 0, limits::edited_file);
  };
  const auto before = on_disk();
  if (!is_for_editor(before.value_or(""), context)) return std::nullopt;
  const auto given = context.buffers->write(context.target, REIN_TRY(decode(bytes)), context.stop);
  if (!given && given.error().cause != Cause::missing) return std::unexpected(given.error());
  const auto now = on_disk();
  if (now && (*now == bytes || (now != before && text_of(*now) != text_of(bytes)))) return *now;
  return std::nullopt;
}

}  // namespace

Result<std::string> in_style_of(std::string_view old_bytes, std::string content) {
  const auto old = decode(old_bytes);
  if (!old) return content;
  const bool all_crlf = old->contains("\r\n") && !replace_all(*old, "\r\n", "").contains('\n');
  if (all_crlf && !content.contains('\r')) content = replace_all(content, "\n", "\r\n");
  if (content.starts_with(utf8::bom)) return content;
  return encode(content, encoding_of(old_bytes));
}

Result<std::optional<std::string>> unsaved_bytes(std::string_view saved, std::string buffer) {
  // Some editors join their lines, which drops the final newline.
  if (!buffer.empty() && saved.ends_with('\n') && !buffer.ends_with('\n')) buffer += '\n';
  if (text_of(buffer) == text_of(saved)) return std::nullopt;
  return REIN_TRY(in_style_of(saved, std::move(buffer)));
}

TargetLock lock_target(const ToolContext& context) {
  static std::mutex among_threads;  // Also covers new and remote files, which have no file lock.
  TargetLock lock{std::unique_lock(among_threads)};
  lock.among_processes = context.workspace.lock(context.target, context.stop);
  return lock;
}

bool LoadedFile::whole() const { return info.size <= limits::edited_file; }

Result<LoadedFile> load_target(const ToolContext& context) {
  const auto info = context.workspace.stat(context.target);
  if (!info && info.error().cause == Cause::missing)
    if (const auto text = REIN_TRY(unsaved("", context)))
      return LoadedFile{{.size = text->size()}, *text, {context.target, fingerprint(*text)}};
  if (!info)
    return std::unexpected(info.error().cause == Cause::missing
                               ? with_neighbour(info.error(), context)
                               : info.error());
  if (info->kind != FileInfo::Kind::file)
    return fail(
        fmt::format("{} is {}", context.workspace.shown(context.target),
                    info->kind == FileInfo::Kind::folder ? "a folder" : "not a regular file"),
        "Give the path of a file.");
  LoadedFile file{.info = *info, .version = {.path = context.target}};
  if (file.whole()) {
    file.bytes = REIN_TRY(context.workspace.read(context.target, 0, limits::edited_file + 1));
    if (auto text = REIN_TRY(unsaved(file.bytes, context))) file.bytes = std::move(*text);
    // The file may have grown since the stat, and a partial read must not be taken for the whole
    // file.
    file.info.size = file.bytes.size();
  }
  file.version.version =
      file.whole() ? fingerprint(file.bytes)
                   : fmt::format("{}@{}", info->size, info->modified.time_since_epoch().count());
  return file;
}

bool changed_since_seen(const LoadedFile& file, const ToolContext& context) {
  return context.seen && context.seen->version != file.version.version;
}

Result<SavedFile> save_target(std::string_view bytes, const ToolContext& context) {
  auto by_editor = REIN_TRY(give_to_editor(bytes, context));
  // Commands must find the content on disk, so write it unless the editor has saved it.
  if (!by_editor) REIN_TRY(context.workspace.write(context.target, bytes));
  SavedFile saved{.bytes = by_editor ? std::move(*by_editor) : std::string(bytes)};
  saved.version = {context.target, fingerprint(saved.bytes), LineRange::all()};
  if (saved.bytes == bytes) return saved;
  const std::string change = change_between(bytes, saved.bytes);
  // The difference quotes lines of the file, which the rules may keep from the model.
  const bool hidden = context.hidden && context.hidden(context.target);
  if (!hidden && change.size() <= context.output_limit / 2) {
    saved.note = "\nThe editor formatted the file as it saved it:\n" + change;
  } else {
    saved.note =
        "\nThe editor formatted the file as it saved it. Read it before you change it again.";
    saved.version.lines = {};
  }
  return saved;
}

std::string change_between(std::string_view old_bytes, std::string_view new_bytes) {
  const std::string old = text_of(old_bytes);
  return old.contains('\0') ? "" : unified_diff(old, text_of(new_bytes));
}

}  // namespace rein::tools
