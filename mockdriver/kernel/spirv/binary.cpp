#include "mockdriver/kernel/spirv/binary.h"

#include "support/text.h"

#include <algorithm>
#include <cstring>

namespace zesim::kernel::spirv {
namespace {

constexpr size_t headerWords = 5;
constexpr size_t maxModuleBytes = 1 * GiB;

struct Name {
  uint32_t number;
  const char* text;
};

constexpr Name opcodeNames[] = {
#include "spirv_opcodes.inc"
    {4417, "OpTypeUntypedPointerKHR"},
    {newer::opTypeCooperativeMatrix, "OpTypeCooperativeMatrixKHR"},
    {newer::opMatrixLoad, "OpCooperativeMatrixLoadKHR"},
    {newer::opMatrixStore, "OpCooperativeMatrixStoreKHR"},
    {newer::opMatrixMulAdd, "OpCooperativeMatrixMulAddKHR"},
    {newer::opMatrixLength, "OpCooperativeMatrixLengthKHR"},
    {newer::opConvertFToBF16, "OpConvertFToBF16INTEL"},
    {newer::opConvertBF16ToF, "OpConvertBF16ToFINTEL"},
    {newer::opTypeJointMatrix, "OpTypeJointMatrixINTEL"},
    {6120, "OpJointMatrixLoadINTEL"},
    {6121, "OpJointMatrixStoreINTEL"},
    {6122, "OpJointMatrixMadINTEL"},
    {newer::opTypeJointMatrixV2, "OpTypeJointMatrixINTEL"},
    {newer::opMatrixLoadChecked, "OpCooperativeMatrixLoadCheckedINTEL"},
    {newer::opMatrixStoreChecked, "OpCooperativeMatrixStoreCheckedINTEL"},
    {newer::opMatrixConstructChecked, "OpCooperativeMatrixConstructCheckedINTEL"},
    {6231, "OpSubgroup2DBlockLoadINTEL"},
    {6235, "OpSubgroup2DBlockStoreINTEL"},
    {6237, "OpSubgroupMatrixMultiplyAccumulateINTEL"},
    {newer::opMaskedGather, "OpMaskedGatherINTEL"},
    {newer::opMaskedScatter, "OpMaskedScatterINTEL"},
    {newer::opHandleToImage, "OpConvertHandleToImageINTEL"},
    {6530, "OpConvertHandleToSamplerINTEL"},
    {newer::opHandleToSampledImage, "OpConvertHandleToSampledImageINTEL"},
};

constexpr Name openClNames[] = {
#include "spirv_opencl_instructions.inc"
};

std::vector<uint32_t> readWords(std::span<const std::byte> bytes) {
  if (bytes.size() > maxModuleBytes)
    invalid("the module is larger than the limit of {}", formatBytes(maxModuleBytes));
  if (bytes.size() < headerWords * 4)
    invalid("the module has {} bytes, too few for a SPIR-V header", bytes.size());
  std::vector<uint32_t> words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), words.size() * 4);
  if (words[0] == __builtin_bswap32(spv::MagicNumber))
    std::ranges::transform(words, words.begin(), [](uint32_t word) { return __builtin_bswap32(word); });
  if (words[0] != spv::MagicNumber)
    invalid("the module is not SPIR-V: it starts with {:#010x}, not {:#010x}", words[0], spv::MagicNumber);
  if (bytes.size() % 4 != 0)
    invalid("the module is truncated: its {} bytes are not a whole number of words", bytes.size());
  return words;
}

bool continuesPrevious(uint32_t opcode) {
  return opcode == spv::OpTypeStructContinuedINTEL || opcode == spv::OpConstantCompositeContinuedINTEL ||
         opcode == spv::OpSpecConstantCompositeContinuedINTEL;
}

} // namespace

std::string opcodeName(uint32_t opcode) {
  const auto* found = std::ranges::find(opcodeNames, opcode, &Name::number);
  return found != std::end(opcodeNames) ? found->text : fmt::format("the instruction with opcode {}", opcode);
}

std::optional<uint32_t> findOpenClInstruction(std::string_view name) {
  for (const Name& candidate : openClNames)
    if (lowerCase(candidate.text) == name)
      return candidate.number;
  return std::nullopt;
}

