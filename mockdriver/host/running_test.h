#pragma once

#include <string>

/// Which test of pytest or GoogleTest the process is running.
namespace zesim::host {

/// Looks for GoogleTest in the program. Until it is called, no test is ever running.
void watchTests();

/// Null outside a test. The name is never freed. Cheap enough for every call.
const std::string* runningTest();

} // namespace zesim::host
