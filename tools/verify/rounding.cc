#include "tools/verify/rounding.h"

#include <cmath>

#include <absl/container/flat_hash_set.h>

#include "engine/eval/demands.h"
#include "tools/compare/disturb.h"
#include "tools/verify/landmarks.h"
#include "tools/verify/sample_evaluator.h"

namespace graft::verify {
namespace {

// What a kernel loses in adding up smaller terms than this is within the tolerance.
constexpr double kLargeTerm = 64;

// Arithmetic among small multiples of 1/16 is exact, and no function saturates there. Their ties
// are therefore real ones.
bool IsPlain(const Tensor& tensor) {
  const bool is_half = BitWidth(tensor.dtype()) == 16;
  return !AnyFloat(tensor, [is_half](double x) {
    return is_half || !(std::abs(x) <= 3) || 16 * x != std::floor(16 * x);
  });
}

Tensor Moved(const Tensor& tensor, Disturbance how, Random& random) {
  return Disturbed(tensor, how, [&] { return 2 * random.Unit() - 1; });
}

// Returns whether each float that the node gives is whole, or but for its sign one that it takes.
bool GivesNothingNew(const Sample& sample, const Sample::Node& node) {
  absl::flat_hash_set<double> taken;
  for (const int operand : node.operands) {
    if (operand == kAbsent) continue;
    const Tensor& tensor = sample.values[operand].tensor;
    for (int64_t i = 0; IsFloat(tensor.dtype()) && i < tensor.size(); ++i) {
      if (const double x = tensor.GetDouble(i); !std::isnan(x)) taken.insert(std::abs(x));
    }
  }
  std::vector<Exact> params;
  for (const Datum& param : node.params) AddNumbers(param, params);
  const auto is_new = [&](double x) {
    return x != std::floor(x) && !taken.contains(std::abs(x)) && std::ranges::count(params, x) == 0;
  };
  return std::ranges::none_of(
      std::span(sample.values).subspan(node.first_output, node.num_outputs),
      [&](const Sample::Value& result) { return AnyFloat(result.tensor, is_new); });
}

// Computes a node that rounds. Its result does not show how large the terms were that cancelled
// within it, so large operands are moved too. So are all those of a node that is folded. Each
// operand is moved on its own, even if two of them are one value.
absl::Status ComputeOnShakenOperands(SampleEvaluator& evaluator, int index, bool shakes_constants,
                                     Random& random) {
  const bool folds = IsFolded(evaluator.sample(), index);
  for (int& operand : evaluator.sample().nodes[index].operands) {
    if (operand == kAbsent) continue;
    const Tensor tensor = evaluator.tensor(operand);
    const auto is_large = [](double x) { return std::abs(x) > kLargeTerm; };
    const bool is_constant = evaluator.sample().values[operand].kind == ValueKind::kConstant;
    if ((is_constant && shakes_constants) ||
        (folds ? !IsPlain(tensor) : AnyFloat(tensor, is_large)))
      operand = evaluator.AddLeaf({ValueKind::kConstant, Shaken(tensor, random)});
  }
  return evaluator.Compute(index);
}

}  // namespace

bool IsExact(const Sample& sample, int node) {
  const Sample::Node& own = sample.nodes[node];
  if (own.op->moves_data) return true;
  if (!GivesNothingNew(sample, own)) return false;
  // A sum can equal one of its terms by rounding, but not if they are all of one magnitude.
  SampleEvaluator evaluator(sample);
  Random random({});
  for (const int operand : own.operands) {
    if (operand == kAbsent) continue;
    Tensor tensor = sample.values[operand].tensor;
    if (IsFloat(tensor.dtype())) {
      tensor = Tensor::Zeros(tensor.dtype(), tensor.shape());
      for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetDouble(i, 0.3 + 0.6 * random.Unit());
    }
    evaluator.Set(operand, std::move(tensor));
  }
  return evaluator.Compute(node).ok() && GivesNothingNew(evaluator.sample(), own);
}

bool IsFolded(const Sample& sample, int node) {
  return std::ranges::all_of(sample.nodes[node].operands, [&](int value) {
    return value == kAbsent || sample.values[value].kind == ValueKind::kConstant;
  });
}

Tensor Shaken(const Tensor& tensor, Random& random) {
  return Moved(tensor, Disturbance::kStrong, random);
}

NoisyEvaluator::NoisyEvaluator(const Sample& sample, const Sample& original)
    : sample_(sample), original_(original) {
  for (int node = 0; node < sample.nodes.size(); ++node)
    is_exact_.push_back(IsExact(sample, node) &&
                        (sample.nodes[node].op->moves_data || !IsFolded(sample, node)));
}

absl::StatusOr<std::vector<Tensor>> NoisyEvaluator::Outputs(Random& random) const {
  const auto rounded = [&](const Tensor& tensor, bool is_exact) {
    return is_exact ? Moved(tensor, Disturbance::kSignsOfZeros, random) : Shaken(tensor, random);
  };
  SampleEvaluator evaluator(sample_);
  for (int i = 0; i < sample_.values.size(); ++i) {
    const Tensor& tensor = sample_.values[i].tensor;
    if (sample_.values[i].kind == ValueKind::kConstant &&
        std::ranges::count(original_.values, tensor, &Sample::Value::tensor) == 0) {
      evaluator.Set(i, rounded(tensor, IsPlain(tensor)));
    }
  }
  // What a rule computes from such a constant may round to a plain number, or to another constant.
  const bool hides_rounding = std::ranges::any_of(original_.values, [](const Sample::Value& v) {
    return v.kind == ValueKind::kConstant && !IsPlain(v.tensor);
  });
  const auto plain = [&](int value) {
    return value == kAbsent || IsPlain(sample_.values[value].tensor);
  };
  for (int index = 0; index < sample_.nodes.size(); ++index) {
    GRAFT_TRY(is_exact_[index] ? evaluator.Compute(index)
                               : ComputeOnShakenOperands(evaluator, index, hides_rounding, random));
    const Sample::Node& node = sample_.nodes[index];
    const bool plain_operands = std::ranges::all_of(node.operands, plain);
    for (int value = node.first_output; value < node.first_output + node.num_outputs; ++value) {
      const Tensor& result = evaluator.tensor(value);
      const bool is_stepped =
          !OnlyMoves(*node.op) && evaluator.sample().values[value].type.quantization;
      evaluator.Set(value, is_stepped ? Moved(result, Disturbance::kQuantizationStep, random)
                                      : rounded(result, is_exact_[index] ||
                                                            (plain_operands && plain(value))));
    }
  }
  return evaluator.sample().Outputs();
}

}  // namespace graft::verify
