// Checked loads and stores. Each is inline where one test shows that all its lanes are in bounds, and served otherwise.

#include "mockdriver/kernel/errors.h"
#include "mockdriver/kernel/widen/pointers.h"
#include "mockdriver/kernel/widen/widener.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>

namespace zesim::kernel {

using namespace llvm;

namespace {

constexpr int64_t maxInlineStride = 1 << 20;
constexpr unsigned maxLaneByLaneAccesses = 128;

std::optional<uint32_t> localObjectOf(const Value& pointer) {
  const std::optional<Primitive> primitive = primitiveOf(*getUnderlyingObjectAggressive(&pointer));
  return primitive && primitive->kind == Primitive::Kind::Local ? std::optional(primitive->index) : std::nullopt;
}

} // namespace

struct Widener::Access {
  Value* pointer = nullptr; ///< of the item function
  Shape shape;
  Type* element = nullptr; ///< as it is in memory
  uint64_t bytes = 0;
  Value* stored = nullptr; ///< a scalar for a uniform address, else a vector; null for a load
  bool isVolatile = false;
  AllocaInst* variable = nullptr; ///< the private one that it is meant for, if that is known
  std::optional<uint32_t> local;  ///< likewise the local object
  uint32_t site = 0;
};

/// An access is allowed if its distance from `begin` is less than `starts`. The host has the bytes at `begin` plus
/// `offset`.
struct Widener::Bounds {
  Value *begin, *starts, *offset;
};

Widener::Access Widener::accessOf(Instruction& instruction) {
  Type* type = scalarType(getLoadStoreType(&instruction));
  Access access{.pointer = getLoadStorePointerOperand(&instruction), .isVolatile = instruction.isVolatile()};
  access.shape = shapeOf(access.pointer);
  access.bytes = item_.getDataLayout().getTypeStoreSize(type);
  if (access.bytes > 8)
    unsupported("an access of {} bytes at once, which the optimiser made", access.bytes);
  access.element = type->isIntegerTy() ? builder_.getIntNTy(static_cast<unsigned>(8 * bit_ceil(access.bytes))) : type;
  access.variable = dyn_cast<AllocaInst>(const_cast<Value*>(getUnderlyingObjectAggressive(access.pointer)));
  access.local = localObjectOf(*access.pointer);
  return access;
}

/// `bytes` are those that each lane needs inside the window.
Site Widener::siteOf(const Access& access, uint64_t bytes) const {
  const int64_t stride = access.shape.stride;
  const bool isNear = stride >= -maxInlineStride && stride <= maxInlineStride;
  return {.service = access.stored != nullptr ? Service::Store : Service::Load,
          .linear = access.shape.linear && !access.shape.assumed,
          .type = integerType(static_cast<unsigned>(8 * access.bytes)),
          .operands = 2,
          .stride = stride,
          .span = static_cast<uint64_t>(isNear ? std::abs(stride) * (width_ - 1) : 0) + bytes};
}

/// A variable that is only read and written in aligned elements of one size keeps each element of all lanes together.
/// An index that they share then reaches one vector.
bool Widener::isInterleaved(const AllocaInst& variable) {
  const auto [known, isNew] = interleaved_.try_emplace(&variable, false);
  if (!isNew)
    return known->second;
  const DataLayout& layout = item_.getDataLayout();
  uint64_t bytes = 0, alignment = UINT64_MAX;
  SetVector<const Value*> pointers;
  pointers.insert(&variable);
  for (size_t next = 0; next < pointers.size(); ++next) { // NOLINT(modernize-loop-convert): the list grows
    const Value* pointer = pointers[next];
    for (User* user : const_cast<Value*>(pointer)->users()) {
      if (isa<GetElementPtrInst>(user) && user->getNumOperands() == 2) {
        alignment = std::min(alignment, uint64_t{1} << std::min(
                                            computeKnownBits(user->getOperand(1), layout).countMinTrailingZeros(), 8U));
        pointers.insert(user);
        continue;
      }
      if (isa<PHINode, SelectInst>(user))
        pointers.insert(user);
      if (isa<PHINode, SelectInst, ICmpInst>(user) || cast<Instruction>(user)->isLifetimeStartOrEnd())
        continue;
      if (!isa<LoadInst, StoreInst>(user) || (isa<StoreInst>(user) && user->getOperand(0) == pointer) ||
          getUnderlyingObjectAggressive(pointer) != &variable)
        return false;
      const uint64_t size = layout.getTypeStoreSize(getLoadStoreType(user));
      if ((bytes != 0 && bytes != size) || !has_single_bit(size))
        return false;
      bytes = size;
    }
  }
  return known->second = !code_.isQuick && alignment >= bytes && bytes != 0;
}

/// For accesses of `bytes` by lanes that lie up to `reach` apart. The bounds of a known object need no window, and
/// often let LLVM drop the test.
Widener::Bounds Widener::boundsOf(const Access& access, uint64_t bytes, uint64_t reach) {
  Type* int64 = builder_.getInt64Ty();
  const auto ofObject = [&](size_t table, uint64_t object, size_t offset) {
    return field(field(GroupArgument, table, builder_.getPtrTy()), object * sizeof(Window) + offset, int64);
  };
  const auto startsIn = [&](uint64_t size, uint64_t span) {
    return builder_.getInt64(size >= span ? size - span + 1 : 0);
  };
  if (access.variable != nullptr) {
    Value* begin = privateAddress(*access.variable);
    return {
        begin, startsIn(sizeOf(*access.variable), bytes),
        ofObject(offsetof(GroupState, privateWindows), privates_.lookup(access.variable), offsetof(Window, offset))};
  }
  if (access.local) {
    const uint32_t object = *access.local;
    const uint64_t begin = objectAddress(Region::Local, object);
    Value* offset = ofObject(offsetof(GroupState, localWindows), object, offsetof(Window, offset));
    if (object < plan_.locals.size())
      return {builder_.getInt64(begin), startsIn(plan_.sizeOfLocal(object), reach + bytes), offset};
    Value* end = ofObject(offsetof(GroupState, localWindows), object, offsetof(Window, end));
    return {builder_.getInt64(begin),
            builder_.CreateBinaryIntrinsic(Intrinsic::usub_sat, end, builder_.getInt64(begin + reach + bytes - 1)),
            offset};
  }
  const auto ofWindow = [&](size_t offset) {
    return builder_.CreateLoad(int64, builder_.CreateConstGEP1_64(builder_.getInt8Ty(), step_->getArg(WindowsArgument),
                                                                  access.site * sizeof(SiteWindow) + offset));
  };
  return {ofWindow(offsetof(SiteWindow, begin)), ofWindow(offsetof(SiteWindow, starts)),
          ofWindow(offsetof(SiteWindow, offset))};
}

/// Whether every lane's `bytes` are in bounds, given lane 0's address; and where the host has lane 0's if so.
std::pair<Value*, Value*> Widener::checkLinear(const Access& access, Value* address, uint64_t bytes) {
  const int64_t reach = access.shape.stride * (width_ - 1);
  const Bounds bounds = boundsOf(access, bytes, static_cast<uint64_t>(std::abs(reach)));
  Value* lowest = builder_.CreateAdd(address, builder_.getInt64(static_cast<uint64_t>(std::min<int64_t>(reach, 0))));
  Value* distance = builder_.CreateSub(lowest, bounds.begin);
  Value* fits = builder_.CreateICmpULT(distance, bounds.starts);
  if (access.shape.assumed)
    fits = builder_.CreateAnd(fits, builder_.CreateFreeze(holds(access.pointer)));
  if (access.variable != nullptr && isInterleaved(*access.variable))
    address = builder_.CreateAdd(bounds.begin, builder_.CreateMul(distance, builder_.getInt64(width_)));
  return {fits, builder_.CreateIntToPtr(builder_.CreateAdd(address, bounds.offset), builder_.getPtrTy())};
}

/// For every lane, active or not. `host` is where lane 0's element is.
Value* Widener::wholeAccess(const Access& access, Value* host, int64_t stride) {
  const auto transfer = [&](Type* type, Value* address, Value* stored) -> Value* {
    if (stored == nullptr)
      return builder_.CreateAlignedLoad(type, address, Align(1), access.isVolatile);
    builder_.CreateAlignedStore(stored, address, Align(1), access.isVolatile);
    return nullptr;
  };
  if (access.shape.isUniform())
    return transfer(access.element, host, access.stored);
  if (stride == static_cast<int64_t>(access.bytes))
    return transfer(vectorType(access.element), host, access.stored);
  Value* result = access.stored != nullptr ? nullptr : PoisonValue::get(vectorType(access.element));
  for (uint64_t lane = 0; lane < width_; ++lane) {
    Value* address = builder_.CreateConstGEP1_64(builder_.getInt8Ty(), host, lane * static_cast<uint64_t>(stride));
    if (access.stored != nullptr)
      transfer(access.element, address, builder_.CreateExtractElement(access.stored, lane));
    else
      result = builder_.CreateInsertElement(result, transfer(access.element, address, nullptr), lane);
  }
  return result;
}

/// For the active lanes only, all of which are in bounds.
Value* Widener::partialStore(const Access& access, Value* host, int64_t stride) {
  const bool isDense = stride == static_cast<int64_t>(access.bytes);
  if (isDense && (access.variable != nullptr || access.local)) { // no other thread writes the idle lanes' elements
    Value* old = builder_.CreateAlignedLoad(access.stored->getType(), host, Align(1));
    builder_.CreateAlignedStore(builder_.CreateSelect(fromMask(mask_), access.stored, old), host, Align(1));
  } else if (isDense && access.bytes >= 4 && !access.isVolatile) {
    builder_.CreateMaskedStore(access.stored, host, Align(1), fromMask(mask_));
  } else {
    serveAccess(access);
  }
  return nullptr;
}

Value* Widener::linearAccess(const Access& access) {
  const auto [fits, host] = checkLinear(access, builder_.CreateFreeze(first(access.pointer)), access.bytes);
  const bool interleaved = access.variable != nullptr && isInterleaved(*access.variable);
  const int64_t stride = interleaved ? static_cast<int64_t>(access.bytes) : access.shape.stride;
  const auto whole = [&, host = host] { return wholeAccess(access, host, stride); };
  const auto partial = [&, host = host] { return partialStore(access, host, stride); };
  const auto inlined = [&] {
    if (access.stored == nullptr || access.shape.isUniform())
      return whole();
    return interleaved && mask_ != everyLane() ? partial()
                                               : either(builder_.CreateICmpEQ(mask_, everyLane()), whole, partial);
  };
  return either(fits, inlined, [&] { return servedAccess(access); });
}

/// Pointers. Those of idle lanes lead to the room for operands, which holds nothing just now.
Value* Widener::activeOrSpare(Value* hosts) {
  Value* spare = splat(builder_.CreatePtrToInt(operandSlot(0), builder_.getInt64Ty()));
  return builder_.CreateIntToPtr(builder_.CreateSelect(fromMask(mask_), hosts, spare),
                                 FixedVectorType::get(builder_.getPtrTy(), width_));
}

Value* Widener::laneByLane(const Access& access, Value* hosts) {
  hosts = activeOrSpare(hosts);
  if (access.stored == nullptr)
    return builder_.CreateMaskedGather(vectorType(access.element), hosts, Align(1));
  builder_.CreateMaskedScatter(access.stored, hosts, Align(1));
  return nullptr;
}

Value* Widener::scatteredAccess(const Access& access) {
  const Bounds bounds = boundsOf(access, access.bytes, 0);
  Value* addresses = builder_.CreateFreeze(lanes(access.pointer));
  Value* distances =
      builder_.CreateSub(addresses, access.variable != nullptr ? lanes(access.variable) : splat(bounds.begin));
  Value* outside = builder_.CreateAnd(mask_, toMask(builder_.CreateICmpUGE(distances, splat(bounds.starts))));
  const auto inlined = [&] {
    if (access.variable == nullptr || !isInterleaved(*access.variable))
      return laneByLane(access, builder_.CreateAdd(addresses, splat(bounds.offset)));
    Value* own =
        builder_.CreateMul(builder_.CreateStepVector(distances->getType()), splat(builder_.getInt64(access.bytes)));
    Value* places = builder_.CreateAdd(builder_.CreateMul(distances, splat(builder_.getInt64(width_))), own);
    return laneByLane(access, builder_.CreateAdd(places, splat(builder_.CreateAdd(bounds.begin, bounds.offset))));
  };
  return either(builder_.CreateIsNull(outside), inlined, [&] { return servedAccess(access); });
}

/// A work-group stays on one thread, so an addition to its own memory is a plain one for each lane in turn.
Value* Widener::addLocally(const Instruction& call, ScalarType type, Path served) {
  const auto* address = dyn_cast<PtrToIntInst>(call.getOperand(0));
  const std::optional<uint32_t> local =
      address != nullptr ? localObjectOf(*address->getPointerOperand()) : std::nullopt;
  if (!local || !type.isInteger() || !takesLaneByLane())
    return served();
  const Bounds bounds = boundsOf({.local = local}, type.bytes(), 0);
  Value* distances = builder_.CreateSub(builder_.CreateFreeze(lanes(call.getOperand(0))), splat(bounds.begin));
  Value* isWrong = builder_.CreateOr(builder_.CreateICmpUGE(distances, splat(bounds.starts)),
                                     builder_.CreateIsNotNull(builder_.CreateAnd(distances, type.bytes() - 1)));
  const auto inlined = [&] {
    Value* hosts = activeOrSpare(builder_.CreateAdd(distances, splat(builder_.CreateAdd(bounds.begin, bounds.offset))));
    Type* word = builder_.getIntNTy(type.bits);
    Value* addends = builder_.CreateTrunc(lanes(call.getOperand(1)), vectorType(word));
    Value* results = PoisonValue::get(addends->getType());
    for (uint64_t lane = 0; lane < width_; ++lane) {
      Value* host = builder_.CreateExtractElement(hosts, lane);
      Value* old = builder_.CreateLoad(word, host);
      builder_.CreateStore(builder_.CreateAdd(old, builder_.CreateExtractElement(addends, lane)), host);
      results = builder_.CreateInsertElement(results, old, lane);
    }
    return builder_.CreateZExt(results, distances->getType());
  };
  return either(builder_.CreateIsNull(builder_.CreateAnd(mask_, toMask(isWrong))), inlined, served);
}

/// `displacement` is taken off each address.
void Widener::serveAccess(const Access& access, Value* displacement) {
  const bool linear = code_.sites[access.site].linear;
  Value* address = linear ? first(access.pointer) : lanes(access.pointer);
  if (displacement != nullptr)
    address = builder_.CreateSub(address, linear ? displacement : splat(displacement));
  if (!linear)
    builder_.CreateAlignedStore(address, operandSlot(0), Align(8));
  if (access.stored != nullptr)
    builder_.CreateAlignedStore(access.stored, servedData(access), Align(1));
  // For a uniform address, one lane acts for all.
  Value* mask = access.shape.isUniform() ? builder_.CreateAnd(mask_, builder_.CreateNeg(mask_)) : mask_;
  serve(Rarely, access.site, mask, linear ? address : nullptr);
}

Value* Widener::servedData(const Access& access) {
  return access.shape.isUniform() ? builder_.CreateGEP(access.element, operandSlot(1), firstActiveLane())
                                  : operandSlot(1);
}

Value* Widener::servedAccess(const Access& access) {
  serveAccess(access);
  if (access.stored != nullptr)
    return nullptr;
  return builder_.CreateAlignedLoad(access.shape.isUniform() ? access.element : vectorType(access.element),
                                    servedData(access), Align(1));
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

/// Such an access is several instructions for each lane, which take longer to compile than most launches take to run.
bool Widener::takesLaneByLane() {
  return !code_.isQuick && ++laneByLaneAccesses_ <= maxLaneByLaneAccesses;
}

void Widener::emitAccess(Instruction& instruction) {
  Type* type = scalarType(getLoadStoreType(&instruction));
  Access access = accessOf(instruction);
  if (auto* store = dyn_cast<StoreInst>(&instruction))
    access.stored = valueToStore(access, store->getValueOperand());
  else if (const std::optional<uint64_t> offset = offsetInArguments(*access.pointer, item_.getDataLayout());
           offset && *offset + access.bytes <= plan_.info.argumentBytes) // these need no check
    return define(instruction, field(ArgumentsArgument, *offset, type));
  access.site = addSite(instruction, siteOf(access, access.bytes));

  const int64_t stride = access.shape.stride;
  const bool interleaved = access.variable != nullptr && isInterleaved(*access.variable);
  bool isLinear = access.shape.linear && stride >= -maxInlineStride && stride <= maxInlineStride;
  if (access.variable != nullptr) // each lane must be as far into its own copy
    isLinear =
        access.shape.linear && stride == shapeOf(access.variable).stride && !(interleaved && access.shape.assumed);
  const bool isDense = interleaved || width_ == 1 || stride == 0 || stride == static_cast<int64_t>(access.bytes);
  Value* loaded = nullptr;
  if (isLinear && has_single_bit(access.bytes) && (isDense || takesLaneByLane()))
    loaded = linearAccess(access);
  else if (interleaved ||
           (has_single_bit(access.bytes) && !access.isVolatile && !access.shape.linear && takesLaneByLane()))
    loaded = scatteredAccess(access);
  else
    loaded = servedAccess(access);
  if (loaded != nullptr)
    define(instruction, builder_.CreateTruncOrBitCast(loaded, access.shape.isUniform() ? type : vectorType(type)));
}

/// Where the host has lane 0's part of the bundle: in memory itself, or as the service has staged it.
Value* Widener::reachBundle(const Bundle& bundle) {
  Access access = accessOf(*bundle.members[0].load);
  access.site = static_cast<uint32_t>(code_.sites.size());
  for (const Bundle::Member& member : bundle.members) {
    Site site = siteOf(accessOf(*member.load), bundle.bytes);
    site.displacement = member.displacement;
    addSite(*member.load, site);
  }
  Site& site = code_.sites[access.site];
  site.bundled = static_cast<uint32_t>(bundle.members.size());
  site.staged = std::exchange(stagedBytes_, stagedBytes_ + site.span);
  const uint64_t ofFirstLane = site.staged - static_cast<uint64_t>(std::min<int64_t>(site.stride * (width_ - 1), 0));

  Value* displacement = builder_.getInt64(bundle.members[0].displacement);
  const auto [fits, host] =
      checkLinear(access, builder_.CreateSub(builder_.CreateFreeze(first(access.pointer)), displacement), bundle.bytes);
  const auto staged = [&] {
    serveAccess(access, displacement);
    return builder_.CreateConstGEP1_64(
        builder_.getInt8Ty(), field(GroupArgument, offsetof(GroupState, staging), builder_.getPtrTy()), ofFirstLane);
  };
  return either(fits, [host = host] { return host; }, staged);
}

void Widener::emitBundled(const Bundle& bundle, LoadInst& load) {
  LoadInst* leader = bundle.members[0].load;
  if (&load == leader)
    bundleBytes_[leader] = reachBundle(bundle);
  uint64_t displacement = std::ranges::find(bundle.members, &load, &Bundle::Member::load)->displacement;
  Access access = accessOf(load);
  Type* element = access.shape.isUniform() ? access.element : vectorType(access.element);
  // Bytes and halves that lie apart are read as the word around them, which their neighbours in the bundle share.
  const uint64_t within = displacement % 4;
  const bool byWord = access.bytes < 4 && std::abs(access.shape.stride) >= 4 && within + access.bytes <= 4 &&
                      displacement - within + 4 <= bundle.bytes;
  if (byWord) {
    displacement -= within;
    access.element = builder_.getInt32Ty();
    access.bytes = 4;
  }
  Value*& loaded = bundleWords_[{leader, byWord ? displacement : UINT64_MAX}];
  if (loaded == nullptr || !byWord)
    loaded = wholeAccess(access,
                         builder_.CreateConstGEP1_64(builder_.getInt8Ty(), bundleBytes_.lookup(leader), displacement),
                         access.shape.stride);
  Value* value = loaded;
  if (byWord)
    value = builder_.CreateBitCast(
        builder_.CreateTrunc(builder_.CreateLShr(value, 8 * within), VectorType::getInteger(cast<VectorType>(element))),
        element);
  Type* type = scalarType(load.getType());
  define(load, builder_.CreateTruncOrBitCast(value, access.shape.isUniform() ? type : vectorType(type)));
}

} // namespace zesim::kernel
