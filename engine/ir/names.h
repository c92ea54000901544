// Names under which values can be written.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "engine/ir/graph.h"

namespace graft {

// Gives every live value a name that no other value of its region has. A value keeps its own
// where it can, inputs and outputs first, and a made-up name is unique in the whole graph.
// Once a graph has been modified, no name hides one of an enclosing region either, since nodes may
// have moved. The exceptions are a subgraph's inputs, and its outputs if its operator is of another
// dialect: the operator may look them up by name, so they keep theirs unless the subgraph uses the
// hidden value. The graph must outlive this, unchanged.
class ValueNames {
 public:
  explicit ValueNames(const Graph& graph);

  // Returns the value's name, which is empty for an absent operand or output.
  std::string_view operator[](ValueId id) const { return id ? names_[id.index] : ""; }

 private:
  class Namer;

  std::vector<std::string_view> names_;
  std::deque<std::string> made_up_;
};

}  // namespace graft
