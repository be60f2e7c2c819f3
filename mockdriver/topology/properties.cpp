#include "mockdriver/topology/properties.h"

#include "mockdriver/topology/units.h"
#include "mockdriver/topology/writer.h"
#include "support/quoting.h"
#include "support/text.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace zesim::topology {
namespace {

constexpr size_t longestProductName = ZE_MAX_DEVICE_NAME - 1;

template <auto member, uint32_t least, uint32_t most>
constexpr PropertyKey numberKey(std::string_view name) {
  return {name, [](const Value& value, Properties& p) { p.*member = static_cast<uint32_t>(value.number(least, most)); },
          [](const Properties& p) { return std::to_string(p.*member); }};
}

template <auto member>
constexpr PropertyKey booleanKey(std::string_view name) {
  return {name, [](const Value& value, Properties& p) { p.*member = value.boolean(); },
          [](const Properties& p) { return std::string(p.*member ? "true" : "false"); }};
}

uint64_t readSize(const Value& value, uint64_t most) {
  return value.as([&](std::string_view text) {
    const uint64_t bytes = parseBytes(text);
    if (bytes == 0 || bytes > most)
      throw InputError(fmt::format("expected a size above 0 and up to {}, not {}", formatBytes(most), quote(text)));
    return bytes;
  });
}

template <uint64_t Properties::* member, uint64_t most>
constexpr PropertyKey sizeKey(std::string_view name) {
  return {name, [](const Value& value, Properties& p) { p.*member = readSize(value, most); },
          [](const Properties& p) { return formatBytes(p.*member); }};
}

/// A size for which 0 means never.
template <auto member>
constexpr PropertyKey thresholdKey(std::string_view name) {
  return {name, [](const Value& value, Properties& p) { p.*member = value.bytes(); },
          [](const Properties& p) { return formatBytes(p.*member); }};
}

template <uint64_t Properties::* member>
constexpr PropertyKey bandwidthKey(std::string_view name) {
  return {name, [](const Value& value, Properties& p) { p.*member = value.bandwidth(); },
          [](const Properties& p) { return formatBandwidth(p.*member); }};
}

void readProductName(const Value& value, Properties& p) {
  p.productName = value.text();
  if (p.productName.size() > longestProductName)
    value.fail(fmt::format("product_name is longer than {} bytes", longestProductName));
}

IpVersion parseIp(std::string_view text) {
  if (std::ranges::count(text, '.') != 2)
    throw InputError(fmt::format("expected three numbers, such as 12.55.8, not {}", quote(text)));
  const size_t first = text.find('.'), second = text.rfind('.');
  const auto part = [](std::string_view digits, uint32_t most) {
    return static_cast<uint32_t>(parseNumber(digits, 0, most));
  };
  return {part(text.substr(0, first), 1023), part(text.substr(first + 1, second - first - 1), 255),
          part(text.substr(second + 1), 63)};
}

void readSubGroupSizes(const Value& value, Properties& p) {
  p.subGroupSizes.clear();
  for (const Value& item : value.items()) {
    const auto size = static_cast<uint32_t>(item.number(1, 64));
    if ((size & (size - 1)) != 0)
      item.fail(fmt::format("sub-group size {} is not a power of two", size));
    if (std::ranges::count(p.subGroupSizes, size) == 0)
      p.subGroupSizes.push_back(size);
  }
  if (p.subGroupSizes.empty())
    value.fail("sub_group_sizes needs at least one size");
  std::ranges::sort(p.subGroupSizes);
}

std::string writeSubGroupSizes(const Properties& p) {
  return fmt::format("[{}]", fmt::join(p.subGroupSizes, ", "));
}

void readMatrixColumns(const Value& value, Properties& p) {
  p.matrixColumns = static_cast<uint32_t>(value.number(0, 16));
  if (p.matrixColumns % 8 != 0)
    value.fail(fmt::format("matrix_columns must be 0, 8 or 16, not {}", p.matrixColumns));
}

/// An enumeration, with names in its order.
template <auto member, const auto& names>
constexpr PropertyKey choiceKey(std::string_view name) {
  return {name,
          [](const Value& value, Properties& p) {
            const auto choose = [](std::string_view text) {
              return chooseWord("value", text, {std::begin(names), std::end(names)});
            };
            p.*member = static_cast<std::remove_reference_t<decltype(p.*member)>>(value.as(choose));
          },
          [](const Properties& p) { return std::string(names[static_cast<size_t>(p.*member)]); }};
}

constexpr std::string_view memoryTypes[] = {"ddr5", "gddr6", "hbm2"};
constexpr std::string_view mutableCommands[] = {"none", "shape", "all"};
constexpr uint64_t mostMemory = 16384 * GiB;

constexpr PropertyKey keys[] = {
    {"product_name", readProductName, [](const Properties& p) { return yamlScalar(p.productName); }},
    {"pci_id", [](const Value& value, Properties& p) { p.pciId = static_cast<uint32_t>(value.number(0, 0xffff)); },
     [](const Properties& p) { return fmt::format("0x{:04X}", p.pciId); }},
    {"ip_version", [](const Value& value, Properties& p) { p.ip = value.as(parseIp); },
     [](const Properties& p) { return fmt::format("{}.{}.{}", p.ip.architecture, p.ip.release, p.ip.revision); }},
    booleanKey<&Properties::integrated>("integrated"),
    numberKey<&Properties::tiles, 1, maxTiles>("tiles"),
    sizeKey<&Properties::memory, mostMemory>("memory"),
    sizeKey<&Properties::maxAllocation, mostMemory>("max_allocation"),
    sizeKey<&Properties::localMemory, 16 * MiB>("local_memory"),
    numberKey<&Properties::slices, 1, 64>("slices"),
    numberKey<&Properties::subslicesPerSlice, 1, 256>("subslices_per_slice"),
    numberKey<&Properties::eusPerSubslice, 1, 64>("eus_per_subslice"),
    numberKey<&Properties::threadsPerEu, 1, 64>("threads_per_eu"),
    numberKey<&Properties::simdWidth, 1, 64>("simd_width"),
    {"sub_group_sizes", readSubGroupSizes, writeSubGroupSizes},
    numberKey<&Properties::defaultSubGroupSize, 1, 32>("default_sub_group_size"),
    booleanKey<&Properties::narrowShuffles>("narrow_shuffles"),
    {"matrix_columns", readMatrixColumns, [](const Properties& p) { return std::to_string(p.matrixColumns); }},
    booleanKey<&Properties::images>("images"),
    numberKey<&Properties::clockMhz, 1, 100'000>("clock_mhz"),
    numberKey<&Properties::timerResolutionNs, 1, 1'000'000>("timer_resolution_ns"),
    numberKey<&Properties::computeEngines, 1, 64>("compute_engines"),
    numberKey<&Properties::copyEngines, 0, 64>("copy_engines"),
    numberKey<&Properties::linkCopyEngines, 0, 64>("link_copy_engines"),
    numberKey<&Properties::copyFillPattern, 0, UINT32_MAX>("copy_fill_pattern"),
    booleanKey<&Properties::fp64>("fp64"),
    booleanKey<&Properties::ecc>("ecc"),
    booleanKey<&Properties::onDemandPaging>("on_demand_paging"),
    booleanKey<&Properties::sharedSystemMemory>("shared_system_memory"),
    bandwidthKey<&Properties::hostBandwidth>("host_bandwidth"),
    bandwidthKey<&Properties::memoryBandwidth>("memory_bandwidth"),
    numberKey<&Properties::pcieGeneration, 0, 6>("pcie_generation"),
    numberKey<&Properties::pcieWidth, 0, 32>("pcie_width"),
    choiceKey<&Properties::memoryType, memoryTypes>("memory_type"),
    numberKey<&Properties::maxGroupSize, 1, largestGroupSize>("max_group_size"),
    numberKey<&Properties::timestampBits, 32, 64>("timestamp_bits"),
    numberKey<&Properties::kernelTimestampBits, 32, 64>("kernel_timestamp_bits"),
    numberKey<&Properties::maxComputeEngines, 1, 64>("max_compute_engines"),
    booleanKey<&Properties::ccsByCard>("ccs_by_card"),
    booleanKey<&Properties::flatHierarchy>("flat_hierarchy"),
    booleanKey<&Properties::hostAtomics>("host_atomics"),
    booleanKey<&Properties::checksAtomics>("checks_atomics"),
    booleanKey<&Properties::wideOffsets>("wide_offsets"),
    booleanKey<&Properties::convertsPoolEvents>("converts_pool_events"),
    booleanKey<&Properties::relaxedOrdering>("relaxed_ordering"),
    booleanKey<&Properties::deferredBacking>("deferred_backing"),
    booleanKey<&Properties::graphs>("graphs"),
    choiceKey<&Properties::mutableCommands, mutableCommands>("mutable_commands"),
    thresholdKey<&Properties::cpuCopyToDevice>("cpu_copy_to_device"),
    thresholdKey<&Properties::cpuCopyFromDevice>("cpu_copy_from_device"),
};

} // namespace

