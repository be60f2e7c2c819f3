// Binaries compiled ahead of time, as Intel's offline compiler lays them out.

#include "tests/kernel/kernel_gpu.h"

#include <fmt/core.h>

#include <elf.h>

namespace zesim::test {
namespace {

constexpr uint32_t spirvType = 0xff000009, miscType = 0xff000014;

struct Section {
  std::string name;
  uint32_t type;
  std::string contents;
};

template <class T>
std::string asBytes(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string elfOf(std::vector<Section> sections) {
  sections.push_back({".shstrtab", SHT_STRTAB, ""});
  std::string names(1, 0), body, table = asBytes(Elf64_Shdr{});
  for (const Section& section : sections) {
    const auto name = static_cast<uint32_t>(names.size());
    names += section.name + '\0';
    const std::string& contents = section.type == SHT_STRTAB ? names : section.contents;
    table += asBytes(Elf64_Shdr{.sh_name = name,
                                .sh_type = section.type,
                                .sh_offset = sizeof(Elf64_Ehdr) + body.size(),
                                .sh_size = contents.size()});
    body += contents;
  }
  const Elf64_Ehdr header{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                          .e_type = ET_REL,
                          .e_machine = EM_INTELGT,
                          .e_version = EV_CURRENT,
                          .e_shoff = sizeof(Elf64_Ehdr) + body.size(),
                          .e_ehsize = sizeof(Elf64_Ehdr),
                          .e_shentsize = sizeof(Elf64_Shdr),
                          .e_shnum = static_cast<uint16_t>(sections.size() + 1),
                          .e_shstrndx = static_cast<uint16_t>(sections.size())};
  return asBytes(header) + body + table;
}

std::string archiveOf(const std::vector<std::pair<std::string, std::string>>& members) {
  std::string archive = "!<arch>\n";
  for (const auto& [name, contents] : members)
    archive += fmt::format("{:16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n{}{}", name + "/", 0, 0, 0, 644, contents.size(),
                           contents, contents.size() % 2 != 0 ? "\n" : "");
  return archive;
}

/// Its kernel stores specialisation constant 5, which has this value by default.
Section spirvGiving(uint32_t value) {
  Assembly assembly = elementwise({"i32"}, "%result = OpCopyObject %i32 %given");
  assembly.annotations = "OpDecorate %given SpecId 5";
  assembly.declarations = "%given = OpSpecConstant %i32 " + std::to_string(value);
  const Bytes bytes = assemble(assembly);
  return {".spv", spirvType, {bytes.begin(), bytes.end()}};
}

Section machineCode() {
  return {".text.test", SHT_PROGBITS, "odd"};
}

KernelGpu::Built load(KernelGpu& gpu, const std::string& binary) {
  return gpu.tryBuild({binary.begin(), binary.end()}, {.format = ZE_MODULE_FORMAT_NATIVE});
}

uint32_t resultOf(const std::string& binary) {
  KernelGpu gpu("single");
  const std::span result = gpu.zeros(1);
  gpu.run(gpu.kernel(load(gpu, binary).module), {}, {result});
  EXPECT_EQ(gpu.text(), "");
  return result[0];
}

TEST(Prebuilt, RunsFromItsSpirvWithItsSpecialisations) {
  EXPECT_EQ(resultOf(elfOf({machineCode(), spirvGiving(7)})), 7U);
  EXPECT_EQ(resultOf(elfOf({spirvGiving(7),
                            {".misc.specConstantsIds", miscType, asBytes(uint32_t{5})},
                            {".misc.specConstantsValues", miscType, asBytes(uint64_t{42})}})),
            42U);
}

TEST(Prebuilt, AnArchivePrefersItsGenericSpirv) {
  const std::string forOneDevice = elfOf({machineCode(), spirvGiving(1)});
  EXPECT_EQ(
      resultOf(archiveOf({{"pad_0", "   "}, {"64.12.0.0", elfOf({machineCode()})}, {"64.12.55.8", forOneDevice}})), 1U);
  EXPECT_EQ(resultOf(archiveOf({{"64.12.55.8", forOneDevice}, {"generic_ir", elfOf({spirvGiving(2)})}})), 2U);
}

TEST(Prebuilt, MachineCodeAloneIsRefusedWithAWarning) {
  for (const std::string& binary : {elfOf({machineCode()}), archiveOf({{"64.12.55.8", elfOf({machineCode()})}})}) {
    KernelGpu gpu("single");
    const KernelGpu::Built built = load(gpu, binary);
    EXPECT_RESULT(built.result, INVALID_NATIVE_BINARY);
    EXPECT_TRUE(contains(built.log, "-fsycl-targets=spir64"));
    EXPECT_EQ(gpu.rules(), "unsupported");
  }
}

TEST(Prebuilt, EveryTruncationIsRefused) {
  const std::string elf = elfOf({spirvGiving(7)});
  for (const std::string& binary : {elf, archiveOf({{"generic_ir", elf}})}) {
    KernelGpu gpu("single");
    for (size_t size = 1; size < binary.size() - 1; size += 3)
      EXPECT_RESULT(load(gpu, binary.substr(0, size)).result, INVALID_NATIVE_BINARY);
  }
}

TEST(Prebuilt, AConstantWithoutAValueIsAnError) {
  KernelGpu gpu("single");
  const std::string binary = elfOf({spirvGiving(7), {".misc.specConstantsIds", miscType, asBytes(uint32_t{5})}});
  EXPECT_TRUE(contains(load(gpu, binary).log, "1 specialisation constants, but 0 values"));
  EXPECT_EQ(gpu.rules(), "invalid-argument");
}

} // namespace
} // namespace zesim::test
