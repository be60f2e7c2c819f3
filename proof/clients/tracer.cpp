// The tap's other feed: the Level Zero loader's tracing layer.

#include "proof/clients/tap.h"

#include <level_zero/layers/zel_tracing_api.h>

namespace zesim::proof {
namespace {

/// Every function's callback has this form, with a structure of its own that holds the addresses of the arguments.
/// `returned` is the register that holds a result code, or the handle that zeDriverGetDefaultContext gives.
using Callback = void (*)(void* const* arguments, uintptr_t returned, void* tracerData, void** callData);
enum class When : uint32_t { Prologue, Epilogue };
using Register = ze_result_t (*)(zel_tracer_handle_t, When, Callback);

} // namespace

template <Function function>
struct Tap::Tracer {
  static void enter(Arguments arguments, uintptr_t /*returned*/, void* /*tracerData*/, void** injected) {
    const std::optional<ze_result_t> fault = live_ ? live_->enter(function, arguments) : std::nullopt;
    *injected = fault ? live_ : nullptr;
    if (fault)
      live_->failNextCall_(function, *fault);
  }

  static void leave(Arguments arguments, uintptr_t returned, void* /*tracerData*/, void** injected) {
    const ze_result_t result = function != Function::zeDriverGetDefaultContext ? static_cast<ze_result_t>(returned)
                               : returned != 0                                 ? ZE_RESULT_SUCCESS
                                                                               : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    if (live_)
      live_->leave(function, arguments, result, *injected != nullptr);
  }
};

void Tap::trace(const std::function<void*(const char* name)>& find, FailNextCall failNextCall) {
  failNextCall_ = std::move(failNextCall);
  const auto create = reinterpret_cast<decltype(&zelTracerCreate)>(find("zelTracerCreate"));
  const auto setEnabled = reinterpret_cast<decltype(&zelTracerSetEnabled)>(find("zelTracerSetEnabled"));
  const zel_tracer_desc_t description{.stype = ZEL_STRUCTURE_TYPE_TRACER_EXP_DESC, .pUserData = this};
  zel_tracer_handle_t tracer = nullptr;
  if (!create || !setEnabled || create(&description, &tracer) != ZE_RESULT_SUCCESS)
    throw SetupError("the Level Zero loader has no working tracing layer (libze_tracing_layer.so.1)");

  // Only the core functions, whose names begin with ze and a capital, can be traced.
#define ZESIM_FUNCTION(name)                                                                                           \
  if constexpr (#name[2] <= 'Z')                                                                                       \
    watch(#name, &Tracer<Function::name>::enter, &Tracer<Function::name>::leave);
  const auto watch = [&](std::string_view name, Callback enter, Callback leave) {
    if (const auto add = reinterpret_cast<Register>(
            find(("zelTracer" + std::string(name.substr(2)) + "RegisterCallback").c_str()))) {
      add(tracer, When::Prologue, enter);
      add(tracer, When::Epilogue, leave);
    }
  };
#include "support/ze_all_functions.inc"
#undef ZESIM_FUNCTION
  setEnabled(tracer, 1);
}

} // namespace zesim::proof
