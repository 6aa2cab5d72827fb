// Embeds rein in a C++ program: opens a session with one more tool, sends a prompt, and prints the
// events. It uses your settings, your model and the sandbox, as `rein -p` does.
#include <iostream>
#include <iterator>
#include <sstream>

#include "session/open_session.hpp"

using namespace rein;

class WordCount final : public Tool {
 public:
  [[nodiscard]] const ToolSpec& spec() const override { return spec_; }

  // The gate judges this effect. The tool touches nothing, so it needs no approval.
  [[nodiscard]] Result<Effect> effect(json::View /*arguments*/) const override { return Effect{}; }

  Result<ToolOutput> run(json::View arguments, const ToolContext& /*context*/) override {
    std::istringstream words(arguments["text"].string());
    const auto count = std::distance(std::istream_iterator<std::string>(words), {});
    return ToolOutput{.text = std::to_string(count)};
  }

 private:
  ToolSpec spec_{"word_count", "Counts the words of a text.", *json::parse(R"({
    "type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]})")};
};

int main(int argc, char** argv) {
  session::initialize_process(argc, argv);
  session::SessionOptions options;
  options.single_prompt = true;
  options.tools.push_back(std::make_shared<WordCount>());
  const auto opened = session::open_session(options);
  if (!opened) {
    std::cerr << opened.error().text() << '\n';
    return 2;
  }
  SessionPort& session = *opened->port;
  const auto events = session.attach(false);  // Nobody is here to answer questions.
  if (!session.send(command::Prompt{argc > 1 ? argv[1] : "Count the words: one two"})) return 1;
  while (const auto next = events->pop()) {
    if (const auto* ended = std::get_if<event::CallEnded>(&next->event))
      std::cout << ended->call.name << ": " << ended->result->text << '\n';
    if (const auto* end = std::get_if<event::RunEnd>(&next->event)) {
      std::cout << name_of(end->status) << ": " << end->text << end->why.text() << '\n';
      return end->status == RunStatus::completed ? 0 : 1;
    }
  }
  return 1;
}
