// Walking a model's graph.
//
// Value, Node and Graph are handles: cheap to copy, compared by identity, and valid for as long as
// their model, even if that is moved or rewritten. Those that a hook is given are valid only until
// it returns. Like the model, they are for one thread at a time. A default-constructed handle is
// null: it is false, and answers every question with an empty result.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graft/datum.h"
#include "graft/tensor.h"

namespace graft_v1 {

class Context;

// What the three handles share. The order is arbitrary, and lets them be the keys of a std::map.
template <typename Self>
class Handle {  // NOLINT(bugprone-crtp-constructor-accessibility): `Value{}` must compile.
 public:
  explicit operator bool() const { return context_ != nullptr; }
  friend auto operator<=>(const Handle&, const Handle&) = default;

 private:
  friend Self;
  friend Bridge;
  Context* context_ = nullptr;
  uint32_t index_ = 0;
};

// An input of a graph, a constant, or a result of a node. Null stands for an absent one.
class Value : public Handle<Value> {
 public:
  // The name may be empty, and need not be unique.
  std::string name() const;
  // Returns what can be inferred, or else what was declared. Outside a hook, a shape function that
  // fails leaves the type unknown.
  Type type() const;
  // Returns sound bounds, which are what `range(x)` gives a rule.
  Range range() const;

  // Returns nothing unless it is a constant. An input with a default is not one.
  std::optional<Tensor> constant() const;
  // Returns null for an input or a constant.
  Node producer() const;
  // Returns the nodes that have it as an operand, those in subgraphs too, each once.
  std::vector<Node> users() const;
};

// An operator, applied to operands. A node that a rewrite has removed still tells its operator,
// name, parameters and ids, but of its values only the names and the declared types are left.
class Node : public Handle<Node> {
 public:
  // Returns the operator's name, such as "Conv".
  std::string op() const;
  // Returns the operator's dialect, such as "onnx", or the file's domain for an undeclared one.
  std::string dialect() const;
  bool declared() const;
  // The name may be empty, and need not be unique.
  std::string name() const;
  // Returns its name, or else its first result's. Messages and flags know the node by this.
  std::string label() const;
  // Returns the operator and the label, as in "Conv `conv1`".
  std::string ToString() const;

  // Both are in the order of the operator's declaration, whatever the model's opset. Absent ones
  // are null.
  std::vector<Value> operands() const;
  std::vector<Value> results() const;
  // Both return null for an index that the node does not have.
  Value operand(int index) const;
  Value result(int index = 0) const;

  // Returns the parameters that the node itself holds, subgraphs included.
  std::vector<Named> params() const;
  // Returns a parameter or a constant operand by its declared name, as a rule sees it: with its
  // default filled in, and axes made non-negative. It is unknown if the operator has no such name.
  Datum arg(std::string_view name) const;

  // Returns NodeSpec::host_id, if the host gave one. No node that a rule builds has one.
  std::optional<int64_t> host_id() const;
  // Returns the nodes, as they were loaded or built, that this one stands for: at first itself. A
  // new node takes the origins of the matched nodes whose work it does, and a node that takes
  // another's place gains its origins. They are brought up to date as a run ends, and are empty
  // after one that did not track them.
  std::vector<Node> origins() const;
  // Returns whether a rewrite or an edit has removed it.
  bool removed() const;
};

// The main graph, a function, or a subgraph, whose nodes may use values of the graphs around it.
class Graph : public Handle<Graph> {
 public:
  // An output keeps its name whichever value comes to feed it.
  struct Output {
    std::string name;
    Value value;
  };

  std::string name() const;
  std::vector<Value> inputs() const;
  std::vector<Output> outputs() const;
  // Each node comes after all that it, or a subgraph of it, uses. Constants are not nodes.
  std::vector<Node> nodes() const;
};

}  // namespace graft_v1
