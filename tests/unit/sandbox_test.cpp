#include <gmock/gmock.h>

#include "base/os/files.hpp"
#include "base/os/helper_process.hpp"
#include "base/os/socket.hpp"
#include "support.hpp"
#include "workspace/host_workspace.hpp"
#include "workspace/remote/reply_reader.hpp"
#include "workspace/sandbox/denial_hints.hpp"
#include "workspace/sandbox/helper_protocol.hpp"
#include "workspace/sandbox/proxy.hpp"

namespace rein::sandbox {
namespace {

using testing::HasSubstr;

TEST(Layout, TheDeepestAreaDecides) {
  const Layout layout{.areas = {{"/", Reach::read}, {"/p", Reach::write}, {"/p/k", Reach::hidden}},
                      .tripwires = {"/p/link"}};
  EXPECT_EQ(layout.at("/p/kin"), Reach::write);
  EXPECT_EQ(layout.at("/p/k/a/b"), Reach::hidden);
  EXPECT_EQ(layout.at("/p/link"), Reach::read);
  EXPECT_EQ(layout.at("/p2"), Reach::read);
  EXPECT_TRUE(layout.has_below("/", Reach::hidden));
  EXPECT_FALSE(layout.has_below("/p/k"));
}

TEST(Proxy, AnEntryCoversOnlyItsHostAndItsPort) {
  EXPECT_TRUE(policy::covers("a.org", "a.org", 8443));
  EXPECT_TRUE(policy::covers("*.a.org", "x.y.a.org", 443));
  EXPECT_TRUE(policy::covers("[::1]", "::1", 5));
  EXPECT_TRUE(policy::covers("a.org:80", "a.org", 80));
  for (const char* host : {"xa.org", "x.a.org", "a.org.evil"})
    EXPECT_FALSE(policy::covers("a.org", host, 443)) << host;
  for (const char* host : {"a.org", "xa.org"})
    EXPECT_FALSE(policy::covers("*.a.org", host, 443)) << host;
  EXPECT_FALSE(policy::covers("a.org:80", "a.org", 443));
}

TEST(Proxy, ReadsOnlyRequestsThatCannotBeReadTwoWays) {
  const auto plain = ProxyRequest::parse(
      "POST http://A.org.:81/x/?q HTTP/1.1\r\nHost: b\r\nContent-Length: 3\r\n\r\n");
  ASSERT_TRUE(plain);
  EXPECT_EQ(std::tie(plain->to.host, plain->to.port, plain->path, plain->headers, plain->body),
            std::tuple("a.org", 81, "/x/?q", "Content-Length: 3\r\n", 3U));
  for (const char* head :
       {"", "GET / HTTP/1.1\r\n\r\n", "CONNECT a.org HTTP/1.1\r\n\r\n",
        "GET http://a.org@b.org/ HTTP/1.1\r\n\r\n", "CONNECT a.org:99999 HTTP/1.1\r\n\r\n",
        "GET http://a.org/ HTTP/1.1\r\nA: b\n\nGET x\r\n\r\n",
        "GET http://a.org/ HTTP/1.1\r\nContent-Length: 9\r\nContent-Length: 0\r\n\r\n"})
    EXPECT_FALSE(ProxyRequest::parse(head)) << head;
}

TEST(Address, KnowsThisMachineAndLinkLocalOnesInEverySpelling) {
  const auto of = [](const char* host) { return os::look_up(host, 1, {}).value().front(); };
  for (const char* host : {"127.9.0.1", "0.0.0.0", "::1", "::ffff:127.0.0.1"})
    EXPECT_TRUE(of(host).is_loopback()) << host;
  for (const char* host : {"169.254.0.1", "fe80::1", "::ffff:169.254.0.1"})
    EXPECT_TRUE(of(host).is_link_local()) << host;
  EXPECT_FALSE(of("192.0.2.1").is_loopback() || of("192.0.2.1").is_link_local());
}

TEST(HelperMessage, CarriesAnyBytesAndGivesEmptyValuesPastItsEnd) {
  auto [near, far] = os::socket_pair().value();
  os::Poller poller({});
  const Program sent{.argv = {"a", std::string("\0\xFF", 2), ""},
                     .cwd = "/",
                     .timeout = Duration(0),
                     .input = "in"};
  ASSERT_TRUE(HelperMessage::of(Op::run, sent, INT64_MAX).send(near, poller, never));
  HelperMessage frame = HelperMessage::receive(far, poller, never).value();
  EXPECT_EQ(frame.number<Op>(), Op::run);
  const Program got = frame.program();
  EXPECT_EQ(std::tie(got.argv, got.cwd, got.timeout, got.input),
            std::tie(sent.argv, sent.cwd, sent.timeout, sent.input));
  EXPECT_TRUE(frame.texts().empty());
  EXPECT_EQ(frame.text(), "");
}

TEST(AnswerReader, FindsTheSameAnswerWhereverTheBytesAreSplit) {
  Dice dice(4);
  for (int round = 0; round < 500; ++round) {
    const std::string body = dice.text({"\001", "\001id", "\001i\002", "\n", "7", "x"}, 8);
    const std::string wire = "motd \001\n\001id\002\n" + body + "\001id\00242\n";
    remote::RemoteReplyReader reader("id");
    std::string got;
    for (std::size_t at = 0; at < wire.size();) {
      const std::size_t size = 1 + dice.below(6);
      got += reader.feed(std::string_view(wire).substr(at, size));
      at += size;
    }
    ASSERT_EQ(got, body);
    ASSERT_EQ(reader.status(), 42);
  }
}

TEST(Diagnose, BlamesTheSandboxOnlyForWhatItGuards) {
  const Layout layout{
      .areas = {{"/", Reach::read}, {"/p", Reach::write}, {"/p/.env", Reach::hidden}}};
  const auto said = [&](const char* output) {
    return diagnose({layout, "/p", config::Network::Kind::none}, "make", output);
  };
  EXPECT_EQ(said("PermissionError: [Errno 13] Permission denied: '.env'"), "/p/.env is hidden");
  EXPECT_EQ(said("npm error code EAI_AGAIN"), "there is no network");
  EXPECT_THAT(said("error: could not write config file .git/config: Device or resource busy"),
              HasSubstr("protected"));
  EXPECT_EQ(said("/bin/sh: 1: ./run.sh: Permission denied"), "");
  EXPECT_EQ(said("main.c:3: error: expected ';'"), "");
  EXPECT_EQ(said("ERESOLVE unable to resolve dependency tree"), "");
  EXPECT_EQ(said("error[E0433]: failed to resolve: use of undeclared type"), "");
}

TEST(Host, FollowsNoLinkInAPathThatWasResolved) {
  const auto folder = os::TemporaryFolder::make().value();
  const auto host = workspace::make_host({.root = folder.path});
  ASSERT_TRUE(host->write(folder.path + "/real/f", "kept"));
  ASSERT_EQ(symlink("real", (folder.path + "/d").c_str()), 0);
  ASSERT_EQ(symlink("real/f", (folder.path + "/f").c_str()), 0);
  for (const char* name : {"/d/f", "/f"}) {
    EXPECT_FALSE(host->read(folder.path + name, 0, 9)) << name;
    EXPECT_FALSE(host->write(folder.path + name, "new")) << name;
    EXPECT_FALSE(host->append(folder.path + name, "new")) << name;
  }
  EXPECT_FALSE(host->list(folder.path + "/d"));
  EXPECT_EQ(os::read_file(folder.path + "/real/f"), "kept");
}

}  // namespace
}  // namespace rein::sandbox
