#include "tests/kernel/assembly.h"

#include <fmt/core.h>
#include <spirv-tools/libspirv.hpp>

#include <cstring>
#include <stdexcept>

namespace zesim::test {

std::string textOf(const Assembly& assembly) {
  std::string text = R"(
    OpCapability Addresses
    OpCapability Kernel
    OpCapability Linkage
    %cl = OpExtInstImport "OpenCL.std"
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %test "test"
  )" + assembly.annotations +
                     R"(
    OpDecorate %globalId BuiltIn GlobalInvocationId
    %void = OpTypeVoid
    %bool = OpTypeBool
  )";
  for (const std::string type : {"i8", "i16", "i32", "i64", "f16", "f32", "f64"})
    text += fmt::format("%{0} = OpType{1} {2} {3}\n%p_{0} = OpTypePointer CrossWorkgroup %{0}\n", type,
                        type[0] == 'i' ? "Int" : "Float", type.substr(1), type[0] == 'i' ? "0" : "");
  for (int value = 0; value <= 4; ++value)
    text += fmt::format("%c{0} = OpConstant %i32 {0}\n", value);
  text += R"(
    %id3 = OpTypeVector %i64 3
    %p_id3 = OpTypePointer Input %id3
    %globalId = OpVariable %p_id3 Input
  )" + assembly.declarations +
          "\n%signature = OpTypeFunction %void";
  for (const std::string& type : assembly.parameters)
    text += " %" + type;
  text += "\n%test = OpFunction %void None %signature\n";
  for (size_t index = 0; index < assembly.parameters.size(); ++index)
    text += fmt::format("%a{} = OpFunctionParameter %{}\n", index, assembly.parameters[index]);
  return text + R"(
    %entry = OpLabel
    %ids = OpLoad %id3 %globalId
    %gid = OpCompositeExtract %i64 %ids 0
  )" + assembly.body +
         "\nOpReturn\nOpFunctionEnd\n";
}

Bytes assemble(const std::string& text) {
  spvtools::SpirvTools tools(SPV_ENV_UNIVERSAL_1_4);
  std::string problem;
  tools.SetMessageConsumer([&](spv_message_level_t, const char*, const spv_position_t& at, const char* message) {
    problem = fmt::format("line {}: {}", at.line + 1, message);
  });
  std::vector<uint32_t> words;
  if (!tools.Assemble(text, &words))
    throw std::invalid_argument(problem + "\n" + text);
  Bytes bytes(words.size() * sizeof words[0]);
  std::memcpy(bytes.data(), words.data(), bytes.size());
  return bytes;
}

Assembly elementwise(const std::vector<std::string>& types, const std::string& operation) {
  Assembly assembly;
  for (size_t index = 0; index < types.size(); ++index) {
    assembly.parameters.push_back("p_" + types[index]);
    assembly.body += fmt::format("%e{0} = OpPtrAccessChain %p_{1} %a{0} %gid\n", index, types[index]);
    if (index > 0)
      assembly.body += fmt::format("%x{} = OpLoad %{} %e{}\n", index - 1, types[index], index);
  }
  assembly.body += operation + "\nOpStore %e0 %result";
  return assembly;
}

Assembly increment() {
  return {.parameters = {"p_i32"}, .body = "%old = OpAtomicIIncrement %i32 %a0 %c1 %c0"};
}

} // namespace zesim::test
