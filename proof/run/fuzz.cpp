#include "proof/run/fuzz.h"

#include "proof/generate/cases.h"
#include "proof/generate/sequences.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <thread>

namespace zesim::proof {
namespace {

using Clock = std::chrono::steady_clock;

/// Cases are handed out in batches that have the same settings, so that a runtime is loaded once for each.
constexpr uint64_t casesInBatch = 48;

/// What the workers share.
struct Board {
  std::atomic<uint64_t> batchesTaken;
  std::atomic<bool> closed, exhausted, hasSeenHang;
};

/// A Sighting as plain data.
struct Entry {
  FixedFailure failure;
  uint64_t caseNumber = 0;
  size_t cards = 0;
  bool hasTiles = false;
  bool waived = false, hurried = false;

  /// The smaller, the less there is to shrink.
  auto size() const { return std::tuple(failure.blame.conditions.count(), hasTiles, failure.step, cards, caseNumber); }
};

/// The distinct faults so far. None of them subsumes another.
class Entries {
public:
  void add(const Entry& added) {
    const auto covers = [](const Entry& general, const Entry& special) {
      return general.failure.invariant == special.failure.invariant && general.waived == special.waived &&
             general.hurried == special.hurried && general.size() <= special.size() &&
             subsumes(general.failure.restore(), special.failure.restore());
    };
    if (std::ranges::any_of(all(), [&](const Entry& known) { return covers(known, added); }))
      return;
    count_ -= std::ranges::remove_if(all(), [&](const Entry& known) { return covers(added, known); }).size();
    if (count_ == entries_.size())
      throw SetupError("the subject has more than " + std::to_string(entries_.size()) + " distinct faults");
    entries_[count_++] = added;
  }

  std::span<Entry> all() { return {entries_.data(), count_}; }

private:
  size_t count_ = 0;
  std::array<Entry, 1024> entries_;
};

/// The books of a worker, and of those that take its place. The parent touches the plain members only between two.
struct Desk {
  std::atomic<uint64_t> cases, failedCases;
  uint64_t batch, doneInBatch;
  bool hasBatch, hurried;
  Logbook logbook; ///< of a case that runs in the worker's own process
  Coverage coverage;
  std::array<bool, mostWaivers> waiversUsed;
  Entries entries;
};

class Search {
public:
  Search(const FuzzRequest& request, const Subject& subject, const Property& property)
      : request_(request), subject_(subject), property_(property),
        lastCase_(request.cases.value_or(request.seconds ? UINT64_MAX : defaultCases)) {}

  Board& board() { return *board_; }

  /// In a worker. Under a runtime it ends after one batch, whose settings the libraries have read.
  void work(Desk& desk) {
    do {
      if (!desk.hasBatch && !takeBatch(desk))
        return;
      std::optional<Sandbox> sandbox;
      for (; desk.doneInBatch < casesInBatch && caseAt(desk) <= lastCase_; ++desk.doneInBatch) {
        if (board_->closed)
          return;
        desk.hurried = board_->hasSeenHang;
        const Scenario scenario = generateCase(request_.seed, caseAt(desk), subject_.profile);
        if (subject_.runtime && !sandbox) {
          load(scenario, desk);
          sandbox.emplace(property_);
        }
        record(desk, scenario,
               sandbox ? sandbox->run(scenario, {patience(desk), true}, {}, &desk.coverage) : runHere(scenario, desk));
      }
      desk.hasBatch = false;
    } while (!subject_.runtime);
  }

  /// In the parent, for a worker that died in a case.
  void recordAccident(Desk& desk, const Accident& accident) {
    desk.logbook.add(crashOf(accident));
    record(desk, generateCase(request_.seed, caseAt(desk), subject_.profile), desk.logbook.verdict());
    ++desk.doneInBatch;
  }

private:
  /// Batch b has every settingsPeriod-th case of the shard from some point on.
  uint64_t caseAt(const Desk& desk) const {
    const uint64_t round = desk.batch / settingsPeriod, residue = desk.batch % settingsPeriod;
    return request_.shard + request_.shards * ((round * casesInBatch + desk.doneInBatch) * settingsPeriod + residue);
  }

  bool takeBatch(Desk& desk) {
    desk.batch = board_->batchesTaken++;
    desk.doneInBatch = 0;
    desk.hasBatch = caseAt(desk) <= lastCase_;
    if (!desk.hasBatch)
      board_->exhausted = true;
    return desk.hasBatch;
  }

