#include "frontends/print/event_view.hpp"

namespace rein::print {
namespace {

class JsonView final : public EventView {
 public:
  JsonView(OutputStreams screens, SessionInfo session)
      : screens_(screens), session_(std::move(session)) {}

  void show(const Numbered& numbered) override {
    screens_.out.data(json::dump(to_frame(session_, numbered)) + '\n');
    if (const auto* end = std::get_if<event::RunEnd>(&numbered.event)) explain(*end, screens_.err);
  }

 private:
  OutputStreams screens_;
  SessionInfo session_;
};

}  // namespace

std::unique_ptr<EventView> make_json_view(OutputStreams screens, SessionInfo session) {
  return std::make_unique<JsonView>(screens, std::move(session));
}

}  // namespace rein::print
