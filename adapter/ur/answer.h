#pragma once

#include "adapter/ur/boundary.h"

#include <string>

namespace zesim::adapter::ur {

/// The output of a ...GetInfo call, with its size protocol. Each method names the type that the specification gives.
class Answer {
public:
  /// Refuses a size without a buffer, and a buffer without a size.
  Answer(size_t capacity, void* value, size_t* sizeOut);

  template <class T>
  ur_result_t as(std::type_identity_t<T> value) const {
    return bytes(&value, sizeof value); // NOLINT(bugprone-sizeof-expression): T may be a handle
  }
  ur_result_t flag(bool value) const { return as<ur_bool_t>(value ? 1 : 0); }
  ur_result_t text(const std::string& value) const { return bytes(value.c_str(), value.size() + 1); }
  template <class List>
  ur_result_t list(const List& values) const {
    return bytes(values.data(),
                 values.size() * sizeof(typename List::value_type)); // NOLINT(bugprone-sizeof-expression)
  }
  template <class Handle>
  ur_result_t handle(decltype(classBehind(Handle{})) object) const {
    return as<Handle>(handleOf<Handle>(object));
  }
  template <class Handle, class List>
  ur_result_t handles(const List& objects) const {
    std::vector<Handle> all;
    all.reserve(objects.size());
    for (const auto& each : objects)
      all.push_back(handleOf<Handle>(&*each));
    return list(all);
  }
  ur_result_t references(const Object& object) const { return as<uint32_t>(object.references()); }

  ur_result_t bytes(const void* data, size_t size) const;

private:
  size_t capacity_;
  void* value_;
  size_t* sizeOut_;
};

} // namespace zesim::adapter::ur
