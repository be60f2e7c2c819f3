#include "mockdriver/kernel/primitive.h"

#include <fmt/core.h>

#include <charconv>

namespace zesim::kernel {
namespace {

constexpr std::string_view prefix = "zesim";

} // namespace

std::string Primitive::name() const {
  return fmt::format("{}.{}.{}.{}.{}.{}.{}", prefix, static_cast<uint32_t>(kind), index, static_cast<uint32_t>(service),
                     static_cast<uint32_t>(type.kind), type.bits, operands);
}

std::optional<Primitive> Primitive::parse(std::string_view name) {
  if (!name.starts_with(prefix))
    return std::nullopt;
  std::array<uint32_t, 6> fields{};
  const char* dot = name.data() + prefix.size();
  for (uint32_t& field : fields)
    dot = std::from_chars(dot + 1, name.data() + name.size(), field).ptr;
  const ScalarType type{static_cast<ScalarType::Kind>(fields[3]), static_cast<uint8_t>(fields[4])};
  return Primitive{static_cast<Kind>(fields[0]), fields[1], static_cast<Service>(fields[2]), type, fields[5]};
}

} // namespace zesim::kernel
