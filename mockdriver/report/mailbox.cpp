#include "mockdriver/report/mailbox.h"

#include <fmt/core.h>

#include <sys/socket.h>
#include <sys/un.h>
#include <tuple>
#include <unistd.h>

namespace zesim::report {
namespace {

constexpr size_t longestMessage = 8192;

int newSocket() {
  return socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
}

sockaddr_un addressFor(const std::string& directory) {
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format("zesim-{:016x}", std::hash<std::string>()(directory))
      .copy(address.sun_path + 1, sizeof address.sun_path - 1);
  return address;
}

} // namespace

Mailbox::Mailbox(std::string directory) : directory_(std::move(directory)), socket_(newSocket()) {
  const sockaddr_un address = addressFor(directory_);
  std::ignore = bind(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

Mailbox::~Mailbox() {
  close(socket_);
}

std::vector<std::string> Mailbox::collect() const {
  std::vector<std::string> messages;
  std::string buffer(longestMessage, '\0');
  for (ssize_t size = 0; (size = recv(socket_, buffer.data(), buffer.size(), 0)) >= 0;)
    if (const std::string_view letter(buffer.data(), static_cast<size_t>(size)); letter.starts_with(directory_))
      messages.emplace_back(letter.substr(directory_.size()));
  return messages;
}

void Mailbox::post(const std::string& directory, std::string_view message) {
  const sockaddr_un address = addressFor(directory);
  const std::string letter = directory + std::string(message);
  const int sender = newSocket();
  if (sender < 0)
    return;
  sendto(sender, letter.data(), letter.size(), 0, reinterpret_cast<const sockaddr*>(&address), sizeof address);
  close(sender);
}

} // namespace zesim::report
