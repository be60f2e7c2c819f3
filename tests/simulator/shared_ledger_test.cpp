// A ledger that several processes share. Two Ledger objects on one file are as separate as two processes, so only the
// tests of death, forks and exec need real ones.

#include "mockdriver/node/ledger.h"
#include "support/temporary_folder.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <deque>
#include <random>
#include <thread>

namespace zesim::node {
namespace {

constexpr uint64_t capacity = 100;
const Place first(0, std::array{0U}), second(0, std::array{1U}), whole(0, std::array{0U, 1U});

topology::Topology oneCard(uint64_t memory = capacity) {
  topology::Topology topology;
  topology::Properties& properties = topology.cards.emplace_back().properties;
  properties.tiles = 2;
  properties.memory = memory;
  topology.faults.devices.push_back({});
  return topology;
}

bool fits(Ledger& ledger, uint64_t bytes, Place place = first) {
  return Charge(ledger, place, bytes).back();
}

/// A process that runs `body` and then sleeps. It is killed when this ends.
class Child {
public:
  /// Returns once the body has called `ready`.
  template <class Body>
  explicit Child(const Body& body) {
    int ends[2];
    EXPECT_EQ(pipe(ends), 0);
    if ((pid = fork()) == 0) {
      alarm(60);
      body([&] { close(ends[1]); });
      _exit(0);
    }
    close(ends[1]);
    char none = 0;
    EXPECT_EQ(read(ends[0], &none, 1), 0);
    close(ends[0]);
  }
  ~Child() {
    kill(pid, SIGKILL);
    waitpid(pid, nullptr, 0);
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  pid_t pid;
};

class SharedLedger : public testing::Test {
protected:
  /// A body for a Child.
  auto holding(uint64_t bytes) const {
    return [this, bytes](const auto& ready) {
      Ledger own(oneCard(), path);
      Charge charge(own, first, bytes);
      std::ignore = charge.back();
      ready();
      pause();
    };
  }
  auto workingAt(const std::vector<Place>& places) const {
    return [this, places](const auto& ready) {
      Ledger own(oneCard(), path);
      for (const Place place : places)
        own.countWork(place);
      ready();
      pause();
    };
  }

