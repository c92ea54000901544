// What C++ can tell the engine about an operator: its result types, its range and its results.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "engine/base/status.h"
#include "engine/ir/datum.h"
#include "engine/ir/dialect.h"
#include "engine/ir/tensor.h"
#include "engine/ir/type.h"

namespace graft {

// One node, as a hook sees it. The node's arity is right (CheckArity) and none of its parameters
// is opaque, but nothing else about it can be trusted: shapes, axes and indices come from a file.
class OpView {
 public:
  virtual ~OpView() = default;

  virtual const OpDef& op() const = 0;
  // Returns the version of the operator's dialect. Operands are always in the newest version's
  // order.
  virtual int version() const = 0;
  virtual int num_operands() const = 0;
  virtual int num_outputs() const = 0;

  // Returns whether the operand is present. The three calls below require it.
  virtual bool has(int operand) const = 0;
  virtual const Type& type(int operand) const = 0;
  // Returns null if the operand is not constant. In a kernel every operand is.
  virtual const Tensor* constant(int operand) const = 0;
  // Only a range hook may ask for an operand's range.
  virtual Range range(int operand) const = 0;

  // Returns a parameter or operand by its declared name, as a rule's named argument sees it: with
  // its default filled in, and axes made non-negative where the rank is known. It is `none` if
  // absent without a default (or with one that needs an unknown rank), and unknown if it is an
  // operand that is not constant.
  virtual Datum arg(std::string_view name) const = 0;

  // Returns the types of a subgraph's outputs. Only a type hook may ask.
  virtual std::vector<Type> SubgraphTypes(RegionId subgraph) const = 0;
  // A type hook tells of two sizes that no runtime lets differ. If the node runs whenever the model
  // does, the rest of the graph can then take them as equal.
  virtual void RequireEqual(const Dim& a, const Dim& b) const = 0;
  // These tell in the same way of a size that cannot be zero, and that the first result has as many
  // elements as the first operand.
  virtual void RequirePositive(const Dim& size) const = 0;
  virtual void RequireSameCount() const = 0;
  // Returns whether a kernel's results serve only to compare two graphs. It may then choose one
  // answer where runtimes differ, which it must not do for a result that goes into a model.
  virtual bool only_compared() const = 0;
  // Evaluates a subgraph. Only a kernel may.
  virtual absl::StatusOr<std::vector<Tensor>> Run(RegionId subgraph,
                                                  std::span<const Tensor> inputs) const = 0;

  // A kernel calls this before it allocates `bytes` or takes `steps` (about one multiplication
  // each), and gives up if it fails. The results that the type hook foresees are already paid for.
  virtual absl::Status Spend(int64_t bytes, int64_t steps) const = 0;
};

struct OpHooks {
  // Fills in what it can of `types`, which has an entry for each output, holding the element type
  // if the declaration's type variables give it. Fails with Invalid() if the node is provably
  // ill-typed, and never says more than is certain.
  std::function<absl::Status(const OpView&, std::vector<Type>& types)> infer;
  // Neither `infer` nor the defaults of the operator's declaration read more than the node's
  // parameters and its operands' types and constants, so an answer serves all nodes alike.
  bool infer_is_pure = false;

  // Computes one tensor for each output. `types` is what `infer` gave for these very operands.
  // Fails where the result is undefined or is not the same in every runtime.
  std::function<absl::StatusOr<std::vector<Tensor>>(const OpView&, std::span<const Type> types)>
      kernel;

  // Returns sound bounds on the first output, rounding included.
  std::function<Range(const OpView&)> range;

  // Computes the only result of a node with quantized tensors from their stored integers. `result`
  // has its element type, its shape and its quantization. Returns nothing for a form that it does
  // not cover, which is then evaluated on the floats that the integers stand for.
  std::function<absl::StatusOr<std::optional<Tensor>>(const OpView&, const Type& result)>
      integer_kernel;
};

}  // namespace graft
