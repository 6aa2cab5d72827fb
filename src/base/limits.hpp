#pragma once

#include <cstddef>

/// Size limits, above which rein refuses or truncates. docs/cli.md lists them for users.
namespace rein::limits {

constexpr std::size_t kib = 1024;
constexpr std::size_t mib = 1024 * kib;

constexpr std::size_t agent_file = mib;
constexpr std::size_t agent_file_depth = 64;
constexpr std::size_t agent_file_nodes = 100'000;
constexpr std::size_t instructions_file = 64 * kib;
constexpr std::size_t json_depth = 128;
constexpr std::size_t model_reply = 16 * mib;
constexpr std::size_t piped_input = 16 * mib;
constexpr std::size_t tool_output = 50'000;
constexpr std::size_t saved_output = 64 * mib;
constexpr std::size_t older_saved_output = 64 * mib;
constexpr std::size_t line = 2000;
constexpr std::size_t edited_file = 16 * mib;
constexpr std::size_t edited_places = 100'000;
constexpr std::size_t image = 16 * mib;
constexpr std::size_t image_pixels = 64'000'000;
// 5 MiB once base64-encoded, the lowest limit among providers.
constexpr std::size_t sent_image = 5 * mib * 3 / 4;
// Anthropic's limit for a request with over 20 images.
constexpr std::size_t sent_image_side = 2000;
constexpr std::size_t observed_result = 256 * kib;
constexpr std::size_t event_backlog = 256;
constexpr std::size_t observed_blocks = 128;
constexpr std::size_t replayed_events = 10'000;
constexpr std::size_t frame = 4 * mib;
constexpr std::size_t queued_bytes = 16 * mib;
constexpr std::size_t transform_frame = 128 * mib;
constexpr std::size_t wasm_module = 256 * mib;
constexpr std::size_t wasm_memory = 256 * mib;
constexpr std::size_t wasm_table = 1'000'000;
constexpr std::size_t wasm_output = mib;
constexpr std::size_t captured = 1024 * mib;
constexpr std::size_t sandbox_paths = 2000;
constexpr std::size_t reviewed_file = 64 * mib;  ///< A protected file that a command changes.
constexpr std::size_t fetched_page = 4 * mib;
constexpr std::size_t searched_document = 4 * mib;
constexpr std::size_t hook_reply = mib;
constexpr std::size_t hook_errors_shown = 300;

}  // namespace rein::limits
