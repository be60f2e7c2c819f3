#pragma once

#include <cstdio>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

/// What the command writes. One output that fails never costs another: it is `lost`, and the work goes on.
namespace zesim::cli {

/// Keeps the numbers of closed standard streams from going to our own files. Programs still find them closed.
void holdClosedStreams();

/// Writes to stdout at once.
void print(std::string_view text);
void printError(std::string_view text);
/// A line on stderr, after "zesim: ", with control characters made harmless.
void say(std::string_view text);

/// Says what could not be recorded. The command then ends with exitOwnError.
void lost(std::string_view why);
bool anythingLost();

/// Functions that change the file throw std::system_error.
class OutputFile {
public:
  /// Leaves what the file holds. One that it creates is removed again, unless `clear` is called.
  explicit OutputFile(const std::string& path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  const std::string& path() const { return path_; }
  /// Whether the path still leads to this file.
  bool isAtPath() const;
  void clear();
  void write(std::string_view text);
  /// Reports the errors that buffering held back.
  void close();

private:
  std::string path_;
  bool provisional_;
  bool isStream_ = false; ///< stdout or stderr
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
};

/// The files that a subcommand writes when its work is done.
class Reports {
public:
  /// Opens the files, so that a bad path shows before the work starts, and empties them, so that none is stale if we
  /// are killed. If it throws, every file is as it was. An empty path stands for a report that is not wanted.
  Reports(const std::vector<std::string>& paths, std::vector<std::string> inputs);

  void write(const std::string& path, const std::function<void(OutputFile&)>& writeTo);
  void write(const std::string& path, const std::function<std::string()>& text);

private:
  std::list<OutputFile> files_; ///< not yet written
};

/// Replaces the file's contents. Throws std::system_error.
void writeFile(const std::string& path, std::string_view text);

struct SavedFile {
  std::string path;
  bool isWritten; ///< a failure is `lost`
};
/// Writes the first of STEM.yaml, STEM-2.yaml and so on that holds no other text. `textFor` is given the path.
SavedFile saveYaml(const std::string& stem, const std::function<std::string(const std::string&)>& textFor);

/// Whether both paths lead to one regular file.
bool sameFile(const std::string& a, const std::string& b);

} // namespace zesim::cli
