#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace zesim::topology {
struct Topology;
}

/// The command's JSON documents. Bytes that are not UTF-8 become U+FFFD.
namespace zesim::cli {

class OutputFile;
struct Run;

/// --report
std::string reportJson(const std::vector<Run>& runs);
/// --trace, in the Trace Event Format that Perfetto opens: a process for each device, a thread for each engine.
void writeTrace(OutputFile& file, const std::vector<Run>& runs);
/// `show --format json`, which is also a topology file.
std::string topologyJson(const topology::Topology& machine);

std::string validUtf8(std::string_view bytes);

} // namespace zesim::cli
