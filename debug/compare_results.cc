#include "debug/compare_results.h"

#include <cmath>
#include <map>

#include "engine/facts.h"
#include "engine/random_tensor.h"

namespace graft {
namespace {

constexpr int kTrials = 3;
constexpr int64_t kMaxInputElements = int64_t{1} << 24;

// The root mean square. Sentinels such as -FLT_MAX must not widen the tolerance for the rest.
double TypicalMagnitude(const Tensor& tensor) {
  double squares = 0;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double value = tensor.GetDouble(i);
    if (std::abs(value) < 1e30) squares += value * value;
  }
  return std::sqrt(squares / static_cast<double>(std::max<int64_t>(tensor.size(), 1)));
}

std::optional<std::string> Difference(const Tensor& wanted, const Tensor& found) {
  if (wanted.dtype() != found.dtype() || wanted.shape() != found.shape()) {
    return Cat("is ", found.type().ToString(), " instead of ", wanted.type().ToString());
  }
  if (wanted == found) return std::nullopt;
  if (!IsNumeric(wanted.dtype())) return "has other elements";
  const bool is_float = IsFloat(wanted.dtype());
  const double tolerance = std::max(1e-4, 8 * Epsilon(wanted.dtype()));
  const double typical = TypicalMagnitude(wanted);
  for (int64_t i = 0; i < wanted.size(); ++i) {
    const double a = wanted.GetDouble(i);
    const double b = found.GetDouble(i);
    const bool close = a == b || (std::isnan(a) && std::isnan(b)) ||
                       (std::isfinite(a) && std::abs(a - b) <= tolerance * (std::abs(a) + typical));
    if (is_float ? close : wanted.GetInt(i) == found.GetInt(i)) continue;
    const auto shown = [&](const Tensor& t) {
      return is_float ? Cat(static_cast<float>(t.GetDouble(i))) : Cat(t.GetInt(i));
    };
    return Cat("has ", shown(found), " instead of ", shown(wanted), " at element ", i);
  }
  return std::nullopt;
}

Comparison CompareOnce(Graph& before, Graph& after, int seed) {
  const auto inputs = SeededInputs(before, seed);
  const auto wanted = inputs.ok() ? Facts(before).Run(Graph::kMain, *inputs) : inputs;
  if (!wanted.ok()) return {Comparison::kNotEvaluated, std::string(wanted.status().message())};
  const auto found = Facts(after).Run(Graph::kMain, *inputs);
  if (!found.ok()) {
    return {absl::IsInvalidArgument(found.status()) ? Comparison::kDifferent
                                                    : Comparison::kNotEvaluated,
            Cat("after the rewrite, ", found.status().message())};
  }
  for (size_t i = 0; i < wanted->size(); ++i) {
    if (const auto difference = Difference((*wanted)[i], (*found)[i])) {
      return {Comparison::kDifferent,
              Cat("the output `", before.region(Graph::kMain).ports[i].name, "` ", *difference)};
    }
  }
  return {Comparison::kEqual};
}

}  // namespace

absl::StatusOr<std::vector<Tensor>> SeededInputs(const Graph& graph, int seed) {
  std::map<std::string, int64_t> sizes;
  std::vector<Tensor> inputs;
  for (const ValueId input : graph.region(Graph::kMain).inputs) {
    if (const Tensor* fallback = graph.input_default(input)) {
      inputs.push_back(*fallback);
      continue;
    }
    const Type& type = graph.declared_type(input);
    if (!IsNumeric(type.dtype) || !type.has_rank())
      return Unsupported("the input `", graph.name(input), "` has no numeric type of a known rank");
    Shape shape;
    for (const Dim& dim : *type.shape) {
      shape.push_back(
          dim.is_number()
              ? dim.number()
              : sizes.try_emplace(dim.ToString(), 1 + (seed + sizes.size()) % 4).first->second);
    }
    if (ElementCount(shape).value_or(INT64_MAX) > kMaxInputElements)
      return Unsupported("the input `", graph.name(input), "` is too large");
    // Integers are often indices, which the first trial keeps in range.
    const Range range = IsFloat(type.dtype) ? Range{-8, 8}
                        : seed == 0         ? Range{0, 2}
                                            : Range{-9, 10};
    inputs.push_back(
        RandomTensor(type.dtype, std::move(shape), Cat(seed, ' ', inputs.size()), range));
  }
  return inputs;
}

Comparison CompareResults(Graph& before, Graph& after) {
  Comparison result = {Comparison::kNotEvaluated};
  for (int seed = 0; seed < kTrials && result.verdict != Comparison::kDifferent; ++seed) {
    Comparison trial = CompareOnce(before, after, seed);
    if (seed == 0 || trial.verdict != Comparison::kNotEvaluated) result = std::move(trial);
  }
  return result;
}

}  // namespace graft
