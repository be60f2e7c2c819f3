#include "tests/simulator/views.h"

namespace zesim::test {

ze_ipc_mem_handle_t exported(Gpu& gpu, void* memory) {
  ze_ipc_mem_handle_t handle{};
  EXPECT_OK(zeMemGetIpcHandle(gpu.context, memory, &handle));
  return handle;
}

char* aliasOf(Gpu& gpu, void* memory) {
  void* opened = nullptr;
  EXPECT_OK(zeMemOpenIpcHandle(gpu.context, gpu.devices[0], exported(gpu, memory), 0, &opened));
  return static_cast<char*>(opened);
}

ze_result_t freeWith(Gpu& gpu, void* memory, ze_driver_memory_free_policy_ext_flags_t policy) {
  const ze_memory_free_ext_desc_t desc{.stype = ZE_STRUCTURE_TYPE_MEMORY_FREE_EXT_DESC, .freePolicy = policy};
  return zeMemFreeExt(gpu.context, &desc, memory);
}

std::string errorsOf(const Gpu& gpu) {
  std::string names;
  for (const report::Finding& finding : gpu.findings())
    if (severityOf(finding.rule) == report::Severity::Error)
      names.append(names.empty() ? "" : ", ").append(ruleName(finding.rule));
  return names;
}

Reserved::Reserved(Gpu& gpu, size_t pages) : gpu_(gpu) {
  void* reserved = nullptr;
  EXPECT_OK(zeVirtualMemReserve(gpu.context, nullptr, pages * page, &reserved));
  base = static_cast<char*>(reserved);
}

ze_physical_mem_handle_t Reserved::physical(size_t pages, std::optional<size_t> device) {
  constexpr ze_physical_mem_flags_t onHost = 2;
  ze_physical_mem_desc_t desc{
      .stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .flags = device ? 0 : onHost, .size = pages * page};
  ze_physical_mem_handle_t memory = nullptr;
  EXPECT_OK(zePhysicalMemCreate(gpu_.context, gpu_.devices[device.value_or(0)], &desc, &memory));
  return memory;
}

char* Reserved::map(size_t at, size_t pages, ze_physical_mem_handle_t memory, size_t from) {
  char* address = base + at * page;
  EXPECT_OK(
      zeVirtualMemMap(gpu_.context, address, pages * page, memory, from * page, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));
  return address;
}

void Reserved::unmap(size_t at, size_t pages) {
  EXPECT_OK(zeVirtualMemUnmap(gpu_.context, base + at * page, pages * page));
}

void Reserved::setAccess(size_t at, size_t pages, ze_memory_access_attribute_t access) {
  EXPECT_OK(zeVirtualMemSetAccessAttribute(gpu_.context, base + at * page, pages * page, access));
}

} // namespace zesim::test
