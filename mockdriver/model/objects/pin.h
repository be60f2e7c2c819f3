#pragma once

#include "mockdriver/base/range.h"
#include "mockdriver/node/card.h"

namespace zesim::model {

struct Command;
class Pinnable;

/// One use of an object or of addresses by a submitted command. The command owns it, so it ends with the command. Pins
/// are the only record of use: `in-use`, blocking frees and deferred frees all read them.
class Pin {
public:
  enum class Use : uint8_t {
    Names, ///< an object, or a kernel's argument
    Reads,
    Writes,
    // Possible uses. A blocking or deferred free gives them to the launches that were submitted before it.
    MayReach,  ///< an indirect-access flag or residency lets the launch in
    MayPageIn, ///< only on-demand paging does, so a driver would not know of it
  };

  /// `target` must outlive the pin. `card` is where the command runs.
  Pin(Pinnable& target, Command& user, const node::Card& card, Use use = Use::Names,
      base::Range addresses = base::everywhere);
  Pin(Pin&& other) noexcept;
  ~Pin();

  bool isCertain() const { return use < Use::MayReach; }
  /// Whether releasing the target now is a mistake. Work on a lost card will never touch it.
  bool forbidsRelease() const { return isCertain() && !card.isLost(); }

  Command& user;
  const node::Card& card;
  const Use use;
  const base::Range addresses;

private:
  friend class Pinnable;

  Pin*& linkFromOlder() const;
  Pin*& linkFromNewer() const;

  Pinnable* target_; ///< null once moved from
  Pin *older_, *newer_;
};

/// Something that commands use. Needs the machine's lock.
class Pinnable {
public:
  Pinnable(const Pinnable&) = delete;
  Pinnable& operator=(const Pinnable&) = delete;

  bool isPinned() const { return oldest_ != nullptr; }

  /// The oldest pin that matches; null if there is none.
  template <class Matches>
  const Pin* findPin(const Matches& matches) const {
    const Pin* pin = oldest_;
    while (pin && !matches(*pin))
      pin = pin->newer_;
    return pin;
  }
  /// Whether one of the latest few pins records this already. A running kernel asks for the same memory many times.
  bool wasJustPinned(const Command& user, Pin::Use use, base::Range addresses) const;

protected:
  Pinnable() = default;
  virtual ~Pinnable();

  /// The last pin has ended.
  virtual void unpinned() {}

private:
  friend class Pin;

  Pin *oldest_ = nullptr, *newest_ = nullptr;
};

inline const Command* userOf(const Pin* pin) {
  return pin ? &pin->user : nullptr;
}

} // namespace zesim::model