  TemporaryFolder folder;
  std::string path = std::string(folder.path()) + "/ledger";
  Ledger ledger{oneCard(), path};
};

TEST_F(SharedLedger, CapacityIsSharedToTheByte) {
  Ledger other(oneCard(), path);
  EXPECT_TRUE(fits(ledger, capacity)); // a peak reserves nothing
  {
    Charge held(other, first, 60);
    ASSERT_TRUE(held.back());
    Charge more(ledger, first, 41);
    EXPECT_FALSE(more.back());
    EXPECT_TRUE(more.fitsAlone());
    EXPECT_FALSE(Charge(other, first, 41).fitsAlone());
    EXPECT_TRUE(fits(ledger, 40));
    EXPECT_TRUE(fits(ledger, capacity, second));
    EXPECT_EQ(ledger.bytesInUse(0, 0), 60);
    EXPECT_EQ(ledger.ownBytesInUse(0), 0);
  }
  EXPECT_TRUE(fits(ledger, capacity));
}

TEST_F(SharedLedger, AnotherPathOrMachineIsApart) {
  Charge held(ledger, first, capacity);
  ASSERT_TRUE(held.back());
  Ledger otherRun(oneCard(), path + "2"), otherMachine(oneCard(capacity + 1), path), alone(oneCard());
  for (Ledger* apart : {&otherRun, &otherMachine, &alone}) {
    EXPECT_TRUE(fits(*apart, capacity));
    EXPECT_FALSE(apart->lives(ledger.self()));
  }
}

TEST_F(SharedLedger, ACardIsLostAndResetForAll) {
  Ledger other(oneCard(), path);
  other.countWork(first);
  other.markLost(0);
  EXPECT_EQ(ledger.workDone(0), 1);
  EXPECT_TRUE(ledger.isLost(0));
  ledger.reset(0);
  EXPECT_FALSE(other.isLost(0));
}

TEST_F(SharedLedger, AKilledProcessHoldsNothingEvenAsAZombie) {
  const Child child(holding(60));
  ASSERT_EQ(ledger.otherUsers(whole).size(), 1);
  EXPECT_EQ(ledger.otherUsers(whole)[0].tenant.pid, child.pid);
  EXPECT_EQ(ledger.otherUsers(whole)[0].bytes, 60);
  EXPECT_TRUE(ledger.otherUsers(second).empty());
  EXPECT_FALSE(fits(ledger, 41));

  kill(child.pid, SIGKILL);
  siginfo_t ended{};
  ASSERT_EQ(waitid(P_PID, static_cast<id_t>(child.pid), &ended, WEXITED | WNOWAIT), 0);
  EXPECT_TRUE(ledger.otherUsers(whole).empty());
  EXPECT_TRUE(fits(ledger, capacity));
}

TEST_F(SharedLedger, ExecGivesMemoryBackAndClosingDescriptorsDoesNot) {
  for (const bool execs : {false, true}) {
    const Child child([&](const auto& ready) {
      Ledger own(oneCard(), path);
      Charge charge(own, first, 60);
      std::ignore = charge.back();
      if (execs) // the shell closes the pipe
        execlp("bash", "bash", "-c", "for ((i = 3; i < 64; ++i)); do eval \"exec $i>&-\"; done; exec sleep 60",
               nullptr);
      for (int fd = 3; fd < 64; ++fd)
        close(fd);
      ready();
      pause();
    });
    EXPECT_EQ(ledger.bytesInUse(0, 0), execs ? 0 : 60);
  }
}

TEST_F(SharedLedger, AForkedChildPaysOnlyForItsOwn) {
  std::optional<Charge> inherited(std::in_place, ledger, first, 30);
  ASSERT_TRUE(inherited->back());
  {
    const Child child([&](const auto& ready) {
      ledger.forked(path);
      Charge own(ledger, first, 5);
      std::ignore = own.back();
      inherited.reset();
      ready();
      pause();
    });
    EXPECT_EQ(ledger.bytesInUse(0, 0), 35);
  }
  EXPECT_EQ(ledger.bytesInUse(0, 0), 30);
}

TEST_F(SharedLedger, AForkedChildDoesNotKeepItsParentAlive) {
  std::optional<Ledger> parent(std::in_place, oneCard(), path);
  const ProcessId id = parent->self();
  const Child child([&](const auto& ready) {
    ready();
    pause();
  });
  EXPECT_TRUE(ledger.lives(id));
  parent.reset();
  EXPECT_FALSE(ledger.lives(id));
  const Ledger heir(oneCard(), path); // of the row
  EXPECT_FALSE(ledger.lives(id));
  EXPECT_TRUE(ledger.lives(heir.self()));
}

TEST_F(SharedLedger, LoansKeepADeadLendersBytesOnce) {
  Ledger other(oneCard(), path);
  std::optional<Ledger> lender(std::in_place, oneCard(), path);
  alignas(Charge) std::byte neverEnded[sizeof(Charge)];
  ASSERT_TRUE((new (neverEnded) Charge(*lender, first, 90))->back());
  std::optional<Loan> one(std::in_place, ledger, lender->self(), 7, first, 20);
  std::optional<Loan> again(std::in_place, other, lender->self(), 7, first, 20);
  const Loan ofFreed(ledger, lender->self(), 8, first, 30);
  lender->recall(8);
  EXPECT_EQ(ledger.bytesInUse(0, 0), 90);

  lender.reset();
  EXPECT_EQ(ledger.bytesInUse(0, 0), 20);
  one.reset();
  EXPECT_FALSE(fits(ledger, 81));
  again.reset();
  EXPECT_TRUE(fits(ledger, capacity));
}

TEST_F(SharedLedger, ThoseThatTakeAtOnceNeverOverfillIt) {
  std::atomic<int> holders = 0, overfilled = 0, taken = 0;
  const auto compete = [&] {
    Ledger own(oneCard(), path);
    for (int i = 0; i < 20'000; ++i)
      if (Charge charge(own, first, 60); charge.back()) {
        overfilled += ++holders > 1;
        ++taken;
        --holders;
      }
  };
  std::thread rival(compete);
  compete();
  rival.join();
  EXPECT_EQ(overfilled, 0);
  EXPECT_GT(taken, 0);
}

// The victims join, take, give back and sweep without a pause, so the signals fall anywhere in those.
TEST_F(SharedLedger, HundredsOfKillsAndStopsLoseNothingAndBlockNobody) {
  Charge kept(ledger, whole, 20);
  ASSERT_TRUE(kept.back());
  std::mt19937 dice(1);
  const auto churn = [&](const auto& ready) {
    ready();
    for (;;) {
      Ledger own(oneCard(), path);
      std::deque<Charge> charges;
      for (int i = 0; i < 200; ++i) {
        std::ignore = charges.emplace_back(own, dice() % 2 == 0 ? first : whole, 1 + dice() % 10).back();
        if (charges.size() == 3)
          charges.pop_front();
      }
      std::ignore = fits(own, capacity);
    }
  };
  for (int round = 0; round < 150; ++round) {
    {
      const Child stopped(churn), running(churn);
      usleep(static_cast<useconds_t>(dice() % 1000));
      kill(stopped.pid, SIGSTOP);
      ASSERT_TRUE(fits(ledger, 20)) << round; // each of the two has at most 30
    }
    ASSERT_TRUE(round % 2 == 0 ? fits(ledger, 90) : ledger.bytesInUse(0, 0) == 10) << round;
    ASSERT_FALSE(fits(ledger, 91)) << round;
    ASSERT_EQ(ledger.bytesInUse(0, 1), 10) << round;
  }
}

TEST_F(SharedLedger, ACrowdLivesAtOneTimeAndWorksAtOnePlace) {
  for (int i = 0; i < 2; ++i)
    const Child oneAfterAnother(workingAt({first}));
  const Child resident(workingAt({first})), visitor(workingAt({first, second})), elsewhere(workingAt({second}));
  EXPECT_TRUE(ledger.crowds().empty());

  const Child newcomer(workingAt({first, first}));
  ASSERT_EQ(ledger.crowds().size(), 1);
  EXPECT_EQ(ledger.crowds()[0].place, first);
  EXPECT_EQ(ledger.crowds()[0].tenants.size(), 2);
}

} // namespace
} // namespace zesim::node
