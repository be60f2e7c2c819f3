#pragma once

/// A thread-local in the static block. Those that the dynamic linker allocates on first use are slower, and can crash
/// the LeakSanitizer of g++ 12 in the program that loaded the driver.
#define ZESIM_THREAD_LOCAL [[gnu::tls_model("initial-exec")]] thread_local
