#include "base/text.hpp"
#include "frontends/rooms/member_limits.hpp"
#include "frontends/rooms/relay_connection.hpp"
#include "frontends/rooms/secure_channel.hpp"
#include "frontends/rooms/shared_screen.hpp"
#include "support.hpp"

namespace rein::rooms {
namespace {

using namespace std::chrono_literals;
using Outcome = SecureChannel::Outcome;
namespace websocket = framing::websocket;
using websocket::Sender;

struct Pair {
  KeyPair identity;
  JoinRequest join_request;
  std::string reply;
  SecureChannel owner = answer_join_request(join_request.frame(), identity, reply).value().channel;
  SecureChannel member =
      join_request.accept(reply, short_digest(identity.public_key())).value().channel;
};

TEST(Handshake, AnyChangedByteAndAnyOtherKnockOrOwnerIsRefused) {
  const Pair pair;
  const std::string owner = short_digest(pair.identity.public_key());
  for (std::size_t at = 0; at < pair.reply.size(); ++at) {
    std::string changed = pair.reply;
    changed[at] = static_cast<char>(changed[at] ^ 1);
    EXPECT_FALSE(pair.join_request.accept(changed, owner)) << at;
  }
  EXPECT_FALSE(JoinRequest().accept(pair.reply, owner));
  std::string reply;
  ASSERT_TRUE(answer_join_request(pair.join_request.frame(), KeyPair(), reply));
  EXPECT_FALSE(pair.join_request.accept(reply, owner));
  EXPECT_FALSE(answer_join_request("H\x04" + std::string(64, '\x01'), pair.identity, reply))
      << "no point of the curve";
}

TEST(SecureChannel, WhateverIsDoneToItsFramesOnlyAStartOfWhatWasSentComesOut) {
  Dice dice(10);
  for (int round = 0; round < 200; ++round) {
    Pair pair;
    Pair other;
    std::vector<std::string> sent;
    std::vector<std::string> frames;
    for (int n = 0; n < 6; ++n) {
      sent.push_back(std::string(dice.below(4) == 0 ? 130'000 : dice.below(9), 'x') +
                     std::to_string(n));
      std::ranges::move(pair.owner.seal(sent.back()), std::back_inserter(frames));
      if (dice.below(5) == 0) frames.push_back(pair.owner.renew());
    }
    const auto any = [&] { return frames.begin() + static_cast<long>(dice.below(frames.size())); };
    const std::size_t harm = dice.below(7);
    if (harm == 1) frames.insert(any(), other.owner.seal("another member's").front());
    if (harm == 2) frames.insert(any(), pair.member.seal("its own, reflected").front());
    if (harm == 3) frames.push_back(*any());
    if (harm == 4) frames.erase(any());
    if (harm == 5) std::iter_swap(any(), any());
    if (std::string& one = *any(); harm == 6) ++one[dice.below(one.size())];

    std::vector<std::string> got;
    for (std::string message; const std::string& frame : frames) {
      const Outcome outcome = pair.member.open(frame, largest_message, message);
      if (outcome == Outcome::message) got.push_back(message);
      if (outcome == Outcome::broken) break;
    }
    if (harm > 3) sent.resize(std::min(sent.size(), got.size()));
    ASSERT_EQ(got, sent) << round;
  }
}

TEST(SecureChannel, ARenewalChangesTheKeyAndAMessageHasALimit) {
  Pair pair;
  std::string message;
  const std::string renewal = pair.owner.renew();
  const std::string later = pair.owner.seal("later").front();
  EXPECT_EQ(pair.member.open(later, 99, message), Outcome::altered);
  EXPECT_EQ(pair.member.open(renewal, 99, message), Outcome::renewed);
  EXPECT_EQ(pair.member.open(later, 4, message), Outcome::broken);
  EXPECT_EQ(pair.member.open(later, 5, message), Outcome::message);
}

TEST(Backoff, DoublesFromOneSecondToThirtyAndResetsAfterAHealthyHalfMinute) {
  Backoff backoff;
  for (const Duration want : {1s, 2s, 4s, 8s, 16s, 30s, 30s}) EXPECT_EQ(backoff.next(29s), want);
  EXPECT_EQ(backoff.next(30s), 1s);
}

TEST(WebSocket, GivesTheSameMessagesWhereverTheBytesAreSplit) {
  EXPECT_EQ(websocket::accept_key("dGhlIHNhbXBsZSBub25jZQ=="),
            "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=");  // RFC 6455
  std::string wire(
      "\x02\x02"
      "ab"
      "\x89\x01"
      "p"
      "\x80\x01"
      "c");
  const std::vector<std::string> want{"p", "abc", std::string(126, 'x'), "",
                                      std::string(65'536, 'y')};
  for (std::size_t at = 2; at < want.size(); ++at)
    websocket::write(wire, websocket::Opcode::binary, want[at]);
  for (std::size_t cut = 0; cut < 200; ++cut) {
    websocket::MessageReader reader(Sender::server, 65'536);
    std::vector<std::string> got;
    std::string bytes;
    for (const std::string& part : {wire.substr(0, cut), wire.substr(cut)})
      ASSERT_TRUE(reader.feed(
          bytes += part, [&](websocket::Opcode, std::string_view one) { got.emplace_back(one); }));
    EXPECT_EQ(got, want) << cut;
  }
  EXPECT_FALSE(websocket::MessageReader(Sender::server, 65'535)
                   .feed(wire, [](websocket::Opcode, std::string_view) {}));
  // A reserved bit and opcode, a continuation of nothing, a message in another, a ping in parts.
  for (std::string wrong :
       {"\xC2\x01x", "\x83\x01x", "\x8B\x01x", "\x80\x01x", "\x02\x01x\x82\x01y", "\x09\x01x"})
    EXPECT_FALSE(websocket::MessageReader(Sender::server, 99)
                     .feed(wrong, [](websocket::Opcode, std::string_view) { FAIL(); }));
}

TEST(WebSocket, TakesMaskedFramesFromAClientAlone) {
  for (const Sender sender : {Sender::client, Sender::server}) {
    for (const std::string_view mask : {"mask", ""}) {
      std::string wire;
      std::string got;
      websocket::write(wire, websocket::Opcode::binary, "payload", mask);
      const auto fed = websocket::MessageReader(sender, 99)
                           .feed(wire, [&](websocket::Opcode, std::string_view one) { got = one; });
      const bool right = mask.empty() == (sender == Sender::server);
      EXPECT_EQ(fed.has_value(), right);
      EXPECT_EQ(got, right ? "payload" : "");
    }
  }
}

TEST(MemberLimits, StopsATaskAtItsNextCallOnceItsGiverMayNotAct) {
  MemberLimits leash;
  const ToolCall call{.id = "1", .name = "read"};
  const json::Value arguments = json::Object();
  const Effect effect{.kind = Effect::Kind::read};
  const std::string prompt;
  const auto judge = [&] {
    return leash.judge({call, arguments, effect, Mode::yolo, prompt}, {}).action;
  };
  leash.allow({"ann"}, 1);
  leash.see({.event = event::UserPromptSubmit{.by = "ann", .command_id = "room-1"}});
  EXPECT_EQ(judge(), Verdict::Action::pass);
  leash.allow({}, 1);
  EXPECT_EQ(judge(), Verdict::Action::stop);
  leash.see({.event = event::RunEnd{}});
  EXPECT_EQ(judge(), Verdict::Action::pass);
}

std::string row_of(const SharedScreen& screen, std::size_t number) {
  return std::string(screen.whole().at("rows").as_array().at(number).as_string());
}

TEST(SharedScreen, AnInsertedLineGoesAboveThePromptAndWaitsForAFullScreenProgram) {
  SharedScreen screen;
  EXPECT_EQ(screen.feed("$ hal\x1b[6n"), "\x1b[1;6R");
  screen.insert("first");
  screen.feed("f\x1b[?1049h\x1b[?1h");
  EXPECT_EQ(screen.keys("a\x1b[A"), "a\x1bOA");
  screen.insert("second");
  EXPECT_FALSE(json::dump(screen.whole()).contains("second"));
  screen.feed("\x1b[?1049l");
  EXPECT_EQ(row_of(screen, 0) + "|" + row_of(screen, 1) + "|" + row_of(screen, 2),
            "first|second|$ half");
}

TEST(SharedScreen, KeepsALongStyleAndKeepsItThroughANewSize) {
  SharedScreen screen;
  screen.feed("\x1b[0;1;3;4;7;9;38;2;1;2;3;48;2;4;5;6ma");
  screen.resize({40, 10});
  screen.feed("b");
  EXPECT_EQ(row_of(screen, 0), "\x1b[0;1;3;4;7;9;38;2;1;2;3;48;2;4;5;6mab");
}

TEST(SharedScreen, RepeatsACharacterAndSurvivesRepeatingNone) {
  SharedScreen screen;
  screen.feed("\x1b[3b\r-\x1b[11b|");
  const json::Value shown = screen.whole();
  EXPECT_EQ(json::View(json::View(shown)["rows"].items().front()).text(), "------------|");
}

TEST(SharedScreen, SurvivesACursorLeftOutsideAndAControlInTwoParts) {
  SharedScreen screen;
  screen.feed("\x1b[24;80H\0337\x1b[4h\xC2\r\x9B");
  screen.resize({20, 5});
  screen.feed("\0338\x1b[2X\x1b[7;0sx\x1b[H\x1b]0;title\aok");
  const json::Value shown = screen.whole();
  EXPECT_TRUE(json::View(json::View(shown)["rows"].items().front()).text().starts_with("ok"));
}

TEST(SharedScreen, NoOutputBreaksItOrReachesAMemberAsMoreThanColours) {
  Dice dice(11);
  for (int round = 0; round < 300; ++round) {
    SharedScreen screen;
    for (int n = 0; n < 30; ++n) {
      screen.feed(dice.text({"\x1b[", "\x1b[", "\x1b[?",      "\x1b]", "\x1bP",
                             "\x1b",  "\x1b#", "\xC2\x9B",    "\x9B",  "1;2;3;4;5;6;",
                             "1",     "6",     "69h",         "99",    "0",
                             ";",     ":",     "99999999999", "@",     "L",
                             "M",     "P",     "X",           "S",     "T",
                             "r",     "s",     "H",           "m",     "I",
                             "Z",     "b",     "'}",          "'~",    "8",
                             "4h",    "1049h", "\n",          "\t",    "\b",
                             "\a",    "界",    "\xCC\x81",    "x"},
                            40));
      if (dice.below(10) == 0)
        screen.resize(
            {20 + static_cast<int>(dice.below(100)), 5 + static_cast<int>(dice.below(40))});
      if (dice.below(10) == 0) screen.insert("a\x1b]0;b");
    }
    const json::Value shown = screen.changes();
    for (const json::View row : json::View(shown)["rows"].items())
      ASSERT_FALSE(replace_all(row.text(), "\x1b[0", "").contains('\x1b')) << round;
  }
}

}  // namespace
}  // namespace rein::rooms
