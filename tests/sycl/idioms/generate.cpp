// generate_idioms SEED FILE: writes the functions of idioms.h, as idioms of the catalogue in random control flow.

#include "tests/sycl/idioms/catalogue.h"
#include "tests/sycl/idioms/idioms.h"

#include <fmt/core.h>
#include <fmt/os.h>

#include <algorithm>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace zesim::sycltest {
namespace {

constexpr const char* integerTypes[] = {"int8_t",  "uint8_t",  "int16_t", "uint16_t",
                                        "int32_t", "uint32_t", "int64_t", "uint64_t"};
constexpr const char* floatTypes[] = {"float", "double"};

constexpr const char* prologue = R"(#include "tests/sycl/idioms/idioms.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

namespace zesim::sycltest {

static uint64_t mix(uint64_t hash, uint64_t value) { return (hash ^ value ^ hash >> 29) * 0x9E3779B97F4A7C15; }

// The sign and payload of a NaN are left open.
template <class T> static T settled(T value) { return value != value ? std::numeric_limits<T>::quiet_NaN() : value; }
)";

constexpr const char* integerFunction = R"(
template <class T> static T integer{}(T a, T b, T c) {{
  using U = std::make_unsigned_t<T>;
  using S = std::make_signed_t<T>;
  constexpr unsigned W = 8 * sizeof(T);
  constexpr T MIN = std::numeric_limits<T>::min(), MAX = std::numeric_limits<T>::max();
  const decltype(U() + 0U) x = U(a), y = U(b), z = U(c), n = z % W;
  {}
}}
)";

constexpr const char* floatFunction = R"(
template <class T> static T floating{}(T a, T b, T c, uint64_t n) {{
  using U = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  {}
}}
)";

constexpr const char* generatedFunction = R"(
template <> ZESIM_ON_DEVICE void generated<{}>(const Operands& in, uint64_t shared, uint64_t id, Trace& trace) {{
uint64_t hash = 0, v[3] = {{id, shared, shared + id}};
double r = 0;
{}}}
)";

class Generator {
public:
  explicit Generator(uint64_t seed) : random_(seed) {
    for (size_t idiom = 0; idiom < std::size(integerIdioms); ++idiom)
      for (const char* type : integerTypes)
        deck_.push_back({idiom, type, false});
    for (size_t idiom = 0; idiom < std::size(floatIdioms); ++idiom)
      for (const char* type : floatTypes)
        deck_.push_back({idiom, type, true});
    for (size_t count = deck_.size(); count > 1; --count) // std::shuffle differs between libraries
      std::swap(deck_[count - 1], deck_[below(count)]);
  }

  /// All the functions together use each idiom with each type.
  std::string function(int number) {
    std::string body;
    slots_ = 0;
    while (dealt_ * generatedFunctions < deck_.size() * static_cast<size_t>(number + 1))
      body += statement(0, false);
    return fmt::format(generatedFunction, number, body);
  }

private:
  struct Card {
    size_t idiom;
    std::string_view type;
    bool isFloat;
  };

  size_t below(size_t limit) { return random_() % limit; }
  const char* oneOf(std::initializer_list<const char*> choices) { return choices.begin()[below(choices.size())]; }

  /// One that lanes share, that counts up with them, or that is a constant takes other paths through the compilers.
  std::string integer(size_t position) {
    if (below(4) != 0)
      return fmt::format("in.integers[{}]", position);
    return oneOf({"v[0]", "v[1]", "v[2]", "shared", "id", "(shared + id)", "(shared - 3 * id)", "0", "1", "-1", "32"});
  }

  std::string real(std::string_view type, size_t position) {
    if (below(4) != 0)
      return fmt::format("in.{}s[{}]", type, position);
    return oneOf({"r", "r", "shared", "id", "0.0", "-0.0", "1.0", "-2.5", "0x1p-140"});
  }

  std::string idiom() {
    const auto [number, type, isFloat] = deck_[dealt_++ % deck_.size()];
    const size_t slot = std::min(slots_++, std::extent_v<Trace> - 1);
    std::string operands;
    for (size_t position = 0; position < 3; ++position)
      operands +=
          fmt::format("{}{}({})", position == 0 ? "" : ", ", type, isFloat ? real(type, position) : integer(position));
    if (isFloat)
      return fmt::format("trace[{}] = hash = mix(hash, std::bit_cast<uint64_t>(r = settled(floating{}({}, {}))));\n",
                         slot, number, operands, integer(0));
    return fmt::format("trace[{}] = hash = mix(hash, v[{}] = integer{}({}));\n", slot, below(3), number, operands);
  }

  std::string selector() {
    return oneOf({"hash >> 40", "hash >> 50", "v[0]", "v[1]", "shared", "id", "in.integers[2]"});
  }

  std::string block(unsigned depth, bool inLoop) {
    std::string text = "{\n";
    for (size_t count = 1 + below(2); count > 0; --count)
      text += statement(depth + 1, inLoop);
    return text + "}\n";
  }

  /// Each part is drawn in a statement of its own, since the order of a call's arguments is the compiler's to choose.
  std::string statement(unsigned depth, bool inLoop) {
    const size_t kind = below(depth < 3 ? 12 : 6);
    if (kind < 5)
      return idiom();
    const std::string chosen = selector();
    if (kind == 5) {
      const char* jump = inLoop ? oneOf({"break", "continue", "return"}) : "return";
      return depth == 0 ? idiom() : fmt::format("if (({}) % 7 == 3) {};\n", chosen, jump);
    }
    const std::string first = block(depth, inLoop || kind > 9);
    if (kind == 10)
      return fmt::format("for (uint64_t i = 0, end = ({}) % 4; i <= end; ++i, v[2] += 4) {}", chosen, first);
    if (kind == 11)
      return fmt::format("{{ int fuel = 5; do {} while (--fuel > 0 && (({}) & 3) != 0); }}\n", first, chosen);
    if (kind == 6)
      return fmt::format("if (({}) % 3 != 1) {}", chosen, first);
    const std::string second = block(depth, inLoop);
    if (kind == 7)
      return fmt::format("switch (({}) % 5) {{ case 0: case 3: {} case 1: {} break; case 4: ++hash; }}\n", chosen,
                         first, second);
    return fmt::format("if ({}) {} else {}", kind == 8 ? "(" + chosen + ") & 1" : "r < in.doubles[1]", first, second);
  }

  std::mt19937_64 random_;
  std::vector<Card> deck_;
  size_t dealt_ = 0;
  size_t slots_ = 0; ///< of the trace, in this function
};

} // namespace
} // namespace zesim::sycltest

int main(int argc, char** argv) try {
  using namespace zesim::sycltest;
  if (argc != 3)
    throw std::invalid_argument("usage: generate_idioms SEED FILE");
  Generator generator(std::stoull(argv[1]));
  fmt::ostream file = fmt::output_file(argv[2]);
  file.print("{}", prologue);
  for (size_t number = 0; number < std::size(integerIdioms); ++number)
    file.print(integerFunction, number, integerIdioms[number]);
  for (size_t number = 0; number < std::size(floatIdioms); ++number)
    file.print(floatFunction, number, floatIdioms[number]);
  for (int number = 0; number < generatedFunctions; ++number)
    file.print("{}", generator.function(number));
  file.print("\n}} // namespace zesim::sycltest\n");
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
