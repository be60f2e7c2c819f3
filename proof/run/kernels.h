#pragma once

#include <cstdint>

namespace zesim::proof {

/// SPIR-V of the two kernels that `launch` runs. It is spelt out because the build has no compiler for it.
///
///     void step(global uchar* from, global uchar* to) { to[get_global_id(0)] = from[get_global_id(0)] + 1; }
///     kernel void direct(global uchar* from, global uchar* to) { step(from, to); }
///     kernel void stored(global uchar* global* pointers) { step(pointers[0], pointers[1]); }
// clang-format off
inline constexpr uint32_t launchedKernels[] = {
    0x07230203, 0x00010000, 0, 35, 0,                // header
    0x00020011, 4,                                   // OpCapability Addresses
    0x00020011, 6,                                   // OpCapability Kernel
    0x00020011, 11,                                  // OpCapability Int64
    0x00020011, 39,                                  // OpCapability Int8
    0x0003000e, 2, 2,                                // OpMemoryModel Physical64 OpenCL
    0x0006000f, 6, 1, 0x65726964, 0x7463, 2,         // OpEntryPoint Kernel %1 "direct" %2
    0x0006000f, 6, 3, 0x726f7473, 0x6465, 2,         // OpEntryPoint Kernel %3 "stored" %2
    0x00040047, 2, 11, 28,                           // OpDecorate %2 BuiltIn GlobalInvocationId
    0x00020013, 4,                                   // %4 = OpTypeVoid
    0x00040015, 5, 8, 0,                             // %5 = OpTypeInt 8 0
    0x00040015, 6, 64, 0,                            // %6 = OpTypeInt 64 0
    0x00040017, 7, 6, 3,                             // %7 = OpTypeVector %6 3
    0x00040020, 8, 1, 7,                             // %8 = OpTypePointer Input %7
    0x00040020, 9, 5, 5,                             // %9 = OpTypePointer CrossWorkgroup %5
    0x00040020, 10, 5, 9,                            // %10 = OpTypePointer CrossWorkgroup %9
    0x00050021, 11, 4, 9, 9,                         // %11 = OpTypeFunction %4 %9 %9
    0x00040021, 12, 4, 10,                           // %12 = OpTypeFunction %4 %10
    0x0004002b, 5, 13, 1,                            // %13 = OpConstant %5 1
    0x0005002b, 6, 14, 1, 0,                         // %14 = OpConstant %6 1
    0x0004003b, 8, 2, 1,                             // %2 = OpVariable %8 Input
    0x00050036, 4, 15, 0, 11,                        // %15 = OpFunction %4 None %11
    0x00030037, 9, 16,                               // %16 = OpFunctionParameter %9
    0x00030037, 9, 17,                               // %17 = OpFunctionParameter %9
    0x000200f8, 18,                                  // %18 = OpLabel
    0x0004003d, 7, 19, 2,                            // %19 = OpLoad %7 %2
    0x00050051, 6, 20, 19, 0,                        // %20 = OpCompositeExtract %6 %19 0
    0x00050046, 9, 21, 16, 20,                       // %21 = OpInBoundsPtrAccessChain %9 %16 %20
    0x00050046, 9, 22, 17, 20,                       // %22 = OpInBoundsPtrAccessChain %9 %17 %20
    0x0004003d, 5, 23, 21,                           // %23 = OpLoad %5 %21
    0x00050080, 5, 24, 23, 13,                       // %24 = OpIAdd %5 %23 %13
    0x0003003e, 22, 24,                              // OpStore %22 %24
    0x000100fd,                                      // OpReturn
    0x00010038,                                      // OpFunctionEnd
    0x00050036, 4, 1, 0, 11,                         // %1 = OpFunction %4 None %11
    0x00030037, 9, 25,                               // %25 = OpFunctionParameter %9
    0x00030037, 9, 26,                               // %26 = OpFunctionParameter %9
    0x000200f8, 27,                                  // %27 = OpLabel
    0x00060039, 4, 28, 15, 25, 26,                   // %28 = OpFunctionCall %4 %15 %25 %26
    0x000100fd,                                      // OpReturn
    0x00010038,                                      // OpFunctionEnd
    0x00050036, 4, 3, 0, 12,                         // %3 = OpFunction %4 None %12
    0x00030037, 10, 29,                              // %29 = OpFunctionParameter %10
    0x000200f8, 30,                                  // %30 = OpLabel
    0x00050046, 10, 31, 29, 14,                      // %31 = OpInBoundsPtrAccessChain %10 %29 %14
    0x0004003d, 9, 32, 29,                           // %32 = OpLoad %9 %29
    0x0004003d, 9, 33, 31,                           // %33 = OpLoad %9 %31
    0x00060039, 4, 34, 15, 32, 33,                   // %34 = OpFunctionCall %4 %15 %32 %33
    0x000100fd,                                      // OpReturn
    0x00010038,                                      // OpFunctionEnd
};
// clang-format on

} // namespace zesim::proof
