#include "adapter/ur/releases.h"

#include "adapter/ur/layout.h"

namespace zesim::adapter::ur {
namespace {

Tables pinnedTables() {
  Tables tables;
  constexpr std::pair<std::string_view, std::string_view> starts[] = {
#define ZESIM_UR_TABLE(table, first) {#table, #first},
#include "adapter/ur/tables.inc"
#undef ZESIM_UR_TABLE
  };
  std::string_view table;
  for (size_t position = 0; position < adapterFunctionCount; ++position) {
    for (const auto& [name, first] : starts)
      table = first == functionNames[position] ? name : table;
    if (position == hiddenSlot)
      tables[table].emplace_back();
    tables[table].push_back(functionNames[position]);
  }
  return tables;
}

/// The tables of a release, from those of the next one. An empty table is one that the release lacks.
Tables except(Tables newer, Tables others) {
  others.merge(newer);
  std::erase_if(others, [](const auto& table) { return table.second.empty(); });
  return others;
}

Tables tablesOf2025Update2() {
  return except(
      pinnedTables(),
      {
          {"Kernel",
           {"urKernelCreate", "urKernelGetInfo", "urKernelGetGroupInfo", "urKernelGetSubGroupInfo", "urKernelRetain",
            "urKernelRelease", "urKernelGetNativeHandle", "urKernelCreateWithNativeHandle",
            "urKernelGetSuggestedLocalWorkSize", "urKernelSetArgValue", "urKernelSetArgLocal", "urKernelSetArgPointer",
            "urKernelSetExecInfo", "urKernelSetArgSampler", "urKernelSetArgMemObj",
            "urKernelSetSpecializationConstants"}},
          {"KernelExp", {"urKernelSuggestMaxCooperativeGroupCountExp"}},
          {"Global",
           {"urAdapterGet", "urAdapterRelease", "urAdapterRetain", "urAdapterGetLastError", "urAdapterGetInfo"}},
          {"EnqueueExp",
           {"urEnqueueKernelLaunchCustomExp", "urEnqueueUSMDeviceAllocExp", "urEnqueueUSMSharedAllocExp",
            "urEnqueueUSMHostAllocExp", "urEnqueueUSMFreeExp", "urEnqueueCommandBufferExp",
            "urEnqueueCooperativeKernelLaunchExp", "urEnqueueTimestampRecordingExp", "urEnqueueNativeCommandExp"}},
          {"USMExp",
           {"urUSMPoolCreateExp", "urUSMPoolDestroyExp", "urUSMPoolSetThresholdExp", "urUSMPoolGetDefaultDevicePoolExp",
            "urUSMPoolGetInfoExp", "urUSMPoolSetDevicePoolExp", "urUSMPoolGetDevicePoolExp", "urUSMPoolTrimToExp",
            "urUSMPitchedAllocExp", "urUSMImportExp", "urUSMReleaseExp"}},
          {"BindlessImagesExp",
           {"urBindlessImagesUnsampledImageHandleDestroyExp", "urBindlessImagesSampledImageHandleDestroyExp",
            "urBindlessImagesImageAllocateExp", "urBindlessImagesImageFreeExp",
            "urBindlessImagesUnsampledImageCreateExp", "urBindlessImagesSampledImageCreateExp",
            "urBindlessImagesImageCopyExp", "urBindlessImagesImageGetInfoExp", "urBindlessImagesMipmapGetLevelExp",
            "urBindlessImagesMipmapFreeExp", "urBindlessImagesImportExternalMemoryExp",
            "urBindlessImagesMapExternalArrayExp", "urBindlessImagesMapExternalLinearMemoryExp",
            "urBindlessImagesReleaseExternalMemoryExp", "urBindlessImagesFreeMappedLinearMemoryExp",
            "urBindlessImagesImportExternalSemaphoreExp", "urBindlessImagesReleaseExternalSemaphoreExp",
            "urBindlessImagesWaitExternalSemaphoreExp", "urBindlessImagesSignalExternalSemaphoreExp"}},
          {"Adapter", {}},
          {"MemoryExportExp", {}},
      });
}

Tables tablesOf2025Update1() {
  return except(tablesOf2025Update2(),
                {
                    {"PhysicalMem", {"urPhysicalMemCreate", "urPhysicalMemRetain", "urPhysicalMemRelease"}},
                    {"EnqueueExp",
                     {"urEnqueueKernelLaunchCustomExp", "urEnqueueCooperativeKernelLaunchExp",
                      "urEnqueueTimestampRecordingExp", "urEnqueueNativeCommandExp"}},
                    {"BindlessImagesExp",
                     {"urBindlessImagesUnsampledImageHandleDestroyExp", "urBindlessImagesSampledImageHandleDestroyExp",
                      "urBindlessImagesImageAllocateExp", "urBindlessImagesImageFreeExp",
                      "urBindlessImagesUnsampledImageCreateExp", "urBindlessImagesSampledImageCreateExp",
                      "urBindlessImagesImageCopyExp", "urBindlessImagesImageGetInfoExp",
                      "urBindlessImagesMipmapGetLevelExp", "urBindlessImagesMipmapFreeExp",
                      "urBindlessImagesImportExternalMemoryExp", "urBindlessImagesMapExternalArrayExp",
                      "urBindlessImagesMapExternalLinearMemoryExp", "urBindlessImagesReleaseExternalMemoryExp",
                      "urBindlessImagesImportExternalSemaphoreExp", "urBindlessImagesReleaseExternalSemaphoreExp",
                      "urBindlessImagesWaitExternalSemaphoreExp", "urBindlessImagesSignalExternalSemaphoreExp"}},
                    {"USMExp", {"urUSMPitchedAllocExp", "urUSMImportExp", "urUSMReleaseExp"}},
                    {"CommandBufferExp",
                     {"urCommandBufferCreateExp",
                      "urCommandBufferRetainExp",
                      "urCommandBufferReleaseExp",
                      "urCommandBufferFinalizeExp",
                      "urCommandBufferAppendKernelLaunchExp",
                      "urCommandBufferAppendUSMMemcpyExp",
                      "urCommandBufferAppendUSMFillExp",
                      "urCommandBufferAppendMemBufferCopyExp",
                      "urCommandBufferAppendMemBufferWriteExp",
                      "urCommandBufferAppendMemBufferReadExp",
                      "urCommandBufferAppendMemBufferCopyRectExp",
                      "urCommandBufferAppendMemBufferWriteRectExp",
                      "urCommandBufferAppendMemBufferReadRectExp",
                      "urCommandBufferAppendMemBufferFillExp",
                      "urCommandBufferAppendUSMPrefetchExp",
                      "urCommandBufferAppendUSMAdviseExp",
                      "urCommandBufferEnqueueExp",
                      "urCommandBufferRetainCommandExp",
                      "urCommandBufferReleaseCommandExp",
                      "urCommandBufferUpdateKernelLaunchExp",
                      "urCommandBufferUpdateSignalEventExp",
                      "urCommandBufferUpdateWaitEventsExp",
                      "urCommandBufferGetInfoExp",
                      "urCommandBufferCommandGetInfoExp"}},
                    {"TensorMapExp", {"urTensorMapEncodeIm2ColExp", "urTensorMapEncodeTiledExp"}},
                });
}

} // namespace

const std::vector<Release>& releases() {
  // Never destroyed, like the adapter itself.
  static const auto* const all = new std::vector<Release>{{"2025.3", UR_API_VERSION_0_12, pinnedTables()},
                                                          {"2025.2", UR_API_VERSION_0_12, tablesOf2025Update2()},
                                                          {"2025.1", UR_API_VERSION_0_11, tablesOf2025Update1()}};
  return *all;
}

} // namespace zesim::adapter::ur
