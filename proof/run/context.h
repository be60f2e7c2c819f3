#pragma once

#include "proof/run/rig.h"

#include <cstring>

namespace zesim::proof {

using Bytes = std::vector<uint8_t>;

/// What a step is performed with.
struct Turn {
  Tap* tap = nullptr; ///< null among threads, whose calls cannot be told apart
  std::optional<topology::CallFault> fault;
  Reply reply;

  /// Opens the window in which the step's fault applies and its calls are counted.
  Tap::Window window() const { return {tap, fault}; }

  /// For steps that go on after a failure. The first is the step's.
  template <class Call>
  void attempt(const Call& call) {
    try {
      call();
    } catch (const CallFailed& failure) {
      if (!reply.failure)
        reply.failure = failure;
    }
  }
};

/// Bytes in which no word repeats, so that stale or shifted ones do not pass for the right ones.
class Noise {
public:
  /// Noises of different numbers differ.
  explicit Noise(uint64_t number) : word_(number << 40) {}

  void fill(std::span<uint8_t> bytes) {
    constexpr uint64_t oddStride = 0x9e3779b97f4a7c15;
    uint64_t word = word_;
    for (size_t at = 0; at < bytes.size(); at += sizeof(word)) {
      word += oddStride;
      if (bytes.size() - at >= sizeof(word))
        std::memcpy(&bytes[at], &word, sizeof(word));
      else
        std::memcpy(&bytes[at], &word, bytes.size() - at);
    }
    word_ = word;
  }

  Bytes make(size_t size) {
    Bytes bytes(size);
    fill(bytes);
    return bytes;
  }

private:
  uint64_t word_;
};

/// A context and its queues: what the threads of a program share. Only `queue` may be called by several at once.
class Context {
public:
  using Handle = Client::Handle;
  struct Queue {
    std::string name; ///< empty for a device's own
    Device device;
    bool inOrder = true;
    Handle handle = nullptr;
  };

  Context(Rig& rig, const CreateContext& step);

  Rig& rig() const { return rig_; }
  Client& client() const { return rig_.client(); }
  Handle handle() const { return handle_; }

  /// As in SYCL, code for a tile is built for its card if the context lists that.
  Device buildTargetOf(const Device& device) const;

  void create(const CreateQueue& step);
  /// The one of that name or, with none, the device's own, which is made on first use.
  Queue queue(const Device& device, const std::string& name = {});
  /// Of the queues, then of the context.
  void release(Turn& turn);

private:
  Rig& rig_;
  std::vector<Device> devices_;
  Handle handle_;
  std::mutex mutex_; ///< guards queues_
  std::vector<Queue> queues_;
};

} // namespace zesim::proof
