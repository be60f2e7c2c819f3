#pragma once

#include <cstdint>
#include <string_view>

namespace zesim::api {

/// In a loader of API version 1.minor or earlier, a dispatch table may end with this function.
struct TableEnd {
  uint32_t minor;
  std::string_view lastFunction; ///< as text, since older headers lack the newer ones
};

/// Tables grow only at the end, and writing past an older loader's overruns its stack. For every table that has grown,
/// these are the ends of the shortest one among the loader's releases of each version.
inline constexpr TableEnd tableEnds[] = {
    {2, "zeCommandListAppendLaunchMultipleKernelsIndirect"},
    {5, "zeCommandListAppendImageCopyFromMemoryExt"},
    {8, "zeCommandListHostSynchronize"},
    {11, "zeCommandListIsImmediate"},
    {13, "zeCommandListAppendWaitExternalSemaphoreExt"},
    {15, "zeCommandListAppendLaunchKernelWithArguments"},
    {16, "zeCommandListImmediateAppendCommandListsWithParameters"},
    {10, "zeCommandListUpdateMutableCommandWaitEventsExp"},
    {16, "zeCommandListUpdateMutableCommandKernelsExp"},
    {8, "zeCommandQueueSynchronize"},
    {16, "zeCommandQueueGetIndex"},
    {0, "zeContextEvictImage"},
    {0, "zeDeviceGetStatus"},
    {1, "zeDeviceGetGlobalTimestamps"},
    {2, "zeDeviceSetCacheAdviceExt"},
    {6, "zeDevicePciGetPropertiesExt"},
    {11, "zeDeviceGetRootDevice"},
    {12, "zeDeviceReleaseExternalSemaphoreExt"},
    {13, "zeDeviceGetVectorWidthPropertiesExt"},
    {14, "zeDeviceSynchronize"},
    {15, "zeDeviceGetAggregatedCopyOffloadIncrementValue"},
    {16, "zeDeviceValidateRuntimeRequirements"},
    {0, "zeDriverGetExtensionProperties"},
    {5, "zeDriverGetExtensionFunctionAddress"},
    {12, "zeDriverGetLastErrorDescription"},
    {13, "zeDriverRTASFormatCompatibilityCheckExt"},
    {5, "zeEventQueryKernelTimestamp"},
    {8, "zeEventQueryKernelTimestampsExt"},
    {14, "zeEventGetWaitScope"},
    {16, "zeEventCounterBasedGetDeviceAddress"},
    {5, "zeEventPoolCloseIpcHandle"},
    {8, "zeEventPoolPutIpcHandle"},
    {10, "zeInit"},
    {2, "zeImageDestroy"},
    {4, "zeImageGetAllocPropertiesExt"},
    {8, "zeImageViewCreateExp"},
    {1, "zeKernelSetGlobalOffsetExp"},
    {11, "zeKernelSchedulingHintExp"},
    {13, "zeKernelGetBinaryExp"},
    {2, "zeMemCloseIpcHandle"},
    {5, "zeMemFreeExt"},
    {8, "zeMemPutIpcHandle"},
    {14, "zeMemGetPitchFor2dImage"},
    {6, "zeMemGetFileDescriptorFromIpcHandleExp"},
    {2, "zeModuleGetFunctionPointer"},
    {14, "zePhysicalMemDestroy"},
    {2, "zesDeviceEnumStandbyDomains"},
    {3, "zesDeviceEnumTemperatureSensors"},
    {4, "zesDeviceSetEccState"},
    {6, "zesDeviceEnumOverclockDomains"},
    {14, "zesDeviceResetExt"},
    {10, "zesDeviceEnumActiveVFExp"},
    {0, "zesDriverEventListen"},
    {4, "zesDriverEventListenEx"},
    {7, "zesDriverGet"},
    {6, "zesEngineGetActivity"},
    {6, "zesFabricPortGetThroughput"},
    {7, "zesFirmwareFlash"},
    {8, "zesFirmwareGetFlashProgress"},
    {3, "zesPowerSetEnergyThreshold"},
    {15, "zesPowerSetLimitsExt"},
    {15, "zesRasClearStateExp"},
    {10, "zesVFManagementSetVFTelemetrySamplingIntervalExp"},
    {11, "zesVFManagementGetVFCapabilitiesExp"},
    {4, "zetDebugWriteRegisters"},
    {12, "zetDeviceCreateMetricGroupsFromMetricsExp"},
    {11, "zetMetricDestroyExp"},
    {5, "zetMetricGroupCalculateMultipleMetricValuesExp"},
    {6, "zetMetricGroupGetGlobalTimestampsExp"},
    {8, "zetMetricGroupCalculateMetricExportDataExp"},
};

} // namespace zesim::api
