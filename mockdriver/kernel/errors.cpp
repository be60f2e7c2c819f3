#include "mockdriver/kernel/errors.h"

namespace zesim::kernel {

void throwBuildError(BuildError::Kind kind, fmt::string_view format, fmt::format_args arguments) {
  throw BuildError(kind, fmt::vformat(format, arguments));
}

} // namespace zesim::kernel
