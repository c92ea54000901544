#include "engine/analysis/meaning.h"

#include "engine/analysis/declaration_evaluator.h"
#include "engine/ir/calls.h"
#include "engine/ir/regions.h"

namespace graft {

Meaning::Meaning(Facts& outer, NodeId node, bool with_ranges)
    : graph_(outer.graph().shared_catalog(), &outer.graph().dialect()),
      facts_(graph_, outer, node),
      status_(Expand(outer, node, with_ranges)) {}

absl::Status Meaning::Expand(Facts& outer, NodeId node, bool with_ranges) {
  constexpr int64_t kSteps = int64_t{1} << 16;  // Bounds meanings that are made of many others.
  if (facts_.too_deep()) return Unsupported("the meaning is too deep");
  if (!outer.budget().Spend(0, kSteps)) return absl::ResourceExhaustedError(kOverBudget);

  const NodeInstance original(outer.graph(), node);
  std::vector<ValueId> operands;
  for (const ValueId operand : original.operands) {
    if (!operand) {
      operands.emplace_back();
    } else if (const Tensor* constant = outer.ConstantOf(operand)) {
      operands.push_back(graph_.AddConstant(Graph::kMain, *constant));
      graph_.SetDeclaredType(operands.back(), graph_.Intern(outer.TypeOf(operand)));
    } else {
      operands.push_back(graph_.AddInput(Graph::kMain, "", outer.TypeOf(operand)));
      if (with_ranges) facts_.AssumeRange(operands.back(), outer.RangeOf(operand));
    }
  }
  Instance instance = original;
  instance.operands = operands;
  if (const RegionId body = outer.CalleeOf(*instance.op)) {
    GRAFT_TRY(ExpandCall(body, instance));
  } else {
    // An activation bounds a result of which nothing else is known.
    GRAFT_ASSIGN(results_, graph_.catalog().declaration_evaluator().BuildMeaning(
                               facts_, instance, outer.FusedActivation(node),
                               /*may_be_unknown=*/with_ranges));
  }
  if (results_.size() < instance.num_outputs) return Unsupported("the meaning has too few results");
  results_.resize(instance.num_outputs);
  // A size that arises at a result is named after it.
  for (uint32_t i = 0; i < results_.size(); ++i) {
    if (results_[i]) graph_.SetName(results_[i], outer.graph().name(outer.graph().output(node, i)));
  }
  graph_.SetOutputs(Graph::kMain, std::vector<Port>(results_.size()), results_);
  return absl::OkStatus();
}

absl::Status Meaning::ExpandCall(RegionId body, const Instance& instance) {
  // These bound the work on functions that each call the next twice.
  constexpr int64_t kStepsPerCall = int64_t{1} << 18;
  constexpr int64_t kStepsPerNode = int64_t{1} << 12;
  Graph& model = facts_.model();
  const Region& function = model.region(body);
  if (!IsLive(model, body) || instance.operands.size() > function.inputs.size())
    return Unsupported("the call gives the function more than it takes");
  const int64_t steps = kStepsPerCall + kStepsPerNode * std::ssize(NodesWithin(model, body));
  if (!facts_.budget().Spend(0, steps)) return absl::ResourceExhaustedError(kOverBudget);
  const auto resolutions = ResolveCall(model, body, {*instance.op, instance.params});
  if (!resolutions) return Unsupported("the function's attributes do not fit its nodes");

  graph_.mutable_region(Graph::kMain).versions = function.versions;
  Copier copier(model, graph_, /*with_types=*/false, &*resolutions);
  for (size_t i = 0; i < function.inputs.size(); ++i) {
    const ValueId given = i < instance.operands.size() ? instance.operands[i] : ValueId();
    if (!given && model.is_used(function.inputs[i]))
      return Unsupported("the call leaves out an operand that the function uses");
    copier.Map(function.inputs[i], given);
  }
  results_ = copier.CopyContent(body, Graph::kMain, std::nullopt);
  return absl::OkStatus();
}

}  // namespace graft
