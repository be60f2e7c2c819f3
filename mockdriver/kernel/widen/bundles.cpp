#include "mockdriver/kernel/widen/bundles.h"

#include <llvm/IR/PatternMatch.h>

#include <map>

namespace zesim::kernel {

using namespace llvm;
using namespace PatternMatch;

namespace {

/// A bundle's bytes are staged whenever it is not inline, so both limits keep that memory small.
constexpr int64_t maxBundleStride = 256, maxBundleBytes = 2048;
constexpr unsigned maxDepth = 8;

/// An address as a constant plus multiples of values, modulo 2^64.
struct Sum {
  /// A narrower value comes with the opcode that extends it.
  using Terms = std::map<std::pair<const Value*, unsigned>, uint64_t>;

  void add(Value* value, uint64_t factor, unsigned depth) {
    Value *left = nullptr, *right = nullptr;
    uint64_t number = 0;
    if (match(value, m_ConstantInt(number))) {
      constant += factor * number;
    } else if (depth < maxDepth && (match(value, m_PtrAdd(m_Value(left), m_Value(right))) ||
                                    match(value, m_AddLike(m_Value(left), m_Value(right))))) {
      add(left, factor, depth + 1);
      add(right, factor, depth + 1);
    } else if (depth < maxDepth && match(value, m_Mul(m_Value(left), m_ConstantInt(number)))) {
      add(left, factor * number, depth + 1);
    } else if (depth < maxDepth && match(value, m_Shl(m_Value(left), m_ConstantInt(number))) && number < 64) {
      add(left, factor << number, depth + 1);
    } else if (match(value, m_ZExtOrSExt(m_Value(left)))) {
      if (match(left, m_DisjointOr(m_Value(right), m_ConstantInt(number))) &&
          number >> (left->getType()->getIntegerBitWidth() - 1) == 0) {
        constant += factor * number;
        left = right;
      }
      terms[{left, cast<Operator>(value)->getOpcode()}] += factor;
    } else {
      terms[{value, 0}] += factor;
    }
  }

  Terms terms;
  uint64_t constant = 0;
};

/// A bundle that may still grow. Its displacements are from `base`, and may be negative.
struct Open {
  uint64_t base = 0;
  int64_t lowest = 0, end = 0;
  Bundle bundle;
};

/// Where the shape is only assumed, lanes are staged at places that are not their own. No two may then share a byte.
bool staysApart(const Open& open, int64_t displacement, int64_t bytes, int64_t stride, uint32_t width) {
  return all_of(open.bundle.members, [&](const Bundle::Member& member) {
    for (int64_t lanes = 1 - int64_t{width}; lanes < width; ++lanes)
      if (const int64_t other = static_cast<int64_t>(member.displacement) + lanes * stride;
          lanes != 0 && other < displacement + bytes && displacement < other + static_cast<int64_t>(member.bytes))
        return false;
    return true;
  });
}

} // namespace

std::vector<Bundle> findBundles(BasicBlock& block, const Divergence& divergence, uint32_t width,
                                function_ref<bool(LoadInst&)> isWanted) {
  std::vector<Bundle> found;
  std::map<Sum::Terms, Open> open;
  const auto close = [&](Open& ended) {
    for (Bundle::Member& member : ended.bundle.members)
      member.displacement -= static_cast<uint64_t>(ended.lowest);
    ended.bundle.bytes = static_cast<uint64_t>(ended.end - ended.lowest);
    if (ended.bundle.members.size() > 1)
      found.push_back(std::move(ended.bundle));
    ended = {};
  };
  for (Instruction& instruction : block) {
    if (instruction.mayWriteToMemory() || instruction.isTerminator()) {
      for (auto& [terms, each] : open)
        close(each);
      open.clear();
    }
    auto* load = dyn_cast<LoadInst>(&instruction);
    if (load == nullptr || load->isVolatile() || !isWanted(*load))
      continue;
    const Shape shape = divergence.shapeOf(load->getPointerOperand());
    const auto bytes = static_cast<int64_t>(block.getDataLayout().getTypeStoreSize(load->getType()));
    if (!shape.linear || shape.stride < -maxBundleStride || shape.stride > maxBundleStride ||
        !isPowerOf2_64(static_cast<uint64_t>(bytes)) || bytes > 8)
      continue;
    Sum sum;
    sum.add(load->getPointerOperand(), 1, 0);
    Open& own = open[sum.terms];
    auto displacement = static_cast<int64_t>(sum.constant - own.base);
    if (own.bundle.members.empty() || divergence.shapeOf(own.bundle.members[0].load->getPointerOperand()) != shape ||
        displacement < own.end - maxBundleBytes || displacement > own.lowest + maxBundleBytes - bytes ||
        (shape.assumed && !staysApart(own, displacement, bytes, shape.stride, width))) {
      close(own);
      own.base = sum.constant;
      displacement = 0;
    }
    if (shape.assumed && std::abs(shape.stride) < bytes)
      continue;
    own.lowest = std::min(own.lowest, displacement);
    own.end = std::max(own.end, displacement + bytes);
    own.bundle.members.push_back({load, static_cast<uint64_t>(displacement), static_cast<uint64_t>(bytes)});
  }
  return found;
}

} // namespace zesim::kernel
