#include "mockdriver/topology/yaml_tree.h"

#include "mockdriver/topology/yaml.h"
#include "support/quoting.h"
#include "support/text.h"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <sstream>

namespace zesim::topology {
namespace {

using NodePointer = std::shared_ptr<const YamlNode>;
using Kind = YamlNode::Kind;

/// Builds the tree from the parser's events, so that a limit stops the parse as soon as it is passed.
class TreeBuilder final : public YAML::EventHandler {
public:
  explicit TreeBuilder(const std::string& file) : file_(file) {}

  NodePointer root() const { return root_ ? root_ : std::make_shared<YamlNode>(); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // yaml-cpp makes no progress on some stray characters, and reports empty documents for ever.
    if (mark.pos == documentStart_)
      failAt(file_, mark.line + 1, "not valid YAML: unexpected character");
    documentStart_ = mark.pos;
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    // The parser places a missing value at whatever follows it.
    const bool afterKey = !open_.empty() && open_.back().node.kind == Kind::Map && open_.back().awaitsValue();
    add({.line = afterKey ? open_.back().node.children.back()->line : mark.line + 1}, anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                const std::string& text) override {
    // Long text counts for more, so that aliases cannot multiply it without bound.
    add({.kind = Kind::Scalar, .line = mark.line + 1, .text = text, .values = 1 + text.size() / 64}, anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end())
      failAt(file_, mark.line + 1, "an alias stands inside the value that it names");
    count(found->second->values, found->second->height, mark.line + 1);
    attach(found->second);
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Kind::List, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Kind::Map, mark, anchor);
  }
  void OnMapEnd() override {
    resolveKeys(open_.back().node);
    close();
  }

private:
  struct Open {
    YamlNode node;
    YAML::anchor_t anchor;
    bool awaitsValue() const { return node.children.size() % 2 == 1; }
  };

  void count(size_t values, size_t height, int line) {
    values_ += values;
    if (values_ > maxValues)
      failAt(file_, line, fmt::format("more than {} values, counting each alias at its full size", maxValues));
    if (open_.size() + height > maxDepth)
      failAt(file_, line, fmt::format("nested more than {} levels deep", maxDepth));
  }

  void open(Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    count(1, 1, mark.line + 1);
    open_.push_back({{.kind = kind, .line = mark.line + 1}, anchor});
  }

  void close() {
    Open last = std::move(open_.back());
    open_.pop_back();
    finish(std::move(last.node), last.anchor);
  }

  void add(YamlNode node, YAML::anchor_t anchor) {
    count(node.values, 1, node.line);
    finish(std::move(node), anchor);
  }

  void finish(YamlNode node, YAML::anchor_t anchor) {
    const auto shared = std::make_shared<const YamlNode>(std::move(node));
    if (anchor != YAML::NullAnchor)
      anchors_[anchor] = shared;
    attach(shared);
  }

  void attach(const NodePointer& node) {
    if (!open_.empty()) {
      YamlNode& parent = open_.back().node;
      parent.children.push_back(node);
      parent.values += node->values;
      parent.height = std::max(parent.height, node->height + 1);
    } else if (node->kind != Kind::Null) {
      if (root_)
        failAt(file_, node->line, "a second YAML document starts here; a file holds one");
      root_ = node;
    }
  }

  /// Refuses duplicate keys, and replaces `<<` by the entries that the map does not have itself.
  void resolveKeys(YamlNode& map) const {
    std::map<std::string, int> lines;
    std::vector<NodePointer> entries, merged;
    for (size_t i = 0; i < map.children.size(); i += 2) {
      const NodePointer &key = map.children[i], &value = map.children[i + 1];
      if (key->kind != Kind::Scalar)
        failAt(file_, key->line, "a key must be a word");
      if (const auto [first, isNew] = lines.emplace(canonical(key->text), key->line); !isNew)
        failAt(file_, key->line, fmt::format("duplicate key {}, first on line {}", quote(key->text), first->second));
      if (key->text == "<<")
        merged = value->kind == Kind::List ? value->children : std::vector{value};
      else
        entries.insert(entries.end(), {key, value});
    }
    for (const NodePointer& source : merged) {
      if (source->kind != Kind::Map)
        failAt(file_, lines["<<"], "'<<' takes a map or a list of maps");
      for (size_t i = 0; i < source->children.size(); i += 2)
        if (lines.emplace(canonical(source->children[i]->text), 0).second)
          entries.insert(entries.end(), {source->children[i], source->children[i + 1]});
    }
    map.children = std::move(entries);
  }

  const std::string& file_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, NodePointer> anchors_;
  NodePointer root_;
  size_t values_ = 0;
  int documentStart_ = -1;
};

/// YAML lets a carriage return alone end a line; yaml-cpp does not, and would take what follows a comment for more of
/// it.
std::string withLineFeeds(std::string_view text) {
  std::string lines(text);
  if (text.find('\0') != std::string_view::npos) // UTF-16 or UTF-32, in which a byte is not a character
    return lines;
  for (size_t i = 0; i < lines.size(); ++i)
    if (lines[i] == '\r' && lines[i + 1] != '\n')
      lines[i] = '\n';
  return lines;
}

/// What people type or paste in by accident, and the parser's messages do not name.
std::string likelyCause(const std::string& text, int errorLine) {
  const auto holds = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  if (holds("\n\t"))
    return " (indent with spaces, not tabs)";
  if (holds("\u00a0"))
    return " (the file holds no-break spaces, which are not spaces to YAML)";
  if (holds("```"))
    return " (remove the ``` lines)";
  // Without its space, a key or an item reads as text, and the parser stumbles only later.
  std::istringstream lines(text);
  std::string line;
  for (int number = 1; number <= errorLine && std::getline(lines, line); ++number)
    if (const std::string_view hint = missingSpace(trim(line)); !hint.empty())
      return fmt::format(" (line {}: {})", number, hint);
  return "";
}

} // namespace

std::string_view missingSpace(std::string_view text) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyz_";
  const std::string start = lowerCase(text.substr(text.starts_with("- ") ? 2 : 0, 64));
  if (start.size() > 1 && start[0] == '-' && letters.find(start[1]) != std::string_view::npos)
    return "put a space after '-'";
  const size_t end = start.find_first_not_of(letters);
  const bool key = end > 0 && end < start.size() && start[end] == ':';
  return key && !trim(start.substr(end + 1, 1)).empty() ? "put a space after ':'" : "";
}

void failAt(const std::string& file, int line, std::string_view cause) {
  throw InputError(fmt::format("{}:{}: {}", printable(file), line, cause));
}

NodePointer parseYamlTree(std::string_view text, const std::string& file) {
  if (text.size() > maxTextBytes)
    throw InputError(fmt::format("{}: larger than the limit of 1 MiB", printable(file)));
  const std::string lines = withLineFeeds(text);
  std::istringstream stream(lines);
  TreeBuilder builder(file);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    const int line = std::max(error.mark.line, 0) + 1;
    failAt(file, line, fmt::format("not valid YAML: {}{}", printable(error.msg), likelyCause(lines, line)));
  }
  return builder.root();
}

} // namespace zesim::topology
