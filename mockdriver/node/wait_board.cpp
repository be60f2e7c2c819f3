#include "mockdriver/node/wait_board.h"

#include <algorithm>
#include <array>
#include <utility>

namespace zesim::node {
namespace {

// Past any of these limits, a deadlock is left to the time-out.
constexpr size_t maxStuckProcesses = 128, maxAwaited = 32, maxQueued = 256;

} // namespace

struct WaitBoard::Post {
  ProcessId process;
  Tenant tenant;
  uint64_t state;
  Stamp since, until; ///< it was stuck all that time
  size_t awaitedCount, queuedCount;
  std::array<EventKey, maxAwaited> awaited;
  std::array<EventKey, maxQueued> queued;

  bool queues(EventKey event) const { return std::count(queued.begin(), queued.begin() + queuedCount, event) != 0; }
};

struct WaitBoard::Row {
  std::atomic<ProcessId> owner;
  /// Set by the process that found the deadlock. That ends at once, and would leave the others no cycle to see.
  Notice<Tenant> deadlockedWith;
  Notice<Post> post;
};

struct WaitBoard::Contents {
  std::atomic<Stamp> signalKnownToHosts;
  std::array<Row, maxStuckProcesses> rows;
};

WaitBoard::WaitBoard(const Ledger& ledger)
    : ledger_(ledger), file_(ledger.path() + ".waits", offsetof(Contents, rows), sizeof(Contents)) {}

WaitBoard::Contents& WaitBoard::contents() const {
  return *reinterpret_cast<Contents*>(file_.data());
}

std::atomic<Stamp>& WaitBoard::signalKnownToHosts() const {
  return contents().signalKnownToHosts;
}

WaitBoard::Row* WaitBoard::takeRow() const {
  host::RunFile::Visit(file_).grow(sizeof(Contents)); // most runs never need a row
  for (const bool fromTheDead : {false, true})
    for (Row& row : contents().rows)
      if (ProcessId owner = row.owner; (owner == 0 || (fromTheDead && !ledger_.lives(owner))) &&
                                       row.owner.compare_exchange_strong(owner, ledger_.self())) {
        row.deadlockedWith.write([](Tenant& other) { other = {}; });
        if (row.post.write([](Post& post) { post.process = 0; }))
          return &row;
      }
  return nullptr;
}

void WaitBoard::withdraw() {
  if (Row* row = std::exchange(own_, nullptr)) {
    row->post.write([](Post& post) { post.process = 0; });
    row->owner = 0;
  }
}

std::vector<Tenant> WaitBoard::post(const Standstill& standstill) {
  if (standstill.awaited.size() > maxAwaited || !(own_ = own_ ? own_ : takeRow())) {
    withdraw();
    return {};
  }
  if (const std::optional<Tenant> other = own_->deadlockedWith.read(); other && other->pid != 0)
    return {*other};
  own_->post.write([&](Post& post) {
    if (post.process == 0 || post.state != standstill.state)
      post = {.process = ledger_.self(), .tenant = thisTenant(), .state = standstill.state, .since = stampOf()};
    post.until = standstill.seenAt;
    post.awaitedCount = standstill.awaited.size();
    post.queuedCount = std::min(standstill.queued.size(), maxQueued);
    std::copy_n(standstill.awaited.begin(), post.awaitedCount, post.awaited.begin());
    std::copy_n(standstill.queued.begin(), post.queuedCount, post.queued.begin());
  });

  std::vector<std::pair<Row*, Post>> stuck{{own_, own_->post.glance()}};
  for (Row& row : contents().rows)
    if (const std::optional<Post> post = &row != own_ && row.owner != 0 ? row.post.read() : std::nullopt;
        post && post->process != 0)
      stuck.emplace_back(&row, *post);

  // The first `members` of them are this process, and those that it depends on.
  size_t members = 1;
  Stamp since = 0, until = never;
  for (size_t member = 0; member < members; ++member) {
    const Post post = stuck[member].second;
    since = std::max(since, post.since);
    until = std::min(until, post.until);
    if (since >= until || !ledger_.lives(post.process))
      return {};
    for (const EventKey event : std::span(post.awaited.data(), post.awaitedCount)) {
      const auto signaller = std::ranges::find_if(stuck, [&](const auto& other) { return other.second.queues(event); });
      if (signaller == stuck.end())
        return {};
      if (signaller - stuck.begin() >= static_cast<std::ptrdiff_t>(members))
        std::swap(*signaller, stuck[members++]);
    }
  }

  std::vector<Tenant> others;
  for (const auto& [row, post] : std::span(stuck).first(members)) {
    if (row != own_)
      row->deadlockedWith.write([](Tenant& other) { other = thisTenant(); });
    if (row != own_ || members == 1)
      others.push_back(post.tenant);
  }
  return others;
}

} // namespace zesim::node
