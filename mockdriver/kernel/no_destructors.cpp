// LLVM's static objects are made when the library is loaded, so they would be destroyed before the program's own, whose
// destructors may still launch kernels. The linker sends their registration here instead, and they are never destroyed.

extern "C" int __wrap___cxa_atexit(void (* /*destructor*/)(void*), void* /*object*/, void* /*library*/) {
  return 0;
}
