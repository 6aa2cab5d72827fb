#pragma once

#include <stop_token>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace rein::image {

/// Returns the image as PNG or JPEG, upright, within `limits::sent_image_side` and
/// `limits::sent_image`. Of an animation it keeps the first frame.
///
/// The bytes are untrusted and decoders have bugs, so a child process does the work. It has bounded
/// time and memory, none of the user's variables, and no system calls but for memory and its pipes.
Result<std::string> scale_down(std::string bytes, const std::stop_token& stop);

/// The argument with which rein's own binary becomes that child, by calling `run_scaler`.
constexpr std::string_view scaler_flag = "--image-scaler";
[[noreturn]] void run_scaler();

}  // namespace rein::image
