#pragma once

// All that the driver sees of libze_sim_kernel.so. The two are built together, so this is not a stable interface.

#include "mockdriver/base/origin.h"
#include "mockdriver/base/pulse.h"
#include "mockdriver/base/range.h"
#include "mockdriver/kernel/image.h"

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace zesim::kernel {

using Extent = std::array<uint32_t, 3>;
using Index = std::array<uint64_t, 3>;

/// Why a module or kernel cannot be built. The text is its build log.
class BuildError : public std::runtime_error {
public:
  enum class Kind {
    Invalid,     ///< the input is not a well-formed module
    Unsupported, ///< it uses something that is not simulated
    Refused,     ///< it needs something that the device lacks
    Unlinked,    ///< it imports something that no linked module exports
    MachineCode, ///< it is a GPU's binary with no SPIR-V inside
    Source,      ///< it is OpenCL C that does not compile
  };
  BuildError(Kind kind, const std::string& log) : std::runtime_error(log), kind_(kind) {}
  Kind kind() const { return kind_; }

private:
  Kind kind_;
};

enum class Access : uint8_t { Read, Write, AtomicRead, AtomicWrite };
inline constexpr size_t accessKinds = 4;

constexpr bool writes(Access access) {
  return access == Access::Write || access == Access::AtomicWrite;
}

constexpr bool isAtomic(Access access) {
  return access == Access::AtomicRead || access == Access::AtomicWrite;
}

/// Simulated addresses [begin, end), whose bytes the host finds at address + offset (modulo 2^64).
struct Window {
  uint64_t begin = 0;
  uint64_t end = 0;
  uint64_t offset = 0;
  base::Definedness* definedness = nullptr; ///< null if the bytes all count as defined
  bool hostReads = false;                   ///< what a launch leaves there has reached the host
};

struct Fault;

/// Global memory as one launch may use it.
class Memory {
public:
  virtual ~Memory() = default;
  /// The window around the address, or an empty one if the access is denied. It must hold until the launch ends.
  /// Called from any thread, about once per allocation, kind of access and thread.
  virtual Window find(uint64_t address, Access access) = 0;
  /// What an Image parameter or a bindless handle stands for; nothing if that is no live image.
  virtual std::optional<Image> findImage(uint64_t id) = 0;
  /// An origin that stands for the text, also after the launch.
  virtual base::Origin nameOrigin(const std::string& text) = 0;
  /// For a fault after which the launch may never end.
  virtual void reportNow(const Fault& fault) = 0;
};

/// What a launch can look for besides bounds and divergence, which are always checked.
enum class Check : uint8_t {
  AtomicAlignment, ///< gives Fault::Kind::Misaligned
  Footprint,       ///< gives Outcome::footprint, and slows the launch
  Strict,          ///< gives Fault::Kind::Race and Uninitialized, and slows it more
};

/// A set of checks.
struct Checks {
  constexpr Checks with(Check check, bool wanted = true) const {
    return {bits | uint32_t{wanted} << static_cast<unsigned>(check)};
  }
  constexpr bool has(Check check) const { return (bits >> static_cast<unsigned>(check) & 1) != 0; }
  bool operator==(const Checks&) const = default;

  uint32_t bits = 0;
};

/// A work-item, at a place in the kernel.
struct WorkItem {
  Index globalId{};
  Index localId{};
  Index groupId{};
  std::string sourceLine; ///< "/folder/saxpy.cpp:12"; empty without debug information
};

/// A mistake of one work-item's, or of two.
struct Fault {
  enum class Kind {
    Global,
    Local,
    Private,
    Constant,
    Misaligned,
    Assertion,
    Divergence,
    Race,
    Uninitialized,
    StrayShuffle,
    OutsideImage,
    NoImage,
    Unsupported
  };
  Kind kind{};
  Access access{};
  uint64_t address = 0; ///< for NoImage, the id
  uint64_t size = 0;
  /// Unless it is about global memory, what happened: "offset 256 of local argument 2, which has 256 bytes".
  std::string detail;
  WorkItem item;
  WorkItem other; ///< for Divergence and Race
  Access otherAccess{};
  base::Origin origin; ///< for Uninitialized
  bool endsLaunch = false;
};

using base::Range;

/// The bytes of global memory that a launch touched: for each Access, ascending ranges with gaps between them.
using Footprint = std::array<std::vector<Range>, accessKinds>;

struct Launch {
  Extent groupCount{1, 1, 1};
  Extent groupSize{1, 1, 1};
  Index globalOffset{};
  /// KernelInfo::argumentBytes bytes. The slot of a Local parameter holds its size as a uint64_t, that of an Image its
  /// id, and that of a Sampler one's bits.
  std::span<const std::byte> arguments;
  Memory* memory = nullptr;
  Checks checks;
  /// Once true, the launch ends at the next work-group or the next turn of a loop that polls memory.
  const std::atomic<bool>* abandon = nullptr;
  base::Pulse* pulse = nullptr;
};

struct Outcome {
  /// Of each kind that a Check finds, the first in the lowest work-group; then the fault that ended the launch, if any.
  std::vector<Fault> faults;
  Footprint footprint;
  std::string printed; ///< by printf, in the order of the work-groups
  bool polls = false;  ///< the kernel may have waited for the host
};

/// The most that Intel's compiler allows.
inline constexpr uint32_t maxArgumentBytes = 2048;

/// A pointer among the arguments that the code follows. It may be a member of a structure.
struct FollowedPointer {
  uint64_t valueIn(std::span<const std::byte> arguments) const {
    uint64_t value = 0;
    if (offset + sizeof value <= arguments.size())
      std::memcpy(&value, &arguments[offset], sizeof value);
    return value;
  }

  uint32_t offset = 0; ///< in Launch::arguments
  bool written = false;
};

struct Parameter {
  enum class Kind { Value, Pointer, Local, Image, Sampler };
  Kind kind{};
  uint32_t offset = 0; ///< in Launch::arguments
  uint32_t size = 0;
};

struct KernelInfo {
  std::string name;
  std::string readableName; ///< for findings
  std::vector<Parameter> parameters;
  uint32_t argumentBytes = 0;
  Extent requiredGroupSize{};        ///< zeros if any will do
  uint32_t requiredSubGroupSize = 0; ///< zero if any will do
  uint32_t subGroupSize = 0;
  uint64_t localBytes = 0; ///< of the kernel's own local variables
  std::string attributes;  ///< as OpenCL C would spell them
};

/// What is known of a kernel's running time before it runs.
struct Pace {
  bool polls = true;              ///< it may wait for another kernel, or for the host
  std::optional<uint64_t> length; ///< about the most instructions that a work-item executes; unknown if it loops
};

inline constexpr uint32_t maxGroupItems = 1024;
/// The most work-groups that can wait for each other within one launch.
inline constexpr uint32_t maxConcurrentGroups = 1024;

/// Any number of threads may launch a kernel at once. It keeps what it needs of its module alive.
class Kernel {
public:
  virtual ~Kernel() = default;
  virtual const KernelInfo& info() const = 0;
  /// Code is made for one set of checks and a range of group sizes at a time. This does not block.
  virtual bool isCompiled(Extent groupSize, Checks checks) const = 0;
  /// Throws BuildError.
  virtual void compile(Extent groupSize, Checks checks) = 0;
  /// Empty unless it has been compiled so, with Check::Strict.
  virtual std::span<const FollowedPointer> followedPointers(Extent groupSize, Checks checks) const = 0;
  /// Nothing is known unless it has been compiled so.
  virtual Pace pace(Extent groupSize, Checks checks) const = 0;
  /// Compiles if need be, and returns when the launch has ended.
  virtual Outcome launch(const Launch& launch) = 0;
};

/// A module-scope variable in global memory, which the driver allocates.
struct Variable {
  std::vector<std::string> names; ///< by which the host may ask for it
  uint64_t size = 0;
  uint64_t alignment = 1;
};

/// Not thread-safe.
class Module {
public:
  virtual ~Module() = default;

  virtual const std::vector<std::string>& kernelNames() const = 0;
  virtual const std::vector<Variable>& variables() const = 0;
  /// Says where each of variables() lives, and writes their initial values to that memory, which must hold zeros.
  virtual void place(std::span<const Window> variables) = 0;

  /// The word that a pointer to the exported function must lead to; nothing if there is no such function.
  virtual std::optional<uint64_t> functionId(const std::string& name) const = 0;

  virtual std::vector<std::string> exports() const = 0;
  virtual std::vector<std::string> imports() const = 0;
  /// The imports that nothing linked so far exports.
  virtual std::vector<std::string> unresolved() const = 0;
  /// Lets each of the modules, which must include this one, use what the others export.
  virtual void link(std::span<Module* const> modules) = 0;

  /// Null if there is no kernel of that name. Throws BuildError.
  virtual std::shared_ptr<Kernel> kernel(const std::string& name) = 0;
  /// Whether a kernel of any module calls a function, or names a variable, that this one defines.
  virtual bool isUsedBy(const Kernel& kernel) const = 0;
  /// What Library::load turns back into this module.
  virtual std::vector<std::byte> nativeBinary() const = 0;
};

struct Source {
  std::span<const std::byte> spirv;
  /// Specialisation constants by id. Each points at a value of the constant's own size.
  std::map<uint32_t, const void*> constants;
};

struct Target {
  bool fp64 = true;
  std::vector<uint32_t> subGroupSizes{8, 16, 32};
  uint32_t defaultSubGroupSize = 16; ///< if it is one of those
  bool narrowShuffles = false;       ///< see topology::Properties, also for the next two
  uint32_t matrixColumns = 16;
  bool images = true;
  uint64_t localBytes = 65536;
  std::string cacheDirectory; ///< empty: no disk cache
};

struct CompiledSource {
  std::string spirv;
  std::string log; ///< the compiler's warnings
};

/// Thread-safe. `build` and `load` throw BuildError, also when the module has kernels and none of them can run.
class Library {
public:
  virtual std::unique_ptr<Module> build(std::span<const Source> sources, const Target& target) const = 0;
  /// Takes what Module::nativeBinary gave, or a GPU's binary with its SPIR-V inside.
  virtual std::unique_ptr<Module> load(std::span<const std::byte> nativeBinary, const Target& target) const = 0;

  /// Runs an OpenCL C compiler of the host's. Throws BuildError, also if there is none.
  virtual CompiledSource compileOpenCl(std::string_view source, const char* flags, const Target& target) const = 0;
  /// The driver calls these around a fork. Between them, no other thread builds, compiles or releases code.
  virtual void beforeFork() const = 0;
  virtual void afterFork(bool inChild) const = 0;

protected:
  ~Library() = default;
};

} // namespace zesim::kernel

/// The one symbol that the library exports.
extern "C" [[gnu::visibility("default")]] const zesim::kernel::Library* zesimKernelLibrary();
