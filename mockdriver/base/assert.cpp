#include "mockdriver/base/assert.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>

namespace zesim::base {
namespace {

void print(std::string_view text) {
  std::fprintf(stderr, "zesim: %.*s\n", static_cast<int>(text.size()), text.data());
}

std::atomic<void (*)(std::string_view)> tellOfFailure = print;

} // namespace

void onFailure(void (*tell)(std::string_view)) {
  tellOfFailure = tell;
}

void fail(std::string_view text) {
  tellOfFailure.load()(text);
  std::abort();
}

void failAssertion(const char* condition, const char* file, int line) {
  char text[256];
  std::snprintf(text, sizeof text, "an assertion failed inside the simulator: %s (%s:%d)", condition, file, line);
  fail(text);
}

} // namespace zesim::base
