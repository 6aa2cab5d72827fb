#include "tools/files.hpp"

#include "base/diff.hpp"
#include "base/encoding.hpp"
#include "base/ids.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace rein::tools {
namespace {

Error with_neighbour(Error error, const ToolContext& context) {
  const auto slash = context.target.rfind('/');
  const auto names =
      context.workspace.list(context.target.substr(0, std::max<std::size_t>(slash, 1)));
  error.hint = "Find the right path with glob.";
  if (!names || names->empty()) return error;
  const std::vector<std::string_view> views(names->begin(), names->end());
  error.hint = fmt::format("The nearest name in that folder is {}.",
                           nearest(context.target.substr(slash + 1), views));
  return error;
}

}  // namespace

bool LoadedFile::whole() const { return info.size <= limits::edited_file; }

Result<LoadedFile> load_target(const ToolContext& context) {
  const auto info = context.workspace.stat(context.target);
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
    // It may have grown since the stat; a part must never pass for the whole.
    file.info.size = file.bytes.size();
  }
  file.version.version =
      file.whole() ? fingerprint(file.bytes)
                   : fmt::format("{}@{}", info->size, info->modified.time_since_epoch().count());
  return file;
}

bool changed_since_seen(const LoadedFile& file, const ToolContext& context) {
  return context.seen && context.seen != file.version.version;
}

Result<FileVersion> save_target(std::string_view bytes, const ToolContext& context) {
  REIN_TRY(context.workspace.write(context.target, bytes));
  return FileVersion{context.target, fingerprint(bytes)};
}

std::string change_between(std::string_view old_bytes, std::string_view new_bytes) {
  const auto text_of = [](std::string_view bytes) {
    return replace_all(decode(bytes).value_or(""), "\r\n", "\n");
  };
  const std::string old = text_of(old_bytes);
  return old.contains('\0') ? "" : unified_diff(old, text_of(new_bytes));
}

}  // namespace rein::tools
