// Stands for the loader of a later release: it has every function of the pinned one, and one more.

#pragma GCC visibility push(default)
extern "C" {

#define _UR_API(name)                                                                                                  \
  void name() {}
#include <ur_api_funcs.def>
_UR_API(urDeviceGetSelected)
_UR_API(urSomethingNewExp)
#define ZESIM_UR_TABLE(table, first) _UR_API(urGet##table##ProcAddrTable)
#include "adapter/ur/tables.inc"

/// The result goes through a pointer, so that the call is not a jump and comes from this library.
void callGetter(int (*getter)(unsigned, void*), unsigned version, int* result) {
  void* table[16];
  *result = getter(version, table);
}
}
#pragma GCC visibility pop
