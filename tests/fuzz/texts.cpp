// Texts and files that are read whole.

#include <algorithm>

#include "base/image/image_header.hpp"
#include "base/json.hpp"
#include "base/net/url.hpp"
#include "base/schema/schema.hpp"
#include "base/shell/command_classifier.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "base/wasm/inspect.hpp"
#include "config/yaml.hpp"
#include "frontends/rooms/invitation.hpp"
#include "fuzz.hpp"
#include "workspace/sandbox/proxy.hpp"

namespace rein::fuzz {
namespace {

void shell_line(std::string_view input) {
  const auto arguments_in = [](const std::string& spelled) {
    const shell::Script script = shell::parse("x " + spelled);
    require(!script.broken && !script.intricate && script.commands.size() == 1,
            "quoted words are one plain command");
    return std::vector(script.commands[0].words.begin() + 1, script.commands[0].words.end());
  };
  require(arguments_in(shell::quote(input)) == std::vector{shell::Word{std::string(input)}},
          "a quoted word comes back");

  const shell::Script script = shell::parse(input);
  for (const shell::Command& command : script.commands)
    if (std::ranges::none_of(command.words, [](const auto& w) { return w.dynamic || w.glob; }))
      require(arguments_in(command.text()) == command.words, "literal words come back literal");
  const shell::Script unwrapped = shell::unwrap(script);
  require(unwrapped.broken || !script.broken, "unwrapping mends nothing");
  shell::destructive(unwrapped);
  shell::code_named_in(unwrapped);
}
const Target shell_lines("shell", "base/shell/*.cpp", shell_line);

void json_text(std::string_view input) {
  const std::string repaired = utf8::repair(input);
  require(is_utf8(repaired) && (repaired == input) == is_utf8(input), "only faults are repaired");
  require(json::parse(json::dump(json::Value(input))) == json::Value(repaired),
          "any bytes come back from a string, repaired");
  const auto value = json::parse(input);
  const bool cut_short = json::is_cut_short(input);
  if (!value) return;
  require(!cut_short, "a whole value is not cut short");
  const std::string written = json::dump(*value);
  require(is_utf8(written) && json::parse(written), "what is written is JSON in UTF-8");
  if (value->is_structured())
    require(json::is_cut_short(utf8::head(written, input.size() % written.size())),
            "any start of a list or an object is cut short");
}
const Target json_texts("json", "base/json.cpp", json_text);

void yaml_text(std::string_view input) {
  // An agent file's text has been repaired before it gets here.
  const auto root = config::parse_yaml(utf8::repair(input), "file");
  if (!root) return require(root.error().message.starts_with("file:"), "an error has its place");
  require(json::parse(json::dump(root->to_json())).has_value(), "a document fits in JSON");
}
const Target yaml("yaml", "config/yaml.cpp", yaml_text);

/// A list of a schema and a value. Another program's schema is used unchecked.
void schema_and_value(std::string_view input) {
  const json::Value both = json::parse(input).value_or(nullptr);
  const json::Array& items = json::View(both).items();
  if (items.size() != 2) return;
  if (const auto checked = schema::check(items[0]); !checked)
    require(is_utf8(checked.error().text()), "an error is UTF-8");
  const auto problems = schema::validate(items[0], items[1]);
  require(problems.size() <= 10 && std::ranges::all_of(problems, is_utf8),
          "there are at most ten problems, in UTF-8");
}
const Target schemas("schema", "base/schema/validate.cpp", schema_and_value);

auto parts_of(const net::Url& url) {
  return std::tie(url.secure, url.credentials, url.host, url.port, url.path, url.query);
}

/// A guard judges the parts, and libcurl is given the text.
void require_same_when_written(const net::Url& url) {
  const auto again = net::Url::parse_page(url.full());
  require(again && parts_of(*again) == parts_of(url), "an address comes back from its text");
}

/// An address, and on a second line a link on its page.
void address(std::string_view input) {
  require(net::unescape(net::escape(input)) == input, "what was escaped comes back");
  const auto lines = split(input, '\n');
  const auto url = net::Url::parse_page(lines.front());
  if (!url) return;
  require_same_when_written(*url);
  if (const auto next = url->follow(lines.back())) require_same_when_written(*next);
}
const Target urls("url", "base/net/url.cpp", address);

void invitation_link(std::string_view input) {
  const auto read = rooms::Invitation::parse(input);
  if (!read) return;
  const auto again = rooms::Invitation::parse(read->link());
  require(again && again->relay.host == read->relay.host && again->link() == read->link(),
          "an invitation comes back from its link");
}
const Target invitation("invitation", "base/net/url.cpp", invitation_link);

void proxy_request(std::string_view input) {
  const std::string sent = std::string(input) + "\r\n\r\n";
  const auto request = sandbox::ProxyRequest::parse(sent.substr(0, sent.find("\r\n\r\n") + 4));
  if (!request) return;
  require_same_when_written(request->to);
  const std::string headers = "\r\n" + lower(request->headers);
  require(!headers.contains("\nhost:") && !headers.contains("\nproxy-") &&
              !headers.contains("\r\n\r\n") &&
              replace_all(headers, "\r\n", "").find_first_of("\r\n") == std::string::npos,
          "no other host, no login and no second request is passed on");
}
const Target proxy("proxy", "workspace/sandbox/proxy.cpp", proxy_request);

void image_header(std::string_view input) {
  const auto size = image::dimensions_of(input);
  require(!size || (size->width > 0 && size->height > 0), "an image has an area");
  const int orientation = image::orientation_of(input);
  require(orientation >= 1 && orientation <= 8, "an orientation is one of Exif's eight");
}
const Target image_headers("image", "base/image/image_header.cpp", image_header);

void wasm_module(std::string_view input) {
  const auto checked = wasm::check_command(input);
  require(checked ? input.contains("_start") : is_utf8(checked.error().text()),
          "a command has a start, and an error is UTF-8");
}
const Target wasm_modules("wasm", "base/wasm/inspect.cpp", wasm_module);

}  // namespace
}  // namespace rein::fuzz
