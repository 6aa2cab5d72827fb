#include "storage/recall/recall_service.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <mutex>
#include <ranges>
#include <set>
#include <thread>

#include "base/encoding.hpp"
#include "base/limits.hpp"
#include "base/os/files.hpp"
#include "base/random_id.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "storage/recall/search_index.hpp"

namespace rein::recall {
namespace {

using namespace std::chrono_literals;
using Marks = std::map<std::string, SearchIndex::Mark>;

constexpr std::size_t batch = 32;
constexpr std::size_t most_documents = 20'000;

using Listing = std::vector<std::pair<std::string, SearchIndex::Mark>>;

/// Does not follow symlinks, which could lead out of the folder that the user named. This runs for
/// every search, so it avoids sorting the files and resolving a full path for each.
void list_files(const std::string& folder, bool deep, Listing& found) {
  const std::unique_ptr<DIR, int (*)(DIR*)> open(opendir(folder.c_str()), closedir);
  if (!open) return;
  std::set<std::string> folders;
  while (const dirent* entry = readdir(open.get())) {
    const std::string_view name = entry->d_name;
    struct stat status{};
    if (name.starts_with('.') || name == "node_modules" || (!deep && !name.ends_with(".jsonl")) ||
        fstatat(dirfd(open.get()), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
      continue;
    std::string path = fmt::format("{}/{}", folder, name);
    if (S_ISREG(status.st_mode))
      found.emplace_back(
          std::move(path),
          SearchIndex::Mark{wall_time(status.st_mtim).time_since_epoch().count(), status.st_size});
    else if (S_ISDIR(status.st_mode) && deep)
      folders.insert(std::move(path));
  }
  for (const std::string& path : folders)
    if (found.size() < most_documents) list_files(path, deep, found);
}

/// Merges two rankings by reciprocal rank fusion, which needs no common scale for their scores.
std::vector<std::pair<std::int64_t, double>> merge(const SearchIndex::Ranking& words,
                                                   const SearchIndex::Ranking& vectors) {
  // For each id, the fused rank and the higher of its two scores.
  std::map<std::int64_t, std::pair<double, double>> all;
  for (const SearchIndex::Ranking* ranking : {&words, &vectors})
    for (double rank = 10; const auto& [id, score] : *ranking)
      all[id] = {all[id].first + (1 / ++rank), std::max(all[id].second, score)};
  SearchIndex::Ranking merged;
  for (const auto& [id, worth] : all) merged.emplace_back(id, worth.second);
  std::ranges::sort(merged, std::greater{}, [&](const auto& one) { return all[one.first]; });
  return merged;
}

class ProjectLibrary final : public RecallService {
 public:
  explicit ProjectLibrary(RecallOptions options) : options_(std::move(options)) {
    if (options_.embedding)
      worker_ = std::jthread([this](const std::stop_token& stop) { embed_in_background(stop); });
  }

  [[nodiscard]] bool has(RecallSource source) const override {
    if (source == RecallSource::docs) return !options_.docs.empty();
    return std::ranges::any_of(os::names_in(options_.sessions), [&](const std::string& name) {
      return is_earlier(options_.sessions + "/" + name);
    });
  }

  Result<Found> search(RecallSource source, std::string_view query, std::size_t most,
                       const std::stop_token& stop) override {
    Found found;
    std::optional<Vector> vector;
    if (options_.embedding) {
      net::HttpClient client;
      auto vectors = embed(*options_.embedding, std::array{std::string(utf8::head(query, 800))},
                           client, 5s, stop);
      if (vectors) vector = std::move(vectors->front());
      if (!vectors) found.caveat = "Searched by words alone: " + vectors.error().message;
    }
    const std::scoped_lock lock(mutex_);
    SearchIndex& index = *REIN_TRY(refreshed(source, stop));
    wanted_ = true;
    changed_.notify_one();
    const SearchIndex::Ranking by_words = REIN_TRY(index.by_words(query, 2 * most));
    const SearchIndex::Ranking by_vector =
        REIN_TRY(vector ? index.by_vector(*vector, 2 * most) : SearchIndex::Ranking());
    for (const auto& [id, score] : merge(by_words, by_vector)) {
      auto passage = REIN_TRY(index.passage(id));
      // Skip duplicates, since a forked session repeats its parent's text.
      if (!passage || std::ranges::count(found.passages, passage->text, &Passage::text) > 0)
        continue;
      if (source == RecallSource::memory && !is_earlier(std::exchange(passage->path, {}))) continue;
      passage->score = score;
      found.passages.push_back(std::move(*passage));
      if (found.passages.size() == most) break;
    }
    return found;
  }

 private:
  [[nodiscard]] bool is_earlier(const std::string& path) const {
    return path.ends_with(".jsonl") && path != options_.current;
  }

  /// Returns the index, brought up to date. Needs `mutex_` held.
  Result<SearchIndex*> refreshed(RecallSource source, const std::stop_token& stop) {
    const bool docs = source == RecallSource::docs;
    auto& [index, indexed] = docs ? docs_ : memory_;
    if (!index) {
      const std::string file = fmt::format("{}/{}.sqlite", options_.indexes,
                                           docs ? "docs-" + fingerprint(options_.docs) : "memory");
      index = REIN_TRY(SearchIndex::open(options_.indexes.empty() ? "" : file,
                                         options_.embedding ? options_.embedding->id() : ""));
    }
    Listing files;
    list_files(docs ? options_.docs : options_.sessions, docs, files);
    // Give the current session a fixed mark: it grows at every step, but is not indexed.
    for (auto& [path, mark] : files)
      if (!docs && path == options_.current) mark = {0, INT64_MAX};
    if (files != indexed) {
      SearchIndex& open = *index;
      REIN_TRY(open.grow([&] { return update(open, docs, {files.begin(), files.end()}, stop); }));
      indexed = std::move(files);
    }
    return &*index;
  }

  Result<> update(SearchIndex& index, bool docs, const Marks& files,
                  const std::stop_token& stop) const {
    Marks known = REIN_TRY(index.sources());
    for (auto& [path, mark] : known) {
      const auto now = files.find(path);
      // A session only grows, so just its new lines are read.
      if (now != files.end() && (now->second == mark || (!docs && now->second.bytes >= mark.bytes)))
        continue;
      REIN_TRY(index.remove(path));
      mark = {};
    }
    for (const auto& [path, mark] : files) {
      if (stop.stop_requested()) return cancelled();
      const SearchIndex::Mark old = known[path];
      if (mark.bytes != old.bytes && (docs || is_earlier(path)))
        REIN_TRY(docs ? add_document(index, path, mark) : add_session(index, path, old, mark));
    }
    return {};
  }

  Result<> add_document(SearchIndex& index, const std::string& path, SearchIndex::Mark mark) const {
    const std::string text =
        clean_text(os::read_file(path, limits::searched_document).value_or("")).value_or("");
    const std::string name = path.substr(os::parent_of(options_.docs).size() + 1);
    return index.add(path, {}, mark, chunks_of_document(text.contains('\0') ? "" : text, name));
  }

  static Result<> add_session(SearchIndex& index, const std::string& path, SearchIndex::Mark old,
                              SearchIndex::Mark now) {
    std::string lines = os::read_range(path, old.bytes, now.bytes - old.bytes).value_or("");
    lines.resize(lines.rfind('\n') + 1);
    const std::string name = path.substr(path.rfind('/') + 1);
    return index.add(path, old, {now.stamp, old.bytes + std::ssize(lines)},
                     chunks_of_session(lines, name.substr(0, name.rfind('.'))));
  }

  /// After a failure, waits for the next search before trying again.
  void embed_in_background(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return std::exchange(wanted_, false); }) &&
           !stop.stop_requested())
      for (const RecallSource source : {RecallSource::docs, RecallSource::memory})
        if (has(source)) std::ignore = embed_all(source, lock, stop);
  }

