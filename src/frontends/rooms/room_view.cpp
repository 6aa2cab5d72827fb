#include "frontends/rooms/room_view.hpp"

#include "base/term/ansi_text.hpp"
#include "base/text.hpp"

namespace rein::rooms {
namespace {

using term::Line;
using terminal::NoticeBlock;
namespace look = terminal::look;

constexpr std::size_t most_rows = 100;

}  // namespace

void RoomView::resize(std::size_t width) { transcript.resize(width_ = width); }

void RoomView::show_error(const Error& error) {
  transcript.add(NoticeBlock{error.text(), look::warning});
}

void RoomView::add_text(std::string_view text, term::TextStyle look) {
  term::Lines lines;
  for (const std::string_view line : split_lines(text)) lines.emplace_back(line, look);
  transcript.add_lines(std::move(lines));
}

void RoomView::take(json::View message) {
  const std::string_view type = message["type"].text();
  const std::string text = message["text"].string();
  if (type == "welcome") {
    if (std::exchange(name_, message["name"].string()).empty())
      transcript.add(NoticeBlock{fmt::format("You are {}. /help lists what you can do.", name_)});
    if (!message["complete"].is_true()) transcript.add(NoticeBlock{"… earlier lines are not kept"});
    trouble_.clear();
  } else if (type == "chat") {
    transcript.add_lines(
        term::hanging(Line(message["from"].string() + ": ", look::chosen), text, {}, width_));
    introduced_ = false;
  } else if (type == "event") {
    take_event(message);
  } else if (type == "roster") {
    take_roster(message);
  } else if (type == "screen") {
    take_screen(message);
  } else if (type == "lost") {
    trouble_ = message["error"].string() + "; trying again";
  } else if (type == "tampered") {
    show_error({"A frame was altered, repeated or out of order, and was rejected."});
  } else if (type == "note") {
    transcript.add(NoticeBlock{text});
  } else if (type == "done") {
    message["error"] ? show_error({message["error"].string()}) : add_text(text, {});
  }
}

void RoomView::take_event(json::View message) {
  const std::optional<Numbered> next = from_frame(message["event"]);
  if (!next) return;
  if (!next->agent.empty()) return transcript.show_delegated(next->agent, next->event);
  if (const auto* resolved = std::get_if<event::AskResolved>(&next->event);
      resolved != nullptr && resolved->answer.by != command::Answer::by_nobody) {
    const command::Answer& given = resolved->answer;
    transcript.add(NoticeBlock{fmt::format(
        "{} answered: {}", given.by, given.text.empty() ? name_of(given.decision) : given.text)});
  }
  if (const auto* start = std::get_if<event::TurnStart>(&next->event);
      start != nullptr && (!std::exchange(introduced_, true) || start->step == 1))
    transcript.add(NoticeBlock{message["from"].string() + ":", look::chosen});
  if (const auto missed = missed_.before(*next)) transcript.show(*missed);
  transcript.show(next->event);
}

void RoomView::take_roster(json::View message) {
  members_ = message.value();
  std::map<std::size_t, event::Ask> open;
  for (const json::View one : message["asks"].items()) {
    const event::Ask ask = ask_in(one);
    const auto known =
        std::ranges::find_if(asks_, [&](const auto& old) { return old.second.id == ask.id; });
    const std::size_t number = known == asks_.end() ? ++last_ask_ : known->first;
    if (known == asks_.end()) show_ask(number, ask, one["for_owner"].is_true());
    open[number] = ask;
  }
  asks_ = std::move(open);
}

void RoomView::show_ask(std::size_t number, const event::Ask& ask, bool for_owner) {
  std::string text(trim(ask.prompt));
  for (std::size_t at = 0; const std::string& choice : ask.choices)
    text += fmt::format("\n  {}. {}", ++at, choice);
  add_text(text, look::warning);
  if (ask.kind == AskKind::question)
    transcript.add(NoticeBlock{fmt::format("/answer {} TEXT", number)});
  else if (for_owner && !may("owner"))
    transcript.add(NoticeBlock{"This waits for the owner."});
  else
    transcript.add(NoticeBlock{fmt::format("{1}/allow {0}, or /deny {0} [REASON]", number,
                                           may("approve") ? "" : "With the right `approve`: ")});
}

Result<json::Object> RoomView::answer(std::string_view command, std::string_view rest) const {
  const std::string_view word = rest.substr(0, rest.find(' '));
  const std::string_view text = trim(rest.substr(word.size()));
  const auto number = parse_integer(word);
  if (!number)
    return fail(fmt::format("Give the question's number, as in /{} {}", command,
                            std::max<std::size_t>(last_ask_, 1)));
  const auto open = asks_.find(static_cast<std::size_t>(*number));
  if (open == asks_.end()) return fail("that question is not open");
  json::Object message{
      {"type", "answer"}, {"ask_id", open->second.id}, {"text", open->second.spelled_out(text)}};
  if (command != "answer") message["decision"] = command;
  return message;
}

void RoomView::take_screen(json::View message) {
  const json::Array& rows = message["rows"].items();
  rows_.resize(std::min(rows.size(), most_rows));
  for (std::size_t at = 0; at < rows_.size(); ++at)
    if (const json::View row = rows[at]) rows_[at] = term::coloured(row.text());
  const json::Array& cursor = message["cursor"].items();
  cursor_ =
      cursor.size() == 2
          ? std::optional(term::Point{json::View(cursor[0]).count(), json::View(cursor[1]).count()})
          : std::nullopt;
}

bool RoomView::may(std::string_view right) const {
  for (const json::View member : json::View(members_)["members"].items())
    for (const json::View held : member["rights"].items())
      if (member["name"].text() == name_ && (held.text() == right || held.text() == "owner"))
        return true;
  return false;
}

term::Lines RoomView::status() const {
  if (!trouble_.empty()) return Line(trouble_, look::warning).wrap(width_);
  const json::View agent = json::View(members_)["agent"];
  Line line(agent["name"].text(), look::accent);
  line.add(!agent["on"].is_true()    ? " (stopped)"
           : agent["busy"].is_true() ? " (working)"
                                     : "",
           look::quiet);
  for (const json::View member : json::View(members_)["members"].items())
    if (member["present"].is_true())
      line.add(" · " + member["name"].string(),
               member["name"].text() == name_ ? look::strong : look::quiet);
  if (has_terminal()) line.add(" · ctrl+] terminal", look::quiet);
  return line.wrap(width_);
}

term::LiveArea RoomView::terminal(term::Size size) const {
  const std::size_t fit = std::min(rows_.size(), term::room_in(size.rows, 1));
  const std::size_t top =
      cursor_ ? std::min(rows_.size() - fit, cursor_->row + 1 - std::min(cursor_->row + 1, fit))
              : 0;
  term::LiveArea frame;
  for (const Line& row : std::span(rows_).subspan(top, fit))
    frame.lines.push_back(row.clip(size.columns));
  if (cursor_ && cursor_->row - top < fit)
    frame.cursor = {cursor_->row - top, std::min(cursor_->column, size.columns - 1)};
  const std::string state = !trouble_.empty() ? trouble_
                            : !asks_.empty()  ? "a question waits"
                            : may("drive")    ? "you drive"
                                              : "you watch";
  frame.lines.push_back(
      Line(fmt::format(" ctrl+] leads back · {} ", state), {.reverse = true}).clip(size.columns));
  return frame;
}

}  // namespace rein::rooms
