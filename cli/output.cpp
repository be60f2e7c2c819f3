#include "cli/output.h"

#include "mockdriver/topology/words.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>

namespace zesim::cli {
namespace {

[[noreturn]] void failToWrite(const std::string& path) {
  throw std::system_error(errno, std::generic_category(), "cannot write " + path);
}

FILE* create(const std::string& path) {
  // Where stdout or stderr is a file, to open it afresh would erase what is there.
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO})
    if (sameFile(path, "/proc/self/fd/" + std::to_string(descriptor)))
      return fdopen(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "w");
  return std::fopen(path.c_str(), "we");
}

} // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    failToWrite("to standard output");
}

void printError(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void say(std::string_view text) {
  printError("zesim: " + topology::printable(text) + "\n");
}

OutputFile::OutputFile(const std::string& path) : path_(path), file_(create(path), std::fclose) {
  if (!file_)
    failToWrite(path_);
}

void OutputFile::write(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size())
    failToWrite(path_);
}

void OutputFile::flush() {
  if (std::fflush(file_.get()) != 0)
    failToWrite(path_);
}

void writeFile(const std::string& path, std::string_view text) {
  OutputFile file(path);
  file.write(text);
  file.flush();
}

bool sameFile(const std::string& a, const std::string& b) {
  struct stat first{}, second{};
  return stat(a.c_str(), &first) == 0 && stat(b.c_str(), &second) == 0 && S_ISREG(first.st_mode) &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

} // namespace zesim::cli
