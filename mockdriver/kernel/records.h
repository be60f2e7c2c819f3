#pragma once

// A plain binary format for what the library writes and later reads back itself.

#include "mockdriver/kernel/errors.h"

#include <cstring>

namespace zesim::kernel {

/// 32 hexadecimal digits that tell these bytes from any others that are not made to collide.
std::string digestOf(std::string_view bytes);

inline std::string_view asText(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

class RecordWriter {
public:
  template <typename Plain>
  void value(const Plain& plain) {
    bytes_.append(reinterpret_cast<const char*>(&plain), sizeof plain);
  }
  void text(std::string_view text) {
    value(uint64_t{text.size()});
    bytes_ += text;
  }
  void value(const std::string& one) { text(one); }
  template <typename Item>
  void value(const std::vector<Item>& items) {
    value(uint64_t{items.size()});
    for (const Item& item : items)
      value(item);
  }
  /// The magic, a digest of what was written, and then that.
  std::string seal(std::string_view magic) const { return std::string(magic) + digestOf(bytes_) + bytes_; }

private:
  std::string bytes_;
};

/// Throws BuildError for anything that RecordWriter::seal did not make.
class RecordReader {
public:
  RecordReader(std::string_view sealed, std::string_view magic);

  template <typename Plain>
  Plain value() {
    Plain plain;
    take(sizeof plain).copy(reinterpret_cast<char*>(&plain), sizeof plain);
    return plain;
  }
  std::string_view text() { return take(value<uint64_t>()); }
  template <typename Plain>
  void into(Plain& plain) {
    plain = value<Plain>();
  }
  void into(std::string& one) { one = text(); }
  template <typename Item>
  void into(std::vector<Item>& items) {
    items.resize(value<uint64_t>());
    for (Item& item : items)
      into(item);
  }
  bool atEnd() const { return rest_.empty(); }

private:
  std::string_view take(uint64_t size);

  std::string_view rest_;
};

} // namespace zesim::kernel
