#pragma once

#include "support/ze_names.h"

/// The journal is one sparse file for a whole run: a Header, then records, which any process appends without a lock.
/// A record is a RecordHeader, then fields: 8-byte numbers, and texts as a number and that many bytes.
/// Only the command of the same build reads it.
namespace zesim::report::journal {

inline constexpr std::string_view fileName = "journal";

/// Tells a journal of another release, or of other Level Zero headers.
inline constexpr uint64_t magic = uint64_t{0x7a6573696d04} << 16 | functionCount;

struct Header {
  uint64_t magic;
  uint64_t capacity;            ///< the file's length
  uint64_t logDevice, logInode; ///< of the command's stderr
  uint64_t timeIsUp;
  uint64_t explaining; ///< how many processes are describing their waits
  uint64_t incomplete; ///< set if a record could not be written
  uint64_t searchFrom; ///< a position between records, at or shortly before their end
  /// A hash table of the causes that some process has undertaken to print in the command's log.
  uint64_t causes[4096];
};

enum class Kind : uint32_t {
  Unfinished, ///< its process is writing it, or was killed meanwhile
  State,
  Started,
  Ctest,
  Finding,
  Test,
  Waits,
  Suppressed,
  FaultFired,
  CallSite,
  Slice,
  Memory,
};

struct RecordHeader {
  uint32_t size;    ///< with this header, a multiple of 8. Setting it claims the place, so 0 marks the end.
  Kind kind;        ///< written last
  uint64_t process; ///< the position of the writer's State record
  uint64_t count;   ///< of a finding; incremented in place
  uint64_t shown;   ///< set once the text is in the command's log
};

/// The body of a process's first record, which it changes in place.
struct State {
  /// The first failure of zesim itself. It has room of its own, so that any thread can record it whatever has run out.
  uint64_t failureSize;
  char failure[2048];
  uint64_t calls[functionCount];
};

} // namespace zesim::report::journal
