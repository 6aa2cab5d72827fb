#include "frontends/terminal/open_questions.hpp"

#include "base/text.hpp"

namespace rein::terminal {
namespace {

bool is_change(const event::ConfirmationRequested& call) {
  return is_among(call.call.name, "write edit");
}

/// Renders the whole preview without folding, so that the user sees everything they approve.
Lines render_preview(const event::ConfirmationRequested& call, std::string_view preview) {
  Highlighter highlighter(is_change(call) ? "diff" : call.call.name == "bash" ? "sh" : "");
  Lines lines;
  for (const std::string_view line : split(preview, '\n')) lines.push_back(highlighter.line(line));
  return lines;
}

}  // namespace

bool OpenQuestions::show(const Event& event, term::Size size) {
  if (const auto* call = std::get_if<event::ConfirmationRequested>(&event))
    calls_[call->call.id] = *call;
  if (const auto* decision = std::get_if<event::PermissionDecision>(&event))
    calls_.erase(decision->call.id);
  if (const auto* ask = std::get_if<event::Ask>(&event)) asks_.push_back(*ask);
  if (const auto* resolved = std::get_if<event::AskResolved>(&event)) {
    const command::Answer& answer = resolved->answer;
    if (answer.by != ui_.options.name && answer.by != command::Answer::by_nobody)
      ui_.say(fmt::format("{} answered: {}", answer.by,
                          answer.text.empty() ? name_of(answer.decision) : answer.text));
    if (!asks_.empty() && asks_.front().id == resolved->answer.ask_id) dialog_.reset();
    std::erase_if(asks_, [&](const event::Ask& ask) { return ask.id == resolved->answer.ask_id; });
  }
  if (dialog_ || asks_.empty()) return false;
  put_first(size);
  return true;
}

void OpenQuestions::put_first(term::Size size) {
  const event::Ask& ask = asks_.front();
  preview_.clear();
  words_ = ask.prompt;
  const auto found = calls_.find(ask.tool_id);
  const event::ConfirmationRequested call =
      found != calls_.end() ? found->second : event::ConfirmationRequested();
  if (ask.kind == AskKind::plan) {
    ui_.transcript.add(TextBlock{ask.prompt});
    words_ = "Accept this plan?";
  } else if (const std::string_view preview = trim(call.preview);
             !preview.empty() && words_.starts_with(preview)) {
    words_.erase(0, preview.size());
    // The first line of a file change's preview is the path, which the question already names.
    const bool change = is_change(call) && preview.contains('\n');
    preview_ = render_preview(call, change ? preview.substr(preview.find('\n') + 1) : preview);
    if (change) words_ = replace_all(words_, " on " + ui_.session.info().cwd + "/", " on ");
  }
  if (const std::string who = ask.from + ask.agent; !who.empty())
    preview_.insert(preview_.begin(), Line(who + " asks:", look::quiet));
  answered_ = false;
  dialog_ = make_question(ask, words_, [this](command::Answer answer) {
    answer.by = ui_.options.name;
    std::ignore = ui_.session.send(std::move(answer));  // Another client may have answered first.
  });
  // If the preview does not fit on the screen, move it to the scrollback.
  if (render(size).lines.size() + 4 > size.rows)
    ui_.transcript.add_lines(std::exchange(preview_, {}));
}

std::string OpenQuestions::summary() const {
  return excerpt(split(trim(words_), '\n').front(), 100);
}

void OpenQuestions::handle(const term::Key& key, std::size_t width) {
  if (!answered_) answered_ = !dialog_->handle(key, width);
}

LiveArea OpenQuestions::render(term::Size size) const {
  LiveArea frame;
  for (const Line& line : preview_)
    append(frame.lines, line.wrap(size.columns, Line::Break::anywhere));
  if (!preview_.empty()) frame.lines.emplace_back();
  frame.add(dialog_->render(size));
  return frame;
}

}  // namespace rein::terminal
