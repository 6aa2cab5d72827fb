#include "frontends/web/page_files.hpp"

#include <algorithm>

namespace rein::web {

std::string headers_for(std::string_view type, bool inline_styles) {
  return fmt::format(
      "Content-Type: {}; charset=utf-8\r\n"
      "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'{}; "
      "connect-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'none'; "
      "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types worker\r\n"
      "Cross-Origin-Opener-Policy: same-origin\r\n"
      "Cross-Origin-Resource-Policy: same-origin\r\n"
      "Referrer-Policy: same-origin\r\n"
      "X-Content-Type-Options: nosniff\r\n"
      "Cache-Control: no-store\r\n",
      type, inline_styles ? " 'unsafe-inline'" : "");
}

void send_json(net::ServerConnection& visit, int status, const json::Value& body,
               std::string_view more_headers) {
  visit.respond(status, headers_for("application/json").append(more_headers), json::dump(body));
}

void send_refusal(net::ServerConnection& visit, const net::HttpError& refusal) {
  send_json(visit, refusal.status, json::Object{{"ok", false}, {"error", refusal.message}});
}

net::Served<> send_file(net::ServerConnection& visit, std::string_view path,
                        std::string_view front) {
  const std::string_view name =
      path == "/" ? front : path.substr(std::min<std::size_t>(path.size(), 1));
  const std::string_view ending = name.substr(name.rfind('.') + 1);
  std::string type = fmt::format("text/{}", ending.ends_with("js") ? "javascript" : ending);
  if (ending == "svg") type = "image/svg+xml";
  for (const auto files : {page_files(), terminal_files()}) {
    const auto file = std::ranges::find(files, name, &PageFile::path);
    if (file == files.end() || (ending == "html" && name != front)) continue;
    visit.respond(200, headers_for(type, name == "room.html"),
                  file->text);  // xterm.js needs inline styles.
    return {};
  }
  return net::refuse(404, "there is no such page");
}

}  // namespace rein::web
