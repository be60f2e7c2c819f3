#include "mockdriver/kernel/kernel.h"

#include "mockdriver/kernel/compiler_at_work.h"
#include "mockdriver/kernel/jit/cache.h"
#include "mockdriver/kernel/jit/compiler.h"
#include "mockdriver/kernel/jit/loader.h"
#include "mockdriver/kernel/names.h"
#include "mockdriver/kernel/run/launcher.h"

#include <algorithm>
#include <mutex>

namespace zesim::kernel {
namespace {

using Clock = std::chrono::steady_clock;
/// A guess at how long optimised code takes to compile.
constexpr Clock::duration leastTimeToOptimise = std::chrono::milliseconds(50),
                          timeToOptimiseASite = std::chrono::milliseconds(1);

class CompiledKernel final : public Kernel {
public:
  CompiledKernel(std::shared_ptr<const Program> program, KernelPlan plan, std::string cacheDirectory)
      : program_(std::move(program)), plan_(std::move(plan)), cacheDirectory_(std::move(cacheDirectory)) {
    data_.info = &plan_.info;
    for (const Symbol& variable : plan_.variables) {
      const Window* window = program_->findVariable(variable);
      data_.variables.push_back(window != nullptr ? window->begin : 0);
    }
    for (const Symbol& local : plan_.locals)
      data_.locals.push_back(
          {local.unit != nullptr ? readableName(local.unit->name(local.id)) : "that slm_init declares",
           plan_.sizeOfLocal(data_.locals.size())});
    for (const std::shared_ptr<Part>& part : program_->parts())
      data_.constants.push_back(&part->constants);
  }

  const KernelInfo& info() const override { return plan_.info; }

  const KernelPlan& plan() const { return plan_; }

  bool isCompiled(Extent groupSize, Checks checks) const override {
    return find(variantFor(groupSize, checks)) != nullptr;
  }

  void compile(Extent groupSize, Checks checks) override { compiledFor(variantFor(groupSize, checks)); }

  std::span<const FollowedPointer> followedPointers(Extent groupSize, Checks checks) const override {
    const Compiled* compiled = find(variantFor(groupSize, checks));
    return compiled != nullptr ? compiled->loaded->code().followedPointers : std::span<const FollowedPointer>();
  }

  Pace pace(Extent groupSize, Checks checks) const override {
    const Compiled* compiled = find(variantFor(groupSize, checks));
    if (compiled == nullptr)
      return {};
    const Code& code = compiled->loaded->code();
    return {code.polls, code.hasLoops ? std::nullopt : std::optional(code.cost)};
  }

  Outcome launch(const Launch& launch) override {
    const Compiled& first = compiledFor(variantFor(launch.groupSize, launch.checks));
    if (!first.loaded->code().isQuick)
      return run(executableOf(first), launch, nullptr);
    Variant hot = first.variant;
    hot.isHot = true;
    const Clock::time_point start = Clock::now();
    const Clock::duration allowed =
        timeToOptimiseASite * static_cast<int64_t>(first.loaded->code().sites.size()) + leastTimeToOptimise;
    const Upgrade upgrade{start + allowed - first.spent.load(), [&] { return executableOf(compiledFor(hot)); }};
    if (upgrade.due <= start)
      return run(upgrade.compile(), launch, nullptr);
    Outcome outcome = run(executableOf(first), launch, &upgrade);
    first.spent = first.spent.load() + (Clock::now() - start); // a rare lost update only delays the upgrade
    return outcome;
  }

private:
  struct Compiled {
    Variant variant;
    std::shared_ptr<const LoadedCode> loaded;
    std::unique_ptr<Compiled> older;
    mutable std::atomic<Clock::duration> spent{}; ///< in launches, if the code is quick
  };

  Executable executableOf(const Compiled& compiled) const {
    return {data_, compiled.loaded->code(), compiled.variant, compiled.loaded->pass()};
  }

