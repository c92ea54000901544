// Operators that run subgraphs.
#include <algorithm>
#include <utility>

#include "runtime/ops/elements.h"
#include "runtime/ops/families.h"
#include "runtime/ops/shapes.h"
#include "runtime/ops/slice.h"
#include "runtime/tensor/layout.h"

namespace graft::ops {
namespace {

// What a turn of a loop costs besides its kernels. It also ends a loop that never would.
constexpr int64_t kStepsPerTurn = 1 << 14;

// The types of a subgraph's outputs, of which there must be `count`.
absl::StatusOr<Types> OutputsOf(const OpView& op, std::string_view name, size_t count) {
  Types types = op.SubgraphTypes(op.arg(name).region());
  if (types.size() == count) return types;
  return Invalid('`', name, "` has ", Plural(types.size(), "output"), ", but must have ", count);
}

absl::Status InferIf(const OpView& op, Types& types) {
  GRAFT_TRY(CheckOneElement(op, 0));
  GRAFT_ASSIGN(const Types yes, OutputsOf(op, "then_branch", types.size()));
  GRAFT_ASSIGN(const Types no, OutputsOf(op, "else_branch", types.size()));
  const Dim condition = ScalarOf(op, 0);
  for (size_t i = 0; i < types.size(); ++i) {
    types[i] = condition.Is(1) ? yes[i] : condition.Is(0) ? no[i] : Either(yes[i], no[i]);
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensors> If(const OpView& op, std::span<const Type>) {
  return op.Run(op.arg(In(op, 0).GetInt(0) != 0 ? "then_branch" : "else_branch").region(), {});
}

// The type of a body's output from all turns together.
absl::StatusOr<Type> StackedType(const Type& each, int64_t axis, const Dim& turns) {
  Type type = Repeatable(each);
  if (!type.has_rank()) return type;
  GRAFT_ASSIGN(axis, ResolveAxis(axis, type.rank() + 1));
  type.shape->insert(type.shape->begin() + axis, turns);
  return type;
}

absl::StatusOr<Tensor> Stacked(const OpView& op, Tensors turns, int64_t axis) {
  if (turns.empty()) return Disputed("the shape of what no turn has made");
  return Stack(op, std::move(turns), axis);
}

// The values that a body is given again in each turn, and those that it adds to the outputs.
struct Progress {
  Tensors carried;
  std::vector<Tensors> collected;

  // Runs the body on `inputs`. Its first outputs are carried on.
  absl::Status Turn(const OpView& op, const Tensors& inputs) {
    GRAFT_TRY(op.Spend(sizeof(Tensor) * collected.size(), kStepsPerTurn));
    GRAFT_ASSIGN(Tensors outputs, op.Run(op.arg("body").region(), inputs));
    for (size_t i = 0; i < collected.size(); ++i)
      collected[i].push_back(outputs[carried.size() + i]);
    outputs.resize(carried.size());
    carried = std::move(outputs);
    return absl::OkStatus();
  }
};

// Loop's operands start with the trip count and the condition, which may both be left off.
int CarriedCount(const OpView& op) { return std::max(op.num_operands() - 2, 0); }

absl::Status InferLoop(const OpView& op, Types& types) {
  GRAFT_TRY(CheckOneElement(op, 0));
  GRAFT_TRY(CheckOneElement(op, 1));
  GRAFT_ASSIGN(const Types body, OutputsOf(op, "body", types.size() + 1));
  const int carried = CarriedCount(op);
  if (carried > types.size()) return Invalid("each carried value needs an output");
  for (int i = 0; i < types.size(); ++i) {
    if (i < carried && !op.has(2 + i)) return Invalid("a carried value is absent");
    GRAFT_ASSIGN(types[i], i < carried ? Either(op.type(2 + i), body[1 + i])
                                       : StackedType(body[1 + i], 0, Dim()));
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensors> Loop(const OpView& op, std::span<const Type> types) {
  Progress progress = {{op.has(1) ? In(op, 1) : Scalar(DType::kBool, 1)}};
  for (int i = 0; i < CarriedCount(op); ++i) progress.carried.push_back(In(op, 2 + i));
  progress.collected.resize(types.size() - CarriedCount(op));
  for (int64_t turn = 0; !op.has(0) || turn < In(op, 0).GetInt(0); ++turn) {
    const Tensor& condition = progress.carried[0];
    if (condition.dtype() != DType::kBool || condition.size() != 1) {
      return Invalid("a loop's condition must be one boolean");
    }
    if (condition.GetInt(0) == 0 && op.has(1)) break;
    if (condition.GetInt(0) == 0) return Disputed("whether a loop without a condition can stop");
    Tensors inputs = progress.carried;
    inputs.insert(inputs.begin(), Scalar(DType::kI64, turn));
    GRAFT_TRY(progress.Turn(op, inputs));
  }
  Tensors outputs(progress.carried.begin() + 1, progress.carried.end());
  for (Tensors& turns : progress.collected) {
    GRAFT_ASSIGN(outputs.emplace_back(), Stacked(op, std::move(turns), 0));
  }
  return outputs;
}

struct ScanLayout {
  int states;
  Shape input_axes;
  Shape input_directions;
  Shape output_axes;
  Shape output_directions;
  Dim turns;
};

absl::StatusOr<Shape> ScanList(const OpView& op, std::string_view name, size_t count) {
  Shape list = op.arg(name).ToInts().value_or(Shape(count));
  if (list.size() != count) return Invalid('`', name, "` must have ", Plural(count, "number"));
  return list;
}

absl::StatusOr<ScanLayout> ScanLayoutOf(const OpView& op) {
  const int64_t inputs = IntArg(op, "num_scan_inputs");
  if (inputs < 1 || inputs > op.num_operands() || op.num_operands() - inputs > op.num_outputs()) {
    return Invalid("`num_scan_inputs` does not fit the operands and outputs");
  }
  ScanLayout layout = {static_cast<int>(op.num_operands() - inputs)};
  const int outputs = op.num_outputs() - layout.states;
  GRAFT_ASSIGN(layout.input_axes, ScanList(op, "scan_input_axes", inputs));
  GRAFT_ASSIGN(layout.input_directions, ScanList(op, "scan_input_directions", inputs));
  GRAFT_ASSIGN(layout.output_axes, ScanList(op, "scan_output_axes", outputs));
  GRAFT_ASSIGN(layout.output_directions, ScanList(op, "scan_output_directions", outputs));
  for (int i = 0; i < inputs; ++i) {
    const Dims* dims = DimsOf(op, layout.states + i);
    if (dims == nullptr) continue;
    GRAFT_ASSIGN(layout.input_axes[i], ResolveAxis(layout.input_axes[i], dims->size()));
    GRAFT_ASSIGN(layout.turns, Require(op, layout.turns, (*dims)[layout.input_axes[i]]));
  }
  return layout;
}

absl::Status InferScan(const OpView& op, Types& types) {
  GRAFT_ASSIGN(const ScanLayout layout, ScanLayoutOf(op));
  GRAFT_ASSIGN(const Types body, OutputsOf(op, "body", types.size()));
  for (int i = 0; i < types.size(); ++i) {
    GRAFT_ASSIGN(types[i],
                 i < layout.states
                     ? Either(op.type(i), body[i])
                     : StackedType(body[i], layout.output_axes[i - layout.states], layout.turns));
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> SliceAt(const OpView& op, const Tensor& tensor, int64_t axis,
                               int64_t index) {
  Shape shape = tensor.shape();
  GRAFT_TRY(op.Spend(tensor.StoredBytes() / shape[axis], 0));
  shape.erase(shape.begin() + axis);
  return Take(tensor, axis, Shape{index}).Reshaped(std::move(shape));
}

absl::StatusOr<Tensors> Scan(const OpView& op, std::span<const Type>) {
  GRAFT_ASSIGN(const ScanLayout layout, ScanLayoutOf(op));
  Progress progress;
  for (int i = 0; i < layout.states; ++i) progress.carried.push_back(In(op, i));
  progress.collected.resize(layout.output_axes.size());
  const int64_t turns = layout.turns.number();
  for (int64_t turn = 0; turn < turns; ++turn) {
    Tensors inputs = progress.carried;
    for (size_t i = 0; i < layout.input_axes.size(); ++i) {
      const int64_t index = layout.input_directions[i] == 0 ? turn : turns - 1 - turn;
      GRAFT_ASSIGN(inputs.emplace_back(),
                   SliceAt(op, In(op, layout.states + i), layout.input_axes[i], index));
    }
    GRAFT_TRY(progress.Turn(op, inputs));
  }
  Tensors outputs = progress.carried;
  for (size_t i = 0; i < progress.collected.size(); ++i) {
    Tensors& collected = progress.collected[i];
    if (layout.output_directions[i] != 0) std::ranges::reverse(collected);
    GRAFT_ASSIGN(outputs.emplace_back(), Stacked(op, std::move(collected), layout.output_axes[i]));
  }
  return outputs;
}

}  // namespace

void DefineControl(Registry& registry) {
  DefineGeneral(registry, "If", InferIf, If);
  DefineGeneral(registry, "Loop", InferLoop, Loop);
  DefineGeneral(registry, "Scan", InferScan, Scan);
}

}  // namespace graft::ops
