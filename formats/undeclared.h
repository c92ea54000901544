// The steps by which a format explains why a node is undeclared.
//
// The cause is worked out from the node, so a graph that has been through text or JSON has the
// same.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/ir/graph.h"

namespace graft {

struct UndeclaredCause {
  std::string text;         // Completes "the node is undeclared, since …".
  bool is_version = false;  // The operator is declared, but not for the model's opset.
};

// Holds an undeclared node against the declaration of its operator. Each check returns the text of
// a cause, or nothing if it finds none.
struct UndeclaredNode {
  UndeclaredNode(const Graph& graph, NodeId node, const OpDef& declared);

  // Gives the node's i-th attribute its place in `operands` or `params`.
  std::optional<std::string> PlaceAttribute(int i);
  // Checks the numbers of operands and results, and that no parameter is missing from `params`.
  std::optional<std::string> CheckCounts() const;
  std::optional<std::string> CheckDType(const TypeVar& var, DType dtype) const;

  const Graph& graph;
  NodeId node;
  const OpDef& declared;
  int version;
  std::vector<ValueId> operands;
  std::vector<Datum> params;
};

// Returns the dialect that would declare the undeclared operator, or null.
const Dialect* DialectFor(const Graph& graph, const OpDef& op);

// Looks for the declaration of the node's operator by its domain, name and version. Says why there
// is none, or else has `explain` say what the node has against it.
UndeclaredCause ExplainAgainstDeclaration(const Graph& graph, NodeId node,
                                          std::string (*explain)(UndeclaredNode&));

// Explains a node of a format whose attributes are just the parameters of the same names.
UndeclaredCause WhyUndeclaredByName(const Graph& graph, NodeId node);

}  // namespace graft
