#include "cli/crowding.h"

#include "mockdriver/node/ledger.h"
#include "mockdriver/report/suppressions.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

namespace zesim::cli {
namespace {

using topology::CardIndex;

std::string tileName(const topology::Card& card, uint32_t tile) {
  return card.properties.tiles > 1 ? fmt::format("{}.{}", card.name, tile) : card.name;
}

/// Tiles that could have taken the work. A mask over the whole run is the user's choice; one that a launcher gives to
/// each rank may be the mistake.
std::vector<std::string> idleTilesLike(const topology::Card& crowded, const topology::Topology& machine,
                                       const node::Ledger& ledger, bool runIsMasked) {
  std::vector<std::string> idle;
  for (CardIndex index = 0; index < machine.cards.size(); ++index) {
    const topology::Card& card = machine.cards[index];
    for (uint32_t tile = 0; card.model == crowded.model && tile < card.properties.tiles; ++tile)
      if (!ledger.hasWorked(index, tile) && (!runIsMasked || ledger.hadContext(index, tile)))
        idle.push_back(tileName(card, tile));
  }
  return idle;
}

bool isSuppressed(const report::Finding& finding, const std::string& file, std::set<size_t>& used) {
  if (file.empty())
    return false;
  const std::vector<size_t> matches = findMatches(report::loadSuppressions(file), finding.rule, finding.functions);
  used.insert(matches.begin(), matches.end());
  return !matches.empty();
}

void judge(const node::Ledger& ledger, const topology::Topology& machine, const report::Options& options,
           report::RunRecord& record) {
  for (const auto& [place, tenants] : ledger.crowds()) {
    const topology::Card& card = machine.cards.at(place.card);
    const std::vector<std::string> idle = idleTilesLike(card, machine, ledger, !options.affinityMask.empty());
    if (idle.empty())
      continue;
    const std::string device = std::has_single_bit(place.mask)
                                   ? tileName(card, static_cast<uint32_t>(std::countr_zero(place.mask)))
                                   : card.name;
    report::Finding finding{
        .rule = report::Rule::Suspicious,
        .message = fmt::format("{} processes crowd {} with all their work, while other devices stay idle",
                               tenants.size(), device),
        .notes = {{"idle", fmt::format("{}", fmt::join(idle, ", "))},
                  {"hint", "choose each rank's device by its local rank, or give it a ZE_AFFINITY_MASK of its own; "
                           "for unrelated tests, use `zesim run --isolate`"}},
        .cause = "crowding|" + device};
    for (const node::Tenant& tenant : tenants) {
      const auto known = std::ranges::find(record.processes, tenant.pid,
                                           [](const report::ProcessRecord& each) { return each.process.pid; });
      if (known != record.processes.end())
        finding.processes.push_back(known->process);
    }
    if (!isSuppressed(finding, options.suppressionFile, record.suppressionsUsed))
      record.findings.push_back(std::move(finding));
  }
}

} // namespace

void findCrowding(const topology::Topology& machine, const report::Options& options, report::RunRecord& record) {
  if (options.isolated || record.processes.size() < 2)
    return;
  std::optional<node::Ledger> ledger;
  try {
    ledger.emplace(machine, report::ledgerFile(options));
  } catch (const std::runtime_error&) {
    return; // the program has cleared the run's folder, and nothing is left to judge
  }
  judge(*ledger, machine, options, record);
}

} // namespace zesim::cli
