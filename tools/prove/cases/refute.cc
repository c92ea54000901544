// From a proof that failed to a counterexample. Only the ordinary evaluator can tell that it is
// one.
#include <cmath>

#include "tools/prove/cases/checker.h"
#include "tools/verify/sample_evaluator.h"

namespace graft::prove {
namespace {

constexpr int kDrawsPerGuess = 4;

void Store(Tensor& tensor, int64_t i, Number value) {
  if (IsFloat(tensor.dtype())) return tensor.SetDouble(i, static_cast<double>(value));
  value = std::clamp<Number>(std::round(value), INT64_MIN, UINT64_MAX);
  tensor.SetInt(i, value < 0 ? static_cast<int64_t>(value) : static_cast<uint64_t>(value));
}

}  // namespace

std::optional<verify::Case> Checker::Refute(const Form& form, const Finding& finding,
                                            const verify::RuleUnderTest& under_test) {
  verify::Random random({});
  std::vector<Assignment> guesses;
  for (const Term suspect : finding.suspects) {
    if (std::optional<Assignment> guess = solver_.Guess(suspect)) guesses.push_back(*guess);
  }
  guesses.emplace_back();
  for (const Assignment& guess : guesses) {
    for (int draw = 0; draw < kDrawsPerGuess; ++draw) {
      const auto value_of = [&](int64_t name, DType dtype) -> Number {
        const auto found = guess.find(terms_.Unknown(name, dtype));
        if (found != guess.end()) return found->second;
        return draw == 0 ? 1
                         : random.Below(IsSigned(dtype) || IsFloat(dtype) ? 9 : 2) -
                               (IsSigned(dtype) || IsFloat(dtype) ? 4 : 0);
      };
      verify::Sample sample = form.sample;
      for (int i = 0; i < std::ssize(sample.values); ++i) {
        if (!form.is_free[i]) continue;
        Tensor& tensor = sample.values[i].tensor;
        tensor = Tensor::Zeros(tensor.dtype(), tensor.shape());
        for (int64_t k = 0; k < tensor.size(); ++k)
          Store(tensor, k, value_of(NameOfElement(i, k), tensor.dtype()));
      }
      for (verify::Sample::Node& node : sample.nodes) {
        for (Datum& param : node.params) {
          if (!form.IsTag(param)) continue;
          const Number value = value_of(NameOfParameter(param.as_double()), DType::kF32);
          param = Datum::Float(RoundTo(DType::kF32, static_cast<double>(value)));
        }
      }
      verify::SampleEvaluator evaluator(std::move(sample));
      if (!evaluator.ComputeAll().ok()) continue;
      const std::optional<verify::Judgement> judgement =
          under_test.Try(evaluator.sample(), form.root);
      // No kernel checks a node whose result is empty, so such an original may fail in a runtime
      // too.
      const bool may_be_invalid =
          judgement && judgement->after.empty() &&
          std::ranges::count(evaluator.sample().Outputs(), 0, &Tensor::size) > 0;
      if (judgement && judgement->kind == verify::Judgement::kDifferent && !may_be_invalid)
        return verify::Case{std::move(evaluator.sample()), form.root};
    }
  }
  return std::nullopt;
}

}  // namespace graft::prove
