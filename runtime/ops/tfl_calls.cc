// TFLite's operators that run another subgraph of the file. Subgraph i is region i.
#include "runtime/ops/shapes.h"
#include "runtime/ops/tfl_families.h"

namespace graft::ops {
namespace {

// What a call costs besides its kernels. It also ends a loop that never would.
constexpr int64_t kStepsPerCall = 1 << 14;

absl::StatusOr<Tensors> OperandsFrom(const OpView& op, int first) {
  Tensors operands;
  for (int i = first; i < op.num_operands(); ++i) {
    if (!op.has(i)) return Unsupported("a subgraph is given an absent tensor");
    operands.push_back(In(op, i));
  }
  return operands;
}

absl::StatusOr<Tensors> RunSubgraph(const OpView& op, std::string_view name,
                                    const Tensors& inputs) {
  const int64_t index = IntArg(op, name);
  if (index <= 0 || index > INT32_MAX) return Invalid('`', name, "` cannot be ", index);
  GRAFT_TRY(op.Spend(0, kStepsPerCall));
  return op.Run(RegionId(static_cast<uint32_t>(index)), inputs);
}

absl::StatusOr<bool> IsTrue(const Tensors& condition) {
  if (condition.size() != 1 || condition[0].dtype() != DType::kBool || condition[0].size() != 1)
    return Invalid("a condition must be one boolean");
  return condition[0].GetInt(0) != 0;
}

absl::StatusOr<Tensors> If(const OpView& op, std::span<const Type>) {
  GRAFT_ASSIGN(const bool taken, IsTrue({In(op, 0)}));
  GRAFT_ASSIGN(const Tensors inputs, OperandsFrom(op, 1));
  return RunSubgraph(op, taken ? "then_subgraph_index" : "else_subgraph_index", inputs);
}

absl::StatusOr<Tensors> While(const OpView& op, std::span<const Type>) {
  GRAFT_ASSIGN(Tensors carried, OperandsFrom(op, 0));
  while (true) {
    GRAFT_ASSIGN(const Tensors condition, RunSubgraph(op, "cond_subgraph_index", carried));
    GRAFT_ASSIGN(const bool goes_on, IsTrue(condition));
    if (!goes_on) return carried;
    GRAFT_ASSIGN(carried, RunSubgraph(op, "body_subgraph_index", carried));
  }
}

absl::StatusOr<Tensors> Composite(const OpView& op, std::span<const Type>) {
  GRAFT_ASSIGN(const Tensors inputs, OperandsFrom(op, 0));
  return RunSubgraph(op, "decomposition_subgraph_index", inputs);
}

}  // namespace

void DefineTflCalls(Registry& registry) {
  DefineGeneral(registry, "tfl.If", nullptr, If);
  DefineGeneral(registry, "tfl.While", nullptr, While);
  DefineGeneral(registry, "tfl.StablehloWhile", nullptr, While);
  DefineGeneral(registry, "tfl.StablehloComposite", nullptr, Composite);
}

}  // namespace graft::ops
