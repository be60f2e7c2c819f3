#pragma once

#include <cstdint>

namespace zesim::adapter::test {

/// SPIR-V of `kernel void put(global int* to, int value) { *to = value; }`.
// clang-format off
inline constexpr uint32_t putKernel[] = {
    0x07230203, 0x00010000, 0, 9, 0,  // header
    0x00020011, 4, 0x00020011, 6,     // OpCapability Addresses, Kernel
    0x0003000e, 2, 2,                 // OpMemoryModel Physical64 OpenCL
    0x0004000f, 6, 5, 0x00747570,     // OpEntryPoint Kernel %5 "put"
    0x00020013, 1,                    // %1 = OpTypeVoid
    0x00040015, 2, 32, 0,             // %2 = OpTypeInt 32 0
    0x00040020, 3, 5, 2,              // %3 = OpTypePointer CrossWorkgroup %2
    0x00050021, 4, 1, 3, 2,           // %4 = OpTypeFunction %1 %3 %2
    0x00050036, 1, 5, 0, 4,           // %5 = OpFunction %1 None %4
    0x00030037, 3, 6, 0x00030037, 2, 7, // %6, %7 = OpFunctionParameter
    0x000200f8, 8,                    // %8 = OpLabel
    0x0003003e, 6, 7,                 // OpStore %6 %7
    0x000100fd, 0x00010038};          // OpReturn, OpFunctionEnd
// clang-format on

} // namespace zesim::adapter::test
