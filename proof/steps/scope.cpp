#include "proof/steps/scope.h"

#include <algorithm>

namespace zesim::proof {

void Scope::apply(const Operation& operation) {
  std::visit(
      Overloaded{
          [&](const Start& step) {
            start_ = step;
            entries_.clear();
          },
          [&](const CreateContext& step) { entries_.push_back({Kind::Context, step.name, step.name, step.devices}); },
          [&](const ReleaseContext& step) {
            std::erase_if(entries_, [&](const Entry& entry) { return entry.context == step.name; });
          },
          [&](const Allocate& step) {
            entries_.push_back({Kind::Allocation, step.name, step.context, {step.device}, step.size});
          },
          [&](const CreateBuffer& step) { entries_.push_back({Kind::Buffer, step.name, step.context, {}, step.size}); },
          [&](const Free& step) {
            std::erase_if(entries_, [&](const Entry& entry) { return entry.name == step.name; });
          },
          [](const auto&) {}},
      operation);
}

const Scope::Entry* Scope::find(std::string_view name) const {
  const auto found = std::ranges::find(entries_, name, &Entry::name);
  return found == entries_.end() ? nullptr : &*found;
}

std::vector<const Scope::Entry*> Scope::all(Kind kind) const {
  std::vector<const Entry*> found;
  for (const Entry& entry : entries_)
    if (entry.kind == kind)
      found.push_back(&entry);
  return found;
}

} // namespace zesim::proof