  Result<> embed_all(RecallSource source, std::unique_lock<std::mutex>& lock,
                     const std::stop_token& stop) {
    SearchIndex& index = *REIN_TRY(refreshed(source, stop));
    net::HttpClient client;
    while (true) {
      std::vector<std::int64_t> ids;
      std::vector<std::string> texts;
      for (auto& [id, text] : REIN_TRY(index.without_vectors(batch))) {
        ids.push_back(id);
        texts.push_back(std::move(text));
      }
      if (ids.empty()) return {};
      lock.unlock();
      auto vectors = embed(*options_.embedding, texts, client, 5min, stop);
      lock.lock();
      REIN_TRY(index.set_vectors(ids, REIN_TRY(std::move(vectors))));
    }
  }

  RecallOptions options_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool wanted_ = true;
  struct OpenIndex {
    std::optional<SearchIndex> index;
    /// The state of the files when the index was last updated.
    std::optional<Listing> indexed;
  };
  OpenIndex memory_;
  OpenIndex docs_;
  std::jthread worker_;
};

}  // namespace

std::shared_ptr<RecallService> make_recall_service(RecallOptions options) {
  return std::make_shared<ProjectLibrary>(std::move(options));
}

std::string indexes_of(const std::string& cache, std::string_view project) {
  return fmt::format("{}/search/{}", cache, fingerprint(project));
}

}  // namespace rein::recall
