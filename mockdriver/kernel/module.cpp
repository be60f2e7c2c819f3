#include "mockdriver/kernel/compiler_at_work.h"
#include "mockdriver/kernel/jit/loader.h"
#include "mockdriver/kernel/kernel.h"
#include "mockdriver/kernel/native/containers.h"
#include "mockdriver/kernel/records.h"
#include "mockdriver/kernel/run/thread_pool.h"
#include "mockdriver/kernel/source/opencl_c.h"

#include <algorithm>
#include <deque>
#include <utility>

namespace zesim::kernel {
namespace {

constexpr std::string_view nativeMagic = "zesim module 1\n";

struct Specialisation {
  uint64_t id;
  uint64_t value;
};

class LinkedModule final : public Module {
public:
  LinkedModule(std::span<const Source> sources, Target target) : target_(std::move(target)) {
    for (const Source& source : sources)
      parts_.push_back(std::make_shared<Part>(source));
    program_ = std::make_shared<Program>(Program::Layers{std::make_shared<Exporters>(parts_)});
    for (const std::shared_ptr<Part>& part : parts_) {
      for (const spirv::EntryPoint& entry : part->unit.entryPoints())
        if (entries_.try_emplace(entry.name, part.get(), &entry).second)
          kernelNames_.push_back(entry.name);
      describeVariables(*part);
    }
    requireRunnableKernel();
  }

  const std::vector<std::string>& kernelNames() const override { return kernelNames_; }
  const std::vector<Variable>& variables() const override { return variables_; }

  void place(std::span<const Window> windows) override {
    auto next = windows.begin();
    for (const std::shared_ptr<Part>& part : parts_)
      for (const auto& [id, variable] : part->unit.variables())
        if (variable.kind == spirv::GlobalVariable::Kind::Device)
          part->variables[id] = *next++;
    shareRepeatedDefinitions();
    for (const std::shared_ptr<Part>& part : parts_)
      initialiseVariables(*program_, *part);
  }

  std::optional<uint64_t> functionId(const std::string& name) const override {
    const auto& own = program_->layers().front()->exports;
    const auto found = own.find(name);
    if (found == own.end() || !found->second.unit->functions().contains(found->second.id))
      return std::nullopt;
    return found->second.unit->functionId(found->second.id);
  }

  std::vector<std::string> exports() const override {
    return linkNames([](const Part& part, spirv::Id id) { return part.unit.decorations(id).exported(); });
  }

  std::vector<std::string> imports() const override {
    const Program alone({program_->layers().front()});
    return missingFrom(alone);
  }

  std::vector<std::string> unresolved() const override { return missingFrom(*program_); }

  void link(std::span<Module* const> modules) override {
    std::set<const void*> seen; // lists of parts, and parts
    std::vector<std::shared_ptr<Part>> parts;
    for (const Module* module : modules)
      if (const Program& program = *static_cast<const LinkedModule*>(module)->program_;
          seen.insert(&program.parts()).second)
        std::ranges::copy_if(program.parts(), std::back_inserter(parts),
                             [&](const std::shared_ptr<Part>& part) { return seen.insert(part.get()).second; });
    const auto all = std::make_shared<const Exporters>(std::move(parts));
    for (Module* module : modules)
      static_cast<LinkedModule*>(module)->addLayer(all);
  }

  std::shared_ptr<Kernel> kernel(const std::string& name) override {
    const auto entry = entries_.find(name);
    if (entry == entries_.end())
      return nullptr;
    std::shared_ptr<Kernel>& kernel = kernels_[name];
    if (kernel == nullptr) {
      KernelPlan plan = planKernel(*program_, *entry->second.first, *entry->second.second, target_);
      kernel = makeKernel(program_, std::move(plan), target_.cacheDirectory);
    }
    return kernel;
  }

  bool isUsedBy(const Kernel& kernel) const override {
    return std::ranges::any_of(parts_, [&](const std::shared_ptr<Part>& part) { return uses(kernel, *part); });
  }

  std::vector<std::byte> nativeBinary() const override {
    RecordWriter writer;
    for (const std::shared_ptr<Part>& part : parts_) {
      writer.text(asText(part->spirv));
      writer.value(uint64_t{part->unit.specialisations().size()});
      for (const auto& [id, value] : part->unit.specialisations())
        writer.value(Specialisation{id, value});
    }
    const std::string sealed = writer.seal(nativeMagic);
    const std::span<const std::byte> bytes = std::as_bytes(std::span(sealed));
    return {bytes.begin(), bytes.end()};
  }

private:
  /// Several parts may define one exported variable, as they do an inline one. All use the first definition.
  void shareRepeatedDefinitions() {
    for (const std::shared_ptr<Part>& part : parts_)
      for (auto& [id, window] : part->variables)
        if (const spirv::Decorations& decorations = part->unit.decorations(id); decorations.exported()) {
          const Symbol first = *program_->findExport(decorations.linkName);
          const Window* shared = first.unit->variables().contains(first.id) ? program_->findVariable(first) : nullptr;
          if (shared != nullptr && shared->end - shared->begin == window.end - window.begin)
            window = *shared;
        }
  }

