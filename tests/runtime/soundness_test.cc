// On random chains of operators, every inferred type and range holds of the evaluated result.
#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <random>

#include <absl/strings/str_replace.h>
#include <gtest/gtest.h>

#include "engine/ir/random_tensor.h"
#include "tests/runtime/evaluate.h"

namespace graft::testing {
namespace {

// Each keeps the rank 3. $x and $y are earlier values, $t is their element type, and $k a number.
// clang-format off
constexpr const char* kSteps[] = {
    "Abs($x)", "Neg($x)", "Relu($x)", "Sign($x)", "Floor($x)", "Round($x)", "Reciprocal($x)",
    "Sqrt($x)", "Exp($x)", "Log($x)", "Erf($x)", "Cosh($x)", "Tanh($x)", "Sigmoid($x)",
    "Softplus($x)", "Softsign($x)", "Mish($x)", "Gelu($x)", "HardSwish($x)", "Selu($x)",
    "HardSigmoid($x, alpha: $k.5)", "LeakyRelu($x, alpha: $k.5)", "Elu($x, alpha: $k.5)",
    "Add($x, $y)", "Sub($x, $y)", "Mul($x, $y)", "Div($x, $y)", "Mod($x, $y)", "PRelu($x, $t[]($k))",
    "Mod($x, $y, fmod: 1)", "Pow($x, $t[]($k))", "Max($x, $y)", "Min($x, $y)", "Mean($x, $y, $x)",
    "Sum($x, $y, $y)", "Clip($x, $t[]($k), $t[](2))", "Where(Less($x, $y), $x, $y)",
    "CastLike(Cast($x, to: F16), $x)", "CastLike(Cast($x, to: I8), $x)", "Softmax($x)",
    "LogSoftmax($x)", "ReduceMax($x, [2])", "ReduceMin($x, [0])", "ReduceMean($x, [1, 2])",
    "ReduceSum($x, [0])", "ReduceL1($x, [2])", "CumSum($x, i64[](2))", "MatMul($x, Transpose($x, perm: [0, 2, 1]))",
    "MaxPool($x, kernel_shape: [2], strides: [2], pads: [1, 0], ceil_mode: 1)",
    "MaxPool($x, kernel_shape: [3], strides: [2], auto_pad: \"SAME_UPPER\")",
    "AveragePool($x, kernel_shape: [3], pads: [1, 1], count_include_pad: 1)",
    "Resize($x, none, f32[3](1, 1, 1.5), mode: \"linear\")", "Transpose($x)", "Trilu($x)",
    "Concat($x, $y, axis: 2)", "Tile($x, [1, 1, 2])", "Pad($x, [0, 0, $k, 0, 0, 1], $t[]($k))",
    "Slice($x, [$k], [9223372036854775807], [2], [2])", "Slice($x, [1], [$k], [0])",
    "Slice($x, [$k], [-4], [1], [-1])", "Slice($x, i64[1](0), Shape($y, start: 2), [0])",
    "Add($x, Slice($x, [0], [3], [2]))", "Reshape($x, [0, -1, 1])", "Reshape($x, Shape(Transpose($x)))",
    "Expand($x, Shape($y))", "Expand($t[]($k), Div(Add(Shape($x), i64[]($k)), i64[](2)))",
    "Expand($t[](1), Mod(Max(Shape($x), Shape($y)), i64[](3)))",
    "CastLike(Unsqueeze(Range(i64[]($k), Size($x), i64[](2)), [0, 1]), $x)",
};
// clang-format on

// Computes a dimension from the way that it is written. NaN if a symbol has no value yet.
class DimReader {
 public:
  DimReader(std::string_view text, const std::map<std::string, double>& symbols)
      : text_(text), symbols_(symbols) {}

  double Sum() {
    double sum = Product();
    while (Eat(" + ")) sum += Product();
    return sum;
  }

 private:
  bool Eat(std::string_view token) {
    if (!text_.starts_with(token)) return false;
    text_.remove_prefix(token.size());
    return true;
  }

  double Product() {
    double product = Factor();
    while (Eat("*")) product *= Factor();
    return product;
  }

