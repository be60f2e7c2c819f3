#pragma once

#include "proof/oracle/profile.h"
#include "proof/steps/violation.h"

namespace zesim::proof {

/// A known fault that is not to fail a run. It covers a violation only if all that it says is true of that.
struct Waiver {
  std::vector<std::pair<Invariant, std::string>> symptoms; ///< any one of them
  std::vector<size_t> actions;                             ///< likewise; empty: any step
  Conditions when;                                         ///< all of them
  std::vector<std::string> adapters, releases;             ///< empty: any
  std::string reason;
  std::string place; ///< "file:line"

  bool concerns(const Profile& profile) const;
  bool covers(const Failure& failure) const;
  bool operator==(const Waiver&) const = default;
};

inline constexpr size_t mostWaivers = 1000;

/// Reads YAML text that messages will call `file`. Throws topology::InputError.
std::vector<Waiver> parseWaivers(std::string_view text, const std::string& file);

/// The faults of the releases that Intel has shipped.
std::vector<Waiver> knownWaivers();

/// A waiver on one line that covers the failure and little else, with an empty reason.
std::string suggestWaiver(const Failure& failure, const Profile& profile);

/// "no-link, 2d"
std::string describe(const Conditions& conditions);

/// Whether two failures are one fault, as far as can be told: the second has the first's symptom in the same kind of
/// step, under all the first's conditions and perhaps more.
bool subsumes(const Failure& general, const Failure& special);

} // namespace zesim::proof
