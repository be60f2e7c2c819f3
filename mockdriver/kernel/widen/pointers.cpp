// What is known, before it runs, of where a kernel's accesses lead.

#include "mockdriver/kernel/widen/pointers.h"

#include "mockdriver/kernel/widen/calls.h"
#include "mockdriver/kernel/widen/widen.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace zesim::kernel {

using namespace llvm;

namespace {

struct Address {
  Use* operand;
  bool isWritten;
  std::optional<uint64_t> bytes;
};

SmallVector<Address, 2> addressesOf(Instruction& instruction) {
  if (isa<LoadInst, StoreInst>(instruction)) {
    const bool stores = isa<StoreInst>(instruction);
    return {{&instruction.getOperandUse(stores ? 1 : 0), stores,
             instruction.getDataLayout().getTypeStoreSize(getLoadStoreType(&instruction))}};
  }
  std::optional<uint64_t> bytes;
  bool hasSource = true;
  if (const auto* block = dyn_cast<MemIntrinsic>(&instruction)) {
    if (const auto* length = dyn_cast<ConstantInt>(block->getLength()))
      bytes = length->getZExtValue();
    hasSource = isa<MemTransferInst>(block);
  } else if (isService(instruction, Service::Atomic)) {
    return {{&instruction.getOperandUse(0), !isAtomic(instruction, AtomicOperation::Load)}};
  } else if (!isService(instruction, Service::StridedCopy)) {
    return {};
  }
  SmallVector<Address, 2> addresses{{&instruction.getOperandUse(0), true, bytes}};
  if (hasSource)
    addresses.push_back({&instruction.getOperandUse(1), false, bytes});
  return addresses;
}

bool overrunsPrivateVariable(const Address& address, const DataLayout& layout) {
  if (address.bytes.value_or(0) == 0)
    return false;
  APInt offset(64, 0);
  const auto* variable =
      dyn_cast<AllocaInst>(address.operand->get()->stripAndAccumulateConstantOffsets(layout, offset, true));
  return variable != nullptr &&
         (offset.uge(sizeOf(*variable)) || sizeOf(*variable) - offset.getZExtValue() < address.bytes);
}

const Value* withoutConversion(const Value* value) {
  return isa<PtrToIntInst, IntToPtrInst>(value) ? cast<User>(value)->getOperand(0) : value;
}

} // namespace

std::optional<uint64_t> offsetInArguments(const Value& pointer, const DataLayout& layout) {
  APInt offset(64, 0);
  const bool inside = isa<Argument>(pointer.stripAndAccumulateConstantOffsets(layout, offset, true));
  return inside && !offset.isNegative() ? std::optional(offset.getZExtValue()) : std::nullopt;
}

void keepPrivateOverruns(LLVMModuleRef module) {
  for (Function& function : *unwrap(module))
    for (Instruction& instruction : instructions(function))
      for (const Address& address : addressesOf(instruction))
        if (overrunsPrivateVariable(address, function.getDataLayout())) {
          IRBuilder<> builder(&instruction);
          Value* zero = callPrimitive(builder, {Primitive::Kind::Zero}, builder.getInt64Ty());
          address.operand->set(builder.CreatePtrAdd(address.operand->get(), zero));
        }
}

void findFollowedPointers(Function& item, Code& code) {
  std::map<uint32_t, bool> written; // by offset
  for (Instruction& instruction : instructions(item)) {
    code.writesElsewhere |= isService(instruction, Service::ImageWrite);
    for (const Address& address : addressesOf(instruction)) {
      const Value* pointer = address.operand->get();
      SmallVector<const Value*> objects;
      getUnderlyingObjects(isa<PtrToIntInst>(pointer) ? withoutConversion(pointer) : pointer, objects);
      for (const Value* object : objects) {
        const auto* load = dyn_cast<LoadInst>(withoutConversion(object));
        const std::optional<uint64_t> offset =
            load != nullptr ? offsetInArguments(*load->getPointerOperand(), item.getDataLayout()) : std::nullopt;
        if (offset && *offset < maxArgumentBytes)
          written[static_cast<uint32_t>(*offset)] |= address.isWritten;
        else if (!isa<AllocaInst>(object) && !isPrimitive(*object, Primitive::Kind::Local))
          code.writesElsewhere |= address.isWritten;
      }
    }
  }
  for (const auto& [offset, isWritten] : written)
    code.followedPointers.push_back({offset, isWritten});
}

} // namespace zesim::kernel
