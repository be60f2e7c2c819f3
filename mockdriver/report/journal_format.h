#pragma once

#include "support/ze_names.h"

/// A journal is one process's file: a Header, then records. Only the command of the same build reads it.
/// A record is a RecordHeader, then fields: 8-byte numbers, and texts as a number and that many bytes.
namespace zesim::report::journal {

inline constexpr std::string_view filePrefix = "process-";
/// One byte, which the command sets when the time is up.
inline constexpr std::string_view controlFile = "control";

/// Tells a journal of another release, or of other Level Zero headers.
inline constexpr uint64_t magic = uint64_t{0x7a6573696d02} << 16 | functionCount;

struct Header {
  uint64_t magic;
  uint64_t incomplete; ///< set if a record could not be written
  /// The first failure of zesim itself. It has room of its own, so that any thread can record it whatever has run out.
  uint64_t failureSize;
  char failure[2048];
  uint64_t calls[functionCount];
};

enum class Kind : uint32_t { Started, Finding, Suppressed, FaultFired, CallSite, Slice, Memory };

struct RecordHeader {
  uint32_t size; ///< with this header, a multiple of 8; written last, so 0 marks the end
  Kind kind;
  uint64_t count; ///< of a finding; incremented in place
};

} // namespace zesim::report::journal
