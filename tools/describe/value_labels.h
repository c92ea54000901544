// Single nodes and values as text, in the middle of a run.
//
// A whole graph's text needs names that are unique, which takes a look at all of it. Here a value
// goes by its own name, or as `%` and its id if it has none, and may be erased.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/ir/graph.h"

namespace graft {

class ValueLabels {
 public:
  // With `names`, which is by id, the values that it covers go by those instead.
  explicit ValueLabels(const Graph& graph, std::span<const std::string_view> names = {})
      : graph_(graph), names_(names) {}

  std::string Label(ValueId value) const;
  // Returns the label, except that a small constant is spelt out.
  std::string Operand(ValueId value) const;
  bool IsSpeltOut(ValueId value) const;
  // Returns a line such as "y = Conv(x, w, group: 2)".
  std::string NodeLine(NodeId node) const;
  // Returns a line such as "w = f32[8, 3](…)".
  std::string ConstantLine(ValueId constant) const;
  // Describes what a rule's name is bound to.
  std::string Binding(const Datum& datum) const;

 private:
  const Graph& graph_;
  std::span<const std::string_view> names_;
};

}  // namespace graft
