#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// Who the calling process is, and who started it.
namespace zesim::host {

/// The rank that an MPI launcher or Slurm gave the process, if any.
std::optional<uint64_t> rank();

struct Process {
  std::optional<uint64_t> rank;
  uint64_t pid = 0;
  std::string program;

  /// "rank 3, pid 4711 (solver)"
  std::string describe() const;
  auto operator<=>(const Process&) const = default;
};

Process thisProcess();

struct Ancestor {
  uint64_t pid = 0;
  uint64_t startTime = 0; ///< in clock ticks; it tells apart processes that had one pid
  std::string name;       ///< at most 15 characters of it
};

/// The line of descent from a child of `top` down to the calling process. Empty if `top` is no ancestor, or /proc does
/// not show it.
std::vector<Ancestor> descentFrom(uint64_t top);

} // namespace zesim::host
