// Random programs, run by the simulator and by a plain interpreter. Their graphs have any shape, irreducible loops
// included, and their values are a mixture of those that lanes share, that count up with the lane, and that differ.

#include "tests/kernel/kernel_gpu.h"

#include <fmt/core.h>

#include <random>

namespace zesim::test {
namespace {

constexpr unsigned variableCount = 6;
constexpr uint32_t tableSize = 256;

enum class Op { Add, Subtract, Xor, AddConstant, Scale, Halve, Divide, Look, Count };

struct Statement {
  Op op;
  unsigned target, left, right;
  uint32_t constant;
};

struct Block {
  std::vector<Statement> statements;
  unsigned tested;
  uint32_t bit;
  std::array<unsigned, 2> next; ///< one past the last block is the exit
  bool startsAtBarrier = false;
};

struct Program {
  std::vector<Block> blocks;
  bool endsAtBarrier = false;
  uint32_t fuel = 40; ///< blocks that a work-item may run
};

Program randomProgram(uint32_t seed) {
  std::mt19937 random(seed);
  const auto below = [&](size_t limit) { return static_cast<uint32_t>(random() % limit); };
  Program program{.blocks = std::vector<Block>(2 + below(7)), .endsAtBarrier = seed % 2 == 0};
  const size_t count = program.blocks.size();
  for (unsigned index = 0; index < count; ++index) {
    Block& block = program.blocks[index];
    for (uint32_t remaining = below(4); remaining > 0; --remaining) {
      const unsigned target = below(variableCount);
      // Mostly within a half, so that the shared variables stay shared in many programs.
      const unsigned right = below(4) == 0 ? below(variableCount) : target / 3 * 3 + below(3);
      block.statements.push_back({static_cast<Op>(below(static_cast<size_t>(Op::Count))), target,
                                  target / 3 * 3 + below(3), right, below(19) - 9});
    }
    block.tested = below(variableCount);
    block.bit = 1U << below(5);
    block.next = {index + 1 + below(std::min<size_t>(count - index, 2)), below(count + 1)};
  }
  return program;
}

/// Small programs in a row, long enough to be compiled in pieces, with barriers and some loops around several.
Program longProgram(uint32_t seed) {
  std::mt19937 random(seed);
  Program program{.fuel = 600};
  std::vector<unsigned> starts;
  while (program.blocks.size() < 130) {
    const auto start = static_cast<unsigned>(program.blocks.size());
    starts.push_back(start);
    for (Block block : randomProgram(static_cast<uint32_t>(random())).blocks) {
      const auto index = static_cast<unsigned>(program.blocks.size());
      // Few loops, or no work-item would get far.
      block.next = {start + block.next[0], std::max(start + block.next[1], random() % 8 == 0 ? 0 : index + 1)};
      block.startsAtBarrier = seed % 2 == 0 && random() % 16 == 0;
      program.blocks.push_back(block);
    }
    if (random() % 8 == 0)
      program.blocks.back().next[1] = starts[random() % starts.size()];
  }
  return program;
}

uint32_t tableEntry(uint32_t index) {
  return index * 2654435761U >> 7;
}

uint32_t interpret(const Program& program, uint32_t id, uint32_t shared, std::vector<unsigned>& barriers) {
  std::array<uint32_t, variableCount> v{shared, 1, 2, id, id, 3};
  uint32_t steps = 0;
  for (unsigned at = 0; at < program.blocks.size() && ++steps < program.fuel;) {
    const Block& block = program.blocks[at];
    if (block.startsAtBarrier)
      barriers.push_back(at);
    for (const auto& [op, target, left, right, constant] : block.statements) {
      const uint32_t results[] = {v[left] + v[right],
                                  v[left] - v[right],
                                  v[left] ^ v[right],
                                  v[left] + constant,
                                  v[left] * constant,
                                  v[left] >> 1,
                                  v[left] / std::max(v[right], 1U),
                                  tableEntry(v[left] % tableSize)};
      v[target] = results[static_cast<size_t>(op)];
    }
    at = block.next[(v[block.tested] & block.bit) == 0 ? 0 : 1];
  }
  for (const uint32_t value : v)
    steps = steps * 31 + value;
  return steps;
}

class Writer {
public:
  explicit Writer(const Program& program) {
    assembly.parameters = {"p_i32", "p_i32", "i32"};
    assembly.declarations = "%private = OpTypePointer Function %i32\n";
    const char* initial[] = {"%a2", "%c1", "%c2", "%id", "%id", "%c3", "%c0"};
    add("%id = OpUConvert %i32 %gid");
    for (unsigned index = 0; index <= variableCount; ++index)
      add(fmt::format("%v{0} = OpVariable %private Function\nOpStore %v{0} {1}", index, initial[index]));
    add("OpBranch %b0");
    for (size_t index = 0; index < program.blocks.size(); ++index)
      write(program.blocks[index], index, program);

    add(fmt::format("%b{} = OpLabel", program.blocks.size()));
    if (program.endsAtBarrier)
      add("OpControlBarrier %c2 %c2 %c0");
    std::string hash = load(variableCount);
    for (unsigned index = 0; index < variableCount; ++index)
      hash = binary("IAdd", binary("IMul", hash, constant(31)), load(index));
    add(fmt::format("%out = OpPtrAccessChain %p_i32 %a0 %gid\nOpStore %out {}", hash));
  }

