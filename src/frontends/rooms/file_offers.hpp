#pragma once

#include <map>

#include "api/workspace.hpp"

namespace rein::rooms {

/// A file that a member has sent.
struct FileOffer {
  std::size_t number = 0;
  std::string from;
  std::string name;  ///< Safe to save under.
  std::string bytes;
};

/// The files that wait for the owner. No I/O.
class FileOffers {
 public:
  Result<const FileOffer*> add(const std::string& from, std::string_view name, std::string bytes);

  /// `number` is as the owner wrote it.
  Result<FileOffer> take(std::string_view number);
  void put_back(FileOffer offer);
  void drop_all_from(std::string_view member);

 private:
  std::map<std::size_t, FileOffer> waiting_;
  std::size_t last_number_ = 0;
};

/// In the project's top folder. It replaces nothing, and follows no link. Gives the path.
Result<std::string> save(const FileOffer& offer, Workspace& workspace);

}  // namespace rein::rooms
