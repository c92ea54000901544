// One node applied to arrays, as the operators' formulas see it.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "engine/analysis/node_view.h"
#include "tools/prove/symbolic/array.h"

namespace graft::prove {

// A node whose operands are arrays.
struct Application {
  std::shared_ptr<const Catalog> catalog;
  const OpDef* op;
  int version;
  std::vector<ArrayRef> operands;
  std::vector<Datum> params;
  int num_outputs;

  bool has(int operand) const { return operand < operands.size() && operands[operand] != nullptr; }
};

// A node with constant operands in a graph of its own, where the kernels can run it.
class Trial {
 public:
  using Operands = std::vector<std::optional<Tensor>>;
  Trial(const Application& node, const Operands& operands);

  const OpView& view() const { return view_; }
  absl::StatusOr<std::vector<Type>> Types();
  absl::StatusOr<std::vector<Tensor>> Run();
  // Runs it with `tensor` as that operand, now and from now on.
  absl::StatusOr<std::vector<Tensor>> RunWith(int operand, Tensor tensor);

 private:
  NodeId Place(const Application& node, const Operands& operands);

  Graph graph_;
  Facts facts_;
  NodeId node_;
  NodeView view_;
};

// Returns the constant operands, and for the others tensors of their type that kernels seldom mind.
// Those hold ones if they are floats, and else `integer`.
Trial::Operands StandIns(const Application& node, int integer = 0);

// Returns whether the operand says where elements go or how many there are, as a shape or an index
// does. Such an operand is never an unknown.
bool IsStructural(const OpDef& op, int operand);

struct Step {
  Context& context;
  const Application& node;
  const OpView& op;            // Tells the parameters.
  std::vector<Array> results;  // They have their types and shapes, and want their elements.

  const Array& in(int operand) const { return *node.operands[operand]; }
  Element Param(std::string_view name) const { return context.Parameter(op.arg(name)); }
  Element Of(Number number) const { return {&context.terms, context.terms.Constant(number)}; }
  std::vector<Element>& out() { return results[0].elements; }
};

// Fills in the results. It returns kCancelled for a form that it does not know, which then counts
// as an unknown function of all its operands.
using Formula = std::function<absl::Status(Step&)>;

struct Semantics {
  Formula formula;
  bool is_pointwise = false;
};
using SemanticsTable = std::map<std::string, Semantics, std::less<>>;  // By qualified name.

// Each adds the operators of one family.
void AddPointwise(SemanticsTable& table);
void AddProbed(SemanticsTable& table);
void AddLanes(SemanticsTable& table);
void AddAttention(SemanticsTable& table);

// Returns the operands whose elements the node only moves, which may be none.
std::vector<int> MovedOperands(const Application& node);
// Runs the kernel on the numbers of those operands' elements.
absl::StatusOr<std::vector<Array>> Move(Context& context, const Application& node,
                                        std::span<const int> moved);

// Returns text that differs for any two nodes that may compute different functions.
std::string Signature(const Application& node);

}  // namespace graft::prove
