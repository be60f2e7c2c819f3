#include "mockdriver/check/in_use.h"

#include "mockdriver/model/memory/allocation.h"

#include <fmt/core.h>

namespace zesim::check {

model::Misuse explain(const model::Release& release) {
  return {.rule = model::Rule::InUse,
          .message = fmt::format("{} is {}{} while pending work {}needs it",
                                 release.object ? release.object->name() : release.memory->name(), release.action,
                                 release.from ? " from " + release.from->name() : "", release.from ? "there " : ""),
          .memory = release.memory,
          .object = release.object,
          .pending = release.user,
          .hint = std::string(release.hint)};
}

} // namespace zesim::check
