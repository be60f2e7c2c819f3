#pragma once

#include "mockdriver/host/run_file.h"
#include "mockdriver/node/ledger.h"
#include "mockdriver/node/notice.h"

#include <vector>

namespace zesim::node {

/// Names an event in every process that shares it.
using EventKey = uint64_t;

/// Where the processes of a run say that they are stuck on each other's events, in a file beside their ledger.
class WaitBoard {
public:
  /// The ledger must be a shared one. Throws std::system_error.
  explicit WaitBoard(const Ledger& ledger);
  ~WaitBoard() { withdraw(); }
  WaitBoard(const WaitBoard&) = delete;
  WaitBoard& operator=(const WaitBoard&) = delete;

  /// A process in which nothing can happen until another sets one of the `awaited` events.
  struct Standstill {
    uint64_t state = 0; ///< differs once anything has happened in it
    Stamp seenAt = 0;   ///< taken before it was looked at
    std::vector<EventKey> awaited;
    std::vector<EventKey> queued; ///< the events that its pending commands would signal
  };

  /// Posts this process's standstill, and says whom it is deadlocked with; nobody if it may not be.
  ///
  /// That takes a set of processes that were all stuck at one moment, and in which each awaited event has a queued
  /// signal. An event with none proves nothing: a process that has not yet started may be the one to set it.
  /// Throws std::system_error.
  std::vector<Tenant> post(const Standstill& standstill);
  void withdraw();
  /// In the child of a fork.
  void forked() { own_ = nullptr; }

  /// The latest signal of a shared event of which any host has learned.
  std::atomic<Stamp>& signalKnownToHosts() const;

private:
  struct Post;
  struct Row;
  struct Contents;

  Contents& contents() const;
  Row* takeRow() const;

  const Ledger& ledger_;
  host::RunFile file_;
  Row* own_ = nullptr;
};

} // namespace zesim::node
