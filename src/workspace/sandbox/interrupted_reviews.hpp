#pragma once

#include <string>
#include <string_view>

#include "api/user_prompter.hpp"

/// Finishes the reviews of protected files that a killed rein has left. Its reaper does that at
/// once. If the reaper died too, as in a power cut, the project's next session does.
namespace rein::sandbox {

constexpr std::string_view review_flag = "--review-after-crash";

/// Returns the start of the paths for this process's ReviewRecords, and has the reaper finish
/// those if this process is killed.
std::string guarded_record_prefix(const std::string& cache);

/// Sets aside what was not reviewed, keeps a report for the next session, and exits.
[[noreturn]] void review_after_crash(const std::string& prefix);

/// Reviews what earlier sessions of the project at `root` have left, and passes on their reports.
void finish_interrupted_reviews(const std::string& cache, const std::string& root,
                                UserPrompter& user, const std::stop_token& stop);

}  // namespace rein::sandbox
