#pragma once

#include <string>
#include <string_view>

#include "base/net/url.hpp"

namespace rein::fetch {

/// A page's content as Markdown, without its scripts, menus and hidden parts. No I/O.
std::string readable(std::string_view html, const net::Url& address);

}  // namespace rein::fetch
