#include "frontends/cli/prompt_input.hpp"

#include <unistd.h>

#include <array>

#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/schema/schema.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"

namespace rein::cli {
namespace {

Result<std::string> read_piped(term::Output& err, const std::stop_token& stop) {
  os::Poller poller(stop);
  // A parent that leaves its pipe open by mistake would otherwise look like a hang.
  if (poller.wait(STDIN_FILENO, POLLIN, after(std::chrono::seconds(3))) ==
      os::Poller::Outcome::timed_out)
    err.line("rein: waiting for stdin to end; add </dev/null if nothing is meant to come",
             term::Style::dim);
  std::string bytes;
  std::array<char, 16 * limits::kib> block{};
  while (bytes.size() <= limits::piped_input) {
    if (poller.wait(STDIN_FILENO, POLLIN, never) != os::Poller::Outcome::ready) return cancelled();
    const ssize_t size = read(STDIN_FILENO, block.data(), block.size());
    if (size == 0) return bytes;
    if (size > 0)
      bytes.append(block.data(), static_cast<std::size_t>(size));
    else if (errno == EBADF)
      return bytes;  // nohup leaves a stdin that cannot be read.
    else if (errno != EINTR && errno != EAGAIN)
      return os::system_error("read", "stdin");
  }
  return misuse("stdin is larger than the limit of 16 MiB",
                "Save it to a file, and name that in the prompt.");
}

/// Turns any error about a file that a flag names into a usage error.
template <class T>
Result<T> for_flag(std::string_view flag, Result<T> result) {
  if (result) return result;
  return misuse(fmt::format("{}: {}", flag, result.error().message), result.error().hint);
}

Result<Image> read_image(const std::string& path) {
  auto image = as_image(REIN_TRY(os::read_file_or_pipe(path, limits::image)));
  if (!image) return fail(fmt::format("{} is not a PNG, JPEG, GIF or WebP image", path));
  return std::move(*image);
}

}  // namespace

Result<command::Prompt> read_prompt(const Invocation& invocation, bool with_stdin,
                                    term::Output& err, const std::stop_token& stop) {
  command::Prompt prompt{.text = invocation.prompt};
  for (const std::string& path : invocation.images)
    prompt.images.push_back(REIN_TRY(for_flag("--image", read_image(path))));
  if (!with_stdin) return prompt;
  const std::string piped = REIN_TRY(for_flag("stdin", decode(REIN_TRY(read_piped(err, stop)))));
  if (piped.contains('\0'))
    return misuse("stdin is not text", "Save it to a file, and name that in the prompt.");
  if (!trim(piped).empty()) prompt.text += (prompt.text.empty() ? "" : "\n\n") + piped;
  return prompt;
}

Result<json::Value> read_schema(const std::string& path) {
  if (path.empty()) return nullptr;
  const std::string bytes =
      REIN_TRY(for_flag("--schema", os::read_file_or_pipe(path, limits::agent_file)));
  const std::string text = REIN_TRY(for_flag(path, clean_text(bytes)));
  json::Value value = REIN_TRY(for_flag(path, json::parse(text)));
  REIN_TRY(for_flag(path, schema::check(value)));
  return value;
}

}  // namespace rein::cli
