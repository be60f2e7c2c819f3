#include "mockdriver/kernel/names.h"

#include <llvm/Demangle/Demangle.h>

#include <string_view>

namespace zesim::kernel {
namespace {

constexpr size_t longestName = 120;

/// Leaves "..." for what lies inside more than `deepest` brackets.
std::string cutBelow(std::string_view name, unsigned deepest) {
  std::string kept;
  unsigned depth = 0;
  for (const char c : name) {
    if ((c == '>' || c == ')') && depth > 0)
      --depth;
    if (depth <= deepest)
      kept += c;
    else if (!kept.ends_with("..."))
      kept += "...";
    if (c == '<' || c == '(')
      ++depth;
  }
  return kept;
}

/// DPC++ wraps the name of a kernel whose range it rounds up. The user's own is the last argument.
std::string withoutWrapper(std::string name) {
  if (!name.starts_with("sycl::detail::RoundedRangeKernel") && !name.starts_with("sycl::detail::__pf_kernel_wrapper<"))
    return name;
  unsigned depth = 0;
  for (size_t i = name.size() - 1; i-- > 0;) {
    if (depth == 0 && (name[i] == ',' || name[i] == '<')) {
      const size_t start = name.find_first_not_of(' ', i + 1);
      return name.substr(start, name.size() - 1 - start);
    }
    depth += name[i] == '>' || name[i] == ')' ? 1U : 0U;
    depth -= name[i] == '<' || name[i] == '(' ? 1U : 0U;
  }
  return name;
}

} // namespace

std::string readableName(const std::string& symbol) {
  if (!symbol.starts_with("_Z"))
    return symbol;
  std::string name = llvm::demangle(symbol);
  for (const std::string_view noise : {"typeinfo name for ", "_V1::", "(anonymous namespace)::", "::operator()",
                                       "(sycl::handler&)(sycl::handler&) const"})
    for (size_t at = name.find(noise); at != std::string::npos; at = name.find(noise, at))
      name.erase(at, noise.size());
  name = withoutWrapper(std::move(name));
  for (unsigned deepest = 4; name.size() > longestName && deepest-- > 0;)
    name = cutBelow(name, deepest);
  return name.size() > longestName
             ? name.substr(0, longestName / 2) + "..." + name.substr(name.size() - longestName / 2)
             : name;
}

} // namespace zesim::kernel
