#include "frontends/rooms/join.hpp"

#include "api/slash_command.hpp"
#include "base/encoding.hpp"
#include "base/framing/line_splitter.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"
#include "base/text.hpp"
#include "frontends/rooms/member_client.hpp"
#include "frontends/rooms/room_view.hpp"
#include "frontends/rooms/shared_screen.hpp"
#include "frontends/terminal/composer.hpp"
#include "frontends/terminal/table.hpp"
#include "frontends/terminal/terminal_screen.hpp"

namespace rein::rooms {
namespace {

using namespace std::chrono_literals;
using term::RawTerminal;

constexpr char switch_key = 0x1D;  // Ctrl+]
constexpr char panic_key = 0x1C;   // Ctrl+backslash
constexpr const char* own_help =
    "/send FILE offers a file; /exit leaves\n/allow N, /deny N [REASON] and /answer N TEXT answer "
    "the agent's questions\n"
    "ctrl+] shows the shared terminal; ctrl+\\ is the owner's panic key";

/// Builds the message for a typed line. `/send` is handled here, because it reads a local file.
Result<json::Object> message_for(std::string_view line) {
  const auto [name, rest] = split_command(line);
  if (!line.starts_with('/') || name != "send")
    return json::Object{{"type", "line"}, {"text", line}};
  if (rest.empty()) return fail("Write it as: /send FILE");
  const std::string bytes = REIN_TRY(os::read_file(os::expand_home(rest), largest_file));
  return json::Object{
      {"type", "file"}, {"name", rest.substr(rest.rfind('/') + 1)}, {"data", base64(bytes)}};
}

bool begins_mark(std::string_view bytes) {
  return bytes.size() < paste_start.size() &&
         (paste_start.starts_with(bytes) || paste_end.starts_with(bytes));
}

Result<std::string> outcome_of(json::View end) {
  if (end["error"]) return fail(end["error"].string());
  return end["text"].string();
}

class JoinedRoom {
 public:
  JoinedRoom(JoinOptions pass, RawTerminal& tty)
      : tty_(tty),
        panic_(std::move(pass.panic)),
        guest_(std::move(pass.invitation), std::move(pass.identity), std::move(pass.name),
               RawTerminal::wake) {}

  Result<std::string> run(const std::stop_token& stop) {
    const std::stop_callback on_stop(stop, RawTerminal::wake);
    while (!outcome_ && !stop.stop_requested()) {
      screen_.measure();
      view_.resize(screen_.size().columns);
      for (const json::View message : guest_.take_messages()) {
        view_.take(message);
        if (message["type"].text() == "roster") count_panics(message["panics"].count());
        if (message["type"].text() == "end") outcome_ = outcome_of(message);
      }
      paint();
      if (!outcome_)
        take(tty_.wait(decoder_.is_incomplete() || !held_.empty() || pasting_ ? quiet_from()
                                                                              : never));
    }
    show_terminal(false);
    screen_.leave(view_.transcript.take_finished());
    return outcome_.value_or("");
  }

 private:
  void paint() {
    const term::Size size = screen_.size();
    if (whole_) return RawTerminal::write(whole_->paint({}, view_.terminal(size), size));
    term::LiveArea frame{view_.transcript.unfinished()};
    frame.add({{term::Line(), terminal::rule(size.columns, terminal::look::quiet)}});
    frame.add(composer_.render(size, "Chat, or /ai QUESTION"));
    frame.add({{terminal::rule(size.columns, terminal::look::quiet)}});
    frame.add({view_.status()});
    screen_.paint(view_.transcript.take_finished(), std::move(frame));
  }

  void show_terminal(bool on) {
    if (on == whole_.has_value()) return;
    on ? void(whole_.emplace(os::env("NO_COLOR").empty())) : whole_.reset();
    RawTerminal::use_whole_screen(on);
    if (!on) RawTerminal::write("\x1b[?25h");
  }

  [[nodiscard]] Deadline quiet_from() const { return last_input_ + (pasting_ ? 1000ms : 30ms); }

  void take(const RawTerminal::News& news) {
    if (news.closed) outcome_ = "";
    if (!news.bytes.empty()) last_input_ = Clock::now();
    const bool quiet = news.bytes.empty() && Clock::now() >= quiet_from();
    // Time out an unterminated paste, which would disable the panic key.
    pasting_ = pasting_ && !quiet;
    std::string bytes = std::exchange(held_, {}) + news.bytes;
    if (const std::size_t last = bytes.rfind('\x1b');
        !quiet && last != std::string::npos && begins_mark(std::string_view(bytes).substr(last))) {
      held_ = bytes.substr(last);
      bytes.erase(last);
    }
    for (std::string_view rest = bytes; !rest.empty();) {
      const std::size_t special = next_special(rest);
      take_keys(rest.substr(0, special));
      if (special == rest.size()) break;
      if (rest[special] == panic_key) panic();
      if (rest[special] == switch_key)
        view_.has_terminal() ? show_terminal(!whole_)
                             : view_.show_error({"No terminal is shared."});
      rest.remove_prefix(special + 1);
    }
    if (quiet)
      for (const term::Key& key : decoder_.give_up()) press(key);
  }

  /// Returns the position of the next switch or panic key, or the size of `bytes`. Inside a paste,
  /// they count as text.
  std::size_t next_special(std::string_view bytes) {
    for (std::size_t at = 0; at < bytes.size(); ++at) {
      if (bytes.substr(at).starts_with(pasting_ ? paste_end : paste_start)) pasting_ = !pasting_;
      if (!pasting_ && (bytes[at] == switch_key || bytes[at] == panic_key)) return at;
    }

    return bytes.size();
  }

