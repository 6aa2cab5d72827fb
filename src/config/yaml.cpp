#include "config/yaml.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/node/node.h>  // Else clang-tidy takes our Node for the one parser.h declares.
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "base/limits.hpp"
#include "base/text.hpp"

namespace rein::config {
namespace {

/// Thrown for valid YAML that is not allowed in an agent file.
struct YamlError : YAML::Exception {
  using Exception::Exception;
};

/// Builds the tree from parser events, so that exceeding a limit stops the parse at once. An
/// exception is the only way to stop yaml-cpp.
class YamlBuilder final : public YAML::EventHandler {
 public:
  Node root;

  void OnDocumentStart(const YAML::Mark& /*mark*/) override {}
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add({.line = mark.line + 1}, anchor);
  }
  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    add({.kind = Node::Kind::scalar, .line = mark.line + 1, .text = value, .quoted = tag != "?"},
        anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) refuse(mark.line + 1, "an alias refers to itself");
    charge(found->second, mark.line + 1, open_.size());
    add(found->second, YAML::NullAnchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open({.kind = Node::Kind::list, .line = mark.line + 1}, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open({.kind = Node::Kind::map, .line = mark.line + 1}, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  struct OpenCollection {
    Node node;
    YAML::anchor_t anchor;
    std::optional<Node> key;
    std::set<std::string> keys;
    std::vector<Node> merged;
  };

  [[noreturn]] static void refuse(int line, const std::string& why) {
    YAML::Mark mark;
    mark.line = line - 1;
    throw YamlError(mark, why);
  }

  static void check_depth(int line, std::size_t depth) {
    if (depth > limits::agent_file_depth)
      refuse(line,
             fmt::format("nested deeper than the limit of {} levels", limits::agent_file_depth));
  }

  /// Counts a copy of `node` against the budget for aliases.
  void charge(const Node& node, int line, std::size_t depth) {
    check_depth(line, depth);
    copied_ += 1 + ((node.text.size() + node.key.size()) / 64);
    if (copied_ > limits::agent_file_nodes)
      refuse(line,
             fmt::format("aliases expand past the limit of {} values", limits::agent_file_nodes));
    for (const Node& child : node.children) charge(child, line, depth + 1);
  }

  void open(Node node, YAML::anchor_t anchor) {
    check_depth(node.line, open_.size() + 1);
    open_.push_back({.node = std::move(node), .anchor = anchor});
  }

  void close() {
    OpenCollection done = std::move(open_.back());
    open_.pop_back();
    for (Node& member : done.merged)
      if (done.keys.insert(member.key).second) done.node.children.push_back(std::move(member));
    add(std::move(done.node), done.anchor);
  }

  void add(Node node, YAML::anchor_t anchor) {
    if (anchor != YAML::NullAnchor) {
      charge(node, node.line, 0);
      anchors_[anchor] = node;
    }
    if (open_.empty())
      add_document(std::move(node));
    else if (open_.back().node.kind == Node::Kind::list)
      open_.back().node.children.push_back(std::move(node));
    else
      add_to_map(open_.back(), std::move(node));
  }

  void add_document(Node node) {
    if (node.kind == Node::Kind::null) return;
    if (root.kind != Node::Kind::null) refuse(node.line, "a second document starts here");
    root = std::move(node);
  }

  static void add_to_map(OpenCollection& map, Node node) {
    if (!map.key) {
      if (node.kind != Node::Kind::scalar) refuse(node.line, "a key must be a word");
      map.key = std::move(node);
      return;
    }
    const Node key = *std::exchange(map.key, std::nullopt);
    if (key.text == "<<" && !key.quoted) {
      for (const Node& source : node.kind == Node::Kind::list ? node.children : std::vector{node})
        std::ranges::copy(source.children, std::back_inserter(map.merged));
      return;
    }
    if (!map.keys.insert(key.text).second)
      refuse(key.line, fmt::format("`{}` is set twice", excerpt(key.text, 60)));
    node.key = key.text;
    node.line = key.line;
    map.node.children.push_back(std::move(node));
  }

  std::vector<OpenCollection> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  std::size_t copied_ = 0;
};

json::Value scalar(const std::string& text) {
  if (const std::string word = lower(text); word == "true" || word == "false")
    return word == "true";
  if (const auto integer = parse_integer(text)) return *integer;
  if (const auto number = parse_number(text)) return *number;
  return json::Value(text);
}

Node build(const std::string& text) {
  std::istringstream stream(text);
  YamlBuilder builder;
  YAML::Parser parser(stream);
  // yaml-cpp 0.7 reports empty documents endlessly after a stray comma.
  for (int documents = 0; parser.HandleNextDocument(builder);)
    if (++documents > 100) throw YAML::ParserException(YAML::Mark(), "this is not valid YAML");
  return std::move(builder.root);
}

/// yaml-cpp scans all open brackets, at 240 bytes each, before it reports the first. If there are
/// very many, first parse only up to that point, which hits the depth limit unless they are quoted.
void refuse_a_flood_of_brackets(const std::string& text) {
  constexpr std::size_t many = 10'000;
  std::size_t open = 0;
  const auto end = std::ranges::find_if(text, [&](char byte) {
    if ((byte == ']' || byte == '}') && open > 0) --open;
    return (byte == '[' || byte == '{') && ++open > many;
  });
  try {
    if (end != text.end()) build({text.begin(), end});
  } catch (const YamlError&) {
    throw;
  } catch (const YAML::Exception&) {  // NOLINT(bugprone-empty-catch): the cut may be its cause
  }
}

}  // namespace

json::Value Node::to_json() const {
  if (kind == Kind::null) return nullptr;
  if (kind == Kind::scalar) return quoted ? json::Value(text) : scalar(text);
  if (kind == Kind::list) {
    json::Array items;
    for (const Node& child : children) items.push_back(child.to_json());
    return items;
  }
  json::Object members;
  for (const Node& child : children) members[child.key] = child.to_json();
  return members;
}

Result<Node> parse_yaml(const std::string& text, std::string_view name) {
  if (text.contains('\0'))
    return misuse(fmt::format("{}:1: this is not UTF-8 text", name), "Save it as UTF-8.");
  try {
    refuse_a_flood_of_brackets(text);
    return build(text);
  } catch (const YamlError& error) {
    return misuse(fmt::format("{}:{}: {}", name, error.mark.line + 1, error.msg));
  } catch (const YAML::Exception& error) {
    return misuse(fmt::format("{}:{}: {}", name, std::max(error.mark.line + 1, 1), error.msg),
                  "Correct the YAML there: indent with spaces, and quote a value that holds `: `.");
  }
}

}  // namespace rein::config
