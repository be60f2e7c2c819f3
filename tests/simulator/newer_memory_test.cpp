#include "tests/simulator/views.h"

namespace zesim::test {
namespace {

TEST(PhysicalMemory, TellsItsSizeAndGivesADescriptorThatAnotherProcessImports) {
  Gpu gpu("single"), other("single");
  Reserved pages(gpu), otherPages(other);
  ze_physical_mem_handle_t memory = pages.physical(2);
  ze_external_memory_export_fd_t query{.stype = ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_EXPORT_FD};
  ze_physical_mem_properties_t properties{ZE_STRUCTURE_TYPE_PHYSICAL_MEM_PROPERTIES, &query},
      ofSecond{ZE_STRUCTURE_TYPE_PHYSICAL_MEM_PROPERTIES};
  EXPECT_OK(zePhysicalMemGetProperties(gpu.context, memory, &properties));
  EXPECT_OK(zePhysicalMemGetProperties(gpu.context, pages.physical(1), &ofSecond));
  EXPECT_EQ(properties.size, 2 * page);
  EXPECT_NE(properties.id, ofSecond.id);

  const ze_external_memory_import_fd_t file{.stype = ZE_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMPORT_FD, .fd = query.fd};
  ze_physical_mem_desc_t desc{.stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .pNext = &file, .size = 2 * page};
  ze_physical_mem_handle_t imported = nullptr;
  EXPECT_OK(zePhysicalMemCreate(other.context, other.devices[0], &desc, &imported));
  ze_command_list_handle_t list = gpu.inOrderList();
  EXPECT_OK(fill(list, pages.map(0, 2, memory) + page, 'p', 2));
  EXPECT_OK(finish(list));
  EXPECT_EQ(other.read(otherPages.map(0, 1, imported, 1), 2), "pp");
  EXPECT_EQ(gpu.rules() + other.rules(), "");
}

TEST(IpcHandleWithProperties, TakesOnlyItsOwnExtension) {
  Gpu gpu("single");
  char* memory = gpu.hostMemory();
  memory[0] = 'w';
  ze_ipc_mem_handle_type_ext_desc_t type{.stype = ZE_STRUCTURE_TYPE_IPC_MEM_HANDLE_TYPE_EXT_DESC};
  ze_ipc_mem_handle_t handle{};
  void* opened = nullptr;
  EXPECT_OK(zeMemGetIpcHandleWithProperties(gpu.context, memory, &type, &handle));
  EXPECT_OK(zeMemOpenIpcHandle(gpu.context, gpu.devices[0], handle, 0, &opened));
  EXPECT_EQ(gpu.read(opened, 1), "w");
  type.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC;
  EXPECT_RESULT(zeMemGetIpcHandleWithProperties(gpu.context, memory, &type, &handle), INVALID_ARGUMENT);
  EXPECT_EQ(gpu.rules(), "invalid-argument");
}

} // namespace
} // namespace zesim::test
