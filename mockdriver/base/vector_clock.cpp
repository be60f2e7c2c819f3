#include "mockdriver/base/vector_clock.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <utility>

namespace zesim::base {
namespace {

/// Past this many runs of one stream the oldest gap counts as ordered. That can hide a race, but never invents one.
constexpr std::ptrdiff_t maxRunsPerStream = 64;

constexpr uint32_t streamsByValue = 16, streamsPerNode = 8, fanOut = 8;

uint32_t blockOf(uint32_t stream) {
  return (stream - streamsByValue) / streamsPerNode;
}

} // namespace

bool VectorClock::Runs::includes(StreamPosition position) const {
  const auto run = std::ranges::lower_bound(runs_, std::pair(position.stream, position.number), {},
                                            [](const Run& other) { return std::pair(other.stream, other.last); });
  return run != runs_.end() && run->stream == position.stream && run->first <= position.number;
}

void VectorClock::Runs::add(Run run) {
  const auto first = std::ranges::lower_bound(runs_, std::pair(run.stream, run.first), {},
                                              [](const Run& other) { return std::pair(other.stream, other.last + 1); });
  auto end = first;
  for (; end != runs_.end() && end->stream == run.stream && end->first <= run.last + 1; ++end) {
    run.first = std::min(run.first, end->first);
    run.last = std::max(run.last, end->last);
  }
  if (end != first) {
    *first = run;
    runs_.erase(first + 1, end);
    return;
  }

  runs_.insert(first, run);
  const auto ofStream = std::ranges::equal_range(runs_, run.stream, {}, &Run::stream);
  if (std::ssize(ofStream) > maxRunsPerStream) {
    ofStream[1].first = ofStream[0].first;
    runs_.erase(ofStream.begin());
  }
}

void VectorClock::Runs::join(const Runs& other) {
  if (runs_.empty())
    runs_ = other.runs_;
  else
    for (const Run& run : other.runs_)
      add(run);
}

void VectorClock::Runs::forget(const std::vector<uint64_t>& settled) {
  std::erase_if(runs_, [&](const Run& run) { return run.last <= settled[run.stream]; });
}

bool VectorClock::Runs::settleInto(std::vector<uint64_t>& settled) const {
  bool all = true;
  for (const Run& run : runs_)
    if (run.first <= settled[run.stream] + 1)
      settled[run.stream] = std::max(settled[run.stream], run.last);
    else
      all = false;
  return all;
}

/// Holds block 0 of its tree. Block b is block (b - 1) / fanOut of child (b - 1) % fanOut.
struct VectorClock::Node {
  using Children = std::array<Tree, fanOut>;

  static Tree make(Runs runs, Children children) {
    static std::atomic<uint64_t> lastId = 0;
    return std::make_shared<const Node>(Node{std::move(runs), std::move(children), ++lastId});
  }

  /// A tree that is wholly settled counts as none.
  static const Tree& unsettled(const Tree& tree) {
    static const Tree none;
    return tree && tree->isSettled ? none : tree;
  }

  static Tree with(const Tree& tree, uint32_t block, StreamPosition position) {
    Runs runs = tree ? tree->runs : Runs();
    Children children = tree ? tree->children : Children();
    if (block == 0) {
      runs.add(position);
    } else {
      Tree& child = children[(block - 1) % fanOut];
      child = with(unsettled(child), (block - 1) / fanOut, position);
    }
    return make(std::move(runs), std::move(children));
  }

  /// It is one of the two wherever that has all of the other, so that clocks come to share their nodes again.
  static Tree join(const Tree& a, const Tree& b) {
    if (!a || !b || a == b)
      return a ? a : b;
    for (const auto& [one, other] : {std::pair(a.get(), b.get()), std::pair(b.get(), a.get())})
      if (Tree known = one->lastPartner == other->id ? one->lastJoin.lock() : nullptr)
        return known;

    Runs runs = a->runs;
    runs.join(b->runs);
    Children children;
    for (size_t i = 0; i < fanOut; ++i)
      children[i] = join(unsettled(a->children[i]), unsettled(b->children[i]));
    const auto equals = [&](const Tree& tree) {
      return runs == tree->runs && std::ranges::equal(children, tree->children, {}, {}, unsettled);
    };
    const Tree joined = equals(b) ? b : equals(a) ? a : make(std::move(runs), std::move(children));
    a->lastPartner = b->id;
    b->lastPartner = a->id;
    a->lastJoin = b->lastJoin = joined;
    return joined;
  }

  void settleInto(std::vector<uint64_t>& settled) const {
    if (std::exchange(wasOffered, true))
      return;
    isSettled = runs.settleInto(settled);
    for (const Tree& child : children)
      if (child) {
        child->settleInto(settled);
        isSettled = isSettled && child->isSettled;
      }
  }

  Runs runs;
  Children children;
  uint64_t id;

  // What was found out about it. Successive commands join nearly the same two trees.
  mutable uint64_t lastPartner = 0;
  mutable std::weak_ptr<const Node> lastJoin;
  mutable bool wasOffered = false, isSettled = false;
};

bool VectorClock::includes(StreamPosition position) const {
  if (position.stream < streamsByValue)
    return first_.includes(position);
  const Node* node = rest_.get();
  for (uint32_t block = blockOf(position.stream); node && block != 0; block = (block - 1) / fanOut)
    node = node->children[(block - 1) % fanOut].get();
  return node && node->runs.includes(position);
}

void VectorClock::add(StreamPosition position) {
  if (position.stream < streamsByValue)
    first_.add(position);
  else
    rest_ = Node::with(Node::unsettled(rest_), blockOf(position.stream), position);
}

void VectorClock::joinPositions(const VectorClock& other) {
  first_.join(other.first_);
  if (other.rest_)
    rest_ = Node::join(Node::unsettled(rest_), Node::unsettled(other.rest_));
}

void VectorClock::join(const VectorClock& other) {
  joinPositions(other);
  timeNs = std::max(timeNs, other.timeNs);
  lastHostAct = std::max(lastHostAct, other.lastHostAct);
  letGoAt = std::max(letGoAt, other.letGoAt);
  signalSeen = std::max(signalSeen, other.signalSeen);
  lost |= other.lost;
}

void VectorClock::forget(const std::vector<uint64_t>& settled) {
  first_.forget(settled);
  if (rest_ && rest_->isSettled)
    rest_.reset();
}

void VectorClock::settleInto(std::vector<uint64_t>& settled) {
  first_.settleInto(settled);
  if (rest_)
    rest_->settleInto(settled);
  forget(settled);
}

} // namespace zesim::base
