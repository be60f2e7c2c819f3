// A function's blocks and branches.

#include "mockdriver/kernel/translate/translator.h"

#include <algorithm>

namespace zesim::kernel {
namespace {

constexpr uint64_t longestVectorInRegisters = 64;

bool isTerminator(uint32_t opcode) {
  return opcode >= spv::OpBranch && opcode <= spv::OpUnreachable;
}

} // namespace

Translator::Translator(Translation& translation, Symbol function, FunctionFacts& facts)
    : translation_(translation), builder_(translation.builder), unit_(*function.unit),
      function_(unit_.function(function.id)), facts_(facts), output_(translation.declare(function)) {}

void Translator::translate() {
  if (translation_.lines != nullptr)
    translation_.lines->beginFunction(output_);
  builder_.beginFunction(output_);
  bindParameters();
  findBlocks();
  builder_.jump(target(function_.body.front()[0]));
  // Any order of discovery meets a block's dominators first, and so every definition before its uses.
  for (size_t next = 0; next < reached_.size(); ++next) // NOLINT(modernize-loop-convert): the list grows
    translateBlock(*reached_[next]);
  storePhis();
}

void Translator::bindParameters() {
  const spirv::Type& signature = unit_.type(function_.type);
  if (function_.parameters.size() != signature.members.size())
    invalid("it has {} parameters, but its type has {}", function_.parameters.size(), signature.members.size());
  unsigned next = 0;
  if (signature.element->kind != spirv::Type::Kind::Void)
    result_ = {&builder_, LLVMGetParam(output_, next++), pointerType};
  for (size_t index = 0; index < signature.members.size(); ++index) {
    const Instruction& parameter = function_.parameters[index];
    Scalars leaves;
    for (const spirv::Leaf& leaf : signature.members[index].type->leaves())
      leaves.push_back({&builder_, LLVMGetParam(output_, next++), leaf.type});
    if (unit_.decorations(parameter[1]).byValue && leaves.size() == 1) {
      const spirv::Type& passed = unit_.pointee(resultType(parameter));
      const Scalar own = builder_.allocate(passed.size, passed.alignment);
      copy(own, leaves[0], builder_.int64(passed.size));
      leaves[0] = own;
    }
    define(parameter, std::move(leaves));
  }
}

void Translator::findBlocks() {
  const std::span<const Instruction> body = function_.body;
  for (auto start = body.begin(); start != body.end();) {
    if (start->opcode != spv::OpLabel)
      invalid("{} at word {} follows the end of a block", spirv::opcodeName(start->opcode), start->position);
    const auto last = std::find_if(start + 1, body.end(), [](const Instruction& instruction) {
      return isTerminator(instruction.opcode) || instruction.opcode == spv::OpLabel;
    });
    if (last == body.end() || last->opcode == spv::OpLabel)
      invalid("block %{} does not end in a branch or a return", (*start)[0]);
    blocks_[(*start)[0]].instructions = {start + 1, last + 1};
    start = std::ranges::find_if_not(last + 1, body.end(), &Instruction::mayStandOutsideBlocks);
  }
}

LLVMBasicBlockRef Translator::target(Id label) {
  const auto found = blocks_.find(label);
  if (found == blocks_.end())
    unit_.rejectId(label, "a block of this function");
  Block& block = found->second;
  if (block.first == nullptr) {
    block.first = builder_.newBlock();
    reached_.push_back(&block);
  }
  return block.first;
}

void Translator::translateBlock(Block& block) {
  builder_.moveTo(block.first);
  homesInBlock_.clear();
  for (const Instruction& instruction : block.instructions) {
    try {
      if (translation_.lines != nullptr)
        translation_.lines->observe(unit_, instruction);
      block.last = builder_.currentBlock(); // at the end, this is where the terminator starts
      translateInstruction(instruction);
    } catch (const BuildError& error) {
      instruction.rethrow(error);
    }
  }
}

void Translator::translateInstruction(const Instruction& instruction) {
  const bool known = control(instruction) || memory(instruction) || matrix(instruction) || composite(instruction) ||
                     arithmetic(instruction) || comparison(instruction) || conversion(instruction) ||
                     multiword(instruction) || atomic(instruction) || synchronisation(instruction) ||
                     collective(instruction) || shuffle(instruction) || ballot(instruction) || image(instruction) ||
                     maskedAccess(instruction);
  if (known)
    return;
  if (instruction.opcode <= spv::OpFunctionEnd)
    invalid("it cannot stand inside a block");
  unsupported("{}", spirv::opcodeName(instruction.opcode));
}

bool Translator::control(const Instruction& instruction) {
  switch (instruction.opcode) {
  case spv::OpNop:
  case spv::OpLine:
  case spv::OpNoLine:
  case spv::OpLoopMerge:
  case spv::OpSelectionMerge:
  case spv::OpLoopControlINTEL:
  case spv::OpAssumeTrueKHR:
    return true;
  case spv::OpPhi: {
    const spirv::Type& type = resultType(instruction);
    phis_.push_back({&instruction, builder_.allocate(type.size, type.alignment)});
    if (type.kind == spirv::Type::Kind::Vector && type.count > longestVectorInRegisters) {
      const Scalar home = builder_.allocate(type.size, type.alignment);
      copy(home, phis_.back().variable, builder_.int64(type.count * type.element->size));
      defineAt(instruction, home);
    } else {
      define(instruction, loadValue(type, phis_.back().variable));
    }
    return true;
  }
  case spv::OpBranch:
    builder_.jump(target(instruction[0]));
    return true;
  case spv::OpBranchConditional: {
    LLVMBasicBlockRef whenTrue = target(instruction[1]);
    builder_.branch(scalar(instruction[0]), whenTrue, target(instruction[2]));
    return true;
  }
  case spv::OpSwitch:
    multiwayBranch(instruction);
    return true;
  case spv::OpReturnValue: {
    const Value returned = value(instruction[0]);
    if (result_.handle == nullptr || !sameLayout(*returned.type, *unit_.type(function_.type).element))
      invalid("the value does not have the function's result type");
    storeValue(returned, result_);
    LLVMBuildRetVoid(builder_.raw());
    return true;
  }
  case spv::OpReturn:
  case spv::OpUnreachable: // a kernel that gets here anyway must not run off the end of its code
    LLVMBuildRetVoid(builder_.raw());
    return true;
  case spv::OpFunctionCall:
    call(instruction);
    return true;
  case spv::OpFunctionPointerCallINTEL:
    indirectCall(instruction);
    return true;
  case spv::OpExtInst:
    extended(instruction);
    return true;
  default:
    return false;
  }
}

void Translator::multiwayBranch(const Instruction& instruction) {
  const Scalar selector = scalar(instruction[0]);
  requireInteger(selector);
  const size_t words = selector.type.bits > 32 ? 2 : 1;
  LLVMValueRef branch = LLVMBuildSwitch(builder_.raw(), selector.handle, target(instruction[1]), 0);
  for (size_t index = 2; index < instruction.size(); index += words + 1) {
    const uint64_t literal = instruction[index] | (words == 2 ? uint64_t{instruction[index + 1]} << 32 : 0);
    LLVMAddCase(branch, builder_.constant(selector.type, literal).handle, target(instruction[index + words]));
  }
}

void Translator::extended(const Instruction& instruction) {
  const spirv::InstructionSet set = unit_.instructionSet(instruction[2]);
  if (set == spirv::InstructionSet::OpenCl)
    openCl(instruction, instruction[3], 4);
  else if (set == spirv::InstructionSet::Unknown)
    unsupported("OpExtInst of the set \"{}\"", unit_.name(instruction[2]));
}

void Translator::storePhis() {
  for (const Phi& phi : phis_) {
    const Instruction& instruction = *phi.instruction;
    try {
      for (size_t index = 2; index < instruction.size(); index += 2) {
        const auto parent = blocks_.find(instruction[index + 1]);
        if (parent == blocks_.end())
          unit_.rejectId(instruction[index + 1], "a block of this function");
        if (parent->second.first == nullptr)
          continue;
        builder_.moveBeforeEnd(parent->second.last);
        const Value* homed = findHomed(instruction[index]);
        const Value incoming = homed != nullptr ? *homed : value(instruction[index]);
        if (!sameLayout(*incoming.type, resultType(instruction)))
          invalid("%{} does not have the result type", instruction[index]);
        if (homed != nullptr)
          copy(phi.variable, homed->home, builder_.int64(homed->type->count * homed->type->element->size));
        else if (incoming.leaves.size() > longestVectorInRegisters &&
                 std::ranges::all_of(incoming.leaves, [](Scalar leaf) { return knownValue(leaf) == 0U; }))
          // After a store for each element, LLVM would split every copy of the variable likewise.
          fill(phi.variable, builder_.constant(int8Type, 0), builder_.int64(incoming.type->size));
        else
          storeValue(incoming, phi.variable);
      }
    } catch (const BuildError& error) {
      instruction.rethrow(error);
    }
  }
}

} // namespace zesim::kernel
