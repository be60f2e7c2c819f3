#pragma once

#include <level_zero/ze_api.h>

#include <array>
#include <mutex>
#include <vector>

namespace zesim::adapter {

class Context;

enum class EventKind {
  Plain,    ///< host-visible; another card can wait for it with no link if an out-of-order list signals it
  Unscoped, ///< plain, but its signal flushes nothing, and so does not wait for its list's earlier commands
  Timed,    ///< plain, with timestamps
  Counter,  ///< needs no reset, but only an in-order list may signal it and only its own card may wait for it
};

/// Recycles the Level Zero events of one context. Thread-safe.
class EventStore {
public:
  explicit EventStore(Context& context) : context_(context) {}

  /// An event that is ready to be signalled.
  ze_event_handle_t take(EventKind kind);
  /// No pending command may signal the event or wait for it. It alone may be called once the context has gone.
  void giveBack(EventKind kind, ze_event_handle_t event);
  void destroyAll() noexcept;

private:
  static constexpr uint32_t eventsPerPool = 256;

  struct Stock {
    std::vector<ze_event_pool_handle_t> pools;
    std::vector<ze_event_handle_t> all, idle;
  };

  ze_event_pool_handle_t createPool(EventKind kind);

  Context& context_;
  std::mutex mutex_;
  std::array<Stock, 4> stocks_; ///< by EventKind
};

} // namespace zesim::adapter
