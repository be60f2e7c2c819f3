// Barriers, and what work-groups and sub-groups compute together.

#include "mockdriver/kernel/translate/numbers.h"
#include "mockdriver/kernel/translate/translator.h"

#include <algorithm>

namespace zesim::kernel {
namespace {

struct CombiningOpcodes {
  Combiner combiner;
  std::array<uint32_t, 4> opcodes;
};

constexpr CombiningOpcodes combiningOpcodes[] = {
    {Combiner::Add, {spv::OpGroupIAdd, spv::OpGroupFAdd, spv::OpGroupNonUniformIAdd, spv::OpGroupNonUniformFAdd}},
    {Combiner::Multiply,
     {spv::OpGroupIMulKHR, spv::OpGroupFMulKHR, spv::OpGroupNonUniformIMul, spv::OpGroupNonUniformFMul}},
    {Combiner::Min, {spv::OpGroupSMin, spv::OpGroupFMin, spv::OpGroupNonUniformSMin, spv::OpGroupNonUniformFMin}},
    {Combiner::Max, {spv::OpGroupSMax, spv::OpGroupFMax, spv::OpGroupNonUniformSMax, spv::OpGroupNonUniformFMax}},
    {Combiner::UnsignedMin, {spv::OpGroupUMin, spv::OpGroupNonUniformUMin}},
    {Combiner::UnsignedMax, {spv::OpGroupUMax, spv::OpGroupNonUniformUMax}},
    {Combiner::And,
     {spv::OpGroupBitwiseAndKHR, spv::OpGroupLogicalAndKHR, spv::OpGroupNonUniformBitwiseAnd,
      spv::OpGroupNonUniformLogicalAnd}},
    {Combiner::Or,
     {spv::OpGroupBitwiseOrKHR, spv::OpGroupLogicalOrKHR, spv::OpGroupNonUniformBitwiseOr,
      spv::OpGroupNonUniformLogicalOr}},
    {Combiner::Xor,
     {spv::OpGroupBitwiseXorKHR, spv::OpGroupLogicalXorKHR, spv::OpGroupNonUniformBitwiseXor,
      spv::OpGroupNonUniformLogicalXor}},
};

Gathering gatheringOf(uint32_t groupOperation) {
  switch (groupOperation) {
  case spv::GroupOperationReduce:
  case spv::GroupOperationClusteredReduce:
    return Gathering::Reduce;
  case spv::GroupOperationInclusiveScan:
    return Gathering::InclusiveScan;
  case spv::GroupOperationExclusiveScan:
    return Gathering::ExclusiveScan;
  default:
    unsupported("group operation {}", groupOperation);
  }
}

/// Whether all of the group or sub-group must reach the collective.
bool isUniform(uint32_t opcode) {
  return opcode < spv::OpGroupNonUniformElect || opcode > spv::OpGroupNonUniformQuadSwap;
}

} // namespace

void Translator::order(Ordering ordering, Scalar scope, Scalar semantics) {
  if (translation_.variant.checks.has(Check::Strict))
    builder_.service(Service::Order, static_cast<uint32_t>(ordering), int64Type, {semantics, scope});
}

/// SPIR-V's collectives and shuffles promise no order of memory, but the SYCL functions that become them do.
void Translator::meet(Meeting meeting) {
  if (meeting == Meeting::Collective || meeting == Meeting::SubGroupCollective)
    order(meeting == Meeting::Collective ? Ordering::Barrier : Ordering::SubGroupBarrier,
          builder_.int64(spv::ScopeWorkgroup), builder_.int64(allMemory));
  meetWithoutFence(meeting);
}

/// As for a collective of the sub-group, but not every lane need come.
void Translator::orderSubGroup() {
  order(Ordering::SubGroupBarrier, builder_.int64(spv::ScopeWorkgroup), builder_.int64(allMemory));
  meetWithoutFence(Meeting::None);
}

void Translator::meetWithoutFence(Meeting meeting) {
  const bool ofGroup = meeting == Meeting::Barrier || meeting == Meeting::Collective;
  builder_.primitive(ofGroup ? Primitive::Kind::Barrier : Primitive::Kind::LaneBarrier, static_cast<uint32_t>(meeting));
}

bool Translator::isSubGroupScope(Id scope) {
  if (unit_.findConstant(scope) == nullptr && values_.contains(scope))
    unsupported("a group instruction whose scope is not constant");
  const uint64_t which = unit_.integer(scope);
  if (which != spv::ScopeSubgroup && which != spv::ScopeWorkgroup)
    unsupported("a group instruction with scope {}", which);
  return which == spv::ScopeSubgroup;
}

void Translator::gridBarrier() {
  order(Ordering::GridBarrier, builder_.int64(spv::ScopeDevice), builder_.int64(allMemory));
  meet(Meeting::Barrier);
  builder_.when(isZero(localLinearId()), [&] {
    const Scalar ticket = builder_.service(Service::GridBarrier, 0, int64Type, {builder_.int64(0)});
    LLVMBasicBlockRef poll = builder_.newBlock();
    LLVMBasicBlockRef released = builder_.newBlock();
    builder_.jump(poll);
    builder_.moveTo(poll);
    builder_.branch(isZero(builder_.service(Service::GridBarrier, 0, int64Type, {ticket})), released, poll);
    builder_.moveTo(released);
  });
  meet(Meeting::Barrier);
}

/// Unoptimised code passes the scope in a variable. The branches on it go once its value is known.
void Translator::barrier(Id scope, Scalar memoryScope, Scalar semantics) {
  const Scalar which = resize(scalar(scope), 32);
  const spirv::Constant* known = unit_.findConstant(scope);
  facts_.usesSubGroups |= known == nullptr || known->bits == spv::ScopeSubgroup;
  const auto is = [&](spv::Scope wanted) { return compare(LLVMIntEQ, which, which.integer(wanted)); };
  builder_.when(is(spv::ScopeSubgroup), [&] {
    order(Ordering::SubGroupBarrier, memoryScope, semantics);
    meet(Meeting::SubGroupBarrier);
  });
  builder_.when(is(spv::ScopeWorkgroup), [&] {
    const bool isImplicit = translation_.plan != nullptr && translation_.plan->isHierarchical;
    order(Ordering::Barrier, memoryScope, isImplicit ? builder_.int64(allMemory) : semantics);
    meet(Meeting::Barrier);
  });
  if (known == nullptr || known->bits <= spv::ScopeDevice)
    builder_.when(is(spv::ScopeDevice) | is(spv::ScopeCrossDevice), [&] { gridBarrier(); });
}

void Translator::asyncCopy(const Instruction& instruction) {
  const Value target = value(instruction[3]);
  const Scalar size = builder_.int64(unit_.pointee(*target.type).size);
  const Scalar stride = resize(scalar(instruction[6]), 64) * size;
  const bool gathers = target.type->storage == spv::StorageClassWorkgroup;
  meetWithoutFence(isSubGroupScope(instruction[2]) ? Meeting::SubGroupCollective : Meeting::Collective);
  builder_.when(isZero(isSubGroupScope(instruction[2]) ? lane() : localLinearId()), [&] {
    builder_.service(Service::StridedCopy, 0, int64Type,
                     {scalar(instruction[3]), scalar(instruction[4]), size, scalar(instruction[5]),
                      gathers ? size : stride, gathers ? stride : size});
  });
  define(instruction, value(instruction[7]).leaves);
}

bool Translator::synchronisation(const Instruction& instruction) {
  switch (instruction.opcode) {
  case spv::OpControlBarrier:
    barrier(instruction[0], scalar(instruction[1]), scalar(instruction[2]));
    return true;
  case spv::OpControlBarrierWaitINTEL:
  case spv::OpGroupWaitEvents:
    barrier(instruction[0], builder_.int64(spv::ScopeWorkgroup), builder_.int64(allMemory));
    return true;
  case spv::OpControlBarrierArriveINTEL: // the wait that follows is a whole barrier
    return true;
  case spv::OpMemoryBarrier: {
    order(Ordering::Fence, scalar(instruction[0]), scalar(instruction[1]));
    const spirv::Constant* scope = unit_.findConstant(instruction[0]);
    if (scope != nullptr && scope->bits >= spv::ScopeWorkgroup) // a work-group stays on one thread
      builder_.primitive(Primitive::Kind::LaneBarrier);
    else
      LLVMBuildFence(builder_.raw(), LLVMAtomicOrderingSequentiallyConsistent, 0, "");
    return true;
  }
  case spv::OpGroupAsyncCopy:
    asyncCopy(instruction);
    return true;
  case spv::OpReadClockKHR: {
    const Scalar ticks = builder_.service(Service::Clock, 0, int64Type, {builder_.int64(0)});
    const bool inHalves = resultType(instruction).leafCount == 2;
    define(instruction, inHalves ? Scalars{resize(ticks, 32), resize(ticks >> 32, 32)} : Scalars{ticks});
    return true;
  }
  default:
    return false;
  }
}

Scalar Translator::acrossWorkGroup(Combiner combiner, Gathering gathering, Scalar value, Scalar item) {
  builder_.service(Service::Contribute, 0, value.type, {value, localLinearId()});
  meet(Meeting::Collective);
  const Scalar result = builder_.service(Service::Collect, static_cast<uint32_t>(combiner), value.type,
                                         {item, builder_.int64(static_cast<uint32_t>(gathering))});
  meet(Meeting::Collective);
  return result;
}

Scalar Translator::combine(Id scope, Combiner combiner, Gathering gathering, Scalar value, Scalar clusterSize) {
  if (!isSubGroupScope(scope))
    return acrossWorkGroup(combiner, gathering, value,
                           gathering == Gathering::Reduce ? builder_.int64(0) : localLinearId());
  facts_.usesSubGroups = true;
  const Service scan = gathering == Gathering::InclusiveScan ? Service::InclusiveScan : Service::ExclusiveScan;
  return builder_.service(gathering == Gathering::Reduce ? Service::Reduce : scan, static_cast<uint32_t>(combiner),
                          value.type, clusterSize.handle != nullptr ? Scalars{value, clusterSize} : Scalars{value});
}

Scalar Translator::fromLane(Scalar value, Scalar source) {
  facts_.usesSubGroups = facts_.shuffles = true;
  return builder_.service(Service::Shuffle, 0, value.type, {value, source});
}

/// One bit for each active lane in which the condition holds.
Scalar Translator::lanesWhere(Scalar condition) {
  const Scalar own = select(condition, binary(LLVMShl, builder_.int64(1), lane()), builder_.int64(0));
  return builder_.service(Service::Reduce, static_cast<uint32_t>(Combiner::Or), int64Type, {own});
}

bool Translator::collective(const Instruction& instruction) {
  const auto meetInSubGroup = [&] {
    if (!isSubGroupScope(instruction[2]))
      return;
    if (isUniform(instruction.opcode))
      meet(Meeting::SubGroupCollective);
    else
      orderSubGroup();
  };
  for (const auto& [combiner, opcodes] : combiningOpcodes) {
    if (std::ranges::find(opcodes, instruction.opcode) == opcodes.end())
      continue;
    meetInSubGroup();
    const Scalar clusterSize = instruction[3] == spv::GroupOperationClusteredReduce ? scalar(instruction[5]) : Scalar{};
    map(instruction, 4, 1, [&, combiner = combiner](Operands x) {
      return combine(instruction[2], combiner, gatheringOf(instruction[3]), x[0], clusterSize);
    });
    return true;
  }
  switch (instruction.opcode) {
  case spv::OpGroupAll:
  case spv::OpGroupNonUniformAll:
    meetInSubGroup();
    define(instruction, {combine(instruction[2], Combiner::And, Gathering::Reduce, scalar(instruction[3]))});
    return true;
  case spv::OpGroupAny:
  case spv::OpGroupNonUniformAny:
    meetInSubGroup();
    define(instruction, {combine(instruction[2], Combiner::Or, Gathering::Reduce, scalar(instruction[3]))});
    return true;
  case spv::OpGroupBroadcast:
  case spv::OpGroupNonUniformBroadcast: {
    meetInSubGroup();
    const Scalars id = value(instruction[4]).leaves;
    Scalar item = builder_.int64(0);
    for (auto dimension = static_cast<unsigned>(std::min<size_t>(id.size(), 3)); dimension-- > 0;)
      item = item * builtIn(spv::BuiltInWorkgroupSize, dimension) + resize(id[dimension], 64);
    define(instruction, componentwise(instruction, 3, 1, [&](Operands x) {
             return isSubGroupScope(instruction[2]) ? fromLane(x[0], item)
                                                    : acrossWorkGroup(Combiner::Add, Gathering::Broadcast, x[0], item);
           }));
    return true;
  }
  default:
    return false;
  }
}

bool Translator::shuffle(const Instruction& instruction) {
  const auto index = [&](size_t position) { return resize(scalar(instruction[position]), 64); };
  const auto from = [&](size_t position, Scalar source) {
    orderSubGroup();
    define(instruction, componentwise(instruction, position, 1, [&](Operands x) { return fromLane(x[0], source); }));
    return true;
  };
  // Intel's shifts run on into a second operand.
  const auto fromEither = [&](Scalar position, Scalar takesSecond) {
    orderSubGroup();
    const Scalar source = position & (subGroupSize() - builder_.int64(1));
    define(instruction, componentwise(instruction, 2, 2, [&](Operands x) {
             if (x[0].handle == x[1].handle) // SYCL's shift, for which a whole sub-group is too far
               return fromLane(x[0], source | (index(4) & -subGroupSize()));
             const Scalar first = fromLane(x[0], source);
             return select(takesSecond, fromLane(x[1], source), first);
           }));
    return true;
  };
  const auto blockElement = [&](Id pointer, ScalarType type, size_t component) {
    return offset(scalar(pointer),
                  (subGroupSize() * builder_.int64(component) + lane()) * builder_.int64(type.bytes()));
  };

  switch (instruction.opcode) {
  case spv::OpSubgroupShuffleINTEL:
    return from(2, index(3));
  case spv::OpSubgroupShuffleXorINTEL:
    return from(2, lane() ^ index(3));
  case spv::OpSubgroupShuffleDownINTEL:
    return fromEither(lane() + index(4), compare(LLVMIntUGE, lane() + index(4), subGroupSize()));
  case spv::OpSubgroupShuffleUpINTEL:
    return fromEither(lane() - index(4), compare(LLVMIntUGE, lane(), index(4)));
  case spv::OpGroupNonUniformShuffle:
    return from(3, index(4));
  case spv::OpGroupNonUniformShuffleXor:
    return from(3, lane() ^ index(4));
  case spv::OpGroupNonUniformShuffleUp:
    return from(3, lane() - index(4));
  case spv::OpGroupNonUniformShuffleDown:
    return from(3, lane() + index(4));
  case spv::OpGroupNonUniformBroadcastFirst:
    return from(3, trailingZeros(lanesWhere(builder_.constant(boolType, 1))));
  case spv::OpGroupNonUniformRotateKHR: {
    const Scalar within = (instruction.size() > 5 ? index(5) : subGroupSize()) - builder_.int64(1);
    return from(3, ((lane() + index(4)) & within) | (lane() & ~within));
  }
  case spv::OpSubgroupBlockReadINTEL: {
    Scalars leaves;
    for (const spirv::Leaf& leaf : resultType(instruction).leaves())
      leaves.push_back(load(leaf.type, blockElement(instruction[2], leaf.type, leaves.size())));
    define(instruction, std::move(leaves));
    return true;
  }
  case spv::OpSubgroupBlockWriteINTEL: {
    size_t component = 0;
    for (const Scalar& leaf : value(instruction[1]).leaves)
      store(leaf, blockElement(instruction[0], leaf.type, component++));
    return true;
  }
  default:
    return false;
  }
}

bool Translator::ballot(const Instruction& instruction) {
  const Scalar always = builder_.constant(boolType, 1);
  // Sub-groups have at most 32 lanes, so only a ballot's first word counts.
  const auto word = [&](size_t position) {
    const Scalars words = value(instruction[position]).leaves;
    if (words.size() != 4)
      invalid("a ballot has four components");
    return resize(words[0], 64) & (builtIn(spv::BuiltInSubgroupGeMask, 0) | builtIn(spv::BuiltInSubgroupLtMask, 0));
  };
  Scalar result;
  switch (instruction.opcode) {
  case spv::OpGroupNonUniformBallot:
  case spv::OpSubgroupBallotKHR: {
    orderSubGroup();
    const Scalar bits =
        resize(lanesWhere(scalar(instruction[instruction.opcode == spv::OpSubgroupBallotKHR ? 2 : 3])), 32);
    define(instruction, {bits, bits.integer(0), bits.integer(0), bits.integer(0)});
    return true;
  }
  case spv::OpGroupNonUniformElect:
    result = compare(LLVMIntEQ, trailingZeros(lanesWhere(always)), lane());
    break;
  case spv::OpGroupNonUniformAllEqual: {
    orderSubGroup();
    const Scalar firstLane = trailingZeros(lanesWhere(always));
    Scalar same = always;
    for (const Scalar& leaf : value(instruction[3]).leaves) {
      const Scalar first = fromLane(leaf, firstLane);
      same = same & (leaf.type.isFloat() ? compare(LLVMRealOEQ, leaf, first) : compare(LLVMIntEQ, leaf, first));
    }
    result = isZero(lanesWhere(~same));
    break;
  }
  case spv::OpGroupNonUniformInverseBallot:
    result = binary(LLVMLShr, word(3), lane());
    break;
  case spv::OpGroupNonUniformBallotBitExtract:
    result = freeze(binary(LLVMLShr, word(3), resize(scalar(instruction[4]), 64)));
    break;
  case spv::OpGroupNonUniformBallotBitCount: {
    const Gathering gathering = gatheringOf(instruction[3]);
    const spv::BuiltIn below =
        gathering == Gathering::InclusiveScan ? spv::BuiltInSubgroupLeMask : spv::BuiltInSubgroupLtMask;
    result = intrinsic("llvm.ctpop", {gathering == Gathering::Reduce ? word(4) : word(4) & builtIn(below, 0)});
    break;
  }
  case spv::OpGroupNonUniformBallotFindLSB:
    result = trailingZeros(word(3));
    break;
  case spv::OpGroupNonUniformBallotFindMSB:
    result = builder_.int64(63) - leadingZeros(word(3));
    break;
  default:
    return false;
  }
  define(instruction, {resize(result, resultType(instruction).scalar.bits)});
  return true;
}

} // namespace zesim::kernel
