#include "mockdriver/kernel/native/containers.h"

#include "mockdriver/kernel/errors.h"

#include <gelf.h>

namespace zesim::kernel {
namespace {

// The types of sections in the driver's ocl_elf.h. Its newer format keeps the first, and names the other two.
constexpr uint32_t spirvSection = 0xff000009, idsSection = 0xff00000b, valuesSection = 0xff00000c;

using OwnedElf = std::unique_ptr<Elf, int (*)(Elf*)>;

[[noreturn]] void malformed() {
  invalid("the binary is malformed: {}", elf_errmsg(-1));
}

template <typename Word>
std::vector<Word> contentsOf(Elf_Scn* section) {
  const Elf_Data* data = elf_rawdata(section, nullptr);
  if (data == nullptr)
    malformed();
  std::vector<Word> words(data->d_buf != nullptr ? data->d_size / sizeof(Word) : 0);
  if (!words.empty())
    std::memcpy(words.data(), data->d_buf, words.size() * sizeof(Word));
  return words;
}

std::optional<EmbeddedSource> sourceInElf(Elf* elf) {
  GElf_Ehdr file;
  size_t names = 0;
  if (gelf_getehdr(elf, &file) == nullptr || elf_getshdrstrndx(elf, &names) != 0)
    malformed();
  if (file.e_shnum > 1 && elf_nextscn(elf, nullptr) == nullptr) // libelf drops a table that does not fit
    invalid("the binary is truncated");
  EmbeddedSource source;
  std::vector<uint32_t> ids;
  std::vector<uint64_t> values;
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr; section = elf_nextscn(elf, section)) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr)
      malformed();
    const char* text = elf_strptr(elf, names, header.sh_name);
    const std::string_view name = text != nullptr ? text : "";
    if (header.sh_type == spirvSection)
      source.spirv = contentsOf<std::byte>(section);
    else if (header.sh_type == idsSection || name == ".misc.specConstantsIds")
      ids = contentsOf<uint32_t>(section);
    else if (header.sh_type == valuesSection || name == ".misc.specConstantsValues")
      values = contentsOf<uint64_t>(section);
  }
  if (ids.size() != values.size())
    invalid("the binary has {} specialisation constants, but {} values for them", ids.size(), values.size());
  for (size_t index = 0; index < ids.size(); ++index)
    source.specialisations[ids[index]] = values[index];
  return source.spirv.empty() ? std::nullopt : std::optional(std::move(source));
}

/// Any member's SPIR-V will do, but `generic_ir` is the one that was made for no particular device.
std::optional<EmbeddedSource> sourceInArchive(Elf* archive) {
  std::optional<EmbeddedSource> found;
  for (bool more = true; more;) {
    const OwnedElf member(elf_begin(-1, ELF_C_READ_MMAP, archive), elf_end);
    const Elf_Arhdr* header = member != nullptr ? elf_getarhdr(member.get()) : nullptr;
    if (header == nullptr)
      malformed();
    if (elf_kind(member.get()) == ELF_K_ELF && (!found || std::string_view(header->ar_name) == "generic_ir"))
      if (std::optional<EmbeddedSource> source = sourceInElf(member.get()))
        found = std::move(source);
    more = elf_next(member.get()) != ELF_C_NULL;
  }
  return found;
}

} // namespace

std::optional<EmbeddedSource> findEmbeddedSource(std::span<const std::byte> binary) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  std::vector<std::byte> image(binary.begin(), binary.end()); // libelf may write to it
  const OwnedElf file(elf_memory(reinterpret_cast<char*>(image.data()), image.size()), elf_end);
  if (file == nullptr)
    malformed();
  if (elf_kind(file.get()) == ELF_K_NONE)
    return std::nullopt;
  std::optional<EmbeddedSource> source =
      elf_kind(file.get()) == ELF_K_AR ? sourceInArchive(file.get()) : sourceInElf(file.get());
  if (!source)
    throw BuildError(BuildError::Kind::MachineCode,
                     "the binary holds only a GPU's machine code, which is not simulated; build it with its SPIR-V: "
                     "without ocloc's -exclude_ir, or with -fsycl-targets=spir64");
  return source;
}

} // namespace zesim::kernel
