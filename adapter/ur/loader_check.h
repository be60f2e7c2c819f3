#pragma once

#include <string>

namespace zesim::adapter::ur {

/// Why the library whose code holds `caller` is not the loader that the adapter was built for; empty if it is.
/// Several releases give the same API version and differ in layout, so this goes by the functions that it exports.
std::string whyLoaderDiffers(const void* caller);

} // namespace zesim::adapter::ur
