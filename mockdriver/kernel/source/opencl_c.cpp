// OpenCL C to SPIR-V, by running the host's clang and Khronos's translator.

#include "mockdriver/kernel/source/opencl_c.h"

#include "support/environment.h"
#include "support/temporary_folder.h"

#include <fmt/core.h>
#include <llvm/Support/Allocator.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/StringSaver.h>

#include <algorithm>

namespace zesim::kernel {
namespace {

using Words = std::vector<std::string>;

struct Compiler {
  std::string clang, translator;
};

/// The two must be of one release of LLVM, since the translator reads clang's bitcode.
Compiler findCompiler() {
  constexpr int newestRelease = 30, oldestRelease = 15;
  const auto onPath = [](const std::string& name) {
    const llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(name);
    return path ? *path : "";
  };
  std::vector<Compiler> candidates;
  for (int release = newestRelease; release >= oldestRelease; --release)
    candidates.push_back({onPath(fmt::format("clang-{}", release)), onPath(fmt::format("llvm-spirv-{}", release))});
  for (const std::string& prefix : possibleOneApiPrefixes())
    candidates.push_back({prefix + "/bin/compiler/clang", prefix + "/bin/compiler/llvm-spirv"});
  candidates.push_back({onPath("clang"), onPath("llvm-spirv")});
  for (const Compiler& candidate : candidates)
    if (llvm::sys::fs::can_execute(candidate.clang) && llvm::sys::fs::can_execute(candidate.translator))
      return candidate;
  throw BuildError(BuildError::Kind::Unsupported,
                   "the module is OpenCL C, and there is no compiler for it: put DPC++ on PATH, or clang and "
                   "llvm-spirv of one release of LLVM");
}

/// The flags that change what the source means. The rest tune a GPU's compiler, and clang would refuse them.
Words flagsForClang(const char* flags) {
  constexpr std::string_view known[] = {"-w",
                                        "-Werror",
                                        "-cl-single-precision-constant",
                                        "-cl-fast-relaxed-math",
                                        "-cl-finite-math-only",
                                        "-cl-opt-disable"};
  llvm::BumpPtrAllocator memory;
  llvm::StringSaver saver(memory);
  llvm::SmallVector<const char*> given;
  llvm::cl::TokenizeGNUCommandLine(flags != nullptr ? flags : "", saver, given);
  Words kept;
  bool isValue = false;
  for (const std::string_view flag : given) {
    const bool takesValue = !isValue && (flag.starts_with("-D") || flag.starts_with("-U") || flag.starts_with("-I"));
    if (isValue || takesValue || flag.starts_with("-cl-std=") || std::ranges::count(known, flag) != 0)
      kept.emplace_back(flag);
    isValue = takesValue && flag.size() == 2;
  }
  return kept;
}

std::string contentsOf(const std::string& path) {
  const auto buffer = llvm::MemoryBuffer::getFile(path);
  return buffer ? (*buffer)->getBuffer().str() : "";
}

/// Returns what it printed. Success shows by the output file: a program that ignores SIGCHLD gets no exit status.
std::string run(Words command, const std::string& input, const std::string& output) {
  command.insert(command.end(), {"-", "-o", output});
  const std::string log = output + ".log";
  std::string failure;
  const std::vector<llvm::StringRef> arguments(command.begin(), command.end());
  llvm::sys::ExecuteAndWait(command[0], arguments, std::nullopt, {{input}, {log}, {log}}, 0, 0, &failure);
  std::string printed = contentsOf(log);
  if (contentsOf(output).empty())
    throw BuildError(BuildError::Kind::Source,
                     printed.empty() ? fmt::format("error: {}: {}\n", command[0], failure) : printed);
  return printed;
}

} // namespace

CompiledSource compileOpenCl(std::string_view source, const char* flags, const Target& target) {
  const Compiler compiler = findCompiler();
  const TemporaryFolder folder;
  const std::string text = folder.path() + "/source", bitcode = folder.path() + "/bitcode",
                    spirv = folder.path() + "/spirv";
  std::error_code error;
  llvm::raw_fd_ostream file(text, error);
  file << source.substr(0, source.find('\0'));
  file.flush();
  if (error || (error = file.error())) {
    file.clear_error();
    throw std::system_error(error, "cannot write " + text);
  }

  // Only without clang's driver are Intel's sub-group functions declared.
  Words clang{compiler.clang,
              "-cc1",
              "-triple",
              "spir64",
              "-x",
              "cl",
              "-finclude-default-header",
              "-emit-llvm-bc",
              "-O2",
              "-D__OPENCL_VERSION__=300", // clang leaves this one to the driver
              "-debug-info-kind=line-tables-only",
              "-cl-ext=+cl_intel_subgroups_char,+cl_intel_subgroups_long,+cl_intel_required_subgroup_size"};
  if (!target.fp64)
    clang.emplace_back("-cl-ext=-cl_khr_fp64,-__opencl_c_fp64");
  std::ranges::copy(flagsForClang(flags), std::back_inserter(clang));
  std::string log = run(clang, text, bitcode);
  log +=
      run({compiler.translator, "--spirv-allow-unknown-intrinsics=llvm.",
           "--spirv-ext=+SPV_INTEL_subgroups,+SPV_INTEL_arbitrary_precision_integers,+SPV_EXT_shader_atomic_float_add,"
           "+SPV_EXT_shader_atomic_float_min_max"},
          bitcode, spirv);
  return {contentsOf(spirv), log};
}

} // namespace zesim::kernel
