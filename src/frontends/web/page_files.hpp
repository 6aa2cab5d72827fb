#pragma once

#include <span>
#include <string_view>

#include "base/json.hpp"
#include "base/net/server_connection.hpp"

namespace rein::web {

struct PageFile {
  std::string_view path;
  std::string_view text;
};

/// The files of page/, which the build embeds.
std::span<const PageFile> page_files();

/// xterm.js and its styles, for a room's terminal. Empty if the build had none.
std::span<const PageFile> terminal_files();

/// The headers sent with every response, including the content security policy.
std::string headers_for(std::string_view type, bool inline_styles = false);

void send_json(net::ServerConnection& visit, int status, const json::Value& body,
               std::string_view more_headers = {});

void send_refusal(net::ServerConnection& visit, const net::HttpError& refusal);

/// `front` is the file for the path `/`.
net::Served<> send_file(net::ServerConnection& visit, std::string_view path,
                        std::string_view front);

}  // namespace rein::web