uint32_t Instruction::operator[](size_t index) const {
  if (index >= operands.size())
    invalid("it has {} operands and needs at least {}", operands.size(), index + 1);
  return operands[index];
}

std::string Instruction::string(size_t& index) const {
  std::string text;
  while (index < operands.size()) {
    const uint32_t word = operands[index++];
    for (unsigned shift = 0; shift < 32; shift += 8) {
      const auto character = static_cast<char>(word >> shift);
      if (character == 0)
        return text;
      text += character;
    }
  }
  invalid("a string has no end");
}

std::optional<Id> Instruction::result() const {
  bool hasResult = false;
  bool hasType = false;
  spv::HasResultAndType(static_cast<spv::Op>(opcode), &hasResult, &hasType);
  switch (opcode) {
  case newer::opTypeCooperativeMatrix:
  case newer::opTypeJointMatrix:
  case newer::opTypeJointMatrixV2:
    return (*this)[0];
  case newer::opMatrixLoad:
  case newer::opMatrixMulAdd:
  case newer::opMatrixLength:
  case newer::opMatrixLoadChecked:
  case newer::opMatrixConstructChecked:
  case newer::opJointMatrixCoordinates:
  case newer::opMaskedGather:
  case newer::opHandleToImage:
  case newer::opHandleToSampledImage:
  case newer::opConvertFToBF16:
  case newer::opConvertBF16ToF:
  case newer::opArithmeticFence:
  case newer::opBitwiseFunction:
  case newer::opComplexFMul:
  case newer::opComplexFDiv:
  case newer::opRoundFToTF32:
    return (*this)[1];
  default:
    return hasResult ? std::optional((*this)[hasType ? 1 : 0]) : std::nullopt;
  }
}

void Instruction::rethrow(const BuildError& error) const {
  if (error.kind() != BuildError::Kind::Invalid)
    throw error;
  invalid("{} at word {}: {}", opcodeName(opcode), position, error.what());
}

Binary::Binary(std::span<const std::byte> bytes) {
  const std::vector<uint32_t> words = readWords(bytes);
  const uint32_t major = words[1] >> 16;
  const uint32_t minor = words[1] >> 8 & 0xFF;
  if (major != 1 || minor > 6)
    invalid("the module claims SPIR-V version {}.{}; versions 1.0 to 1.6 exist", major, minor);
  if (words[3] > maxIdBound)
    invalid("the module's id bound, {}, is above the limit of {}", words[3], maxIdBound);
  defined_.resize(words[3]);
  split(words);
  checkResults();
}

void Binary::split(const std::vector<uint32_t>& words) {
  operands_.reserve(words.size()); // instructions point into it, so it must never grow again
  for (size_t position = headerWords; position < words.size();) {
    const uint32_t opcode = words[position] & spv::OpCodeMask;
    const size_t length = words[position] >> spv::WordCountShift;
    if (length == 0)
      invalid("{} at word {} has a length of zero", opcodeName(opcode), position);
    if (length > words.size() - position)
      invalid("the module is truncated inside {} at word {}", opcodeName(opcode), position);

    const uint32_t* first = operands_.data() + operands_.size();
    operands_.insert(operands_.end(), words.data() + position + 1, words.data() + position + length);
    if (continuesPrevious(opcode) && !instructions_.empty())
      instructions_.back().operands = {instructions_.back().operands.data(), first + length - 1};
    else
      instructions_.push_back({opcode, static_cast<uint32_t>(position), {first, length - 1}});
    position += length;
  }
}

void Binary::checkResults() {
  for (const Instruction& instruction : instructions_) {
    try {
      const std::optional<Id> id = instruction.result();
      if (!id)
        continue;
      if (*id == 0 || *id >= defined_.size())
        invalid("it defines %{}, but ids must lie between 0 and the module's bound of {}", *id, defined_.size());
      if (defined_[*id])
        invalid("%{} is already defined", *id);
      defined_[*id] = true;
    } catch (const BuildError& error) {
      instruction.rethrow(error);
    }
  }
}

} // namespace zesim::kernel::spirv
