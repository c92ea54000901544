#include "tools/verify/compare.h"

#include <cmath>

#include "engine/base/cause.h"
#include "engine/eval/evaluator.h"
#include "tools/compare/tensor_difference.h"
#include "tools/verify/choices.h"
#include "tools/verify/sample_evaluator.h"

namespace graft::verify {
namespace {

// A step that rounding decides goes either way, so it is missed once in 2^kNoisyRuns.
constexpr int kNoisyRuns = 24;
constexpr double kNoiseMargin = 4;

// Parameters and literals have single precision even in a graph of doubles.
double PrecisionOf(DType dtype) { return std::max(Epsilon(dtype), Epsilon(DType::kF32)); }

// What is allowed without looking further. A `~` literal may be off by 1e-5.
double Tolerance(DType dtype, double a, double b) {
  if (!IsFloat(dtype)) return 0;
  const double steps = 4 * PrecisionOf(dtype);
  return std::max(3e-4, steps) * std::max(std::abs(a), std::abs(b)) + std::max(3e-5, steps);
}

// Infinite between a number and an infinity or NaN.
double Distance(const Tensor& a, const Tensor& b, int64_t i) {
  const double x = a.GetDouble(i);
  const double y = b.GetDouble(i);
  if (!IsFloat(a.dtype())) return a.GetInt(i) == b.GetInt(i) ? 0 : std::max(1.0, std::abs(x - y));
  if (x == y || (std::isnan(x) && std::isnan(y))) return 0;
  return std::isfinite(x) && std::isfinite(y) ? std::abs(x - y) : INFINITY;
}

template <typename Test>
bool AnyFloat(const Tensor& tensor, Test test) {
  for (int64_t i = 0; IsFloat(tensor.dtype()) && i < tensor.size(); ++i) {
    if (test(tensor.GetDouble(i))) return true;
  }
  return false;
}

// Arithmetic among small multiples of 1/16 is exact, and no function saturates there. Their ties
// are therefore real ones.
bool IsPlain(const Tensor& tensor) {
  const bool is_half = BitWidth(tensor.dtype()) == 16;
  return !AnyFloat(tensor, [is_half](double x) {
    return is_half || !(std::abs(x) <= 3) || 16 * x != std::floor(16 * x);
  });
}

Tensor Shaken(const Tensor& tensor, bool is_exact, Random& random) {
  const DType dtype = tensor.dtype();
  if (!IsFloat(dtype)) return tensor;
  const double underflow = dtype == DType::kF16 ? 0x1p-14 : 0x1p-126;
  Tensor shaken = Tensor::Zeros(dtype, tensor.shape());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    double x = tensor.GetDouble(i);
    const double sign = random.Chance(0.5) ? 1 : -1;
    if (is_exact) {
      x = x == 0 ? sign * 0.0 : x;
    } else {
      const double moved = x * (1 + sign * (2 + 2 * random.Unit()) * PrecisionOf(dtype)) +
                           std::copysign(underflow * random.Unit(), x);
      if (std::isfinite(RoundTo(dtype, moved))) x = moved;
    }
    shaken.SetDouble(i, x);
  }
  return shaken;
}

// Runtimes round quantized results in fixed point, each to within a step.
Tensor Stepped(const Tensor& tensor, Random& random) {
  Tensor stepped = Tensor::Zeros(tensor.dtype(), tensor.shape());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const int64_t moved = tensor.GetInt(i) + random.Below(3) - 1;
    stepped.SetInt(i, Fits(tensor.dtype(), moved) ? moved : tensor.GetInt(i));
  }
  return stepped;
}

// The outputs under other roundings, of the nodes and of the constants that `original` lacks.
absl::StatusOr<std::vector<Tensor>> NoisyOutputs(const Sample& sample, const Sample& original,
                                                 Random& random) {
  SampleEvaluator evaluator(sample);
  for (int i = 0; i < sample.values.size(); ++i) {
    const Tensor& tensor = sample.values[i].tensor;
    if (sample.values[i].kind == ValueKind::kConstant &&
        std::ranges::count(original.values, tensor, &Sample::Value::tensor) == 0) {
      evaluator.Set(i, Shaken(tensor, IsPlain(tensor), random));
    }
  }
  const auto plain = [&](int value) {
    return value == kAbsent || IsPlain(sample.values[value].tensor);
  };
  for (int index = 0; index < sample.nodes.size(); ++index) {
    GRAFT_TRY(evaluator.Compute(index));
    const Sample::Node& node = sample.nodes[index];
    const bool plain_operands = std::ranges::all_of(node.operands, plain);
    for (int value = node.first_output; value < node.first_output + node.num_outputs; ++value) {
      const bool is_exact = node.op->moves_data || (plain_operands && plain(value));
      const bool is_stepped =
          !node.op->moves_data && evaluator.sample().values[value].type.quantization;
      evaluator.Set(value, is_stepped ? Stepped(evaluator.tensor(value), random)
                                      : Shaken(evaluator.tensor(value), is_exact, random));
    }
  }
  return evaluator.sample().Outputs();
}