  void panic() {
    const bool owner = panic_ || view_.may("owner");
    const bool done = panic_ && panic_();
    if (!done) std::ignore = guest_.request({{"type", "line"}, {"text", "/panic"}}, true);
    if (owner) ++panics_;
    if (done) view_.show_error({"The panic key has reached the session."});
    if (owner && guest_.is_inside()) return;
    show_terminal(false);  // Switch to the chat, which shows the outcome.
    if (owner && !done)
      view_.show_error({"The panic key has NOT reached the room, and is sent when it can be.",
                        "On the session's machine, `rein stop` needs no relay."});
  }

  /// Updates the panic count. While requests are pending, the room's count may lack our own panic.
  void count_panics(std::size_t in_room) {
    panics_ = guest_.is_idle() ? in_room : std::max(panics_, in_room);
  }

  /// Sends `message` with the panic count, so that the room can reject what was typed before a
  /// panic.
  Result<> request(json::Object message) {
    message["panics"] = panics_;
    return guest_.request(std::move(message));
  }

  void take_keys(std::string_view bytes) {
    if (bytes.empty()) return;
    if (whole_) return guest_.type(bytes);
    for (const term::Key& key : decoder_.feed(bytes)) press(key);
  }

  void press(const term::Key& key) {
    if (key.is("ctrl+c ctrl+d") && composer_.empty()) outcome_ = "";
    if (key.is("ctrl+c")) return composer_.set("");
    if (composer_.handle(key, screen_.size().columns) != terminal::Composer::Outcome::submit)
      return;
    const std::string line = composer_.draft().text;
    if (const auto sent = submit(line); !sent) return view_.show_error(sent.error());
    composer_.remember(line);
    composer_.set("");
  }

  Result<> submit(const std::string& line) {
    const auto [name, rest] = line.starts_with('/') ? split_command(line) : SlashLine();
    if (is_among(name, "exit quit")) {
      outcome_ = "";
    } else if (name == "panic") {
      panic();
    } else if (is_among(name, "allow always deny answer")) {
      return request(REIN_TRY(view_.answer(name, rest)));
    } else if (!trim(line).empty()) {
      if (name == "help") view_.transcript.add(terminal::NoticeBlock{own_help, {}});
      REIN_TRY(request(REIN_TRY(message_for(line))));
      if (!guest_.is_inside())
        view_.transcript.add(
            terminal::NoticeBlock{"This waits for the connection: " + excerpt(line, 60), {}});
    }
    return {};
  }

  RawTerminal& tty_;
  const std::function<Result<>()> panic_;
  RoomView view_;
  terminal::TerminalScreen screen_;
  std::optional<term::Painter> whole_;  ///< Set while the shared terminal is shown.
  terminal::Composer composer_{
      {terminal::InputHistory(""), {}, [] { return std::span<const std::string>(); }}};
  term::KeyDecoder decoder_;
  Clock::time_point last_input_;
  std::size_t panics_ = 0;
  bool pasting_ = false;
  std::string held_;  ///< What may be the start of a bracketed-paste marker.
  std::optional<Result<std::string>> outcome_;
  MemberClient guest_;
};

}  // namespace

Result<std::string> join_in_terminal(JoinOptions pass, RawTerminal& tty,
                                     const std::stop_token& stop) {
  return JoinedRoom(std::move(pass), tty).run(stop);
}

Result<> join_in_line_mode(JoinOptions pass, int input, term::Output& out,
                           const std::stop_token& stop) {
  const os::TimerFd arrived;
  MemberClient guest(std::move(pass.invitation), std::move(pass.identity), std::move(pass.name),
                     [&] { arrived.set(Clock::now()); });
  const auto send = [&](std::optional<std::string_view> line) {
    const json::Value given = json::parse(line.value_or("")).value_or(nullptr);
    if (json::View(given)["type"].text() == "keys")
      return guest.type(from_base64(json::View(given)["data"].text()).value_or(""));
    auto message = !line                       ? fail("that line is past the limit of 8 MiB")
                   : json::View(given)["type"] ? given.get_object()
                                               : message_for(*line);
    if (message && !is_among(json::View((*message)["type"]).text(), "line answer file"))
      message = fail("the types are line, answer, file and keys");
    const Result<> sent =
        message ? guest.request(std::move(*message)) : std::unexpected(message.error());
    if (!sent)
      out.data(json::dump(json::Object{{"type", "done"},
                                       {"id", json::View(given)["id"].value()},
                                       {"error", sent.error().text()}}) +
               '\n');
  };
  framing::LineSplitter lines(largest_message - limits::kib);
  for (os::Poller poller(stop); out.state();) {
    const bool over = input < 0 && guest.is_idle();
    arrived.set(never);
    for (const json::Value& message : guest.take_messages()) {
      out.data(json::dump(message) + '\n');
      if (json::View(message)["type"].text() != "end") continue;
      REIN_TRY(outcome_of(message));
      return {};
    }
    if (over) break;
    if (input < 0 && guest.is_idle()) continue;
    std::array fds{pollfd{input, POLLIN, 0}, pollfd{arrived.fd(), POLLIN, 0}};
    if (poller.wait(fds, never) == os::Poller::Outcome::stopped) return cancelled();
    if (fds[0].revents == 0 ||
        os::read_some(input, [&](std::string_view bytes) { lines.feed(bytes, send); }))
      continue;
    lines.finish(send);
    input = -1;
  }
  return {};
}

}  // namespace rein::rooms
