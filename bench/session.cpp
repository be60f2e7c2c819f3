#include "bench/session.h"

#include "support/ze_names.h"

#include <dlfcn.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>

namespace zesim::bench {
namespace {

template <class Table>
void load(void* library, const char* getter, Table& table) {
  void* slots[256] = {}; // a driver built with newer headers writes a longer table
  const auto get = reinterpret_cast<ze_result_t (*)(ze_api_version_t, void*)>(dlsym(library, getter));
  check(get ? get(ZE_API_VERSION_CURRENT, slots) : ZE_RESULT_ERROR_UNINITIALIZED);
  std::memcpy(&table, slots, sizeof table);
}

} // namespace

void check(ze_result_t result) {
  if (result != ZE_RESULT_SUCCESS)
    throw std::runtime_error("a call failed with " + std::string(resultName(result)));
}

Session::Session(const std::string& library) {
  void* loaded = dlopen(library.c_str(), RTLD_NOW);
  if (!loaded)
    throw std::runtime_error(dlerror());
  load(loaded, "zeGetDriverProcAddrTable", driverTable);
  load(loaded, "zeGetDeviceProcAddrTable", deviceTable);
  load(loaded, "zeGetContextProcAddrTable", contextTable);
  load(loaded, "zeGetMemProcAddrTable", memoryTable);
  load(loaded, "zeGetCommandListProcAddrTable", listTable);
  load(loaded, "zeGetModuleProcAddrTable", moduleTable);
  load(loaded, "zeGetKernelProcAddrTable", kernelTable);

  ze_driver_handle_t driver = nullptr;
  uint32_t count = 1;
  check(driverTable.pfnGet(&count, &driver));
  count = 0;
  check(deviceTable.pfnGet(driver, &count, nullptr));
  devices.resize(count);
  check(deviceTable.pfnGet(driver, &count, devices.data()));
  const ze_context_desc_t desc{.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
  check(contextTable.pfnCreate(driver, &desc, &context));
}

void* Session::allocate(size_t size, size_t device) const {
  const ze_device_mem_alloc_desc_t desc{.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  void* pointer = nullptr;
  check(memoryTable.pfnAllocDevice(context, &desc, size, 64, devices[device], &pointer));
  return pointer;
}

ze_command_list_handle_t Session::newList(size_t device) const {
  const ze_command_queue_desc_t desc{.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                     .flags = ZE_COMMAND_QUEUE_FLAG_IN_ORDER};
  ze_command_list_handle_t list = nullptr;
  check(listTable.pfnCreateImmediate(context, devices[device], &desc, &list));
  return list;
}

Session simulate(const std::string& topologyText) {
  namespace fs = std::filesystem;
  static int copies = 0;
  const std::string stem = fs::path(ZESIM_LIBRARY).parent_path() /
                           ("zesim-bench-" + std::to_string(getpid()) + "-" + std::to_string(++copies));
  std::ofstream(stem + ".yaml") << topologyText;
  fs::copy_file(ZESIM_LIBRARY, stem + ".so");
  setenv("ZESIM_TOPOLOGY", (stem + ".yaml").c_str(), 1);
  Session session(stem + ".so");
  fs::remove(stem + ".yaml");
  fs::remove(stem + ".so");
  return session;
}

} // namespace zesim::bench
