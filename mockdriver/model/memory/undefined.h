#pragma once

#include "mockdriver/base/origin.h"
#include "mockdriver/model/objects/misuse.h"

#include <map>

/// Where undefined bits came from, under strict checks.
namespace zesim::model {

class Memory;

/// The origins that are no allocation, such as "the local variable tile".
class OriginNames {
public:
  base::Origin originFor(const std::string& name);
  const std::string& nameOf(base::Origin origin) const { return *names_.at(origin.index()); }

private:
  std::map<std::string, uint32_t> indices_;
  std::vector<const std::string*> names_;
};

/// An `uninitialized` finding, without its place. `what` goes before "a value that ...".
Misuse uninitialized(const Memory& memory, std::string_view what, base::Origin origin);

} // namespace zesim::model