  void describeVariables(const Part& part) {
    for (const auto& [id, variable] : part.unit.variables()) {
      if (variable.kind != spirv::GlobalVariable::Kind::Device)
        continue;
      const spirv::Decorations& decorations = part.unit.decorations(id);
      Variable described{.size = variable.type->size,
                         .alignment = std::max(variable.type->alignment, decorations.alignment)};
      for (const std::string& name : {decorations.hostName, decorations.linkName, part.unit.name(id)})
        if (!name.empty())
          described.names.push_back(name);
      variables_.push_back(std::move(described));
    }
  }

  /// A kernel that cannot run fails when it is created, so that it does not take the module's others with it.
  void requireRunnableKernel() const {
    std::optional<BuildError> firstError;
    for (const std::string& name : kernelNames_) {
      try {
        planKernel(*program_, *entries_.at(name).first, *entries_.at(name).second, target_);
        return;
      } catch (const BuildError& error) {
        if (error.kind() == BuildError::Kind::Unlinked)
          return;
        firstError = firstError.value_or(error);
      }
    }
    if (firstError)
      throw BuildError(*firstError);
  }

  template <typename Wanted>
  std::vector<std::string> linkNames(const Wanted& wanted) const {
    std::set<std::string> names;
    for (const std::shared_ptr<Part>& part : parts_) {
      for (const auto& [id, function] : part->unit.functions())
        if (wanted(*part, id))
          names.insert(part->unit.decorations(id).linkName);
      for (const auto& [id, variable] : part->unit.variables())
        if (wanted(*part, id))
          names.insert(part->unit.decorations(id).linkName);
    }
    return {names.begin(), names.end()};
  }

  std::vector<std::string> missingFrom(const Program& program) const {
    return linkNames([&](const Part& part, spirv::Id id) {
      return isLinkedImport(part.unit, id) && !program.findExport(part.unit.decorations(id).linkName) &&
             part.used.contains(id);
    });
  }

  void addLayer(const std::shared_ptr<const Exporters>& all) {
    if (all->parts.size() == program_->parts().size())
      return;
    kernels_.clear(); // a call through a pointer can now reach more
    Program::Layers layers = program_->layers();
    layers.push_back(all);
    const std::shared_ptr<const Program> earlier =
        std::exchange(program_, std::make_shared<Program>(std::move(layers)));
    for (const std::shared_ptr<Part>& part : parts_)
      initialiseNewImports(*program_, *earlier, *part);
  }

  const Target target_;
  std::vector<std::shared_ptr<Part>> parts_; ///< its own
  std::shared_ptr<const Program> program_;
  std::vector<std::string> kernelNames_;
  std::map<std::string, std::pair<const Part*, const spirv::EntryPoint*>> entries_;
  std::map<std::string, std::shared_ptr<Kernel>> kernels_; ///< so that every handle of a kernel shares its code
  std::vector<Variable> variables_;
};

class ModuleLibrary final : public Library {
public:
  std::unique_ptr<Module> build(std::span<const Source> sources, const Target& target) const override {
    const CompilerAtWork atWork;
    return std::make_unique<LinkedModule>(sources, target);
  }

  std::unique_ptr<Module> load(std::span<const std::byte> nativeBinary, const Target& target) const override {
    if (const std::optional<EmbeddedSource> embedded = findEmbeddedSource(nativeBinary)) {
      Source source{embedded->spirv};
      for (const auto& [id, value] : embedded->specialisations)
        source.constants[id] = &value;
      return build({&source, 1}, target);
    }
    RecordReader reader(asText(nativeBinary), nativeMagic);
    std::vector<Source> sources;
    std::deque<uint64_t> values;
    while (!reader.atEnd()) {
      Source& source = sources.emplace_back(Source{std::as_bytes(std::span(reader.text()))});
      for (auto remaining = reader.value<uint64_t>(); remaining > 0; --remaining) {
        const auto [id, value] = reader.value<Specialisation>();
        source.constants[static_cast<uint32_t>(id)] = &values.emplace_back(value);
      }
    }
    return build(sources, target);
  }

  CompiledSource compileOpenCl(std::string_view source, const char* flags, const Target& target) const override {
    const CompilerAtWork atWork;
    return kernel::compileOpenCl(source, flags, target);
  }

  void beforeFork() const override {
    CompilerAtWork::beforeFork();
    lockLinker();
  }

  void afterFork(bool inChild) const override {
    unlockLinker();
    CompilerAtWork::afterFork(inChild);
    if (inChild)
      forgetHelpers();
  }
};

} // namespace
} // namespace zesim::kernel

const zesim::kernel::Library* zesimKernelLibrary() {
  static constexpr zesim::kernel::ModuleLibrary library;
  return &library;
}
