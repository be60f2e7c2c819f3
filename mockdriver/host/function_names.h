#pragma once

#include <string>

namespace zesim::host {

/// What findings and suppressions call the function behind a symbol: "ns::f" for `void ns::f<int>(int) const`. Empty
/// if `symbol` is null.
std::string functionNameOf(const char* symbol);

} // namespace zesim::host
