#pragma once

#include <span>
#include <string>

#include "storage/session_format.hpp"

/// A conversation in the forms that leave rein. No I/O.
namespace rein::storage {

/// Each call and result is cut to `limit` bytes.
std::string as_markdown(const SessionHeader& header, std::span<const Entry> entries,
                        std::size_t limit = SIZE_MAX);

/// A session file that holds just these entries.
std::string as_session_file(const SessionHeader& header, std::span<const Entry> entries);

/// One page, which has no script and loads nothing.
std::string as_html(const SessionHeader& header, std::span<const Entry> entries);

}  // namespace rein::storage