// A replacement is computed at once where its operands are constant, which hides how it rounds. So
// each operand of a node on constants is moved instead, even if two of them are one value.
Sample WithShakenFolds(Sample sample, Random& random) {
  const auto is_constant = [&](int value) {
    return value == kAbsent || sample.values[value].kind == ValueKind::kConstant;
  };
  for (Sample::Node& node : sample.nodes) {
    if (node.op->moves_data || !std::ranges::all_of(node.operands, is_constant)) continue;
    for (int& operand : node.operands) {
      if (operand == kAbsent || IsPlain(sample.values[operand].tensor)) continue;
      Sample::Value copy = sample.values[operand];
      copy.tensor = Shaken(copy.tensor, false, random);
      operand = static_cast<int>(sample.values.size());
      sample.values.push_back(std::move(copy));
    }
  }
  return sample;
}

bool Overflows(const Sample& sample) {
  const auto infinite = [&](int value) {
    return value != kAbsent &&
           AnyFloat(sample.values[value].tensor, [](double x) { return std::isinf(x); });
  };
  return std::ranges::any_of(sample.nodes, [&](const Sample::Node& node) {
    return infinite(node.first_output) && std::ranges::none_of(node.operands, infinite);
  });
}

// An element that differs.
struct Suspect {
  size_t output;
  int64_t element;  // -1 if the types differ.
  double excess;    // Over the tolerance.
};

std::vector<Suspect> SuspectsOf(std::span<const Tensor> before, std::span<const Tensor> after) {
  std::vector<Suspect> suspects;
  for (size_t output = 0; output < before.size(); ++output) {
    const Tensor& a = before[output];
    const Tensor& b = after[output];
    if (a == b || (a.dtype() == DType::kOther && !TensorDifference(a, b, std::nullopt))) continue;
    if (a.type() != b.type() || !IsNumeric(a.dtype())) {
      suspects.push_back({output, -1, INFINITY});
      continue;
    }
    for (int64_t i = 0; i < a.size(); ++i) {
      const double distance = Distance(a, b, i);
      const double excess = std::isinf(distance) || distance == 0
                                ? distance
                                : distance - Tolerance(a.dtype(), a.GetDouble(i), b.GetDouble(i));
      if (excess > 0) suspects.push_back({output, i, excess});
    }
  }
  return suspects;
}

// An infinite constant makes NaN of whatever a regrouping multiplies by zero or subtracts.
void ClearInfinities(const Sample& before, std::span<const Tensor> after,
                     std::vector<Suspect>& suspects) {
  const auto is_infinite = [](const Sample::Value& value) {
    return AnyFloat(value.tensor, [](double x) { return std::isinf(x); });
  };
  if (std::ranges::none_of(before.values, is_infinite)) return;
  std::erase_if(suspects, [&](const Suspect& suspect) {
    const Tensor& was = before.values[before.outputs[suspect.output]].tensor;
    return suspect.element >= 0 && (std::isnan(was.GetDouble(suspect.element)) ||
                                    std::isnan(after[suspect.output].GetDouble(suspect.element)));
  });
}

// Drops the suspects that the sample's rounding can explain.
void ClearRounding(const Sample& sample, const Sample& original, Random& random,
                   std::vector<Suspect>& suspects) {
  const absl::StatusOr<std::vector<Tensor>> noisy = NoisyOutputs(sample, original, random);
  std::erase_if(suspects, [&](const Suspect& suspect) {
    const Sample::Value& output = sample.values[sample.outputs[suspect.output]];
    const Tensor& exact = output.tensor;
    if (!noisy.ok() || (*noisy)[suspect.output].type() != exact.type()) return true;
    if (suspect.element < 0) return false;
    const double noise = Distance(exact, (*noisy)[suspect.output], suspect.element);
    // A whole number that moves at all, such as the index of a maximum, can move anywhere.
    return IsFloat(exact.dtype()) || output.type.quantization
               ? kNoiseMargin * noise >= suspect.excess
               : noise > 0;
  });
}