  Assembly assembly;

private:
  void add(const std::string& line) { assembly.body += line + "\n"; }
  std::string value(const std::string& instruction) {
    std::string name = fmt::format("%t{}", ++names_);
    add(name + " = " + instruction);
    return name;
  }
  std::string constant(uint32_t number) {
    assembly.declarations += fmt::format("%t{} = OpConstant %i32 {}\n", ++names_, number);
    return fmt::format("%t{}", names_);
  }
  std::string load(unsigned variable) { return value(fmt::format("OpLoad %i32 %v{}", variable)); }
  std::string binary(const char* op, const std::string& left, const std::string& right, const char* type = "i32") {
    return value(fmt::format("Op{} %{} {} {}", op, type, left, right));
  }

  std::string compute(const Statement& statement) {
    constexpr const char* opcodes[] = {"IAdd", "ISub", "BitwiseXor", "IAdd", "IMul", "ShiftRightLogical",
                                       "UDiv", "UMod"};
    const Op op = statement.op;
    std::string right = op == Op::AddConstant || op == Op::Scale ? constant(statement.constant) : load(statement.right);
    right = op == Op::Halve ? "%c1" : (op == Op::Look ? constant(tableSize) : right);
    const std::string result = binary(opcodes[static_cast<size_t>(op)], load(statement.left), right);
    return op == Op::Look ? value("OpLoad %i32 " + binary("PtrAccessChain", "%a1", result, "p_i32")) : result;
  }

  void write(const Block& block, size_t index, const Program& program) {
    add(fmt::format("%b{} = OpLabel", index));
    const std::string steps = binary("IAdd", load(variableCount), "%c1");
    add(fmt::format("OpStore %v{} {}", variableCount, steps));
    add(fmt::format("OpBranchConditional {0} %run{1} %b{2}\n%run{1} = OpLabel",
                    binary("ULessThan", steps, constant(program.fuel), "bool"), index, program.blocks.size()));
    if (block.startsAtBarrier)
      add("OpControlBarrier %c2 %c2 %c0");
    for (const Statement& statement : block.statements)
      add(fmt::format("OpStore %v{} {}", statement.target, compute(statement)));
    const std::string clear =
        binary("IEqual", binary("BitwiseAnd", load(block.tested), constant(block.bit)), "%c0", "bool");
    add(fmt::format("OpBranchConditional {} %b{} %b{}", clear, block.next[0], block.next[1]));
  }

  unsigned names_ = 0;
};

void expectAsInterpreted(Program (*programFor)(uint32_t seed), uint32_t count) {
  std::vector<uint32_t> entries(tableSize);
  for (uint32_t index = 0; index < tableSize; ++index)
    entries[index] = tableEntry(index);
  // --gtest_shuffle --gtest_repeat=N gives other programs each time.
  const auto first =
      static_cast<uint32_t>(GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 0) * 1000;
  for (uint32_t seed = first; seed < first + count; ++seed) {
    const Program program = programFor(seed);
    const uint32_t groupSize = std::array{37U, 64U, 7U, 16U, 2U}[seed % 5];
    std::vector<uint32_t> expected(300 / groupSize * groupSize);
    std::vector<std::vector<unsigned>> barriers(expected.size());
    bool diverges = false;
    for (uint32_t id = 0; id < expected.size(); ++id) {
      expected[id] = interpret(program, id, seed, barriers[id]);
      diverges |= barriers[id] != barriers[id - id % groupSize];
    }
    KernelGpu gpu("single", {.grace = {}, .strict = seed % 3 == 1});
    const std::span table = gpu.array(entries), results = gpu.zeros(expected.size());
    gpu.run(gpu.kernel(Writer(program).assembly), line(300 / groupSize, groupSize), {results, table, seed});
    ASSERT_EQ(gpu.rules(), diverges ? "divergence" : "") << "seed " << seed << "\n" << gpu.text();
    ASSERT_EQ(valuesOf(results), expected) << "seed " << seed;
  }
}

TEST(ControlFlow, RandomProgramsAgreeWithAnInterpreter) {
  expectAsInterpreted(randomProgram, 120);
}

TEST(ControlFlow, LongProgramsAgreeWithAnInterpreter) {
  expectAsInterpreted(longProgram, 5);
}

} // namespace
} // namespace zesim::test
