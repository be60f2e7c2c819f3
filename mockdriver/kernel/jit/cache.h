#pragma once

#include "mockdriver/kernel/abi.h"

#include <filesystem>

namespace zesim::kernel {

/// A place on disk for one compiled kernel. Any number of processes may share the folder. The cache only saves time:
/// an entry that is missing, damaged or cannot be written is no error.
class CacheEntry {
public:
  /// `identity` covers all that the code depends on, but for this library's build and the host's processor.
  CacheEntry(const std::string& directory, const std::string& identity);

  std::optional<Code> read() const;
  void write(const Code& code) const;

private:
  std::filesystem::path path_;
};

} // namespace zesim::kernel
