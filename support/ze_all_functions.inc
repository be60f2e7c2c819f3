// ZESIM_FUNCTION(name) for every function in the headers, then for those that only newer loaders have, then for the
// vendor extensions of Intel's driver.
#include "ze_functions.inc"
#define ZESIM_LATER_TABLE(getter)
#define ZESIM_LATER_SLOT(getter, minor, index, name) ZESIM_FUNCTION(name)
#include "ze_later.inc"
#undef ZESIM_LATER_TABLE
#undef ZESIM_LATER_SLOT
ZESIM_FUNCTION(zeCommandListEndGraphCaptureExp)
ZESIM_FUNCTION(zeCommandListInstantiateGraphExp)
ZESIM_FUNCTION(zeCommandListIsGraphCaptureEnabledExp)
ZESIM_FUNCTION(zeGraphCreateExp)
ZESIM_FUNCTION(zeGraphGetIdExt)
ZESIM_FUNCTION(zeGraphIsEmptyExp)
ZESIM_FUNCTION(zeIntelGetDriverVersionString)
ZESIM_FUNCTION(zexCounterBasedEventCreate2)
ZESIM_FUNCTION(zexDriverGetHostPointerBaseAddress)
ZESIM_FUNCTION(zexDriverImportExternalPointer)
ZESIM_FUNCTION(zexDriverReleaseImportedPointer)
ZESIM_FUNCTION(zexMemGetIpcHandles)
ZESIM_FUNCTION(zexMemOpenIpcHandles)
