#include "workspace/sandbox/helper_protocol.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/limits.hpp"
#include "base/os/socket.hpp"

namespace rein::sandbox {
namespace {

constexpr std::size_t largest_frame = 64 * limits::mib;
constexpr Duration rest_of_frame = std::chrono::seconds(10);

/// A frame's size, with room for the descriptor that travels with it.
struct MessageHeader {
  std::uint64_t size = 0;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  iovec data{&size, sizeof size};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
};

}  // namespace

void HelperMessage::add_number(std::int64_t number) {
  bytes_.append(reinterpret_cast<const char*>(&number), sizeof number);
}

std::int64_t HelperMessage::take_number() {
  std::int64_t number = 0;
  taken_ += bytes_.copy(reinterpret_cast<char*>(&number), sizeof number, taken_);
  return number;
}

void HelperMessage::add(std::string_view text) {
  add(text.size());
  bytes_ += text;
}

std::string HelperMessage::text() {
  const auto size = number<std::size_t>();
  std::string text = bytes_.substr(taken_, size);
  taken_ += text.size();
  return text;
}

void HelperMessage::add(const std::vector<std::string>& texts) {
  add(texts.size());
  for (const std::string& one : texts) add(one);
}

std::vector<std::string> HelperMessage::texts() {
  std::vector<std::string> all;
  for (auto left = number(); left > 0 && taken_ < bytes_.size(); --left) all.push_back(text());
  return all;
}

void HelperMessage::add(const Program& program) {
  bytes_ += of(program.argv, program.cwd, program.env, program.input, program.until_output_ends,
               program.timeout.value_or(Duration(-1)).count(), program.terminal < 0)
                .bytes_;
}

Program HelperMessage::program() {
  Program program{.argv = texts(),
                  .cwd = text(),
                  .env = texts(),
                  .input = text(),
                  .until_output_ends = number<bool>()};
  if (const Duration timeout(number()); timeout.count() >= 0) program.timeout = timeout;
  (number<bool>() ? program.write_trap : program.terminal) = fd.get();
  return program;
}

void HelperMessage::add(const Error& error) {
  bytes_ += of(error.message, error.hint, error.cause).bytes_;
}

Error HelperMessage::error() { return {text(), text(), number<Cause>()}; }

bool HelperMessage::send(const os::Fd& socket, os::Poller& poller, Deadline deadline,
                         int attached) const {
  MessageHeader header{.size = bytes_.size()};
  std::string whole(reinterpret_cast<const char*>(&header.size), sizeof header.size);
  whole += bytes_;
  if (attached < 0) return os::send_all(socket, whole, poller, deadline);
  header.data = {whole.data(), whole.size()};
  cmsghdr* rights = CMSG_FIRSTHDR(&header.message);
  *rights = {
      .cmsg_len = CMSG_LEN(sizeof attached), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(rights), &attached, sizeof attached);
  if (poller.wait(socket.get(), POLLOUT, deadline) != os::Poller::Outcome::ready) return false;
  const ssize_t sent = sendmsg(socket.get(), &header.message, MSG_NOSIGNAL | MSG_DONTWAIT);
  return sent > 0 &&
         os::send_all(socket, std::string_view(whole).substr(static_cast<std::size_t>(sent)),
                      poller, deadline);
}

std::optional<HelperMessage> HelperMessage::receive(const os::Fd& socket, os::Poller& poller,
                                                    Deadline deadline) {
  if (poller.wait(socket.get(), POLLIN, deadline) != os::Poller::Outcome::ready)
    return std::nullopt;
  MessageHeader header;
  const ssize_t got = recvmsg(socket.get(), &header.message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  HelperMessage frame;
  if (const cmsghdr* rights = got > 0 ? CMSG_FIRSTHDR(&header.message) : nullptr) {
    int attached = -1;
    std::memcpy(&attached, CMSG_DATA(rights), sizeof attached);
    frame.fd = os::Fd(attached);
  }
  if (got != sizeof header.size || header.size > largest_frame) return std::nullopt;
  frame.bytes_.resize(header.size);
  const Deadline give_up_at = after(rest_of_frame);
  for (std::size_t have = 0; have < header.size;) {
    const ssize_t more = recv(socket.get(), &frame.bytes_[have], header.size - have, MSG_DONTWAIT);
    pollfd readable{socket.get(), POLLIN, 0};
    if (more > 0)
      have += static_cast<std::size_t>(more);
    else if (more == 0 || errno != EAGAIN ||
             poll(&readable, 1, milliseconds_until(give_up_at)) == 0)
      return std::nullopt;
  }
  return frame;
}

}  // namespace rein::sandbox
