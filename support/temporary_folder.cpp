#include "support/temporary_folder.h"

#include <cstdlib>
#include <filesystem>

namespace zesim {

namespace fs = std::filesystem;

TemporaryFolder::TemporaryFolder() : path_(fs::absolute(fs::temp_directory_path()) / "zesim-XXXXXX") {
  if (!mkdtemp(path_.data()))
    throw std::system_error(errno, std::generic_category(), "cannot create " + path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

} // namespace zesim
