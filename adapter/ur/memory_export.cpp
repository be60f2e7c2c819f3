#include "adapter/core/usm.h"
#include "adapter/ur/boundary.h"

using namespace zesim::adapter;
using namespace zesim::adapter::ur;

namespace {

ze_external_memory_type_flags_t exportFlagOf(ur_exp_external_mem_type_t type) {
  demand(type == UR_EXP_EXTERNAL_MEM_TYPE_OPAQUE_FD || type == UR_EXP_EXTERNAL_MEM_TYPE_DMA_BUF,
         UR_RESULT_ERROR_INVALID_ENUMERATION, "memory is exported only as a file descriptor");
  return type == UR_EXP_EXTERNAL_MEM_TYPE_DMA_BUF ? ZE_EXTERNAL_MEMORY_TYPE_FLAG_DMA_BUF
                                                  : ZE_EXTERNAL_MEMORY_TYPE_FLAG_OPAQUE_FD;
}

} // namespace

ur_result_t urMemoryExportAllocExportableMemoryExp(ur_context_handle_t hContext, ur_device_handle_t hDevice,
                                                   size_t alignment, size_t size,
                                                   ur_exp_external_mem_type_t handleTypeToExport, void** ppMem) {
  return guard([&] {
    *notNull(ppMem) = nullptr;
    *ppMem = allocateUsm(object(hContext), {.device = &object(hDevice),
                                            .size = size,
                                            .alignment = alignment,
                                            .exportAs = exportFlagOf(handleTypeToExport)});
  });
}

ur_result_t urMemoryExportFreeExportableMemoryExp(ur_context_handle_t hContext, ur_device_handle_t /*hDevice*/,
                                                  void* pMem) {
  return urUSMFree(hContext, pMem);
}

ur_result_t urMemoryExportExportMemoryHandleExp(ur_context_handle_t hContext, ur_device_handle_t /*hDevice*/,
                                                ur_exp_external_mem_type_t handleTypeToExport, void* pMem,
                                                void* pMemHandleRet) {
  return guard([&] {
    *static_cast<int*>(notNull(pMemHandleRet)) =
        object(hContext).memory().exportedFile(notNull(pMem), exportFlagOf(handleTypeToExport));
  });
}
