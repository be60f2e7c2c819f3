/* Lets a test ask the zesim simulator what its program did.
 *
 * C99 or C++. There is nothing to link: the functions find the simulator in the process, once the Level Zero loader has
 * loaded it (after zeInit). On real hardware zesimIsSimulated() is 0 and the others return -1. All are thread-safe.
 */
#ifndef ZESIM_ZESIM_H
#define ZESIM_ZESIM_H

#include <dlfcn.h>
#include <level_zero/ze_api.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The simulator's side. Later releases only add members at the end. Use the functions below instead. */
typedef struct zesim_interface_t {
  int (*isResident)(const void* pointer, const ze_device_uuid_t* device);
  int64_t (*bytesInUse)(const ze_device_uuid_t* device);
  int64_t (*callCount)(const char* function);
  int64_t (*findingCount)(const char* rule);
} zesim_interface_t;

/* NOLINTBEGIN(modernize-use-nullptr): this is C */
static inline int zesimLookUp_(const char* library, const char* name, void* function) {
  void* loaded = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  void* address = loaded ? dlsym(loaded, name) : NULL;
  if (loaded)
    dlclose(loaded);
  memcpy(function, &address, sizeof address);
  return address != NULL;
}

static inline const zesim_interface_t* zesimInterface_(void) {
  const zesim_interface_t* (*get)(void);
  return zesimLookUp_("libze_sim.so", "zesimGetInterface", &get) ? get() : NULL;
}

/* A loader may wrap handles, so a device is identified by its UUID. This is one call of zeDeviceGetProperties. */
static inline int zesimIdentify_(ze_device_handle_t device, ze_device_properties_t* properties) {
  ze_result_t (*query)(ze_device_handle_t, ze_device_properties_t*);
  memset(properties, 0, sizeof *properties);
  properties->stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES;
  return zesimLookUp_("libze_loader.so.1", "zeDeviceGetProperties", &query) &&
         query(device, properties) == ZE_RESULT_SUCCESS;
}

/* 1 if the simulator is this process's Level Zero driver, else 0. */
static inline int zesimIsSimulated(void) {
  return zesimInterface_() != NULL;
}
/* NOLINTEND(modernize-use-nullptr) */

/* 1 if the allocation around `pointer` is resident on the device: it is memory of that card, or
 * zeContextMakeMemoryResident put it there and it has not been evicted. Otherwise 0, also if it is no allocation. */
static inline int zesimIsResident(const void* pointer, ze_device_handle_t device) {
  const zesim_interface_t* simulator = zesimInterface_();
  ze_device_properties_t properties;
  return simulator && zesimIdentify_(device, &properties) ? simulator->isResident(pointer, &properties.uuid) : -1;
}

/* The bytes of the device's own memory that this process has allocated. */
static inline int64_t zesimBytesInUse(ze_device_handle_t device) {
  const zesim_interface_t* simulator = zesimInterface_();
  ze_device_properties_t properties;
  return simulator && zesimIdentify_(device, &properties) ? simulator->bytesInUse(&properties.uuid) : -1;
}

/* How often this process has called a function, such as "zeDeviceCanAccessPeer". -1 if there is no such function. */
static inline int64_t zesimCallCount(const char* function) {
  const zesim_interface_t* simulator = zesimInterface_();
  return simulator ? simulator->callCount(function) : -1;
}

/* This process's findings so far, repeats included, of a rule ("race"), of a severity ("error", "warning"), or of any
 * kind (NULL). -1 if there is no such rule. */
static inline int64_t zesimFindingCount(const char* rule) {
  const zesim_interface_t* simulator = zesimInterface_();
  return simulator ? simulator->findingCount(rule) : -1;
}

#ifdef __cplusplus
}
#endif

#endif
