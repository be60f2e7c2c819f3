#include "support/ze_names.h"

#include "support/text.h"

namespace zesim {
namespace {

constexpr std::string_view functionNames[] = {
#define ZESIM_FUNCTION(name) #name,
#include "support/ze_all_functions.inc"
#undef ZESIM_FUNCTION
};

struct NamedResult {
  ze_result_t result;
  std::string_view name;
};

constexpr NamedResult results[] = {
#define ZESIM_RESULT(name) {name, #name},
#include "ze_results.inc"
#undef ZESIM_RESULT
};

std::string_view withoutPrefix(std::string_view name) {
  for (const std::string_view prefix : {"ze_result_", "error_"})
    if (lowerCase(name).starts_with(prefix))
      name.remove_prefix(prefix.size());
  return name;
}

} // namespace

std::string_view functionName(Function function) {
  return functionNames[static_cast<size_t>(function)];
}

std::optional<Function> parseFunction(std::string_view name) {
  const std::string wanted = lowerCase(name);
  for (size_t i = 0; i < functionCount; ++i)
    if (functionNames[i].size() == wanted.size() && lowerCase(functionNames[i]) == wanted)
      return static_cast<Function>(i);
  return std::nullopt;
}

std::string_view resultName(ze_result_t result) {
  for (const NamedResult& entry : results)
    if (entry.result == result)
      return withoutPrefix(entry.name);
  return "UNKNOWN";
}

std::optional<ze_result_t> parseResult(std::string_view name) {
  const std::string wanted = lowerCase(withoutPrefix(name));
  for (const NamedResult& entry : results)
    if (lowerCase(withoutPrefix(entry.name)) == wanted)
      return entry.result;
  return std::nullopt;
}

} // namespace zesim
