#pragma once

#include "mockdriver/base/rule.h"
#include "mockdriver/model/objects/links.h"

namespace zesim::model {

using base::Rule;

struct Allocation;

/// The rule broken by using a route that does not work. A program that believed the driver gets only a warning.
inline Rule ruleForUsing(const Route& route) {
  return route.claimed ? Rule::LinkRefused : Rule::PeerUnreachable;
}

/// A mistake, in one sentence from the code that met it, and the things involved. The checker makes a finding of it:
/// it describes those things and their places, and counts repeats.
struct Misuse {
  Rule rule{};
  /// A sentence without a full stop. Misuses from one place whose messages differ only in digits have one cause.
  std::string message;
  const Allocation* memory = nullptr;
  const Object* object = nullptr;
  std::optional<Direction> direction;
  const Command* pending = nullptr; ///< work that is affected
  std::vector<base::Note> notes;
  std::vector<std::pair<std::string, Site>> sites; ///< further places, each under its label
  std::string hint;
  std::optional<Site> at;      ///< the call at fault, if it is not the current one
  bool isHousekeeping = false; ///< harmless, and not reported where a SYCL program's runtime does it by itself
  std::string kernel;          ///< the name of the one at fault
  std::string source;          ///< "/folder/scale.cpp:39", for a fault in a kernel that has debug information
  std::string abandoned;       ///< "kernel k on gpu0", if the mistake ends a launch; a suppression does not hide that
};

/// The result of most refusals.
inline constexpr ze_result_t invalid = ZE_RESULT_ERROR_INVALID_ARGUMENT;

/// Ends the current call with a result code. The boundary wrapper catches it.
struct Refusal {
  ze_result_t result;
};

} // namespace zesim::model
