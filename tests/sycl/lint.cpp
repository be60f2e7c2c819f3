// clang-tidy reads the SYCL programs through this file, so that it parses SYCL's headers once. It is never built.

#include "tests/sycl/corpus/basics.cpp"
#include "tests/sycl/corpus/groups.cpp"
#include "tests/sycl/corpus/inference.cpp"
#include "tests/sycl/corpus/linear_algebra.cpp"
#include "tests/sycl/corpus/numerics.cpp"
#include "tests/sycl/corpus/runtime.cpp"
#include "tests/sycl/corpus/sorting.cpp"
#include "tests/sycl/corpus/stencils.cpp"
#include "tests/sycl/device_globals.cpp"
#include "tests/sycl/edge_cases.cpp"
#include "tests/sycl/sections.cpp"
#include "tests/sycl/tour.cpp"
