#pragma once

#include <span>
#include <string>

#include "store/format.hpp"

/// A conversation in the forms that leave rein. No I/O.
namespace rein::store {

/// Each call and result is cut to `limit` bytes.
std::string as_markdown(const Header& header, std::span<const Entry> entries,
                        std::size_t limit = SIZE_MAX);

/// A session file that holds just these entries.
std::string as_session_file(const Header& header, std::span<const Entry> entries);

/// One page, which has no script and loads nothing.
std::string as_html(const Header& header, std::span<const Entry> entries);

}  // namespace rein::store