  Variant variantFor(Extent groupSize, Checks checks) const {
    const uint32_t row = groupSize[0], items = row * groupSize[1] * groupSize[2];
    uint32_t width = row >= 16 ? 16U : (row >= 4 ? 8U : 1U);
    if (plan_.usesSubGroups)
      width = plan_.info.subGroupSize;
    else if (checks.has(Check::Strict) && row >= 32) // each access is a call, whatever its width
      width = 32;
    const bool wrapsRows = plan_.usesSubGroups && row % width != 0 && items > row;
    return {width, wrapsRows, (wrapsRows ? items : row) % width == 0, checks};
  }

  const Compiled* find(Variant variant) const {
    const Compiled* compiled = newest_;
    while (compiled != nullptr && compiled->variant != variant)
      compiled = compiled->older.get();
    return compiled;
  }

  const Compiled& compiledFor(Variant variant) {
    if (const Compiled* compiled = find(variant))
      return *compiled;
    const CompilerAtWork atWork;
    const std::lock_guard lock(mutex_);
    if (const Compiled* compiled = find(variant))
      return *compiled;

    std::string identity = fmt::format("{} {} {} {} {} {} {} {}", plan_.info.name, plan_.info.subGroupSize,
                                       variant.width, variant.wrapsRows, variant.fullBatches, variant.isHot,
                                       variant.checks.bits, program_->partOf(plan_.entry).digest);
    for (const Symbol& function : plan_.functions) // the device decides which of the indirect callees are among them
      identity += " " + std::to_string(function.id);
    for (const std::shared_ptr<const Exporters>& layer : program_->layers()) {
      identity += "\n";
      for (const std::shared_ptr<Part>& part : layer->parts)
        identity += part->digest + ",";
    }
    auto compiled = std::make_unique<Compiled>();
    compiled->variant = variant;
    compiled->loaded = load(variant, identity);
    compiled->older = std::move(compiled_);
    compiled_ = std::move(compiled);
    newest_ = compiled_.get();
    return *compiled_;
  }

  std::shared_ptr<const LoadedCode> load(Variant variant, const std::string& identity) const {
    if (cacheDirectory_.empty())
      return loadOrRecall(identity, [&] { return compileOrExplain(variant); });
    const CacheEntry entry(cacheDirectory_, identity);
    std::optional<Code> code = entry.read();
    if (!code) {
      code = compileOrExplain(variant);
      entry.write(*code);
    }
    return std::make_shared<LoadedCode>(std::move(*code));
  }

  Code compileOrExplain(Variant variant) const {
    try {
      return kernel::compile(plan_, variant);
    } catch (const BuildError& error) {
      const char* verb =
          error.kind() == BuildError::Kind::Unsupported ? "uses" : "does not fit what it is linked with:";
      throw BuildError(error.kind(), fmt::format("kernel {} {} {}", plan_.info.readableName, verb, error.what()));
    }
  }

  const std::shared_ptr<const Program> program_;
  const KernelPlan plan_;
  const std::string cacheDirectory_;
  KernelData data_;
  std::mutex mutex_; ///< guards compiled_, and is held while compiling
  std::unique_ptr<Compiled> compiled_;
  std::atomic<const Compiled*> newest_ = nullptr; ///< compiled_, for readers that do not wait for a compilation
};

} // namespace

std::shared_ptr<Kernel> makeKernel(std::shared_ptr<const Program> program, KernelPlan plan,
                                   std::string cacheDirectory) {
  return std::make_shared<CompiledKernel>(std::move(program), std::move(plan), std::move(cacheDirectory));
}

bool uses(const Kernel& kernel, const Part& part) {
  const KernelPlan& plan = static_cast<const CompiledKernel&>(kernel).plan();
  return std::ranges::any_of(plan.definitions, [&](const auto& import) { return import.second.unit == &part.unit; }) ||
         std::ranges::count(plan.functions, &part.unit, &Symbol::unit) != 0;
}

} // namespace zesim::kernel
