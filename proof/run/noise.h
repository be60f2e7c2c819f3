#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace zesim::proof {

using Bytes = std::vector<uint8_t>;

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

} // namespace zesim::proof
