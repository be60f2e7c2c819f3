#include "mockdriver/kernel/jit/loader.h"

#include "mockdriver/kernel/errors.h"
#include "mockdriver/kernel/widen/vector_math.h"

#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>

#include <dlfcn.h>

#include <deque>

namespace zesim::kernel {
namespace {

using namespace llvm;

template <typename To, typename From>
To convert(From value) {
  return static_cast<To>(value);
}

/// Generated code calls the C library, and the compiler's run-time library for halves, which no process exports.
void* findSymbol(StringRef name) {
  if (name == "__extendhfsf2")
    return reinterpret_cast<void*>(convert<float, _Float16>);
  if (name == "__extendhfdf2")
    return reinterpret_cast<void*>(convert<double, _Float16>);
  if (name == "__truncsfhf2")
    return reinterpret_cast<void*>(convert<_Float16, float>);
  if (name == "__truncdfhf2")
    return reinterpret_cast<void*>(convert<_Float16, double>);
  if (name.starts_with("_ZGV"))
    return addressOfVectorFunction(name.str().c_str());
  return dlsym(RTLD_DEFAULT, name.str().c_str());
}

class HostSymbols : public orc::DefinitionGenerator {
  Error tryToGenerate(orc::LookupState&, orc::LookupKind, orc::JITDylib& library, orc::JITDylibLookupFlags,
                      const orc::SymbolLookupSet& wanted) override {
    orc::SymbolMap found;
    for (const auto& [name, flags] : wanted)
      if (void* address = findSymbol(*name))
        found[name] = {orc::ExecutorAddr::fromPtr(address), JITSymbolFlags::Exported};
    return found.empty() ? Error::success() : library.define(orc::absoluteSymbols(std::move(found)));
  }
};

std::mutex linkerMutex; ///< guards linker()

struct Linker {
  orc::ExecutionSession session{
      cantFail(orc::SelfExecutorProcessControl::Create(nullptr, std::make_unique<orc::InPlaceTaskDispatcher>()))};
  orc::ObjectLinkingLayer layer{session};
  uint64_t loaded = 0;
  std::deque<std::pair<std::string, std::shared_ptr<const LoadedCode>>> latest; ///< by identity, oldest first
};

/// Never destroyed: kernels are launched and released after static destructors have run.
Linker& linker() {
  static auto* const instance = new Linker;
  return *instance;
}

} // namespace

void lockLinker() {
  linkerMutex.lock();
}

void unlockLinker() {
  linkerMutex.unlock();
}

LoadedCode::LoadedCode(Code code) : code_(std::move(code)) {
  const std::string object = std::exchange(code_.object, {});
  const std::lock_guard lock(linkerMutex);
  Linker& shared = linker();
  library_ = &shared.session.createBareJITDylib(std::to_string(shared.loaded++));
  library_->addGenerator(std::make_unique<HostSymbols>());
  Error error = shared.layer.add(*library_, MemoryBuffer::getMemBufferCopy(object));
  if (!error) {
    Expected<orc::ExecutorSymbolDef> symbol = shared.session.lookup({library_}, passFunctionName);
    if (symbol) {
      pass_ = symbol->getAddress().toPtr<PassFunction>();
      return;
    }
    error = symbol.takeError();
  }
  consumeError(shared.session.removeJITDylib(*library_));
  unsupported("something that the simulator cannot link: {}", toString(std::move(error)));
}

LoadedCode::~LoadedCode() {
  const std::lock_guard lock(linkerMutex);
  consumeError(linker().session.removeJITDylib(*library_));
}

std::shared_ptr<const LoadedCode> loadOrRecall(const std::string& identity, const std::function<Code()>& compile) {
  constexpr size_t mostKept = 8;
  {
    const std::lock_guard lock(linkerMutex);
    for (const auto& [known, code] : linker().latest)
      if (known == identity)
        return code;
  }
  const auto code = std::make_shared<const LoadedCode>(compile());
  std::shared_ptr<const LoadedCode> dropped; // its destructor takes the lock
  const std::lock_guard lock(linkerMutex);
  Linker& shared = linker();
  shared.latest.emplace_back(identity, code);
  if (shared.latest.size() > mostKept) {
    dropped = std::move(shared.latest.front().second);
    shared.latest.pop_front();
  }
  return code;
}

} // namespace zesim::kernel
