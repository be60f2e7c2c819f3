#pragma once

#include "mockdriver/topology/reader.h"
#include "mockdriver/topology/words.h"

#include <memory>

/// YAML input with limits, and errors that say where. Everything here throws InputError.
namespace zesim::topology {

inline constexpr size_t maxTextBytes = size_t{1024} * 1024;
inline constexpr size_t maxDepth = 32;
/// Keys, scalars, lists and maps, with every alias counted at its full size.
inline constexpr size_t maxValues = 500'000;

struct YamlNode;

/// A value in a YAML file, with aliases and `<<` merges resolved. Cheap to copy; it keeps its contents alive.
/// Keys and keywords match in their canonical form.
class Value {
public:
  /// The one document in `text`, which messages will call `file`.
  static Value parse(std::string_view text, const std::string& file);

  bool isNull() const;
  bool isScalar() const;
  bool isList() const;
  bool isMap() const;
  int line() const;
  const std::string& file() const { return *file_; }

  /// Throws "file:line: cause".
  [[noreturn]] void fail(std::string_view cause) const;

  std::string text() const;
  bool boolean() const;
  uint64_t number(uint64_t least = 0, uint64_t most = UINT64_MAX) const;
  uint64_t bytes() const;
  uint64_t bandwidth() const;
  uint64_t nanoseconds() const;
  /// Position of the text among `names`; `what` is what the message calls an unknown one.
  size_t choice(std::string_view what, const Names& names) const;
  /// The result of `parser` on the text. An InputError from it gains this value's place and key.
  template <class Parser>
  auto as(Parser parser) const {
    const std::string scalar = text();
    try {
      return parser(scalar);
    } catch (const InputError& error) {
      failUnderKey(error.what());
    }
  }

  /// The items of a list. An empty value is an empty list.
  std::vector<Value> items() const;
  /// Likewise, but a single value stands for a list of it.
  std::vector<Value> oneOrMore() const { return isScalar() ? std::vector{*this} : items(); }

  /// The keys and values of a map, in order. An empty value is an empty map.
  std::vector<std::pair<Value, Value>> entries() const;
  /// Fails on any other key, with the nearest of these.
  void allowKeys(const Names& keys) const;
  std::optional<Value> find(std::string_view key) const;
  Value require(std::string_view key) const;
  /// For the top of a file: fails unless it says `version: 1` and has no other keys than these.
  void requireVersionAndKeys(const Names& keys) const;

private:
  Value(std::shared_ptr<const YamlNode> node, std::shared_ptr<const std::string> file, std::string key);
  [[noreturn]] void failUnderKey(std::string_view cause) const;
  [[noreturn]] void failExpecting(std::string_view wanted) const;

  std::shared_ptr<const YamlNode> node_;
  std::shared_ptr<const std::string> file_;
  std::string key_; ///< the nearest key above, for messages
};

/// The bytes of a file, or pipe, of at most maxTextBytes.
std::string readFile(const std::string& path);

} // namespace zesim::topology
