#pragma once

#include <map>

#include "api/workspace.hpp"

namespace rein::rooms {

/// A file that a member has sent.
struct FileOffer {
  std::size_t number = 0;
  std::string from;
  std::string name;  ///< Sanitised for use as a file name.
  std::string bytes;
};

/// The files that are waiting for the owner to accept or reject them. No I/O.
class FileOffers {
 public:
  Result<const FileOffer*> add(const std::string& from, std::string_view name, std::string bytes);

  /// Removes and returns an offer. `number` is the text that the owner typed.
  Result<FileOffer> take(std::string_view number);
  void put_back(FileOffer offer);
  void drop_all_from(std::string_view member);

 private:
  std::map<std::size_t, FileOffer> waiting_;
  std::size_t last_number_ = 0;
};

/// Saves the file in the project's root folder, and returns its path. Never overwrites a file or
/// follows a symlink.
Result<std::string> save(const FileOffer& offer, Workspace& workspace);

}  // namespace rein::rooms
