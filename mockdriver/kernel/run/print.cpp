#include "mockdriver/kernel/run/print.h"

#include "mockdriver/kernel/run/numbers.h"

#include <algorithm>
#include <charconv>
#include <cstdio>

namespace zesim::kernel {
namespace {

constexpr size_t maxDigitsOfWidth = 4;

/// %[flags][width][.precision][vN][length]conversion
struct Specifier {
  std::string prefix; ///< up to the precision, as C's printf takes it
  unsigned components = 1;
  unsigned bits = 64; ///< an integer is cut to these
  char conversion = 0;
};

std::string_view takeAny(std::string_view& text, std::string_view allowed, size_t most) {
  const std::string_view taken = text.substr(0, std::min(text.find_first_not_of(allowed), most));
  text.remove_prefix(taken.size());
  return taken;
}

/// `text` starts after the percent sign, and is moved past the specifier.
Specifier parse(std::string_view& text) {
  constexpr std::string_view digits = "0123456789";
  Specifier specifier{.prefix = "%"};
  specifier.prefix += takeAny(text, "-+ #0", 8);
  specifier.prefix += takeAny(text, digits, maxDigitsOfWidth);
  if (!takeAny(text, ".", 1).empty())
    (specifier.prefix += '.') += takeAny(text, digits, maxDigitsOfWidth);
  if (!takeAny(text, "v", 1).empty()) {
    const std::string_view count = takeAny(text, digits, 2);
    std::from_chars(count.data(), count.data() + count.size(), specifier.components);
  }
  const std::string_view length = takeAny(text, "hlzjt", 2);
  specifier.bits = length == "hh" ? 8 : (length == "h" ? 16 : 64);
  const std::string_view conversion = takeAny(text, "diouxXfFeEgGaAcsp%", 1);
  specifier.conversion = conversion.empty() ? '\0' : conversion[0];
  return specifier;
}

template <typename Value>
std::string formatted(const std::string& format, Value value) {
  std::string text(static_cast<size_t>(std::max(std::snprintf(nullptr, 0, format.c_str(), value), 0)), '\0');
  std::snprintf(text.data(), text.size() + 1, format.c_str(), value);
  return text;
}

std::string formatOne(const Specifier& specifier, PrintedValue value,
                      const std::function<std::string(uint64_t)>& readString) {
  const char conversion = specifier.conversion;
  const unsigned bits = std::min<unsigned>(specifier.bits, value.width);
  switch (conversion) {
  case 'd':
  case 'i':
    return formatted(specifier.prefix + "ld",
                     bits == 1 ? static_cast<int64_t>(value.bits) : signExtend(value.bits, bits));
  case 'o':
  case 'u':
  case 'x':
  case 'X':
    return formatted(specifier.prefix + 'l' + conversion, value.bits & lowBits(bits));
  case 'c':
    return formatted(specifier.prefix + 'c', static_cast<int>(value.bits));
  case 'p':
    return formatted(specifier.prefix + 'p', reinterpret_cast<void*>(value.bits));
  case 's':
    return formatted(specifier.prefix + 's', value.bits == 0 ? "(null)" : readString(value.bits).c_str());
  default:
    return formatted(specifier.prefix + conversion, toDouble(value.bits, value.width));
  }
}

} // namespace

std::string formatPrintf(std::string_view format, std::span<const PrintedValue> values,
                         const std::function<std::string(uint64_t address)>& readString) {
  std::string text;
  for (size_t percent = format.find('%'); percent != std::string_view::npos; percent = format.find('%')) {
    text += format.substr(0, percent);
    format.remove_prefix(percent + 1);
    std::string_view rest = format;
    const Specifier specifier = parse(rest);
    if (specifier.conversion == '%' || specifier.conversion == '\0' || specifier.components > values.size()) {
      text += '%';
      format = specifier.conversion == '%' ? rest : format;
      continue;
    }
    for (unsigned component = 0; component < specifier.components; ++component)
      (text += component == 0 ? "" : ",") += formatOne(specifier, values[component], readString);
    values = values.subspan(specifier.components);
    format = rest;
  }
  return text += format;
}

} // namespace zesim::kernel
