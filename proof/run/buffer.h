#pragma once

#include "proof/run/context.h"

namespace zesim::proof {

/// A buffer, and the bytes that it should hold.
class Buffer {
public:
  Buffer(Context& context, const CreateBuffer& step);
  void release() { context_.client().releaseBuffer(handle_); }

  /// Performs a move, a write, a read or a map.
  void use(const Operation& operation, Noise& noise, Turn& turn);

private:
  using Handle = Client::Handle;

  void write(Handle queue, uint64_t offset, const Bytes& bytes);
  void map(const Map& step, Handle queue, Noise& noise, Turn& turn);
  void finishUnmap();
  Bytes read(Handle queue);
  void learn(uint64_t offset, std::span<const uint8_t> bytes);
  void check(const Operation& operation, uint64_t offset, std::span<const uint8_t> actual, Turn& turn);

  Context& context_;
  Handle handle_;
  Bytes expected_;
  Bytes known_;                ///< 1 for each byte that has been written, by a call that succeeded
  Handle unmapping_ = nullptr; ///< the queue of an unmap that could not be waited for
  uint64_t moves_ = 0;
};

} // namespace zesim::proof
