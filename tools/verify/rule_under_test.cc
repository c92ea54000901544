#include "tools/verify/rule_under_test.h"

#include <cfenv>

#include "tools/verify/fire.h"

namespace graft::verify {
namespace {

constexpr int64_t kMaxNodes = 4096;

bool MayBeFlag(const ArgDef& arg, const Datum& value) {
  const auto is_bit = [](const Datum& d) { return d == Datum::Int(0) || d == Datum::Int(1); };
  return value.Is(Datum::Kind::kInt) && !is_bit(value) && arg.axis_rank == nullptr &&
         arg.default_value != nullptr && arg.default_value->Is<LiteralExpr>() &&
         is_bit(*arg.default_value->literal());
}

// Dialects declare flags as integers, and a kernel may take 2 for true where no file would say so.
// Gives each such parameter the value 0 or 1 if the results stay the same, and tells if any did.
bool MakeFlagsPlain(Sample& sample) {
  bool changed = false;
  for (size_t node = 0; node < sample.nodes.size(); ++node) {
    const OpDef& op = *sample.nodes[node].op;
    for (int i = 0; i < op.num_params(); ++i) {
      for (const int flag : {1, 0}) {
        if (!MayBeFlag(op.param(i), sample.nodes[node].params[i])) break;
        SampleEvaluator evaluator(sample);
        evaluator.sample().nodes[node].params[i] = Datum::Int(flag);
        if (!evaluator.ComputeAll().ok() ||
            !std::ranges::equal(evaluator.sample().values, sample.values, {},
                                &Sample::Value::tensor, &Sample::Value::tensor)) {
          continue;
        }
        sample = evaluator.sample();
        changed = true;
      }
    }
  }
  return changed;
}

// graft counts a node's outputs to learn into how many parts it cuts, whereas newer versions of a
// format may ask for a parameter that says so.
bool LeavesItsPartsOpen(const Sample::Node& node) {
  return !node.op->results.empty() && node.op->results.back().variadic && node.num_outputs == 1 &&
         node.operands.size() == 1 && std::ranges::all_of(node.params, &Datum::is_none);
}

// TFLite's kernels compute on narrow integers in fixed point, each in its own way.
bool UsesFixedPoint(const Sample& sample) {
  const auto is_narrow = [&](int value) {
    return value != kAbsent && IsQuantizedStorage(sample.values[value].tensor.dtype());
  };
  return HasQuantization(*sample.dialect) &&
         std::ranges::any_of(sample.nodes, [&](const Sample::Node& node) {
           return !node.op->moves_data && !node.op->stays_unfolded &&
                  std::ranges::any_of(node.operands, is_narrow);
         });
}

}  // namespace

std::optional<Case> RuleUnderTest::ForRuntimes(Case instance) const {
  // Files must declare what a sequence holds, which a sample does not know.
  if (std::ranges::count(instance.sample.Outputs(), DType::kOther, &Tensor::dtype) > 0)
    return std::nullopt;
  if (std::ranges::any_of(instance.sample.nodes, LeavesItsPartsOpen)) return std::nullopt;
  if (UsesFixedPoint(instance.sample) || !IsSteady(instance.sample)) return std::nullopt;
  if (MakeFlagsPlain(instance.sample) && !Try(instance.sample, instance.root)) return std::nullopt;
  return instance;
}

std::optional<Judgement> RuleUnderTest::Try(Sample& sample, int root) const {
  std::feclearexcept(FE_OVERFLOW);
  std::optional<Graph> after = Rewritten(summary.rule, sample, root);
  if (!after) return std::nullopt;
  // New nodes are computed at once where their operands are constant, and leave no other trace.
  const bool overflowed = std::fetestexcept(FE_OVERFLOW) != 0;
  if (unless != nullptr && Rewritten(*unless, sample, root)) return std::nullopt;
  Judgement judgement = after->node_count() > kMaxNodes
                            ? Judgement{Judgement::kUndecided, "the rewritten graph is too large"}
                            : Judge(sample, *after);
  judgement.nodes = after->node_count();
  if (judgement.kind == Judgement::kDifferent && overflowed && !judgement.after.empty())
    return Judgement{Judgement::kUndecided, "the results overflow"};
  if (judgement.kind == Judgement::kDifferent && MakeFlagsPlain(sample)) return Try(sample, root);
  return judgement;
}

}  // namespace graft::verify
