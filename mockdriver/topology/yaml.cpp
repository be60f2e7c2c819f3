#include "mockdriver/topology/yaml.h"

#include "mockdriver/topology/units.h"
#include "mockdriver/topology/yaml_tree.h"
#include "support/quoting.h"
#include "support/text.h"

#include <fmt/core.h>

#include <cstdio>
#include <cstring>

namespace zesim::topology {
namespace {

using Kind = YamlNode::Kind;

std::string adviceOn(std::string_view scalar) {
  const std::string_view advice = missingSpace(scalar);
  return advice.empty() ? "" : fmt::format(" ({})", advice);
}

} // namespace

Value::Value(std::shared_ptr<const YamlNode> node, std::shared_ptr<const std::string> file, std::string key)
    : node_(std::move(node)), file_(std::move(file)), key_(std::move(key)) {}

Value Value::parse(std::string_view text, const std::string& file) {
  return {parseYamlTree(text, file), std::make_shared<const std::string>(file), ""};
}

bool Value::isNull() const {
  return node_->kind == Kind::Null;
}

bool Value::isScalar() const {
  return node_->kind == Kind::Scalar;
}

bool Value::isList() const {
  return node_->kind == Kind::List;
}

bool Value::isMap() const {
  return node_->kind == Kind::Map;
}

int Value::line() const {
  return node_->line;
}

void Value::fail(std::string_view cause) const {
  failAt(*file_, line(), cause);
}

void Value::failUnderKey(std::string_view cause) const {
  fail(key_.empty() ? std::string(cause) : fmt::format("{}: {}", printable(key_), cause));
}

void Value::failExpecting(std::string_view wanted) const {
  const std::string found = isScalar() ? quote(node_->text) : isList() ? "a list" : isMap() ? "a map" : "nothing";
  failUnderKey(fmt::format("expected {}, found {}{}", wanted, found, adviceOn(node_->text)));
}

std::string Value::text() const {
  if (!isScalar())
    failExpecting("a single value");
  return std::string(trim(node_->text));
}

bool Value::boolean() const {
  return as(parseBoolean);
}

uint64_t Value::number(uint64_t least, uint64_t most) const {
  return as([&](std::string_view scalar) { return parseNumber(scalar, least, most); });
}

uint64_t Value::bytes() const {
  return as(parseBytes);
}

uint64_t Value::bandwidth() const {
  return as(parseBandwidth);
}

uint64_t Value::nanoseconds() const {
  return as(parseDuration);
}

size_t Value::choice(std::string_view what, const Names& names) const {
  const std::string word = text();
  const auto index = findWord(word, names);
  if (!index)
    fail(unknownName(what, word, names) + adviceOn(word));
  return *index;
}

std::vector<Value> Value::items() const {
  if (!isList() && !isNull())
    failExpecting(isMap() ? "a list, with '- ' before each entry" : "a list");
  std::vector<Value> values;
  values.reserve(node_->children.size());
  for (const auto& child : node_->children)
    values.push_back({child, file_, key_});
  return values;
}

std::vector<std::pair<Value, Value>> Value::entries() const {
  if (!isMap() && !isNull())
    failExpecting("'key: value' pairs");
  std::vector<std::pair<Value, Value>> pairs;
  const auto& children = node_->children;
  for (size_t i = 0; i < children.size(); i += 2)
    pairs.emplace_back(Value(children[i], file_, ""), Value(children[i + 1], file_, children[i]->text));
  return pairs;
}

void Value::allowKeys(const Names& keys) const {
  for (const auto& [key, value] : entries())
    key.choice("key", keys);
}

std::optional<Value> Value::find(std::string_view key) const {
  if (!isMap() && !isNull())
    failExpecting("'key: value' pairs");
  const std::string wanted = canonical(key);
  const auto& children = node_->children;
  for (size_t i = 0; i < children.size(); i += 2)
    if (canonical(children[i]->text) == wanted)
      return Value(children[i + 1], file_, std::string(key));
  return std::nullopt;
}

Value Value::require(std::string_view key) const {
  auto value = find(key);
  if (value)
    return *value;
  std::string advice;
  for (size_t i = 0; i < node_->children.size() && advice.empty(); i += 2)
    advice = adviceOn(node_->children[i]->text);
  failUnderKey(fmt::format("missing key '{}'{}", key, advice));
}

void Value::requireVersionAndKeys(const Names& keys) const {
  if (isNull())
    fail("the file is empty; it must start with 'version: 1'");
  // In this order: a later version's keys are no mistake, and a misspelt `version` is better shown as one.
  const auto version = find("version");
  if (version && !findWord(version->text(), {"1", "1.0"}))
    version->fail(fmt::format("version {} is not known; this zesim reads version 1", quote(version->text())));
  allowKeys(keys);
  if (!version)
    fail("missing key 'version'; start the file with 'version: 1'");
}

std::string readFile(const std::string& path) {
  const auto failure = [&](std::string_view cause) { return InputError(printable(path) + ": " + std::string(cause)); };
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  if (!file)
    throw failure(std::strerror(errno));
  std::string text;
  char block[4096];
  while (const size_t size = std::fread(block, 1, sizeof block, file.get())) {
    text.append(block, size);
    if (text.size() > maxTextBytes)
      throw failure("larger than the limit of 1 MiB");
  }
  if (std::ferror(file.get()))
    throw failure(std::strerror(errno));
  return text;
}

} // namespace zesim::topology