  double Factor() {
    const bool is_min = Eat("min(");
    if (is_min || Eat("floor((")) {
      const double a = Sum();
      Eat(is_min ? ", " : ")/");
      const double b = Sum();
      Eat(")");
      return !is_min ? std::floor(a / b) : std::isnan(a + b) ? NAN : std::min(a, b);
    }
    const std::string word(text_.substr(0, text_.find_first_of(" *,)")));
    Eat(word);
    if (word[0] == '-' || std::isdigit(word[0])) return std::stod(word);
    return symbols_.contains(word) ? symbols_.at(word) : NAN;
  }

  std::string_view text_;
  const std::map<std::string, double>& symbols_;
};

class Trial {
 public:
  explicit Trial(unsigned seed) : random_(seed), seed_(seed) {}

  // Adds steps one at a time, and keeps those that can be evaluated. Returns how many could.
  int Run() {
    constexpr int kAttempts = 12;
    constexpr DType kTypes[] = {DType::kF32, DType::kF32, DType::kF16,
                                DType::kF64, DType::kI8,  DType::kI64};
    const DType dtype = kTypes[Below(std::size(kTypes))];
    const std::string name = Type{dtype}.ToString();
    const std::string inputs = Cat("v0: ", name, "[a, 2, b], v1: ", name, "[a, 2, c]");
    ChooseInputs(dtype);
    std::string body;
    int count = 2;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
      const std::string step =
          absl::StrReplaceAll(kSteps[Below(std::size(kSteps))], {{"$x", Cat('v', Below(count))},
                                                                 {"$y", Cat('v', Below(count))},
                                                                 {"$t", name},
                                                                 {"$k", Cat(Below(7) - 3)}});
      const std::string longer = Cat(body, 'v', count, " = ", step, '\n');
      SCOPED_TRACE(Cat("seed ", seed_, '\n', longer));
      if (!Check(GraphOf(inputs, Cat(longer, "return v", count)))) continue;
      body = longer;
      ++count;
    }
    return count - 2;
  }

 private:
  int Below(size_t limit) { return static_cast<int>(random_() % limit); }

  void ChooseInputs(DType dtype) {
    const int64_t a = Below(4);
    const int64_t b = Below(7);
    const int64_t c = Below(2) == 0 ? b : 1;
    sizes_ = {{"a", a}, {"b", b}, {"c", c}};
    for (const int64_t last : {b, c}) {
      const double low = Below(3) == 0 ? Below(200) - 100 : Below(9) - 4;
      const Range range = {low, low + 1 + Below(8)};
      inputs_.push_back(RandomTensor(dtype, {a, 2, last}, Cat(random_()), range));
      ranges_.push_back(range);
    }
  }

  bool Check(Graph graph) const {
    const absl::StatusOr<std::vector<Tensor>> results = EvaluateGraph(graph, inputs_);
    EXPECT_FALSE(absl::IsInternal(results.status())) << results.status();
    if (!results.ok()) return false;
    Facts facts(graph);
    for (size_t i = 0; i < ranges_.size(); ++i) {
      facts.AssumeRange(graph.region(Graph::kMain).inputs[i], ranges_[i]);
    }
    const ValueId output = graph.Outputs(Graph::kMain)[0];
    ExpectHolds(facts.TypeOf(output), facts.RangeOf(output), results->front());
    return true;
  }

  void ExpectHolds(const Type& type, Range range, const Tensor& result) const {
    ASSERT_FALSE(ProvablyDiffer(type, result.type())) << type.ToString();
    for (int i = 0; type.has_rank() && i < type.rank(); ++i) {
      const double size = DimReader((*type.shape)[i].ToString(), sizes_).Sum();
      EXPECT_TRUE(std::isnan(size) || size == result.shape()[i])
          << type.ToString() << " is " << result.type().ToString();
    }
    for (int64_t i = 0; i < result.size(); ++i) {
      const double element = result.GetDouble(i);
      ASSERT_FALSE(element < range.min || element > range.max)
          << element << " is not in " << range.min << " to " << range.max;
    }
  }

  std::mt19937 random_;
  unsigned seed_;
  std::map<std::string, double> sizes_;
  std::vector<Tensor> inputs_;
  std::vector<Range> ranges_;
};

TEST(Soundness, TypesAndRangesHoldOfResults) {
  constexpr unsigned kTrials = 1500;
  int evaluated = 0;
  for (unsigned seed = 0; seed < kTrials && !HasFailure(); ++seed) evaluated += Trial(seed).Run();
  EXPECT_GT(evaluated, 6 * kTrials);
}

}  // namespace
}  // namespace graft::testing
