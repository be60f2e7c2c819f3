#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace zesim::cli {

/// Writes to stdout at once. Throws std::system_error.
void print(std::string_view text);
void printError(std::string_view text);
/// A line on stderr, after "zesim: ", with control characters made harmless.
void say(std::string_view text);

/// A file that is created at once, so that a bad path shows before the work starts. Throws std::system_error.
class OutputFile {
public:
  explicit OutputFile(const std::string& path);
  void write(std::string_view text);
  /// Reports the errors that buffering held back.
  void flush();

private:
  std::string path_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
};

/// Replaces the file's contents. Throws std::system_error.
void writeFile(const std::string& path, std::string_view text);

/// Whether both paths lead to one regular file.
bool sameFile(const std::string& a, const std::string& b);

} // namespace zesim::cli