  static Patience patience(const Desk& desk) { return desk.hurried ? littlePatience : fullPatience; }

  void load(const Scenario& scenario, Desk& desk) const {
    desk.logbook.clear();
    discardOutput();
    restartWatchdog(patience(desk));
    loadRuntime(*subject_.runtime, std::get<Start>(scenario.steps.front().operation));
    restartWatchdog(Patience::zero());
  }

  Verdict runHere(const Scenario& scenario, Desk& desk) const {
    desk.logbook.clear();
    restartWatchdog(patience(desk));
    property_(scenario, {0, scenario.steps.size()}, desk.logbook, {});
    restartWatchdog(Patience::zero());
    addTo(desk.coverage, desk.logbook.coverage);
    return desk.logbook.verdict();
  }

  void record(Desk& desk, const Scenario& scenario, const Verdict& verdict) {
    const std::vector<topology::Card>& cards = scenario.machine.cards;
    const bool hasTiles =
        std::ranges::any_of(cards, [](const topology::Card& card) { return card.properties.tiles > 1; });
    bool failed = false;
    for (const Failure& failure : verdict.failures) {
      const bool hung = failure.invariant == Invariant::Crash && failure.symptom == hang;
      bool waived = false;
      for (size_t index = 0; index < request_.waivers.size(); ++index)
        if (request_.waivers[index].covers(failure))
          waived = desk.waiversUsed[index] = true;
      desk.entries.add({FixedFailure(failure), caseAt(desk), cards.size(), hasTiles, waived, hung && desk.hurried});
      failed = failed || !waived;
      if (hung)
        board_->hasSeenHang = true;
    }
    desk.failedCases += failed ? 1 : 0;
    ++desk.cases;
  }

  const FuzzRequest& request_;
  const Subject& subject_;
  const Property& property_;
  uint64_t lastCase_;
  Shared<Board> board_;
};

struct Worker {
  Shared<Desk> desk;
  std::optional<Child> child;

  /// Starts a process where there is none and work is left. False once there is neither.
  bool keepBusy(Search& search) {
    if (child && !child->hasEnded())
      return true;
    if (const auto accident = child ? child->accident() : std::nullopt)
      search.recordAccident(*desk, *accident);
    child.reset();
    if (!search.board().closed && (desk->hasBatch || !search.board().exhausted))
      child.emplace([&] { search.work(*desk); });
    return child.has_value();
  }
};

unsigned usableCores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? static_cast<unsigned>(CPU_COUNT(&cores)) : 1;
}

FuzzProgress progressOf(const std::deque<Worker>& workers, Clock::time_point start) {
  FuzzProgress progress{.seconds = std::chrono::duration<double>(Clock::now() - start).count()};
  for (const Worker& worker : workers) {
    progress.cases += worker.desk->cases;
    progress.failedCases += worker.desk->failedCases;
  }
  return progress;
}

} // namespace

FuzzResult fuzz(const FuzzRequest& request, const Subject& subject, const Property& property,
                const std::function<void(const FuzzProgress&)>& progress) {
  const Clock::time_point start = Clock::now();
  Search search(request, subject, property);
  std::deque<Worker> workers(request.jobs == 0 ? usableCores() : request.jobs);
  for (double nextReport = 1;
       std::ranges::count_if(workers, [&](Worker& worker) { return worker.keepBusy(search); }) > 0;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    const FuzzProgress now = progressOf(workers, start);
    if (request.seconds && now.seconds >= *request.seconds && now.cases > 0)
      search.board().closed = true;
    if (progress && now.seconds >= nextReport) {
      progress(now);
      nextReport = now.seconds + 1;
    }
  }

  FuzzResult result{progressOf(workers, start), static_cast<unsigned>(workers.size())};
  result.waiversUsed.resize(request.waivers.size());
  const auto all = std::make_unique<Entries>();
  for (const Worker& worker : workers) {
    addTo(result.coverage, worker.desk->coverage);
    for (size_t index = 0; index < request.waivers.size(); ++index)
      result.waiversUsed[index] = result.waiversUsed[index] || worker.desk->waiversUsed[index];
    for (const Entry& entry : worker.desk->entries.all())
      all->add(entry);
  }
  std::ranges::sort(all->all(), {}, [](const Entry& entry) { return std::pair(entry.hurried, entry.size()); });
  for (const Entry& entry : all->all())
    result.sightings.push_back({entry.caseNumber, entry.failure.restore(), entry.waived, entry.hurried});
  return result;
}

} // namespace zesim::proof
