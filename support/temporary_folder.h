#pragma once

#include <string>

namespace zesim {

/// A new, private folder in the system's place for them. It goes, with all that is in it, when this object does.
class TemporaryFolder {
public:
  /// Throws std::system_error.
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  /// Absolute.
  const std::string& path() const { return path_; }

private:
  std::string path_;
};

} // namespace zesim
