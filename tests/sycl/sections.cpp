#include "tests/sycl/sections.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <memory>
#include <random>
#include <stdexcept>

#include <unistd.h>

namespace zesim::sycltest {
namespace {

int failedChecks = 0;
std::string skipReason;

std::vector<Section>& allSections() {
  static std::vector<Section> sections;
  return sections;
}

void run(const Section& section) {
  const int failedBefore = failedChecks;
  skipReason.clear();
  std::printf("[%s]\n", section.name);
  try {
    section.body();
  } catch (const std::exception& error) {
    expect(std::string("exception: ") + error.what(), false);
  }
  if (failedChecks == failedBefore)
    std::printf("  %s\n", skipReason.empty() ? "ok" : ("skipped: " + skipReason).c_str());
}

/// Returns the exit status.
int runSections(const std::vector<std::string>& names) {
  std::vector<Section> chosen;
  for (const std::string& name : names) {
    const auto found = std::ranges::find_if(allSections(), [&](const Section& each) { return name == each.name; });
    if (found == allSections().end()) {
      std::fprintf(stderr, "there is no section '%s'; choose from:", name.c_str());
      for (const Section& section : allSections())
        std::fprintf(stderr, " %s", section.name);
      std::fputc('\n', stderr);
      return 2;
    }
    chosen.push_back(*found);
  }
  for (const Section& section : names.empty() ? allSections() : chosen)
    run(section);
  std::printf("%d failed checks\n", failedChecks);
  return failedChecks == 0 ? 0 : 1;
}

} // namespace

Sections::Sections(std::initializer_list<Section> sections) {
  allSections().insert(allSections().end(), sections);
}

void expect(const std::string& what, bool holds) {
  if (holds)
    return;
  std::printf("  WRONG %s\n", what.c_str());
  ++failedChecks;
}

void skip(const std::string& reason) {
  skipReason = reason;
}

void reportMismatch(const std::string& what, size_t index, const std::string& got, const std::string& wanted) {
  expect(what + ": element " + std::to_string(index) + " is " + got + ", not " + wanted, false);
}

void expectNear(const std::string& what, const std::vector<double>& got, const std::vector<double>& wanted,
                double tolerance) {
  expect(what + ": length", got.size() == wanted.size());
  for (size_t i = 0; i < got.size() && i < wanted.size(); ++i) {
    if (!(std::abs(got[i] - wanted[i]) <= tolerance * (1 + std::abs(wanted[i])))) { // so that a NaN fails
      reportMismatch(what, i, std::to_string(got[i]), std::to_string(wanted[i]));
      return;
    }
  }
}

void expectNear(const std::string& what, const std::vector<float>& got, const std::vector<double>& wanted,
                double tolerance) {
  expectNear(what, converted<double>(got), wanted, tolerance);
}

std::vector<int> randomInts(size_t count, int low, int high, uint32_t seed) {
  std::mt19937 engine(seed);
  std::uniform_int_distribution<int> distribution(low, high);
  return tabulate<int>(count, [&](size_t) { return distribution(engine); });
}

std::vector<float> randomFloats(size_t count, float low, float high, uint32_t seed) {
  std::mt19937 engine(seed);
  std::uniform_real_distribution<float> distribution(low, high);
  return tabulate<float>(count, [&](size_t) { return distribution(engine); });
}

std::string captureOutput(void (*body)()) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  if (!file)
    throw std::runtime_error("cannot create a temporary file");
  const int original = dup(STDOUT_FILENO);
  const auto restore = [original] {
    dup2(original, STDOUT_FILENO);
    close(original);
  };
  dup2(fileno(file.get()), STDOUT_FILENO);
  try {
    body();
  } catch (...) {
    restore();
    throw;
  }
  restore();
  std::string text(4096, '\0');
  text.resize(static_cast<size_t>(std::max<ssize_t>(0, pread(fileno(file.get()), text.data(), text.size(), 0))));
  return text;
}

} // namespace zesim::sycltest

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  return zesim::sycltest::runSections({argv + 1, argv + argc});
}
