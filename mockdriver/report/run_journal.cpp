#include "mockdriver/report/run_journal.h"

#include "mockdriver/report/journal_format.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace zesim::report {
namespace {

namespace fs = std::filesystem;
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

Finding readFinding(Fields& fields, uint64_t count) {
  Finding finding{.rule = fields.member<Rule>(base::ruleCount), .message = fields.text(), .cause = fields.text()};
  for (uint64_t left = fields.number(); left > 0; --left)
    finding.notes.push_back({fields.text(), fields.text()});
  for (uint64_t left = fields.number(); left > 0; --left)
    finding.functions.push_back(fields.text());
  finding.count = count;
  return finding;
}

CallSite readCallSite(Fields& fields) {
  CallSite site{fields.member<Function>(functionCount), fields.number(), fields.text()};
  for (uint64_t left = fields.number(); left > 0; --left)
    site.callers.push_back(fields.text());
  return site;
}

TraceSlice readSlice(Fields& fields) {
  TraceSlice slice{fields.number(), fields.text(),   fields.text(),  fields.text(),
                   fields.text(),   fields.number(), fields.number()};
  for (uint64_t left = fields.number(); left > 0; --left)
    slice.waitedFor.push_back(fields.number());
  return slice;
}

class Merger {
public:
  void addFile(const fs::path& path) {
    std::string bytes(fs::file_size(path), '\0');
    std::ifstream(path, std::ios::binary).read(bytes.data(), static_cast<std::streamsize>(bytes.size()));
    process_.reset();
    try {
      addJournal(Fields(bytes));
    } catch (const Damaged&) {
      addFailure("the program overwrote part of the simulator's journal, so findings may be missing");
    }
    if (process_)
      record_.processes.push_back(std::move(*process_));
  }

  RunRecord finish() { return std::move(record_); }

private:
  void addJournal(Fields file) {
    // A process can be killed while it creates its journal.
    if (file.left() < sizeof(uint64_t) || Fields(file).number() == 0)
      return;
    if (Fields(file).number() != journal::magic)
      return addFailure("the program loaded a libze_sim.so from another build of zesim");
    const auto header = file.plain<journal::Header>();
    if (header.failureSize > sizeof header.failure)
      throw Damaged();
    if (header.failureSize != 0)
      addFailure({header.failure, header.failureSize});
    if (header.incomplete != 0)
      addFailure("the temporary directory ran out of space, so findings may be missing");
    for (size_t i = 0; i < functionCount; ++i)
      if (header.calls[i] != 0)
        record_.calls[static_cast<Function>(i)] += header.calls[i];

    while (file.left() >= sizeof(journal::RecordHeader)) {
      const auto record = file.plain<journal::RecordHeader>();
      if (record.size == 0)
        break;
      addRecord(record, Fields(file.take(record.size - sizeof record)));
    }
  }

  void addRecord(const journal::RecordHeader& record, Fields fields) {
    switch (record.kind) {
    case Kind::Started:
      process_ = {.program = fields.text()};
      return;
    case Kind::Finding:
      return addFinding(readFinding(fields, record.count));
    case Kind::Suppressed:
      record_.suppressionsUsed.insert(fields.number());
      return;
    case Kind::FaultFired:
      record_.faultsFired.insert({fields.member<Function>(functionCount), fields.number()});
      return;
    case Kind::CallSite:
      return addCallSite(readCallSite(fields));
    case Kind::Slice:
      return process().slices.push_back(readSlice(fields));
    case Kind::Memory:
      return process().memory.push_back({fields.text(), fields.number(), fields.number()});
    }
    throw Damaged();
  }

  ProcessRecord& process() {
    if (!process_)
      throw Damaged();
    return *process_;
  }

  void addFailure(const std::string& message) {
    if (std::ranges::count(record_.failures, message) == 0)
      record_.failures.push_back(message);
  }

  void addFinding(Finding finding) {
    const auto [known, isNew] = causes_.emplace(
        std::pair{finding.rule, finding.cause.empty() ? finding.message : finding.cause}, record_.findings.size());
    if (isNew)
      record_.findings.push_back(std::move(finding));
    else
      record_.findings[known->second].count += finding.count;
  }

  void addCallSite(CallSite site) {
    if (places_.emplace(site.function, site.where, site.callers).second)
      record_.callSites.push_back(std::move(site));
  }

  RunRecord record_;
  std::optional<ProcessRecord> process_;                  ///< of the file being read
  std::map<std::pair<Rule, std::string>, size_t> causes_; ///< positions in record_.findings
  std::set<std::tuple<Function, std::string, std::vector<std::string>>> places_;
};

} // namespace

RunJournal::RunJournal() {
  const fs::path control = fs::path(directory()) / journal::controlFile;
  std::ofstream(control).close();
  control_ = std::make_unique<host::MappedFile>(control, 1);
}

RunJournal::~RunJournal() = default;

void RunJournal::announceTimeUp() {
  __atomic_store_n(control_->data(), 1, __ATOMIC_RELAXED);
}

RunRecord RunJournal::read() const {
  std::set<fs::path> files;
  for (const fs::directory_entry& entry : fs::directory_iterator(directory()))
    if (entry.path().filename().string().starts_with(journal::filePrefix))
      files.insert(entry.path());
  Merger merger;
  for (const fs::path& file : files)
    merger.addFile(file);
  return merger.finish();
}

} // namespace zesim::report
