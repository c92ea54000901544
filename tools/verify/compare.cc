#include "tools/verify/compare.h"

#include <cfenv>
#include <cmath>

#include "engine/base/cause.h"
#include "engine/eval/evaluator.h"
#include "tools/compare/tensor_difference.h"
#include "tools/verify/rounding.h"
#include "tools/verify/sample_evaluator.h"

namespace graft::verify {
namespace {

// A step that rounding decides goes either way, so it is missed once in 2^kNoisyRuns.
constexpr int kNoisyRuns = 24;
constexpr double kNoiseMargin = 4;

// This much is allowed without looking further. It leaves room for `~` literals, which may be off
// by 1e-5.
constexpr Tolerance kTolerance = {.relative = 3e-4, .least_units = 4, .absolute = 3e-5};
// Only that room is left where no node rounds.
constexpr double kExactTolerance = 2e-5;

bool HasInfinity(const Sample::Value& value) {
  return AnyFloat(value.tensor, [](double x) { return std::isinf(x); });
}

bool HasNan(const Sample::Value& value) {
  return AnyFloat(value.tensor, [](double x) { return std::isnan(x); });
}

// Returns whether a node makes an infinity of numbers. The maximum of no numbers is no overflow.
bool Overflows(const Sample& sample) {
  const auto explains = [&](int value) {
    return value != kAbsent &&
           (HasInfinity(sample.values[value]) || sample.values[value].tensor.size() == 0);
  };
  if (std::ranges::any_of(sample.nodes, [&](const Sample::Node& node) {
        return HasInfinity(sample.values[node.first_output]) &&
               std::ranges::none_of(node.operands, explains);
      })) {
    return true;
  }
  // Only the processor sees an overflow within a kernel, or beside an infinite element.
  SampleEvaluator evaluator(sample);
  std::feclearexcept(FE_ALL_EXCEPT);
  return !evaluator.ComputeAll().ok() || std::fetestexcept(FE_OVERFLOW | FE_DIVBYZERO) != 0;
}

// A mismatch that nothing has explained so far.
struct Suspect : Mismatch {
  size_t output;
};

std::vector<Suspect> SuspectsOf(std::span<const Tensor> before, std::span<const Tensor> after) {
  std::vector<Suspect> suspects;
  for (size_t output = 0; output < before.size(); ++output) {
    ForEachMismatch(before[output], after[output], kTolerance,
                    [&](Mismatch mismatch) { suspects.push_back({mismatch, output}); });
  }
  return suspects;
}

// Returns the mismatches that count if nothing is rounded. The outputs have the same types.
std::vector<Suspect> SlightSuspectsOf(std::span<const Tensor> before,
                                      std::span<const Tensor> after) {
  std::vector<Suspect> suspects;
  for (size_t output = 0; output < before.size(); ++output) {
    const Tensor& was = before[output];
    if (!IsFloat(was.dtype()) || was == after[output]) continue;
    const double relative = std::max(kExactTolerance, Epsilon(was.dtype()));
    for (int64_t i = 0; i < was.size(); ++i) {
      const double excess = Distance(was, after[output], i) - relative * std::abs(was.GetDouble(i));
      if (excess > 0) suspects.push_back({{i, excess}, output});
    }
  }
  return suspects;
}

bool RoundsNothing(const Sample& sample) {
  for (int node = 0; node < sample.nodes.size(); ++node) {
    if (IsFolded(sample, node) || !IsExact(sample, node)) return false;
  }
  return true;
}

// Returns whether the sample's floats only stand for integers, which must then come out exactly.
bool ComputesOnIntegers(const Sample& sample) {
  return std::ranges::none_of(sample.values, [](const Sample::Value& value) {
    return value.type.quantization ||
           (value.kind == ValueKind::kInput && IsFloat(value.tensor.dtype())) ||
           AnyFloat(value.tensor, [](double x) { return x != std::floor(x); });
  });
}

// Regrouping decides whether infinities meet zeros or each other, and make NaN. So a NaN on the way
// excuses any element, except where an infinite input spoils a result that was finite.
void ClearInfinities(const Sample& before, const Sample& after, std::vector<Suspect>& suspects) {
  if (std::ranges::none_of(before.values, HasInfinity)) return;
  const auto is_infinite_constant = [](const Sample::Value& value) {
    return value.kind == ValueKind::kConstant && HasInfinity(value);
  };
  const bool excuses_all = std::ranges::any_of(before.values, HasNan) ||
                           (std::ranges::any_of(before.values, is_infinite_constant) &&
                            std::ranges::any_of(after.values, HasNan));
  std::erase_if(suspects, [&](const Suspect& suspect) {
    const auto element = [&](const Sample& sample) {
      return sample.values[sample.outputs[suspect.output]].tensor.GetDouble(suspect.element);
    };
    return suspect.element != Mismatch::kWholeTensor &&
           (excuses_all || (std::isinf(element(before)) && std::isnan(element(after))));
  });
}

// Drops the suspects that `noisy`, the sample's outputs under another rounding, can explain.
void ClearRounding(const Sample& sample, const absl::StatusOr<std::vector<Tensor>>& noisy,
                   std::vector<Suspect>& suspects) {
  std::erase_if(suspects, [&](const Suspect& suspect) {
    const Sample::Value& output = sample.values[sample.outputs[suspect.output]];
    const Tensor& exact = output.tensor;
    if (!noisy.ok() || (*noisy)[suspect.output].type() != exact.type()) return true;
    if (suspect.element == Mismatch::kWholeTensor) return false;
    const double noise = Distance(exact, (*noisy)[suspect.output], suspect.element);
    // A whole step is already twice what rounding to it can lose, so it needs no margin.
    if (output.type.quantization) return noise >= suspect.excess;
    // A whole number that moves at all, such as the index of a maximum, can move anywhere.
    return IsFloat(exact.dtype()) ? kNoiseMargin * noise >= suspect.excess : noise > 0;
  });
}

void ClearRounding(const Sample& before, const Sample& after, std::vector<Suspect>& suspects) {
  const auto is_integer = [&](const Suspect& suspect) {
    return !IsFloat(before.values[before.outputs[suspect.output]].tensor.dtype());
  };
  if (std::ranges::all_of(suspects, is_integer) && ComputesOnIntegers(before) &&
      ComputesOnIntegers(after)) {
    return;
  }
  const NoisyEvaluator noisy_before(before, before);
  const NoisyEvaluator noisy_after(after, before);
  Random random({});
  for (int run = 0; run < kNoisyRuns && !suspects.empty(); ++run) {
    ClearRounding(before, noisy_before.Outputs(random), suspects);
    ClearRounding(after, noisy_after.Outputs(random), suspects);
  }
}

std::optional<Sample> SampleOf(const Graph& graph, std::span<const Tensor> inputs) {
  std::optional<Sample> sample = FromGraph(graph);
  for (size_t i = 0; sample && i < inputs.size(); ++i) sample->values[i].tensor = inputs[i];
  return sample;
}

// No kernel runs for an empty result, so nothing has checked the indices of such a node. Returns
// whether that may be why a kernel of `after` fails, though the types there are right.
bool MayHaveBeenInvalid(const Sample& before, const Graph& after) {
  const auto is_empty = [&](const Sample::Node& node) {
    return before.values[node.first_output].tensor.size() == 0;
  };
  if (std::ranges::none_of(before.nodes, is_empty)) return false;
  const std::optional<Sample> rewritten = SampleOf(after, before.Inputs());
  if (!rewritten) return false;
  SampleEvaluator evaluator(*rewritten);
  for (int node = 0; node < rewritten->nodes.size(); ++node) {
    if (!evaluator.Compute(node).ok()) return evaluator.CheckTypes(rewritten->nodes[node]).ok();
  }
  return false;
}

}  // namespace

bool IsSteady(const Sample& sample) {
  const std::vector<Tensor> exact = sample.Outputs();
  Random random({});
  for (int run = 0; run < kNoisyRuns / 4; ++run) {
    // An operator can have a step inside, which only other inputs show.
    Sample shaken = sample;
    for (Sample::Value& value : shaken.values) {
      if (value.kind == ValueKind::kInput) value.tensor = Shaken(value.tensor, random);
    }
    const absl::StatusOr<std::vector<Tensor>> noisy =
        NoisyEvaluator(shaken, sample).Outputs(random);
    if (!noisy.ok()) return false;
    for (const Suspect& suspect : SuspectsOf(exact, *noisy)) {
      const Sample::Value& output = sample.values[sample.outputs[suspect.output]];
      if (!output.type.quantization || suspect.excess > 2) return false;
    }
  }
  // Runtimes disagree on what the maximum of no numbers is.
  const auto is_empty = [](const Sample::Value& value) { return value.tensor.size() == 0; };
  return !Overflows(sample) && (std::ranges::none_of(sample.values, is_empty) ||
                                std::ranges::none_of(sample.values, HasInfinity));
}

Judgement Judge(const Sample& before, Graph& after) {
  const std::vector<Tensor> inputs = before.Inputs();
  absl::StatusOr<std::vector<Tensor>> found = EvaluateGraph(after, inputs);
  if (!found.ok()) {
    // Kernels refuse an integer that overflows as they do an index out of range.
    const bool is_broken = absl::IsInvalidArgument(found.status()) &&
                           !HasCause(found.status(), Cause::kOverflow) &&
                           !MayHaveBeenInvalid(before, after);
    return {
        is_broken ? Judgement::kDifferent : Judgement::kUndecided,
        Cat(is_broken ? "the rewritten graph fails: " : "the rewritten graph was not evaluated: ",
            found.status().message())};
  }
  const std::vector<Tensor> wanted = before.Outputs();
  std::vector<Suspect> suspects = SuspectsOf(wanted, *found);
  const bool is_slight = suspects.empty();
  if (is_slight) suspects = SlightSuspectsOf(wanted, *found);
  if (suspects.empty() || (is_slight && !RoundsNothing(before)))
    return {Judgement::kSame, "", *std::move(found)};

  std::optional<Sample> rewritten = SampleOf(after, inputs);
  if (!rewritten) return {Judgement::kUndecided, "the rewritten graph has subgraphs"};
  SampleEvaluator evaluator(*std::move(rewritten));
  if (!evaluator.ComputeAll().ok() || Overflows(before) || Overflows(evaluator.sample()))
    return {Judgement::kUndecided, "the results overflow"};
  ClearInfinities(before, evaluator.sample(), suspects);
  if (is_slight && !RoundsNothing(evaluator.sample())) suspects.clear();
  if (!suspects.empty()) ClearRounding(before, evaluator.sample(), suspects);
  if (suspects.empty()) return {Judgement::kSame, "", *std::move(found)};
  const size_t output = suspects[0].output;
  const std::string difference =
      DescribeMismatches(wanted[output], (*found)[output], kTolerance, suspects[0].element,
                         std::ranges::count(suspects, output, &Suspect::output));
  return {Judgement::kDifferent,
          Cat('`', after.region(Graph::kMain).ports[output].name, "` ", difference),
          *std::move(found)};
}

}  // namespace graft::verify
