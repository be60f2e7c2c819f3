#include "cli/output.h"

#include "mockdriver/topology/reader.h"
#include "support/quoting.h"

#include <algorithm>
#include <csignal>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>

namespace zesim::cli {
namespace {

namespace fs = std::filesystem;

bool somethingLost = false;

std::system_error writeError(const std::string& path) {
  return {errno, std::generic_category(), "cannot write " + path};
}

/// Makes a broken pipe or a limit on files' sizes an error of the write. Programs do not inherit a handler.
void surviveFailedWrites() {
  for (const int signal : {SIGPIPE, SIGXFSZ})
    if (std::signal(signal, [](int) {}) == SIG_IGN)
      std::signal(signal, SIG_IGN);
}

bool holds(const std::string& path, const std::string& text) {
  std::ifstream file(path);
  return std::equal(std::istreambuf_iterator<char>(file), {}, text.begin(), text.end());
}

bool attempt(const std::function<void()>& write) {
  try {
    write();
    return true;
  } catch (const std::exception& error) {
    lost(error.what());
    return false;
  }
}

} // namespace

void holdClosedStreams() {
  // Writes to it fail, also through a name such as /dev/stdout.
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    if (fcntl(descriptor, F_GETFD) < 0)
      open("/", O_RDONLY | O_CLOEXEC);
}

void print(std::string_view text) {
  if (std::ferror(stdout) != 0)
    return;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    lost(writeError("to standard output").what());
}

void printError(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void say(std::string_view text) {
  printError("zesim: " + printable(text) + "\n");
}

void lost(std::string_view why) {
  somethingLost = true;
  say(why);
}

bool anythingLost() {
  return somethingLost;
}

OutputFile::OutputFile(const std::string& path)
    : path_(path), provisional_(access(path.c_str(), F_OK) != 0), file_(nullptr, std::fclose) {
  surviveFailedWrites();
  // Where stdout or stderr is a file, the report follows what is there.
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO})
    if (!isStream_ && (isStream_ = sameFile(path, "/proc/self/fd/" + std::to_string(descriptor))))
      file_.reset(fdopen(fcntl(descriptor, F_DUPFD_CLOEXEC, 0), "w"));
  if (!isStream_)
    file_.reset(std::fopen(path.c_str(), "ae"));
  if (!file_)
    throw writeError(path_);
}

OutputFile::~OutputFile() {
  if (std::error_code ignored; provisional_)
    fs::remove(fs::canonical(path_, ignored), ignored);
}

bool OutputFile::isAtPath() const {
  struct stat ours{}, named{};
  return fstat(fileno(file_.get()), &ours) == 0 && stat(path_.c_str(), &named) == 0 && ours.st_dev == named.st_dev &&
         ours.st_ino == named.st_ino;
}

void OutputFile::clear() {
  provisional_ = false;
  // A device or a pipe has nothing to clear.
  if (!isStream_ && ftruncate(fileno(file_.get()), 0) != 0 && errno != EINVAL)
    throw writeError(path_);
}

void OutputFile::write(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size())
    throw writeError(path_);
}

void OutputFile::close() {
  if (std::fclose(file_.release()) != 0)
    throw writeError(path_);
}

Reports::Reports(const std::vector<std::string>& paths, std::vector<std::string> inputs) {
  for (const std::string& path : paths) {
    if (path.empty())
      continue;
    if (std::ranges::any_of(inputs, [&](const std::string& other) { return sameFile(path, other); }))
      throw topology::InputError("will not overwrite " + path + ", which another argument names too");
    files_.emplace_back(path);
    inputs.push_back(path);
  }
  std::ranges::for_each(files_, &OutputFile::clear);
}

void Reports::write(const std::string& path, const std::function<void(OutputFile&)>& writeTo) {
  const auto file = std::ranges::find(files_, path, &OutputFile::path);
  if (file == files_.end())
    return;
  attempt([&] {
    // The program may have removed or replaced the file, as a clean build does.
    std::optional<OutputFile> again;
    OutputFile& target = file->isAtPath() ? *file : again.emplace(path);
    target.clear();
    writeTo(target);
    target.close();
  });
  files_.erase(file);
}

void Reports::write(const std::string& path, const std::function<std::string()>& text) {
  write(path, [&](OutputFile& file) { file.write(text()); });
}

void writeFile(const std::string& path, std::string_view text) {
  OutputFile file(path);
  file.clear();
  file.write(text);
  file.close();
}

SavedFile saveYaml(const std::string& stem, const std::function<std::string(const std::string&)>& textFor) {
  for (int number = 1;; ++number) {
    const std::string path = stem + (number == 1 ? "" : "-" + std::to_string(number)) + ".yaml", text = textFor(path);
    if (std::error_code ignored; !fs::is_regular_file(path, ignored) || holds(path, text))
      return {path, attempt([&] { writeFile(path, text); })};
  }
}

bool sameFile(const std::string& a, const std::string& b) {
  std::error_code ignored;
  return fs::is_regular_file(a, ignored) && fs::equivalent(a, b, ignored);
}

} // namespace zesim::cli
