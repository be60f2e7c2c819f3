#pragma once

#include <string>
#include <vector>

namespace zesim::report {

/// How a process that cannot open the journal, as in a chroot, still fails the run. It is an abstract Unix socket,
/// which needs no file, and takes messages only from those who know the run's directory.
class Mailbox {
public:
  /// Where a sandbox forbids such sockets, nothing arrives.
  explicit Mailbox(std::string directory);
  ~Mailbox();
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;

  /// Takes out what has arrived.
  std::vector<std::string> collect() const;
  /// Never waits: a full box fails the run already.
  static void post(const std::string& directory, std::string_view message);

private:
  std::string directory_;
  int socket_;
};

} // namespace zesim::report
