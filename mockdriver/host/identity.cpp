#include "mockdriver/host/identity.h"

#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <unistd.h>

namespace zesim::host {

std::optional<uint64_t> rank() {
  // Slurm's comes last: under mpiexec in a batch job, every rank inherits the same one.
  for (const char* name : {"PMI_RANK", "PMIX_RANK", "OMPI_COMM_WORLD_RANK", "PALS_RANKID", "SLURM_PROCID"}) {
    const char* value = std::getenv(name);
    const std::string_view text = trim(value ? value : "");
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error == std::errc() && end == text.end())
      return number;
  }
  return std::nullopt;
}

std::string Process::describe() const {
  return fmt::format("{}pid {} ({})", rank ? fmt::format("rank {}, ", *rank) : "", pid, program);
}

Process thisProcess() {
  return {rank(), static_cast<uint64_t>(getpid()), program_invocation_short_name};
}

std::vector<Ancestor> descentFrom(uint64_t top) {
  constexpr int fieldsFromParentToStartTime = 17;
  std::vector<Ancestor> line;
  for (auto pid = static_cast<uint64_t>(getpid()); pid != top;) {
    std::string status;
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), status, '\0');
    // The name may hold spaces and brackets itself.
    const size_t open = status.find('('), close = status.rfind(')');
    if (close == std::string::npos)
      return {};
    Ancestor& ancestor = line.emplace_back(Ancestor{.pid = pid, .name = status.substr(open + 1, close - open - 1)});
    std::istringstream fields(status.substr(close + 1));
    std::string skipped;
    fields >> skipped >> pid;
    for (int i = 0; i < fieldsFromParentToStartTime; ++i)
      fields >> skipped;
    if (!(fields >> ancestor.startTime))
      return {};
  }
  std::ranges::reverse(line);
  return line;
}

} // namespace zesim::host
