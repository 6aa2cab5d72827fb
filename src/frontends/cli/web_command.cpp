// The `rein web` subcommand.

#include "base/os/files.hpp"
#include "base/os/socket.hpp"
#include "frontends/cli/background_sessions.hpp"
#include "frontends/web/routes.hpp"

namespace rein::cli {
namespace {

constexpr const char* needs_of_a_network =
    "rein: other machines can reach this page, and whoever has its link can run commands as you. "
    "It is plain HTTP, so it "
    "needs a network that you trust, such as a VPN, or a proxy with HTTPS that --origin names. "
    "Browsers show notifications "
    "only over HTTPS.";

Result<std::vector<net::Url>> origins_of(const Invocation& invocation) {
  std::vector<net::Url> origins;
  for (const std::string& text : invocation.web.origins) {
    const auto url = net::Url::parse(text);
    if (!url || !url->path.empty() || !url->query.empty() || !url->credentials.empty())
      return misuse(fmt::format("--origin: `{}` is no origin", text),
                    "Give one such as https://rein.example.com.");
    origins.push_back(*url);
  }
  return origins;
}

}  // namespace

Result<std::string> listen_address(const Invocation& invocation) {
  const std::string& address = invocation.web.address;
  if (address == "localhost") return "127.0.0.1";
  if (os::is_address_literal(address)) return address;
  return misuse(fmt::format("--listen: `{}` is no address", address),
                "Give one such as 0.0.0.0, and the port with --port.");
}

Result<ExitCode> run_web(const Invocation& invocation, StandardStreams& terminal) {
  const Invocation::Web& flags = invocation.web;
  const std::string address = REIN_TRY(listen_address(invocation));
  if (!invocation.agent_file.empty() && !os::exists(invocation.agent_file))
    return misuse(fmt::format("there is no agent file {}", invocation.agent_file),
                  "Give a file that exists.");
  const std::vector<net::Url> origins = REIN_TRY(origins_of(invocation));
  const std::string folder = REIN_TRY(session::working_folder(invocation));
  const std::string state = config::Folders::from_environment().state;
  const std::string token = REIN_TRY(web::lasting_token(state, flags.new_token));
  auto listener = os::listen_on(address, flags.port);
  if (!listener && flags.new_token)
    terminal.err.line(
        "rein: the token is replaced. A `rein web` that runs now wants #token=" + token,
        term::Style::dim);
  if (!listener)
    return fail(listener.error().message, "Pick another with --port; 0 is any free one.");
  const bool everywhere = address == "0.0.0.0" || address == "::";
  const net::Url own{.host = everywhere ? "127.0.0.1" : address, .port = os::port_of(*listener)};
  const bool open_to_others = everywhere || !own.is_loopback();

  const ipc::SessionDirectory directory = directory_for(invocation);
  REIN_TRY(directory.registry.prepare());

  os::Interrupts interrupts;
  const auto access = [&]() -> Result<web::AccessControl> {
    return web::AccessControl(REIN_TRY(web::lasting_token(state, false)), origins, open_to_others);
  };
  web::WebServer site(directory, access, folder);
  const os::Acceptor acceptor(std::move(*listener), std::bind_front(&web::WebServer::serve, &site));
  if (open_to_others) terminal.err.line(needs_of_a_network, term::Style::warning);
  if (everywhere)
    terminal.err.line("rein: from there, put this machine's address in the place of 127.0.0.1.",
                      term::Style::dim);
  std::vector<std::string> links;
  links.reserve(origins.size() + 1);
  for (const net::Url& origin : origins)
    links.push_back(fmt::format("{}/#token={}", origin.shown(), token));
  links.push_back(fmt::format("{}/#token={}", own.shown(), token));
  if (invocation.json) {
    terminal.out.data(
        json::dump(json::Object{{"url", links.front()}, {"port", own.port}, {"token", token}}) +
        '\n');
  } else {
    terminal.err.line(
        "Open this link, and keep it to yourself. Ctrl-C ends the page's server, and no session.",
        term::Style::dim);
    for (const std::string& link : links) terminal.out.line(link);
  }
  os::Poller(interrupts.token()).wait({}, never);
  return ExitCode::interrupted;
}

}  // namespace rein::cli
