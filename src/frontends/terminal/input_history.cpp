#include "frontends/terminal/input_history.hpp"

#include <fcntl.h>

#include "base/json.hpp"
#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"

namespace rein::terminal {
namespace {

constexpr std::size_t kept_bytes = limits::mib;
constexpr std::size_t longest_entry = 64 * limits::kib;

}  // namespace

const std::vector<std::string>& InputHistory::all() {
  if (entries_) return *entries_;
  entries_.emplace();
  const std::uint64_t size = os::size_of(path_);
  const std::string end =
      os::read_range(path_, size - std::min(size, kept_bytes), kept_bytes).value_or("");
  for (const std::string_view line : split_lines(end))
    if (const auto entry = json::parse(line); entry && json::View(*entry)["text"])
      entries_->push_back(json::View(*entry)["text"].string());
  if (size > 2 * kept_bytes)
    std::ignore = os::replace_file(path_, end.substr(end.find('\n') + 1), os::private_file);
  return *entries_;
}

void InputHistory::add(const std::string& text) {
  if (!all().empty() && entries_->back() == text) return;
  entries_->push_back(text);
  if (path_.empty() || text.size() > longest_entry) return;
  std::ignore = os::make_folders(os::parent_of(path_), os::private_folder);
  if (const auto file = os::open_file(path_, O_WRONLY | O_APPEND | O_CREAT))
    std::ignore = os::write_all(
        file->get(), json::dump(json::Object{{"version", 1}, {"text", text}}) + "\n", path_);
}

}  // namespace rein::terminal
