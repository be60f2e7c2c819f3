#include "mockdriver/report/run_record.h"

#include "mockdriver/report/ctest.h"
#include "mockdriver/report/journal_format.h"

#include <algorithm>
#include <unordered_map>

namespace zesim::report {
namespace {

using journal::Kind;

/// The program can overwrite its journal, as it can any of its memory.
struct Damaged : std::exception {};

class Fields {
public:
  explicit Fields(std::string_view bytes) : rest_(bytes) {}

  size_t left() const { return rest_.size(); }
  std::string_view take(uint64_t size) {
    if (size > rest_.size())
      throw Damaged();
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }
  template <class Plain>
  Plain plain() {
    Plain value;
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  uint64_t number() { return plain<uint64_t>(); }
  std::string text() { return std::string(take(number())); }
  Note note() { return {text(), text()}; }
  template <class Item>
  std::vector<Item> list(Item (Fields::*item)()) {
    std::vector<Item> items;
    for (uint64_t left = number(); left > 0; --left)
      items.push_back((this->*item)());
    return items;
  }
  template <class Enum>
  Enum member(size_t members) {
    const uint64_t value = number();
    if (value >= members)
      throw Damaged();
    return static_cast<Enum>(value);
  }

private:
  std::string_view rest_;
};

host::Process readProcess(Fields& fields) {
  const bool hasRank = fields.number() != 0;
  const uint64_t rank = fields.number();
  return {hasRank ? std::optional(rank) : std::nullopt, fields.number(), fields.text()};
}

Finding readFinding(Fields& fields, uint64_t count) {
  return {.rule = fields.member<Rule>(base::ruleCount),
          .message = fields.text(),
          .notes = fields.list(&Fields::note),
          .functions = fields.list(&Fields::text),
          .sources = fields.list(&Fields::text),
          .cause = fields.text(),
          .count = count,
          .tests = fields.list(&Fields::text),
          .processes = {readProcess(fields)}};
}

TraceSlice readSlice(Fields& fields) {
  return {fields.number(), fields.text(),   fields.text(),   fields.text(),
          fields.text(),   fields.number(), fields.number(), fields.list(&Fields::number)};
}

template <class Item>
void sortAndDropRepeats(std::vector<Item>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

/// Throws Damaged if a record refers to one that is not there.
template <class Map>
auto& earlier(Map& records, uint64_t position) {
  const auto found = records.find(position);
  if (found == records.end())
    throw Damaged();
  return found->second;
}

class Merger {
public:
  void addRecords(Fields file) {
    const size_t end = sizeof(journal::Header) + file.left();
    while (file.left() != 0) {
      const size_t position = end - file.left();
      const auto record = file.plain<journal::RecordHeader>();
      addRecord(position, record, Fields(file.take(record.size - sizeof record)));
    }
  }

  void addFailure(const std::string& message) {
    if (failures_.insert(message).second)
      record_.failures.push_back(message);
  }

  RunRecord finish() {
    for (size_t i = 0; i < record_.findings.size(); ++i) {
      Finding& finding = record_.findings[i];
      sortAndDropRepeats(finding.tests);
      sortAndDropRepeats(finding.processes);
      if (const auto shown = testsShown_.find(i); shown != testsShown_.end())
        finding.shown =
            finding.processes.size() == 1 && finding.tests.size() == shown->second ? Shown::Wholly : Shown::InPart;
    }
    return std::move(record_);
  }

private:
  struct Writer {
    size_t index;      ///< in record_.processes
    std::string ctest; ///< the test that it belongs to, if any
  };

  void addRecord(size_t position, const journal::RecordHeader& record, Fields fields) {
    const auto writer = [&]() -> Writer& { return earlier(writers_, record.process); };
    const auto process = [&]() -> ProcessRecord& { return record_.processes[writer().index]; };
    switch (record.kind) {
    case Kind::Unfinished:
      return;
    case Kind::State:
      return addState(fields.plain<journal::State>());
    case Kind::Started:
      record_.processes.push_back({readProcess(fields), fields.text()});
      writers_[record.process] = {record_.processes.size() - 1};
      return;
    case Kind::Ctest:
      writer().ctest = ctestLogs_.testOf({fields.text(), fields.list(&Fields::text)}, process().process.pid);
      return;
    case Kind::Finding:
      findings_[position] = addFinding(readFinding(fields, record.count), writer(), record.shown != 0);
      return;
    case Kind::Test: {
      Finding& finding = record_.findings[earlier(findings_, fields.number())];
      return finding.tests.push_back(fields.text());
    }
    case Kind::Waits:
      return record_.waits.push_back(
          {fields.text() + (writer().ctest.empty() ? "" : render(Note{"test", writer().ctest}, false)),
           record.shown != 0});
    case Kind::Suppressed:
      record_.suppressionsUsed.insert(fields.number());
      return;
    case Kind::FaultFired:
      record_.faultsFired.insert({fields.member<Function>(functionCount), fields.number()});
      return;
    case Kind::CallSite:
      return addCallSite({fields.member<Function>(functionCount), fields.number(), fields.text(), fields.text(),
                          fields.list(&Fields::text)});
    case Kind::Slice:
      return process().slices.push_back(readSlice(fields));
    case Kind::Memory:
      return process().memory.push_back({fields.text(), fields.number(), fields.number()});
    }
    throw Damaged();
  }

  void addState(const journal::State& state) {
    if (state.failureSize > sizeof state.failure)
      throw Damaged();
    if (state.failureSize != 0)
      addFailure({state.failure, state.failureSize});
    for (size_t i = 0; i < functionCount; ++i)
      if (state.calls[i] != 0)
        record_.calls[static_cast<Function>(i)] += state.calls[i];
  }

  /// Returns its index in record_.findings.
  size_t addFinding(Finding finding, const Writer& writer, bool shown) {
    const auto [known, isNew] = causes_.emplace(
        std::pair{finding.rule, finding.cause.empty() ? finding.message : finding.cause}, record_.findings.size());
    if (shown)
      testsShown_[known->second] = finding.tests.size();
    if (!writer.ctest.empty())
      finding.tests.push_back(writer.ctest);
    if (isNew) {
      record_.findings.push_back(std::move(finding));
    } else {
      Finding& first = record_.findings[known->second];
      first.count += finding.count;
      std::ranges::move(finding.tests, std::back_inserter(first.tests));
      first.processes.push_back(std::move(finding.processes[0]));
    }
    return known->second;
  }

  void addCallSite(CallSite site) {
    if (places_.insert(site.identity()).second)
      record_.callSites.push_back(std::move(site));
  }

  RunRecord record_;
  std::unordered_map<uint64_t, Writer> writers_;          ///< by the position of their State
  std::unordered_map<uint64_t, size_t> findings_;         ///< indices in record_.findings, by position
  std::map<std::pair<Rule, std::string>, size_t> causes_; ///< likewise by cause
  std::unordered_map<size_t, size_t> testsShown_;         ///< how many the log names, for the findings that it has
  std::set<decltype(CallSite().identity())> places_;
  std::set<std::string> failures_;
  CtestLogs ctestLogs_;
};

} // namespace

RunRecord mergeRecords(std::string_view records, const std::vector<std::string>& failures) {
  Merger merger;
  for (const std::string& failure : failures)
    merger.addFailure(failure);
  try {
    merger.addRecords(Fields(records));
  } catch (const Damaged&) {
    merger.addFailure(damagedJournal);
  }
  return merger.finish();
}

} // namespace zesim::report
