#include "cli/formats/sarif.h"

#include "cli/formats/json.h"

#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>

namespace zesim::cli {
namespace {

using std::filesystem::path;

path topOfRepository(const path& folder) {
  std::error_code ignored;
  for (path above = folder; above != above.parent_path(); above = above.parent_path())
    if (exists(above / ".git", ignored))
      return above;
  return folder;
}

std::string uriOf(const path& file) {
  std::string uri;
  for (const char c : file.native())
    if (std::isalnum(static_cast<unsigned char>(c)) != 0 || std::string_view("/-._~").find(c) != std::string_view::npos)
      uri += c;
    else
      uri += fmt::format("%{:02X}", static_cast<unsigned char>(c));
  return uri;
}

/// In a message, brackets make links and braces make placeholders.
Json message(std::string_view text) {
  std::string plain;
  for (const char c : text) {
    if (c == '[' || c == ']' || c == '\\')
      plain += '\\';
    else if (c == '{' || c == '}')
      plain += c;
    plain += c;
  }
  return {{"text", plain}};
}

struct Place {
  /// In the order in which they suit a pull request. A dependency or a build can lie in the repository's folder.
  enum class Home { Repository, ItsFolder, Elsewhere };

  path file; ///< from the top of the repository, unless it is elsewhere
  uint64_t line;
  Home home;

  bool operator==(const Place&) const = default;

  Json json() const {
    const Json artifact = home == Home::Elsewhere ? Json{{"uri", "file://" + uriOf(file)}}
                                                  : Json{{"uri", uriOf(file)}, {"uriBaseId", "SRCROOT"}};
    return {{"physicalLocation", {{"artifactLocation", artifact}, {"region", {{"startLine", line}}}}}};
  }
};

class Locations {
public:
  explicit Locations(const path& folder) : folder_(folder), top_(topOfRepository(folder)) {}

  /// The innermost line in the repository comes first. Tools refuse a result with no line, so the program's first
  /// stands in.
  Json of(const report::Finding& finding, const std::string& program) const {
    std::vector<Place> places;
    for (const std::string& source : finding.sources) {
      const size_t colon = source.rfind(':');
      if (Place place = placeOf(source.substr(0, colon), std::max(std::stoull(source.substr(colon + 1)), 1ULL));
          std::ranges::find(places, place) == places.end())
        places.push_back(std::move(place));
    }
    if (places.empty())
      places.push_back(placeOf(program, 1));
    const auto best = std::ranges::min_element(places, {}, &Place::home);
    std::rotate(places.begin(), best, best + 1);
    Json all = Json::array();
    for (const Place& place : places)
      all.push_back(place.json());
    return all;
  }

  Json bases() const { return {{"SRCROOT", {{"uri", "file://" + uriOf(top_ / "")}}}}; }

private:
  Place placeOf(const path& file, uint64_t line) const {
    std::error_code unreadable;
    // -ffile-prefix-map leaves paths that start at the top.
    const path named = (exists(folder_ / file, unreadable) ? folder_ : top_) / file;
    const path resolved = weakly_canonical(named, unreadable);
    const path whole = unreadable ? named.lexically_normal() : resolved;
    const path inside = whole.lexically_relative(top_);
    if (inside.empty() || *inside.begin() == "..")
      return {whole, line, Place::Home::Elsewhere};
    return {inside, line, isOwnSource(inside) ? Place::Home::Repository : Place::Home::ItsFolder};
  }

  /// Whether it exists, and is in no submodule, build folder or conda environment.
  bool isOwnSource(const path& inside) const {
    std::error_code ignored;
    for (path above = inside.parent_path(); !above.empty(); above = above.parent_path())
      for (const char* mark : {".git", "CMakeCache.txt", "conda-meta"})
        if (exists(top_ / above / mark, ignored))
          return false;
    return exists(top_ / inside, ignored);
  }

  path folder_, top_;
};

struct Result {
  const report::Finding* finding;
  std::vector<std::string> machines;
  uint64_t count = 0;
};

std::vector<Result> resultsOf(const std::vector<Run>& runs) {
  std::vector<Result> results;
  std::map<std::string_view, size_t> byCause;
  for (const Run& run : runs)
    for (const report::Finding& finding : run.record.findings) {
      const auto [known, isNew] = byCause.try_emplace(finding.cause, results.size());
      Result& result = isNew ? results.emplace_back(Result{&finding}) : results[known->second];
      result.count += finding.count;
      if (std::ranges::find(result.machines, run.machine) == result.machines.end())
        result.machines.push_back(run.machine);
    }
  return results;
}

Json resultJson(const Result& result, const Json& places) {
  const report::Finding& finding = *result.finding;
  std::string text = finding.message + "\n";
  for (const report::Note& note : finding.notes)
    text += report::render(note, false);
  text += renderWho(finding, false) +
          report::render({"machine", fmt::format("{}", fmt::join(result.machines, ", "))}, false);
  return {{"ruleId", ruleName(finding.rule)},
          {"level", severityName(severityOf(finding.rule))},
          {"message", message(text)},
          {"locations", Json::array({places[0]})},
          {"relatedLocations", Json::array_t(places.begin() + 1, places.end())},
          {"occurrenceCount", result.count},
          {"properties", {{"topologies", result.machines}}}};
}

/// GitHub drops a log whose run did not succeed. Without results that is right, since it would close every alert.
Json invocationJson(const Run& run, bool hasResults) {
  Json errors = Json::array();
  for (const std::string& error : run.ownErrors)
    errors.push_back({{"level", "error"}, {"message", message(error)}});
  if (run.process.timedOut)
    errors.push_back({{"level", "error"}, {"message", message("the program timed out")}});
  return {{"executionSuccessful", errors.empty() || hasResults},
          {"exitCode", run.process.exitCode},
          {"toolExecutionNotifications", errors},
          {"properties", {{"topology", run.machine}}}};
}

} // namespace

std::string sarifJson(const std::vector<Run>& runs, const std::string& program, const path& folder) {
  const Locations locations(folder);
  Json rules = Json::array(), invocations = Json::array(), results = Json::array();
  for (const std::string_view name : report::ruleNames()) {
    const report::Rule rule = *report::parseRule(name);
    const Json summary = message(summaryOf(rule));
    rules.push_back({{"id", name},
                     {"shortDescription", summary},
                     {"fullDescription", summary},
                     {"help", message(fmt::format("See the section on {} in zesim's docs/rules.md.", name))},
                     {"defaultConfiguration", {{"level", severityName(severityOf(rule))}}}});
  }
  for (const Result& result : resultsOf(runs))
    results.push_back(resultJson(result, locations.of(*result.finding, program)));
  for (const Run& run : runs)
    invocations.push_back(invocationJson(run, !results.empty()));
  const Json run{{"tool", {{"driver", {{"name", "zesim"}, {"version", ZESIM_VERSION}, {"rules", rules}}}}},
                 {"invocations", invocations},
                 {"originalUriBaseIds", locations.bases()},
                 {"results", results}};
  return dump(
             {{"$schema", "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
              {"version", "2.1.0"},
              {"runs", Json::array({run})}},
             2) +
         "\n";
}

} // namespace zesim::cli
