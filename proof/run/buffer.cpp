#include "proof/run/buffer.h"

#include <algorithm>

namespace zesim::proof {

Buffer::Buffer(Context& context, const CreateBuffer& step)
    : context_(context), handle_(context.client().createBuffer(context.handle(), step.size)), expected_(step.size),
      known_(step.size) {}

void Buffer::use(const Operation& operation, Noise& noise, Turn& turn) {
  finishUnmap();
  Handle queue = context_.queue(as<BufferUse>(operation)->device).handle;
  if (as<Move>(operation)) {
    {
      const uint64_t offset = moves_ % expected_.size();
      const Bytes bytes =
          moves_ == 0 ? noise.make(expected_.size()) : Bytes{static_cast<uint8_t>(expected_[offset] + 1)};
      const auto measured = turn.window();
      write(queue, offset, bytes);
    }
    ++moves_;
    check(operation, 0, read(queue), turn);
    return;
  }
  const auto measured = turn.window();
  if (const auto* step = as<Write>(operation)) {
    write(queue, step->offset, noise.make(step->size));
    moves_ = std::max<uint64_t>(moves_, 1);
  } else if (const auto* mapped = as<Map>(operation)) {
    map(*mapped, queue, noise, turn);
    moves_ = std::max<uint64_t>(moves_, mapped->write ? 1 : 0);
  } else {
    check(operation, 0, read(queue), turn);
  }
}

void Buffer::write(Handle queue, uint64_t offset, const Bytes& bytes) {
  std::fill_n(&known_[offset], bytes.size(), 0);
  context_.client().writeBuffer(queue, handle_, offset, bytes);
  learn(offset, bytes);
}

void Buffer::map(const Map& step, Handle queue, Noise& noise, Turn& turn) {
  Client& client = context_.client();
  const std::span mapped(client.map(queue, handle_, step.offset, step.size, step.write), step.size);
  check(step, step.offset, mapped, turn);
  const Bytes bytes = noise.make(step.write ? step.size : 0);
  std::fill_n(&known_[step.offset], bytes.size(), 0);
  std::ranges::copy(bytes, mapped.begin());
  client.unmap(queue, handle_, mapped.data());
  unmapping_ = queue;
  finishUnmap();
  learn(step.offset, bytes);
}

void Buffer::finishUnmap() {
  if (unmapping_)
    context_.client().finish(unmapping_);
  unmapping_ = nullptr;
}

Bytes Buffer::read(Handle queue) {
  Bytes actual(expected_.size());
  context_.client().readBuffer(queue, handle_, actual);
  return actual;
}

void Buffer::learn(uint64_t offset, std::span<const uint8_t> bytes) {
  std::ranges::copy(bytes, &expected_[offset]);
  std::fill_n(&known_[offset], bytes.size(), 1);
}

void Buffer::check(const Operation& operation, uint64_t offset, std::span<const uint8_t> actual, Turn& turn) {
  if (std::equal(actual.begin(), actual.end(), &expected_[offset]))
    return;
  for (uint64_t at = offset; at < offset + actual.size(); ++at) {
    if (known_[at] != 0 && expected_[at] != actual[at - offset]) {
      turn.reply.damage.push_back({operation, at});
      // There is no telling which of the buffer's places hold what.
      std::ranges::fill(known_, 0);
      return;
    }
  }
}

} // namespace zesim::proof
