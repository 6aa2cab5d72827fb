// Streams of bytes, which must mean the same wherever they are split.

#include "base/framing/line_splitter.hpp"
#include "base/framing/stream_parser.hpp"
#include "base/framing/websocket.hpp"
#include "base/term/key_decoder.hpp"
#include "fuzz.hpp"
#include "workspace/remote/reply_reader.hpp"

namespace rein::fuzz {
namespace {

using Pieces = std::vector<std::string>;

template <auto read>
void however_split(std::string_view input) {
  require(read({std::string(input)}) == read(pieces_of(input)),
          "the result is the same wherever the bytes are split");
}

auto read_frames(const Pieces& pieces) {
  framing::StreamParser parser;
  std::vector<framing::StreamEvent> frames;
  for (const std::string& piece : pieces) parser.feed(piece, frames);
  parser.finish(frames);
  require(parser.pending() == 0, "nothing is held after the end");
  return std::tuple(frames, parser.last_id(), parser.retry());
}
const Target frames("frames", "base/framing/stream_parser.cpp", however_split<read_frames>);

auto read_lines(const Pieces& pieces) {
  constexpr std::size_t limit = 32;
  framing::LineSplitter splitter(limit);
  std::vector<std::optional<std::string>> lines;
  const auto take = [&](std::optional<std::string_view> line) {
    require(!line || (!line->empty() && line->size() < limit && !line->contains('\n')),
            "a line is one, not blank, and below the limit");
    lines.emplace_back(line);
  };
  for (const std::string& piece : pieces) splitter.feed(piece, take);
  splitter.finish(take);
  return lines;
}
const Target lines("lines", "base/framing/line_splitter.cpp", however_split<read_lines>);

template <framing::websocket::Sender sender>
auto read_messages(const Pieces& pieces) {
  using framing::websocket::Opcode;
  constexpr std::size_t limit = 300;
  framing::websocket::MessageReader reader(sender, limit);
  std::vector<std::pair<Opcode, std::string>> messages;
  const auto take = [&](Opcode opcode, std::string_view payload) {
    require(opcode != Opcode::more && payload.size() <= limit, "a message is whole and in bounds");
    messages.emplace_back(opcode, payload);
  };
  std::string held;
  for (const std::string& piece : pieces)
    if (!reader.feed(held += piece, take)) return std::pair(messages, false);
  return std::pair(messages, true);
}

void websocket_frames(std::string_view input) {
  using enum framing::websocket::Sender;
  however_split<read_messages<client>>(input);
  however_split<read_messages<server>>(input);
  const auto messages = read_messages<server>({std::string(input)}).first;
  std::string written;
  for (const auto& [opcode, payload] : messages)
    framing::websocket::write(written, opcode, payload, "mask");
  require(read_messages<client>({written}).first == messages, "what was written is read");
}
const Target websocket("websocket", "base/framing/websocket.cpp", websocket_frames);

auto read_keys(const Pieces& pieces) {
  term::KeyDecoder decoder;
  std::vector<term::Key> keys;
  for (const std::string& piece : pieces)
    for (term::Key& key : decoder.feed(piece)) keys.push_back(std::move(key));
  for (term::Key& key : decoder.give_up()) keys.push_back(std::move(key));
  for (const term::Key& key : keys) {
    require(is_utf8(key.text), "a key is UTF-8");
    require(!key.text.contains(key.kind == term::Key::Kind::pasted ? '\r' : '\x1b'),
            "a paste holds no CR, and another key no escape");
  }
  return keys;
}
const Target keys("keys", "base/term/key_decoder.cpp", however_split<read_keys>);

auto read_answer(const Pieces& pieces) {
  remote::RemoteReplyReader reader("nonce");
  std::string answer;
  for (const std::string& piece : pieces) answer += reader.feed(piece);
  return std::pair(answer, reader.status());
}
const Target answer("answer", "workspace/remote/reply_reader.cpp", however_split<read_answer>);

}  // namespace
}  // namespace rein::fuzz
