#include "mockdriver/report/journal_writer.h"

#include <atomic>

namespace zesim::report {
namespace {

using journal::Kind;

void put(std::string& out, uint64_t number) {
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void put(std::string& out, std::string_view text) {
  put(out, text.size());
  out += text;
}

void put(std::string& out, const Note& note) {
  put(out, note.label);
  put(out, note.text);
}

void put(std::string& out, const host::Process& process) {
  for (const uint64_t number : {uint64_t{process.rank.has_value()}, process.rank.value_or(0), process.pid})
    put(out, number);
  put(out, process.program);
}

template <class Item>
void put(std::string& out, const std::vector<Item>& items) {
  put(out, items.size());
  for (const Item& item : items)
    put(out, item);
}

template <class... Fields>
std::string encode(const Fields&... fields) {
  std::string out;
  (put(out, fields), ...);
  return out;
}

} // namespace

bool JournalWriter::timeIsUp() const {
  return std::atomic_ref(file_.header().timeIsUp).load(std::memory_order_relaxed) != 0;
}

void JournalWriter::setExplaining(bool explaining) {
  const std::atomic_ref count(file_.header().explaining);
  explaining ? ++count : --count;
}

bool JournalWriter::isLog(uint64_t device, uint64_t inode) const {
  return file_.header().logDevice == device && file_.header().logInode == inode;
}

bool JournalWriter::isFirstToShow(std::string_view cause) {
  constexpr size_t mostProbes = 16;
  const std::span causes(file_.header().causes);
  const uint64_t hash = std::hash<std::string_view>()(cause) | uint64_t{1} << 63;
  for (size_t probe = 0; probe < mostProbes; ++probe) {
    uint64_t there = 0;
    if (std::atomic_ref(causes[(hash + probe) % causes.size()]).compare_exchange_strong(there, hash))
      return true;
    if (there == hash)
      break;
  }
  return false;
}

void JournalWriter::shown(size_t position) {
  file_.record(position).shown = 1;
}

std::optional<size_t> JournalWriter::finding(const Finding& finding) {
  return file_.append(Kind::Finding,
                      encode(static_cast<uint64_t>(finding.rule), finding.message, finding.notes, finding.functions,
                             finding.sources, finding.cause, finding.tests, finding.processes.at(0)),
                      finding.count);
}

void JournalWriter::repeated(size_t position) {
  ++file_.record(position).count;
}

void JournalWriter::repeatedIn(size_t position, std::string_view test) {
  file_.append(Kind::Test, encode(position, test));
}

std::optional<size_t> JournalWriter::waits(std::string_view text) {
  return file_.append(Kind::Waits, encode(text));
}

void JournalWriter::started(std::string_view machine) {
  file_.append(Kind::Started, encode(host::thisProcess(), machine));
}

void JournalWriter::ctest(const CtestClue& clue) {
  file_.append(Kind::Ctest, encode(clue.log, clue.command));
}

bool JournalWriter::failure(std::string_view message) {
  journal::State& state = file_.state();
  uint64_t none = 0;
  const uint64_t size = std::min(message.size(), sizeof state.failure);
  if (!std::atomic_ref(state.failureSize).compare_exchange_strong(none, size))
    return false;
  message.copy(state.failure, size);
  return file_.hasProcess();
}

void JournalWriter::suppressed(size_t entry) {
  file_.append(Kind::Suppressed, encode(entry));
}

void JournalWriter::faultFired(Function function, uint64_t nth) {
  file_.append(Kind::FaultFired, encode(static_cast<uint64_t>(function), nth));
}

void JournalWriter::callSite(Function function, uint64_t nth, std::string_view key, std::string_view where,
                             std::span<const std::string> callers) {
  file_.append(Kind::CallSite,
               encode(static_cast<uint64_t>(function), nth, key, where, std::vector(callers.begin(), callers.end())));
}

void JournalWriter::slice(const TraceSlice& slice) {
  file_.append(Kind::Slice, encode(slice.id, slice.device, slice.engine, slice.name, slice.detail, slice.startNs,
                                   slice.durationNs, slice.waitedFor));
}

void JournalWriter::memory(std::string_view device, uint64_t timeNs, uint64_t bytesInUse) {
  file_.append(Kind::Memory, encode(device, timeNs, bytesInUse));
}

} // namespace zesim::report
