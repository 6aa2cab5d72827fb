#pragma once

#include <memory>

#include "api/events.hpp"
#include "base/term/console.hpp"

namespace rein::print {

struct OutputStreams {
  term::Output& out;
  term::Output& err;
};

/// The request token of a slash command that was given as the whole prompt of `-p`.
constexpr std::string_view only_command = "print";

/// Shows a session's events, on one thread.
class EventView {
 public:
  virtual ~EventView() = default;
  virtual void show(const Numbered& numbered) = 0;
};

/// For people: the answer on stdout, and all progress on stderr. `live_answer` lets the answer
/// stream to a terminal before it is known to be final.
std::unique_ptr<EventView> make_text_view(OutputStreams screens, bool live_answer, bool show_hooks);

/// For programs: one frame a line on stdout, and a run's failure on stderr too.
std::unique_ptr<EventView> make_json_view(OutputStreams screens, SessionInfo session);

/// Says on stderr why a run did not complete.
void explain(const event::RunEnd& end, term::Output& err);

}  // namespace rein::print
