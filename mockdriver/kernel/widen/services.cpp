// Calls of services, and inline code for those that vectors do well.

#include "mockdriver/kernel/run/combining.h"
#include "mockdriver/kernel/widen/vector_math.h"
#include "mockdriver/kernel/widen/widener.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Module.h>

namespace zesim::kernel {

using namespace llvm;

uint32_t Widener::addSite(const Instruction& instruction, Site site) {
  site.sourceLine = sourceLineOf(instruction);
  code_.sites.push_back(site);
  return static_cast<uint32_t>(code_.sites.size() - 1);
}

Value* Widener::operandSlot(unsigned index) {
  return builder_.CreateConstGEP1_64(builder_.getInt64Ty(), step_->getArg(OperandsArgument), uint64_t{index} * width_);
}

Value* Widener::firstActiveLane() {
  return width_ == 1 ? builder_.getInt32(0)
                     : builder_.CreateBinaryIntrinsic(Intrinsic::cttz, mask_, builder_.getTrue());
}

void Widener::serve(Frequency frequency, uint32_t site, Value* mask, Value* firstAddress) {
  Type* pointer = builder_.getPtrTy();
  Type* int32 = builder_.getInt32Ty();
  auto* type = FunctionType::get(builder_.getVoidTy(), {pointer, pointer, int32, int32, builder_.getInt64Ty()}, false);
  Value* callee = frequency == Rarely ? item_.getParent()->getOrInsertFunction(rareServeFunctionName, type).getCallee()
                                      : field(GroupArgument, offsetof(GroupState, serve), pointer);
  CallInst* call =
      builder_.CreateCall(type, callee,
                          {step_->getArg(GroupArgument), step_->getArg(BatchArgument), builder_.getInt32(site), mask,
                           firstAddress != nullptr ? firstAddress : builder_.getInt64(0)});
  if (frequency == Rarely) {
    cast<Function>(callee)->setCallingConv(CallingConv::PreserveAll);
    call->setCallingConv(CallingConv::PreserveAll);
  }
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

Value* Widener::reduceInline(const Primitive& primitive, Value* value) {
  const auto combiner = static_cast<Combiner>(primitive.index);
  const ScalarType type = primitive.type;
  if (type == halfType || (type.isFloat() && combiner != Combiner::Add))
    return nullptr;
  Type* bits = builder_.getIntNTy(type.bits);
  const uint64_t identity = type.isFloat() ? uint64_t{1} << (type.bits - 1) : identityOf(combiner, type); // -0.0
  Value* all = builder_.CreateSelect(fromMask(mask_), builder_.CreateTrunc(lanes(value), vectorType(bits)),
                                     splat(ConstantInt::get(bits, identity)));
  Value* total = nullptr;
  if (type.isFloat()) {
    Type* real = type == singleType ? builder_.getFloatTy() : builder_.getDoubleTy();
    CallInst* sum =
        builder_.CreateFAddReduce(ConstantFP::getNegativeZero(real), builder_.CreateBitCast(all, vectorType(real)));
    sum->setHasAllowReassoc(true);
    total = builder_.CreateBitCast(sum, bits);
  } else {
    constexpr Intrinsic::ID byCombiner[] = {
        Intrinsic::vector_reduce_add,  Intrinsic::vector_reduce_mul,  Intrinsic::vector_reduce_smin,
        Intrinsic::vector_reduce_smax, Intrinsic::vector_reduce_umin, Intrinsic::vector_reduce_umax,
        Intrinsic::vector_reduce_and,  Intrinsic::vector_reduce_or,   Intrinsic::vector_reduce_xor};
    total = builder_.CreateUnaryIntrinsic(byCombiner[primitive.index], all);
  }
  return builder_.CreateZExt(total, builder_.getInt64Ty());
}

/// A value that all lanes share takes the same way, so that equal operands always give equal results.
Value* Widener::mathInline(const Instruction& call, const Primitive& primitive, ArrayRef<Value*> operands) {
  const std::optional<VectorFunction> function =
      findVectorFunction(primitive.index, std::max<unsigned>(primitive.type.bits, 32));
  if (!function)
    return nullptr;
  const auto floatOf = [&](unsigned bits) {
    return bits == 64 ? builder_.getDoubleTy() : bits == 32 ? builder_.getFloatTy() : builder_.getHalfTy();
  };
  Type* wide = floatOf(function->bits);
  Type* real = floatOf(primitive.type.bits);
  Type* bits = builder_.getIntNTy(primitive.type.bits);
  const bool isUniform = shapeOf(&call).isUniform();
  SmallVector<Value*, 2> numbers;
  for (Value* operand : operands) {
    Value* number = builder_.CreateBitCast(builder_.CreateTrunc(lanes(operand), vectorType(bits)), vectorType(real));
    number = builder_.CreateFPExt(number, vectorType(wide));
    // What idle lanes hold might send the library down its slow path.
    numbers.push_back(
        isUniform ? number : builder_.CreateSelect(fromMask(mask_), number, ConstantFP::get(vectorType(wide), 0.5)));
  }
  Type* chunk = FixedVectorType::get(wide, function->lanes);
  const FunctionCallee callee = item_.getParent()->getOrInsertFunction(
      function->symbol, FunctionType::get(chunk, SmallVector<Type*, 2>(operands.size(), chunk), false));
  SmallVector<Value*, 8> chunks;
  for (unsigned start = 0; start < (isUniform ? 1 : width_); start += function->lanes) {
    SmallVector<int, 16> picked;
    for (unsigned lane = start; lane < start + function->lanes; ++lane)
      picked.push_back(static_cast<int>(lane % width_));
    SmallVector<Value*, 2> arguments;
    for (Value* number : numbers)
      arguments.push_back(builder_.CreateShuffleVector(number, picked));
    CallInst* result = builder_.CreateCall(callee, arguments);
    result->setDoesNotAccessMemory();
    chunks.push_back(result);
  }
  Value* all = chunks.size() > 1 ? concatenateVectors(builder_, chunks) : chunks[0];
  all = isUniform ? builder_.CreateExtractElement(all, uint64_t{0})
                  : builder_.CreateShuffleVector(all, createSequentialMask(0, width_, 0));
  const auto like = [&](Type* type) { return isUniform ? type : vectorType(type); };
  return builder_.CreateZExt(builder_.CreateBitCast(builder_.CreateFPTrunc(all, like(real)), like(bits)),
                             like(builder_.getInt64Ty()));
}

/// A barrier lies between contributing and collecting, and another before the next contribution. The first batch
/// that collects has the run-time library combine the values in place.
Value* Widener::exchangeInGroup(const Instruction& call, const Primitive& primitive, ArrayRef<Value*> operands) {
  Type* int64 = builder_.getInt64Ty();
  const uint32_t site = addSite(
      call, {.service = Service::Collect, .linear = true, .type = primitive.type, .operation = primitive.index});
  Value* channel = builder_.CreateConstGEP1_64(
      builder_.getInt8Ty(), field(GroupArgument, offsetof(GroupState, channels), builder_.getPtrTy()),
      primitive.index / nextChannel * sizeof(Channel));
  const bool contributes = primitive.service == Service::Contribute;
  Value* item = operands[contributes ? 1 : 0];
  const Shape shape = shapeOf(item);
  const bool isDense = shape.linear && !shape.assumed && shape.stride == 1;
  const auto placeOf = [&](Value* id) {
    id = builder_.CreateZExt(id, id->getType()->getWithNewType(int64));
    return builder_.CreateGEP(int64,
                              builder_.CreateConstGEP1_64(builder_.getInt8Ty(), channel, offsetof(Channel, values)),
                              builder_.CreateBinaryIntrinsic(Intrinsic::umin, builder_.CreateFreeze(id),
                                                             ConstantInt::get(id->getType(), maxGroupItems)));
  };
  const bool uniformResult = shapeOf(&call).isUniform();
  if (contributes) {
    builder_.CreateStore(builder_.getInt64(0), channel);
    Value* values = builder_.CreateZExt(lanes(operands[0]), vectorType(int64));
    if (isDense || width_ == 1)
      builder_.CreateMaskedStore(values, placeOf(first(item)), Align(8), fromMask(mask_));
    else
      builder_.CreateMaskedScatter(values, placeOf(lanes(item)), Align(8), fromMask(mask_));
    return Constant::getNullValue(uniformResult ? int64 : vectorType(int64));
  }
  const auto combined = [&] {
    Value* gathering = builder_.CreateExtractElement(lanes(operands[1]), firstActiveLane());
    return serve(Rarely, site, builder_.getInt32(1), builder_.CreateZExt(gathering, int64)), nullptr;
  };
  either(builder_.CreateIsNotNull(builder_.CreateLoad(int64, channel)), [] { return nullptr; }, combined);
  if (uniformResult)
    return builder_.CreateLoad(int64, placeOf(first(item)));
  return isDense ? builder_.CreateAlignedLoad(vectorType(int64), placeOf(first(item)), Align(8))
                 : static_cast<Value*>(builder_.CreateMaskedGather(vectorType(int64), placeOf(lanes(item)), Align(8)));
}

Value* Widener::emitService(const Instruction& call, const Primitive& primitive, ArrayRef<Value*> operands) {
  if (primitive.service >= Service::WatchedLoad && primitive.service <= Service::WatchAtomic)
    return emitWatched(call, primitive, operands);
  if (primitive.service == Service::Use)
    return emitUse(call, primitive, operands[0]);
  if (primitive.service == Service::Contribute || primitive.service == Service::Collect)
    return exchangeInGroup(call, primitive, operands);
  if (primitive.service == Service::Shuffle)
    if (Value* shuffled = shuffleInline(call, operands[0], operands[1]))
      return shuffled;
  if (primitive.service == Service::Reduce && operands.size() == 1)
    if (Value* total = reduceInline(primitive, operands[0]))
      return total;
  if (primitive.service == Service::Math)
    if (Value* result = mathInline(call, primitive, operands))
      return result;
  const auto served = [&] { return callService(call, primitive, operands); };
  if (primitive.service == Service::Atomic && width_ > 1 && primitive.index == static_cast<uint32_t>(Combiner::Add))
    return addLocally(call, primitive.type, served);
  return served();
}

Value* Widener::callService(const Instruction& call, const Primitive& primitive, ArrayRef<Value*> operands) {
  const bool uniformResult = shapeOf(&call).isUniform();
  Type* int64 = builder_.getInt64Ty();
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
  serve(Always, addSite(call, site), once ? builder_.getInt32(1) : mask_);
  Value* results = operandSlot(primitive.service == Service::Atomic ? site.operands : 0);
  if (!uniformResult)
    return builder_.CreateAlignedLoad(vectorType(int64), results, Align(8));
  return builder_.CreateLoad(int64, once ? results : builder_.CreateGEP(int64, results, firstActiveLane()));
}

void Widener::serveIf(Value* condition, uint32_t site, Value* mask) {
  const auto served = [&] { return serve(Rarely, site, mask), nullptr; };
  either(builder_.CreateNot(condition), [] { return nullptr; }, served);
}

void Widener::emitMeeting(const Instruction& call, const Primitive& primitive) {
  if (Meeting{primitive.index} == Meeting::None)
    return;
  const uint32_t site = addSite(call, {.service = Service::Diverge, .operation = primitive.index});
  if (mask_ != everyLane())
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
  if (!linear)
    builder_.CreateAlignedStore(lanes(operands[0]), operandSlot(0), Align(8));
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
  serve(Always,
        addSite(call, {.service = primitive.service,
                       .linear = linear,
                       .type = primitive.type,
                       .operation = primitive.index,
                       .operands = 5,
                       .stride = shape.stride}),
        mask_, linear ? first(operands[0]) : nullptr);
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

} // namespace zesim::kernel