std::string Describe(const Suspect& suspect, const Graph& graph, const Tensor& a, const Tensor& b) {
  const std::string& name = graph.region(Graph::kMain).ports[suspect.output].name;
  if (suspect.element < 0 && a.type() == b.type()) return Cat('`', name, "` has other elements");
  if (suspect.element < 0)
    return Cat('`', name, "` was ", a.type().ToString(), " and becomes ", b.type().ToString());
  Shape index(a.rank());
  int64_t rest = suspect.element;
  for (int axis = a.rank(); axis-- > 0; rest /= a.shape()[axis])
    index[axis] = rest % a.shape()[axis];
  const auto shown = [&](const Tensor& tensor) {
    if (std::isnan(tensor.GetDouble(suspect.element))) return Cat("nan");
    return IsFloat(tensor.dtype())
               ? Cat(static_cast<float>(tensor.GetDouble(suspect.element) + 0.0))
               : ElementOf(tensor, suspect.element).ToString();
  };
  return Cat('`', name, index.empty() ? "" : Cat('[', Join(index), ']'), "` was ", shown(a),
             " and becomes ", shown(b));
}

}  // namespace

bool IsSteady(const Sample& sample) {
  const std::vector<Tensor> exact = sample.Outputs();
  Random random({});
  for (int run = 0; run < kNoisyRuns / 4; ++run) {
    // An operator can have a step inside, which only other inputs show.
    Sample shaken = sample;
    for (Sample::Value& value : shaken.values) {
      if (value.kind == ValueKind::kInput) value.tensor = Shaken(value.tensor, false, random);
    }
    const absl::StatusOr<std::vector<Tensor>> noisy = NoisyOutputs(shaken, sample, random);
    if (!noisy.ok()) return false;
    for (const Suspect& suspect : SuspectsOf(exact, *noisy)) {
      const Sample::Value& output = sample.values[sample.outputs[suspect.output]];
      if (!output.type.quantization || suspect.excess > 2) return false;
    }
  }
  return !Overflows(sample);
}

Judgement Judge(const Sample& before, Graph& after) {
  const std::vector<Tensor> inputs = before.Inputs();
  absl::StatusOr<std::vector<Tensor>> found = EvaluateGraph(after, inputs);
  if (!found.ok()) {
    // Kernels refuse an integer that overflows as they do an index out of range.
    const bool is_broken =
        absl::IsInvalidArgument(found.status()) && !HasCause(found.status(), Cause::kOverflow);
    return {
        is_broken ? Judgement::kDifferent : Judgement::kUndecided,
        Cat(is_broken ? "the rewritten graph fails: " : "the rewritten graph was not evaluated: ",
            found.status().message())};
  }
  const std::vector<Tensor> wanted = before.Outputs();
  std::vector<Suspect> suspects = SuspectsOf(wanted, *found);
  ClearInfinities(before, *found, suspects);
  if (suspects.empty()) return {Judgement::kSame, "", *std::move(found)};

  std::optional<Sample> rewritten = FromGraph(after);
  if (!rewritten) return {Judgement::kUndecided, "the rewritten graph has subgraphs"};
  for (size_t i = 0; i < inputs.size(); ++i) rewritten->values[i].tensor = inputs[i];
  SampleEvaluator evaluator(*std::move(rewritten));
  if (!evaluator.ComputeAll().ok() || Overflows(before) || Overflows(evaluator.sample()))
    return {Judgement::kUndecided, "the results overflow"};
  Random random({});
  for (int run = 0; run < kNoisyRuns && !suspects.empty(); ++run) {
    ClearRounding(WithShakenFolds(before, random), before, random, suspects);
    ClearRounding(evaluator.sample(), before, random, suspects);
  }
  if (suspects.empty()) return {Judgement::kSame, "", *std::move(found)};
  const size_t output = suspects[0].output;
  return {Judgement::kDifferent, Describe(suspects[0], after, wanted[output], (*found)[output]),
          *std::move(found)};
}

}  // namespace graft::verify
