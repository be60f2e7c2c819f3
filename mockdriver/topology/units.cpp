#include "mockdriver/topology/units.h"

#include "mockdriver/topology/reader.h"
#include "mockdriver/topology/words.h"
#include "support/quoting.h"
#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <span>

namespace zesim::topology {
namespace {

struct Unit {
  std::string_view name;
  uint64_t factor;
};

constexpr uint64_t kilo = 1000, mega = kilo * kilo, giga = kilo * mega, tera = kilo * giga, TiB = 1024 * GiB;

constexpr Unit sizeUnits[] = {{"GiB", GiB}, {"MiB", MiB}, {"KiB", KiB}, {"TiB", TiB}, {"GB", giga}, {"MB", mega},
                              {"kB", kilo}, {"TB", tera}, {"bytes", 1}, {"byte", 1},  {"B", 1}};
constexpr Unit bandwidthUnits[] = {{"GB/s", giga}, {"MB/s", mega}, {"kB/s", kilo}, {"TB/s", tera}, {"GiB/s", GiB},
                                   {"MiB/s", MiB}, {"KiB/s", KiB}, {"TiB/s", TiB}, {"B/s", 1}};
// The micro sign and the Greek letter look alike.
constexpr Unit timeUnits[] = {{"us", kilo}, {"ns", 1}, {"ms", mega}, {"s", giga}, {"\u00b5s", kilo}, {"\u03bcs", kilo}};

bool readAll(std::string_view digits, uint64_t& value, int base = 10) {
  const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  return result.ec == std::errc() && result.ptr == digits.data() + digits.size();
}

/// The unit as typed, without any kind of space.
std::string squeezed(std::string_view text) {
  std::string unit(text);
  for (const std::string_view space : {" ", "\t", "\u00a0", "\u202f"})
    for (size_t at = unit.rfind(space); at != std::string::npos; at = unit.rfind(space, at))
      unit.erase(at, space.size());
  return unit;
}

uint64_t factorOf(const std::string& unit, std::span<const Unit> units) {
  Names names;
  for (const Unit& candidate : units)
    names.push_back(candidate.name);
  const size_t index = chooseWord("unit", unit, names);
  if (unit.ends_with("b/s") && unit != lowerCase(unit))
    throw InputError(fmt::format("unit {} could mean bits; write bytes, as {}", quote(unit), quote(names[index])));
  return units[index].factor;
}

uint64_t parseQuantity(std::string_view text, std::span<const Unit> units, std::string_view example) {
  text = trim(text);
  const std::string_view number = text.substr(0, text.find_first_not_of("0123456789."));
  const std::string unit = squeezed(text.substr(number.size(), 64));
  const size_t point = std::min(number.find('.'), number.size());
  const std::string_view decimals = number.substr(std::min(point + 1, number.size()), 18);

  uint64_t whole = 0, fraction = 0;
  const bool wellFormed = number.find_first_of("0123456789") != std::string_view::npos &&
                          std::ranges::count(number, '.') <= 1 && !unit.starts_with(',');
  if (!wellFormed || (!decimals.empty() && !readAll(decimals, fraction)))
    throw InputError(fmt::format("expected a number and a unit, such as '{}', not {}", example, quote(text)));
  const bool wholeFits = point == 0 || readAll(number.substr(0, point), whole);
  if (unit.empty() && wholeFits && whole == 0 && fraction == 0)
    return 0;
  if (unit.empty())
    throw InputError(fmt::format("{} needs a unit, as in '{}'", quote(text), example));

  const __uint128_t factor = factorOf(unit, units);
  __uint128_t part = fraction * factor;
  for (size_t i = 0; i < decimals.size(); ++i)
    part /= 10;
  const __uint128_t value = whole * factor + part;
  if (!wholeFits || value > UINT64_MAX)
    throw InputError(fmt::format("{} is too large", quote(text)));
  return static_cast<uint64_t>(value);
}

/// In the first of the units, largest first, that the value reaches, with as many decimals as it takes.
std::string formatDecimal(uint64_t value, std::initializer_list<Unit> units) {
  const Unit* unit = units.begin();
  while (value < unit->factor && unit + 1 != units.end())
    ++unit;
  std::string decimals = std::to_string(unit->factor + value % unit->factor).substr(1);
  decimals.erase(decimals.find_last_not_of('0') + 1);
  return fmt::format("{}{}{} {}", value / unit->factor, decimals.empty() ? "" : ".", decimals, unit->name);
}

} // namespace

uint64_t parseNumber(std::string_view text, uint64_t least, uint64_t most) {
  text = trim(text);
  const bool hexadecimal = text.starts_with("0x") || text.starts_with("0X");
  // Some writers of JSON give 2 as 2.0.
  const std::string_view digits =
      hexadecimal ? text.substr(2) : text.substr(0, text.size() - (text.ends_with(".0") ? 2 : 0));
  uint64_t value = 0;
  if (readAll(digits, value, hexadecimal ? 16 : 10) && value >= least && value <= most)
    return value;
  const std::string bounds =
      most == UINT64_MAX ? fmt::format("from {} up", least) : fmt::format("from {} to {}", least, most);
  throw InputError(fmt::format("expected a whole number {}, not {}", bounds, quote(text)));
}

bool parseBoolean(std::string_view text) {
  if (findWord(text, {"true", "yes", "on", "1"}))
    return true;
  if (findWord(text, {"false", "no", "off", "0"}))
    return false;
  throw InputError(fmt::format("expected true or false, not {}", quote(text)));
}

uint64_t parseBytes(std::string_view text) {
  // A large bare number can only mean bytes. A small one may be MiB or GiB with the unit forgotten.
  if (uint64_t bytes = 0; readAll(trim(text), bytes) && bytes >= MiB)
    return bytes;
  return parseQuantity(text, sizeUnits, "16 GiB");
}

uint64_t parseBandwidth(std::string_view text) {
  return parseQuantity(text, bandwidthUnits, "26.5 GB/s");
}

uint64_t parseDuration(std::string_view text) {
  return parseQuantity(text, timeUnits, "7 us");
}

std::string formatBandwidth(uint64_t bytesPerSecond) {
  return formatDecimal(bytesPerSecond, {{"GB/s", giga}, {"MB/s", mega}, {"B/s", 1}});
}

std::string formatDuration(uint64_t nanoseconds) {
  return formatDecimal(nanoseconds, {{"s", giga}, {"ms", mega}, {"us", kilo}, {"ns", 1}});
}

} // namespace zesim::topology
