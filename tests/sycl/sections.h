// The frame of every SYCL test program: named sections that check their own results. The command line picks
// sections (default: all), and the exit status is 0 when every check held.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

namespace zesim::sycltest {

struct Section {
  const char* name;
  void (*body)();
};

/// A constant of this type adds its sections to the program.
struct Sections {
  Sections(std::initializer_list<Section> sections);
};

void expect(const std::string& what, bool holds);

/// Says that the running section cannot run on this device. The caller then returns.
void skip(const std::string& reason);

void reportMismatch(const std::string& what, size_t index, const std::string& got, const std::string& wanted);

template <class T>
void expectEqual(const std::string& what, const std::vector<T>& got, const std::vector<T>& wanted) {
  expect(what + ": length", got.size() == wanted.size());
  for (size_t i = 0; i < got.size() && i < wanted.size(); ++i) {
    if (got[i] != wanted[i]) {
      reportMismatch(what, i, std::to_string(got[i]), std::to_string(wanted[i]));
      return;
    }
  }
}

/// Each value must lie within tolerance * (1 + |wanted|) of the wanted one.
void expectNear(const std::string& what, const std::vector<double>& got, const std::vector<double>& wanted,
                double tolerance);
void expectNear(const std::string& what, const std::vector<float>& got, const std::vector<double>& wanted,
                double tolerance);

/// Inputs that are the same in every run. The bounds are inclusive.
std::vector<int> randomInts(size_t count, int low, int high, uint32_t seed = 1);
std::vector<float> randomFloats(size_t count, float low, float high, uint32_t seed = 1);

/// The values of function(0) to function(count - 1).
template <class T, class Function>
std::vector<T> tabulate(size_t count, Function function) {
  std::vector<T> values(count);
  for (size_t i = 0; i < count; ++i)
    values[i] = static_cast<T>(function(i));
  return values;
}

template <class To, class From>
std::vector<To> converted(const std::vector<From>& values) {
  return tabulate<To>(values.size(), [&](size_t i) { return values[i]; });
}

/// What the process writes to standard output while body runs.
std::string captureOutput(void (*body)());

} // namespace zesim::sycltest
