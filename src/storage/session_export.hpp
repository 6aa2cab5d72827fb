#pragma once

#include <span>
#include <string>

#include "storage/session_format.hpp"

/// Exports a conversation as Markdown, HTML or a session file. No I/O.
namespace rein::storage {

/// Each call and result is cut to `limit` bytes.
std::string as_markdown(const SessionHeader& header, std::span<const Entry> entries,
                        std::size_t limit = SIZE_MAX);

/// A session file that holds just these entries.
std::string as_session_file(const SessionHeader& header, std::span<const Entry> entries);

/// A self-contained page with no scripts.
std::string as_html(const SessionHeader& header, std::span<const Entry> entries);

}  // namespace rein::storage
