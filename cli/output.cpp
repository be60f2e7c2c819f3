#include "cli/output.h"

#include "mockdriver/topology/words.h"
#include "support/text.h"

#include <algorithm>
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

size_t characters(std::string_view utf8) {
  return static_cast<size_t>(std::ranges::count_if(utf8, [](char c) { return (c & 0xc0) != 0x80; }));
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

std::string shellWord(std::string_view text) {
  constexpr std::string_view plain = "abcdefghijklmnopqrstuvwxyz0123456789_-+=:,./@%";
  if (!text.empty() && lowerCase(text).find_first_not_of(plain) == std::string::npos)
    return std::string(text);
  std::string word = "'";
  for (const char c : text)
    word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

std::string shellCommand(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words)
    line += (line.empty() ? "" : " ") + shellWord(word);
  return line;
}

std::string counted(size_t count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

std::string table(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], characters(topology::printable(row[i])));
  }
  std::string text;
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = topology::printable(row[i]);
      text += "  " + cell + std::string(widths[i] - characters(cell), ' ');
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

} // namespace zesim::cli
