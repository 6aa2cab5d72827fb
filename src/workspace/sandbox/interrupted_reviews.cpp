#include "workspace/sandbox/interrupted_reviews.hpp"

#include <unistd.h>

#include "base/os/files.hpp"
#include "base/os/linux/file_times.hpp"
#include "base/os/linux/reaper.hpp"
#include "base/random_id.hpp"
#include "workspace/sandbox/current_user.hpp"
#include "workspace/sandbox/protected_files.hpp"

namespace rein::sandbox {
namespace {

std::string records_in(const std::string& cache) { return cache + "/sandbox/reviews/"; }

/// Visits each pending review whose rein has ended, with the time at which its commands began.
/// Removes the records that hold none.
template <class Visit>
void for_each_review(const std::string& prefix, Visit visit) {
  const std::string folder = prefix.substr(0, prefix.rfind('/') + 1);
  for (const std::string& name : os::names_in(folder)) {
    if (!(folder + name).starts_with(prefix)) continue;
    auto record = ReviewRecord::take_over(folder + name);
    if (!record) continue;
    const auto review = record->read();
    if (!review) continue;
    if (*review)
      visit(*record, **review, os::birth_of(folder + name));
    else
      record->remove();
  }
}

/// Returns a report of what it has undone.
std::string finish_review(const PendingReview& review, WallTime start, UserPrompter& user,
                          const std::stop_token& stop) {
  const workspace::HostOptions host{.root = review.root};
  ProtectedFiles files(host, user);
  const std::stop_callback on_stop(stop, [&] { files.close(); });
  files.resume(review, start);
  files.check(true, false);
  return files.end_command();
}

}  // namespace

std::string guarded_record_prefix(const std::string& cache) {
  static const std::string process_id = random_id(8);
  std::string prefix = records_in(cache) + process_id + "-";
  if (const auto reaper = os::Reaper::instance()) (*reaper)->run_after_crash(review_flag, prefix);
  return prefix;
}

void review_after_crash(const std::string& prefix) {
  for_each_review(prefix, [](ReviewRecord& record, const PendingReview& review, WallTime start) {
    CurrentUser nobody;
    const std::string report = finish_review(review, start, nobody, {});
    if (report.empty() || !record.save({.root = review.root, .report = report})) record.remove();
  });
  _exit(0);
}

void finish_interrupted_reviews(const std::string& cache, const std::string& root,
                                UserPrompter& user, const std::stop_token& stop) {
  for_each_review(
      records_in(cache), [&](ReviewRecord& record, const PendingReview& review, WallTime start) {
        if (review.root != root) return;
        if (review.report.empty())
          finish_review(review, start, user, stop);
        else
          user.tell(Level::warn, "rein was killed while a command was running. " + review.report);
        record.remove();
      });
}

}  // namespace rein::sandbox
