#pragma once

#include <cstddef>
#include <string>

namespace zesim::host {

/// A file mapped for reading and writing. What is stored in it outlives the process, however that ends.
/// It holds no descriptor, which the program around the driver could close or reuse.
class MappedFile {
public:
  /// Maps the first `size` bytes of an existing file, lengthening it if need be. Throws std::system_error.
  MappedFile(const std::string& path, size_t size);
  ~MappedFile();
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;

  char* data() const { return data_; }
  size_t size() const { return size_; }

private:
  char* data_ = nullptr;
  size_t size_;
};

} // namespace zesim::host
