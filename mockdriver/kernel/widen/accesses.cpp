// Checked loads and stores, and calls of services.

#include "mockdriver/kernel/errors.h"
#include "mockdriver/kernel/widen/pointers.h"
#include "mockdriver/kernel/widen/widener.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/MDBuilder.h>

namespace zesim::kernel {

using namespace llvm;

namespace {

constexpr int64_t maxInlineStride = 1 << 20;

MDNode* likely(LLVMContext& context) {
  return MDBuilder(context).createLikelyBranchWeights();
}

} // namespace

struct Widener::Access {
  Value* pointer = nullptr; ///< of the item function
  Shape shape;
  Type* element = nullptr; ///< as it is in memory
  uint64_t bytes = 0;
  Value* stored = nullptr; ///< a scalar for a uniform address, else a vector; null for a load
  bool isVolatile = false;
  const AllocaInst* variable = nullptr; ///< the private one in which each lane accesses the same offset, if any
  uint32_t site = 0;
};

uint32_t Widener::addSite(const Instruction& instruction, Site site) {
  site.sourceLine = sourceLineOf(instruction);
  code_.sites.push_back(site);
  return static_cast<uint32_t>(code_.sites.size() - 1);
}

Value* Widener::operandSlot(unsigned index) {
  return builder_.CreateConstGEP1_64(builder_.getInt64Ty(), step_->getArg(LanesArgument), uint64_t{index} * width_);
}

Value* Widener::windowField(uint32_t site, size_t offset) {
  Value* windows = step_->getArg(WindowsArgument);
  Value* address = builder_.CreateConstGEP1_64(builder_.getInt8Ty(), windows, site * sizeof(SiteWindow) + offset);
  return builder_.CreateLoad(builder_.getInt64Ty(), address);
}

Value* Widener::firstActiveLane() {
  return width_ == 1 ? builder_.getInt32(0)
                     : builder_.CreateBinaryIntrinsic(Intrinsic::cttz, mask_, builder_.getTrue());
}

void Widener::serve(uint32_t site, Value* mask) {
  Type* pointer = builder_.getPtrTy();
  Type* int32 = builder_.getInt32Ty();
  Value* served = builder_.CreateCall(FunctionType::get(int32, {pointer, pointer, int32, int32, pointer}, false),
                                      field(GroupArgument, offsetof(GroupState, serve), pointer),
                                      {step_->getArg(GroupArgument), step_->getArg(BatchArgument),
                                       builder_.getInt32(site), mask, step_->getArg(LanesArgument)});
  const Service service = code_.sites[site].service;
  if (service >= Service::Math) // these cannot fault
    return;
  BasicBlock* next = newBlock();
  builder_.CreateCondBr(builder_.CreateIsNotNull(served), next, faulted_, likely(builder_.getContext()));
  builder_.SetInsertPoint(next);
}

/// Null unless the lanes that it reads from are known, or are all one.
Value* Widener::shuffleInline(const Instruction& call, Value* value, Value* source) {
  if (shapeOf(value).isUniform())
    return first(value);
  if (shapeOf(source).isUniform()) {
    Value* isStray = builder_.CreateICmpUGE(first(source), builder_.getInt64(width_));
    if (isStray != builder_.getFalse())
      serveIf(builder_.CreateFreeze(isStray), addSite(call, {.service = Service::StrayShuffle}), mask_);
    return builder_.CreateExtractElement(lanes(value), builder_.CreateAnd(first(source), width_ - 1));
  }
  const auto* known = dyn_cast<ConstantDataVector>(lanes(source));
  SmallVector<int, 32> sources;
  bool isStray = true;
  for (unsigned lane = 0; known != nullptr && lane < width_; ++lane) {
    sources.push_back(static_cast<int>(known->getElementAsInteger(lane) & (width_ - 1)));
    isStray &= known->getElementAsInteger(lane) >= width_;
  }
  return isStray ? nullptr : builder_.CreateShuffleVector(lanes(value), sources);
}

Value* Widener::emitService(const Instruction& call, const Primitive& primitive, ArrayRef<Value*> operands) {
  const bool uniformResult = shapeOf(&call).isUniform();
  Type* int64 = builder_.getInt64Ty();
  if (primitive.service >= Service::WatchedLoad && primitive.service <= Service::WatchAtomic)
    return emitWatched(call, primitive, operands);
  if (primitive.service == Service::Use)
    return emitUse(call, primitive, operands[0]);
  if (primitive.service == Service::Shuffle)
    if (Value* shuffled = shuffleInline(call, operands[0], operands[1]))
      return shuffled;
  const bool once = width_ == 1 || (uniformResult && primitive.service == Service::Math);
  for (unsigned index = 0; index < operands.size(); ++index) {
    Value* value = once ? first(operands[index]) : lanes(operands[index]);
    builder_.CreateAlignedStore(builder_.CreateZExt(value, once ? int64 : vectorType(int64)), operandSlot(index),
                                Align(8));
  }
  const Site site{.service = primitive.service,
                  .type = primitive.type,
                  .operation = primitive.index,
                  .operands = static_cast<uint32_t>(operands.size())};
  serve(addSite(call, site), once ? builder_.getInt32(1) : mask_);
  if (!uniformResult)
    return builder_.CreateAlignedLoad(vectorType(int64), operandSlot(0), Align(8));
  return builder_.CreateLoad(int64,
                             once ? operandSlot(0) : builder_.CreateGEP(int64, operandSlot(0), firstActiveLane()));
}

void Widener::serveIf(Value* condition, uint32_t site, Value* mask) {
  BasicBlock* after = newBlock();
  BasicBlock* rare = newBlock();
  builder_.CreateCondBr(builder_.CreateNot(condition), after, rare, likely(builder_.getContext()));
  builder_.SetInsertPoint(rare);
  serve(site, mask);
  builder_.CreateBr(after);
  builder_.SetInsertPoint(after);
}

void Widener::emitMeeting(const Instruction& call, const Primitive& primitive) {
  if (Meeting{primitive.index} == Meeting::None)
    return;
  const uint32_t site = addSite(call, {.service = Service::Diverge, .operation = primitive.index});
  if (width_ > 1)
    serveIf(builder_.CreateICmpNE(mask_, field(BatchArgument, offsetof(Batch, mask), builder_.getInt32Ty())), site,
            mask_);
  if (primitive.kind == Primitive::Kind::Barrier)
    builder_.CreateStore(
        builder_.getInt32(site),
        builder_.CreateConstGEP1_64(builder_.getInt8Ty(), step_->getArg(BatchArgument), offsetof(Batch, barrier)));
}

Value* Widener::emitUse(const Instruction& call, const Primitive& primitive, Value* origin) {
  Value* origins = lanes(origin);
  Value* users = builder_.CreateAnd(mask_, toMask(builder_.CreateIsNotNull(origins)));
  builder_.CreateAlignedStore(origins, operandSlot(0), Align(4));
  serveIf(builder_.CreateIsNotNull(users),
          addSite(call, {.service = Service::Use, .operation = primitive.index, .operands = 1}), users);
  return builder_.getInt64(0);
}

Value* Widener::emitWatched(const Instruction& call, const Primitive& primitive, ArrayRef<Value*> operands) {
  const Shape shape = shapeOf(operands[0]);
  const bool linear = shape.linear && !shape.assumed;
  builder_.CreateAlignedStore(linear ? first(operands[0]) : lanes(operands[0]), operandSlot(0), Align(8));
  for (unsigned index = 1; index < operands.size(); ++index)
    builder_.CreateAlignedStore(lanes(operands[index]), operandSlot(index), Align(8));
  if (primitive.service == Service::WatchedLoad)
    for (const unsigned index : {1U, 2U}) // it starts defined
      builder_.CreateAlignedStore(Constant::getNullValue(vectorType(call.getType()->getStructElementType(index))),
                                  operandSlot(index + 1), Align(8));
  if (!linear && primitive.service != Service::WatchAtomic)
    builder_.CreateStore(shape.linear
                             ? builder_.CreateSelect(builder_.CreateFreeze(holds(operands[0])), first(operands[0]),
                                                     Constant::getNullValue(first(operands[0])->getType()))
                             : builder_.getInt64(0),
                         operandSlot(4));
  serve(addSite(call, {.service = primitive.service,
                       .linear = linear,
                       .type = primitive.type,
                       .operation = primitive.index,
                       .operands = 5,
                       .stride = shape.stride}),
        mask_);
  if (primitive.service == Service::WatchedStore)
    return builder_.getInt64(0);
  Type* type = shapeOf(&call).isUniform() ? call.getType() : vectorType(call.getType());
  Value* results = PoisonValue::get(type);
  for (unsigned index = 0; index < type->getStructNumElements(); ++index)
    results = builder_.CreateInsertValue(
        results, builder_.CreateAlignedLoad(type->getStructElementType(index), operandSlot(index + 1), Align(8)),
        index);
  return results;
}

/// `host` is where lane 0's element is. Loads read every lane's, since all of them lie inside the window.
Value* Widener::inlineAccess(const Access& access, Value* host) {
  const auto transfer = [&](Type* type, Value* address, Value* stored) -> Value* {
    if (stored != nullptr)
      return builder_.CreateAlignedStore(stored, address, Align(1), access.isVolatile);
    return builder_.CreateAlignedLoad(type, address, Align(1), access.isVolatile);
  };
  if (access.shape.isUniform())
    return transfer(access.element, host, access.stored);
  if (access.shape.stride == static_cast<int64_t>(access.bytes))
    return transfer(vectorType(access.element), host, access.stored);
  Value* result = PoisonValue::get(vectorType(access.element));
  for (uint64_t lane = 0; lane < width_; ++lane) {
    Value* address =
        builder_.CreateConstGEP1_64(builder_.getInt8Ty(), host, lane * static_cast<uint64_t>(access.shape.stride));
    if (access.stored != nullptr)
      transfer(access.element, address, builder_.CreateExtractElement(access.stored, lane));
    else
      result = builder_.CreateInsertElement(result, transfer(access.element, address, nullptr), lane);
  }
  return result;
}

Value* Widener::servedAccess(const Access& access) {
  const bool linear = code_.sites[access.site].linear;
  builder_.CreateAlignedStore(linear ? first(access.pointer) : lanes(access.pointer), operandSlot(0), Align(8));
  Value* data = operandSlot(1);
  Value* mask = mask_;
  Type* type = access.element;
  if (access.shape.isUniform()) { // one lane acts for all
    data = builder_.CreateGEP(access.element, data, firstActiveLane());
    mask = builder_.CreateAnd(mask, builder_.CreateNeg(mask));
  } else {
    type = vectorType(type);
  }
  if (access.stored != nullptr)
    builder_.CreateAlignedStore(access.stored, data, Align(1));
  serve(access.site, mask);
  return access.stored != nullptr ? nullptr : builder_.CreateAlignedLoad(type, data, Align(1));
}

/// Whether the site's window holds what every lane accesses, given lane 0's address.
Value* Widener::fitsWindow(const Access& access, Value* address) {
  // One comparison covers the whole batch: its lowest address must leave room for the span.
  const int64_t toLowest = std::min<int64_t>(access.shape.stride * (width_ - 1), 0);
  Value* lowest = builder_.CreateAdd(address, builder_.getInt64(static_cast<uint64_t>(toLowest)));
  Value* distance = builder_.CreateSub(lowest, windowField(access.site, offsetof(SiteWindow, begin)));
  Value* fits = builder_.CreateICmpULT(distance, windowField(access.site, offsetof(SiteWindow, starts)));
  if (access.variable != nullptr) {
    Value* offset = builder_.CreateSub(address, privateAddress(*access.variable));
    fits = builder_.CreateAnd(
        fits, builder_.CreateICmpULE(offset, builder_.getInt64(sizeOf(*access.variable) - access.bytes)));
  }
  return access.shape.assumed ? builder_.CreateAnd(fits, builder_.CreateFreeze(holds(access.pointer))) : fits;
}

/// Inline where the window allows it, and served otherwise.
Value* Widener::windowedAccess(const Access& access) {
  Value* address = builder_.CreateFreeze(first(access.pointer));
  Value* allowed = fitsWindow(access, address);
  if (access.stored != nullptr && !access.shape.isUniform()) { // an inline store writes for every lane
    Value* everyLane = builder_.getInt32(static_cast<uint32_t>(lowBits(width_)));
    allowed = builder_.CreateAnd(allowed, builder_.CreateICmpEQ(mask_, everyLane));
  }
  BasicBlock* after = newBlock();
  BasicBlock* slow = newBlock();
  BasicBlock* fast = newBlock();
  builder_.CreateCondBr(allowed, fast, slow, likely(builder_.getContext()));

  builder_.SetInsertPoint(fast);
  Value* host = builder_.CreateAdd(address, windowField(access.site, offsetof(SiteWindow, offset)));
  Value* direct = inlineAccess(access, builder_.CreateIntToPtr(host, builder_.getPtrTy()));
  builder_.CreateBr(after);

  builder_.SetInsertPoint(slow);
  Value* served = servedAccess(access);
  BasicBlock* endOfSlow = builder_.GetInsertBlock();
  builder_.CreateBr(after);

  builder_.SetInsertPoint(after);
  if (served == nullptr)
    return nullptr;
  PHINode* either = builder_.CreatePHI(served->getType(), 2);
  either->addIncoming(direct, fast);
  either->addIncoming(served, endOfSlow);
  return either;
}

/// The value in the form of Access::stored.
Value* Widener::valueToStore(const Access& access, Value* value) {
  if (!access.shape.isUniform())
    return builder_.CreateZExtOrBitCast(lanes(value), vectorType(access.element));
  if (shapeOf(value).isUniform())
    return builder_.CreateZExtOrBitCast(first(value), access.element);
  Value* all = lanes(value); // the last active lane wins
  Value* above = builder_.CreateBinaryIntrinsic(Intrinsic::ctlz, mask_, builder_.getTrue());
  return builder_.CreateZExtOrBitCast(builder_.CreateExtractElement(all, builder_.CreateXor(above, 31)),
                                      access.element);
}

void Widener::emitAccess(Instruction& instruction) {
  Type* type = scalarType(getLoadStoreType(&instruction));
  Access access{.pointer = getLoadStorePointerOperand(&instruction), .isVolatile = instruction.isVolatile()};
  access.shape = shapeOf(access.pointer);
  access.bytes = item_.getDataLayout().getTypeStoreSize(type);
  if (access.bytes > 8)
    unsupported("an access of {} bytes at once, which the optimiser made", access.bytes);
  access.element = type->isIntegerTy() ? builder_.getIntNTy(static_cast<unsigned>(8 * bit_ceil(access.bytes))) : type;
  if (auto* store = dyn_cast<StoreInst>(&instruction))
    access.stored = valueToStore(access, store->getValueOperand());
  else if (const std::optional<uint64_t> offset = offsetInArguments(*access.pointer, item_.getDataLayout());
           offset && *offset + access.bytes <= plan_.info.argumentBytes) // these need no check
    return define(instruction, field(ArgumentsArgument, *offset, type));

  const int64_t stride = access.shape.stride;
  const bool windowed =
      access.shape.linear && stride >= -maxInlineStride && stride <= maxInlineStride && has_single_bit(access.bytes);
  if (const auto* variable = dyn_cast<AllocaInst>(getUnderlyingObjectAggressive(access.pointer));
      variable != nullptr && shapeOf(variable).stride == stride && access.bytes <= sizeOf(*variable))
    access.variable = variable;
  const int64_t reach = windowed ? stride * (width_ - 1) : 0;
  access.site = addSite(instruction, {.service = access.stored != nullptr ? Service::Store : Service::Load,
                                      .linear = access.shape.linear && !access.shape.assumed,
                                      .checksOwnCopy = access.variable != nullptr,
                                      .type = integerType(static_cast<unsigned>(8 * access.bytes)),
                                      .operands = 2,
                                      .stride = stride,
                                      .span = static_cast<uint64_t>(std::abs(reach)) + access.bytes});
  if (Value* loaded = windowed ? windowedAccess(access) : servedAccess(access))
    define(instruction, builder_.CreateTruncOrBitCast(loaded, access.shape.isUniform() ? type : vectorType(type)));
}

} // namespace zesim::kernel
