#include "frontends/rooms/file_offers.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "frontends/rooms/secure_channel.hpp"

namespace rein::rooms {
namespace {

constexpr std::size_t most_offers = 8;
constexpr std::ptrdiff_t most_from_one = 2;

/// Returns a harmless file name: not hidden, not like a flag, and not an agent instructions file.
std::string landing_name(std::string_view given) {
  std::string name = utf8::repair(given.substr(given.find_last_of("/\\") + 1));
  RE2::GlobalReplace(&name, R"([^\pL\pN._+-]+)", "_");
  name = std::string(utf8::tail(name, 100));
  RE2::Replace(&name, "^[.-]+", "_");
  RE2::Replace(&name, R"((?i)^(agents?|claude|gemini)\.)", R"(sent-\0)");
  return name.empty() ? "file" : name;
}

}  // namespace

Result<const FileOffer*> FileOffers::add(const std::string& from, std::string_view name,
                                         std::string bytes) {
  if (bytes.size() > largest_file) return fail("that is past the limit of 5 MiB for a file");
  const auto is_theirs = [&](const auto& one) { return one.second.from == from; };
  if (waiting_.size() >= most_offers || std::ranges::count_if(waiting_, is_theirs) >= most_from_one)
    return fail("too many files wait for the owner", "Offer it when the owner has seen to those.");
  const std::size_t number = ++last_number_;
  return &(waiting_[number] = {number, from, landing_name(name), std::move(bytes)});
}

Result<FileOffer> FileOffers::take(std::string_view number) {
  auto found = waiting_.extract(static_cast<std::size_t>(parse_integer(number).value_or(0)));
  if (!found) return fail("no file with that number waits");
  return std::move(found.mapped());
}

void FileOffers::put_back(FileOffer offer) {
  const std::size_t number = offer.number;
  waiting_[number] = std::move(offer);
}

void FileOffers::drop_all_from(std::string_view member) {
  std::erase_if(waiting_, [&](const auto& one) { return one.second.from == member; });
}

Result<std::string> save(const FileOffer& offer, Workspace& workspace) {
  for (int number = 1; number < 100; ++number) {
    const std::string prefix = number == 1 ? "" : fmt::format("{}-", number);
    std::string path = fmt::format("{}/{}{}", workspace.root(), prefix, offer.name);
    const auto there = workspace.stat(path);
    if (there || there.error().cause != Cause::missing || workspace.resolve(path) != path) continue;
    REIN_TRY(workspace.write(path, offer.bytes));
    return path;
  }
  return fail(fmt::format("the workspace has no place for {}", offer.name));
}

}  // namespace rein::rooms
