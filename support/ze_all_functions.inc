// ZESIM_FUNCTION(name) for every function in the headers, then for the vendor extensions of Intel's driver.
#include "ze_functions.inc"
ZESIM_FUNCTION(zeIntelGetDriverVersionString)
ZESIM_FUNCTION(zexCounterBasedEventCreate2)
ZESIM_FUNCTION(zexDriverGetHostPointerBaseAddress)
ZESIM_FUNCTION(zexDriverImportExternalPointer)
ZESIM_FUNCTION(zexDriverReleaseImportedPointer)
