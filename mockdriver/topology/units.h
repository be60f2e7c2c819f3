#pragma once

#include <cstdint>
#include <string>
#include <string_view>

/// Numbers and quantities as people write them. The parsers throw InputError with the cause alone, and no place.
namespace zesim::topology {

/// A whole number, decimal or 0x hexadecimal, within the bounds.
uint64_t parseNumber(std::string_view text, uint64_t least = 0, uint64_t most = UINT64_MAX);
/// true, yes, on or 1; false, no, off or 0.
bool parseBoolean(std::string_view text);

/// "16 GiB", "1.5gib", "4 MB", "100 bytes".
uint64_t parseBytes(std::string_view text);
/// "26 GB/s", in bytes per second.
uint64_t parseBandwidth(std::string_view text);
/// "7 us", in nanoseconds.
uint64_t parseDuration(std::string_view text);

/// These are exact: the parsers read them back to the same value. For sizes there is zesim::formatBytes.
std::string formatBandwidth(uint64_t bytesPerSecond);
std::string formatDuration(uint64_t nanoseconds);

} // namespace zesim::topology