std::span<const PropertyKey> propertyKeys() {
  return keys;
}

uint64_t impliedMaxAllocation(const Properties& model, uint64_t memory) {
  return model.maxAllocation == model.memory ? memory : std::min(model.maxAllocation, memory);
}

Properties readProperties(const Value& map, const Properties& base, const Names& otherKeys) {
  Names names;
  for (const PropertyKey& key : keys)
    names.push_back(key.name);
  names.insert(names.end(), otherKeys.begin(), otherKeys.end());

  Properties properties = base;
  for (const auto& [key, value] : map.entries())
    if (const size_t index = key.choice("key", names); index < std::size(keys))
      keys[index].read(value, properties);

  if (const auto given = map.find("max_allocation"); !given)
    properties.maxAllocation = impliedMaxAllocation(base, properties.memory);
  else if (properties.maxAllocation > properties.memory)
    given->fail(fmt::format("max_allocation is more than the device's memory of {}", formatBytes(properties.memory)));
  // The model's own default may stay beside other sizes; kernels then get the largest.
  if (const auto given = map.find("default_sub_group_size");
      given && base.defaultSubGroupSize != properties.defaultSubGroupSize &&
      std::ranges::count(properties.subGroupSizes, properties.defaultSubGroupSize) == 0)
    given->fail("default_sub_group_size is not among the device's sub_group_sizes " + writeSubGroupSizes(properties));
  for (const std::string_view key : {"host_bandwidth", "memory_bandwidth"})
    if (const auto given = map.find(key); given && given->bandwidth() == 0)
      given->fail(fmt::format("{} must be above 0", key));
  return properties;
}

} // namespace zesim::topology
