// Arithmetic, comparisons and logic on operands that are broadcast against each other.
#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/ops/bounds.h"
#include "runtime/ops/elements.h"
#include "runtime/ops/families.h"
#include "runtime/ops/numbers.h"
#include "runtime/ops/shapes.h"
#include "runtime/tensor/layout.h"

namespace graft::ops {
namespace {

absl::StatusOr<Tensor> Combine(const Operation& operation, const Tensor& a, const Tensor& b,
                               const Result& result) {
  GRAFT_TRY(operation.Check(a));
  GRAFT_TRY(operation.Check(b));
  Tensor out = result.Zeros();
  bool defined = true;
  ForEachBroadcast(result.shape, a.shape(), b.shape(), [&](int64_t k, int64_t i, int64_t j) {
    defined &= operation.Apply(a, i, b, j, out, k);
  });
  if (!defined) return UndefinedResult(result.dtype);
  return out;
}

// Combines all operands, from the left.
absl::StatusOr<Tensor> Chain(const Operation& operation, const OpView& op, const Result& result) {
  Tensor total = In(op, 0);
  for (int i = 1; i < op.num_operands(); ++i) {
    if (i > 1) GRAFT_TRY(op.Spend(total.StoredBytes(), result.size()));
    GRAFT_ASSIGN(total, Combine(operation, total, In(op, i), result));
  }
  return total;
}

Kernel KernelOf(const Operation& operation) {
  return
      [operation](const OpView& op, const Result& result) { return Chain(operation, op, result); };
}

// A type hook that also finds symbolic elements, by combining the operands' from the left.
Infer InferWith(Dim (*combine)(const Dim&, const Dim&)) {
  return [combine](const OpView& op, Type& out) {
    GRAFT_TRY(InferBroadcast(op, out));
    CombineElements(op, out, [combine](const Dims& row) {
      Dim total = row[0];
      for (size_t i = 1; i < row.size(); ++i) total = combine(total, row[i]);
      return total;
    });
    return absl::OkStatus();
  };
}

// A range hook that combines the operands' ranges from the left, storing each partial result.
Bound BoundWith(Range (*combine)(Range, Range)) {
  return [combine](const OpView& op) {
    Range total = op.range(0);
    for (int i = 1; i < op.num_operands(); ++i) {
      total = Stored(combine(total, op.range(i)), op.type(0).dtype);
    }
    return total;
  };
}

Dim Truth(std::optional<bool> answer, bool negated = false) {
  return answer ? Dim(*answer != negated) : Dim();
}

// Integer division truncates, which is flooring only where the quotient is not negative.
Dim Divided(const Dim& a, const Dim& b) {
  if (NonNegative(a) && NonNegative(b)) return FloorDiv(a, b);
  return ExactDiv(a, b);
}

// Both kinds of Mod agree on these.
Dim Remainder(const Dim& a, const Dim& b) {
  return NonNegative(a) && Positive(b) ? a - FloorDiv(a, b) * b : Dim();
}

constexpr Operation kDivide = {[](double a, double b) { return a / b; },
                               [](Whole a, Whole b) { return b == 0 ? kUndefined : a / b; }};

Whole TruncatedRemainder(Whole a, Whole b) {
  // Processors trap on the lowest integer over -1.
  return b == 0 || (b == -1 && (a == INT32_MIN || a == INT64_MIN)) ? kUndefined : a % b;
}

Whole FlooredRemainder(Whole a, Whole b) {
  const Whole rest = TruncatedRemainder(a, b);
  return rest != 0 && rest != kUndefined && (rest < 0) != (b < 0) ? rest + b : rest;
}

// Some runtimes take `fmod` of integers by way of doubles.
Whole IntegerFmod(Whole a, Whole b) {
  constexpr auto kLimit = static_cast<Whole>(kExactInDouble);
  return std::max({a, -a, b, -b}) > kLimit ? kUndefined : TruncatedRemainder(a, b);
}

absl::StatusOr<Tensor> Mod(const OpView& op, const Result& result) {
  if (IntArg(op, "fmod") == 0) return Chain({nullptr, FlooredRemainder}, op, result);
  return Chain({[](double a, double b) { return std::fmod(a, b); }, IntegerFmod}, op, result);
}

Range ModBounds(const OpView& op) {
  const Range a = op.range(0);
  const Range b = op.range(1);
  if (IntArg(op, "fmod") == 0) return Hull(b, {0, 0});
  const double limit = std::max(-b.min, b.max);
  return Within(Hull(a, {0, 0}), {-limit, limit});
}

// Runtimes raise integers by way of doubles too, so only results that those hold are agreed on.
absl::StatusOr<Tensor> Pow(const OpView& op, const Result& result) {
  GRAFT_ASSIGN(const Reals base, Widen(op, In(op, 0)));
  GRAFT_ASSIGN(const Reals exponent, Widen(op, In(op, 1)));
  GRAFT_ASSIGN(Reals powers, Scratch(op, result.shape));
  ForEachBroadcast(
      result.shape, In(op, 0).shape(), In(op, 1).shape(),
      [&](int64_t k, int64_t i, int64_t j) { powers[k] = std::pow(base[i], exponent[j]); });
  return Narrow(powers, result);
}

Range PowBounds(const OpView& op) {
  const Range base = op.range(0);
  const Range exponent = op.range(1);
  const bool even = exponent.min == exponent.max && std::fmod(exponent.min, 2) == 0;
  // Minus zero to the power -1 is minus infinity.
  const bool unsigned_base = base.min > 0 || (base.min == 0 && exponent.min >= 0);
  return even || unsigned_base ? SignOf(kNonNegative, op.type(0).dtype) : Range();
}

// The sum of all operands over `divisor`. It is held wide, where halves would overflow on the way.
absl::StatusOr<Tensor> SumOver(int divisor, const OpView& op, const Result& result) {
  GRAFT_TRY(SpendScratch(op, {2, result.size()}));
  GRAFT_ASSIGN(const Tensor sum, Chain(kAdd, op, {DType::kF64, result.shape}));
  Tensor count = Tensor::Zeros(DType::kF64, {});
  count.SetInt(0, divisor);
  return Combine(kDivide, sum, count, result);
}

// The order in which three or more are added is not specified.
Range SumBounds(const OpView& op) {
  if (op.num_operands() <= 2) return BoundWith(Sum)(op);
  return SignOf(HullOfOperands(op, 0), op.type(0).dtype);
}

Range MeanBounds(const OpView& op) {
  return MeanOf(HullOfOperands(op, 0), op.num_operands(), op.type(0).dtype);
}

absl::Status InferPRelu(const OpView& op, Type& out) {
  if (const Dims* x = DimsOf(op, 0)) GRAFT_TRY(CheckBroadcastsTo(op, 1, *x));
  // ONNX Runtime lets the slope widen the result, which the specification does not.
  return InferBroadcast(op, out);
}

absl::StatusOr<Tensor> PRelu(const OpView& op, const Result& result) {
  GRAFT_TRY(CheckFinite(In(op, 0)));
  GRAFT_TRY(CheckFinite(In(op, 1)));
  return Chain({[](double x, double slope) { return x < 0 ? x * slope : x; },
                [](Whole x, Whole slope) { return x < 0 ? x * slope : x; }},
               op, result);
}

Range PReluBounds(const OpView& op) {
  const Range x = op.range(0);
  const Range sloped = Times(Within(x, {-kInfinity, 0}), op.range(1));
  return Hull(Within(x, kNonNegative), Stored(sloped, op.type(0).dtype));
}

absl::StatusOr<Tensor> BitShift(const OpView& op, const Result& result) {
  GRAFT_TRY(CheckChoice(op, "direction", {"LEFT", "RIGHT"}));
  const bool left = TextArg(op, "direction") == "LEFT";
  const Tensor& x = In(op, 0);
  const Tensor& y = In(op, 1);
  Tensor out = result.Zeros();
  bool defined = true;
  ForEachBroadcast(result.shape, x.shape(), y.shape(), [&](int64_t k, int64_t i, int64_t j) {
    const uint64_t bits = x.GetInt(i);
    const uint64_t by = y.GetInt(j);
    defined &= by < BitWidth(result.dtype);
    if (defined) out.SetInt(k, left ? bits << by : bits >> by);
  });
  if (!defined) return UndefinedResult(result.dtype);
  return out;
}

template <typename Compare>
constexpr Operation kComparison = {[](double a, double b) -> double { return Compare()(a, b); },
                                   [](Whole a, Whole b) -> Whole { return Compare()(a, b); }};

absl::StatusOr<Tensor> EqualElements(const OpView& op, const Result& result) {
  const Tensor& a = In(op, 0);
  const Tensor& b = In(op, 1);
  if (a.dtype() != DType::kString) return Chain(kComparison<std::equal_to<>>, op, result);
  GRAFT_TRY(SpendSteps(op, {std::min(a.StoredBytes(), b.StoredBytes()), result.size()}));
  Tensor out = result.Zeros();
  ForEachBroadcast(result.shape, a.shape(), b.shape(), [&](int64_t k, int64_t i, int64_t j) {
    out.SetInt(k, a.strings()[i] == b.strings()[j]);
  });
  return out;
}

void DefineArithmetic(Registry& registry) {
  Define(registry, "Add", InferWith([](const Dim& a, const Dim& b) { return a + b; }),
         KernelOf(kAdd), BoundWith(Sum));
  Define(
      registry, "Sub", InferWith([](const Dim& a, const Dim& b) { return a - b; }),
      KernelOf({[](double a, double b) { return a - b; }, [](Whole a, Whole b) { return a - b; }}),
      BoundWith([](Range a, Range b) { return Sum(a, Negated(b)); }));
  Define(registry, "Mul", InferWith([](const Dim& a, const Dim& b) { return a * b; }),
         KernelOf(kMultiply), BoundWith(Times));
  Define(registry, "Div", InferWith(Divided), KernelOf(kDivide), BoundWith(Quotient));
  Define(registry, "Mod", InferWith(Remainder), Mod, ModBounds);
  Define(registry, "Pow", InferBroadcast, Pow, PowBounds);
  Define(registry, "PRelu", InferPRelu, PRelu, PReluBounds);
  Define(
      registry, "Sum", InferBroadcast,
      [](const OpView& op, const Result& result) { return SumOver(1, op, result); }, SumBounds);
  Define(
      registry, "Mean", InferBroadcast,
      [](const OpView& op, const Result& result) { return SumOver(op.num_operands(), op, result); },
      MeanBounds);
}

Range ExtremeBounds(const OpView& op, const Operation& pick) {
  Range total = op.range(0);
  for (int i = 1; i < op.num_operands(); ++i) {
    total = {pick.real(total.min, op.range(i).min), pick.real(total.max, op.range(i).max)};
  }
  return total;
}

void DefineComparisons(Registry& registry) {
  Define(registry, "Max", InferWith([](const Dim& a, const Dim& b) { return Max(a, b); }),
         KernelOf(kMaximum), [](const OpView& op) { return ExtremeBounds(op, kMaximum); });
  Define(registry, "Min", InferWith([](const Dim& a, const Dim& b) { return Min(a, b); }),
         KernelOf(kMinimum), [](const OpView& op) { return ExtremeBounds(op, kMinimum); });
  Define(registry, "Equal",
         InferWith([](const Dim& a, const Dim& b) { return Truth(Equal(a, b)); }), EqualElements);
  Define(registry, "Less", InferWith([](const Dim& a, const Dim& b) { return Truth(Less(a, b)); }),
         KernelOf(kComparison<std::less<>>));
  Define(registry, "Greater",
         InferWith([](const Dim& a, const Dim& b) { return Truth(Less(b, a)); }),
         KernelOf(kComparison<std::greater<>>));
  Define(registry, "LessOrEqual",
         InferWith([](const Dim& a, const Dim& b) { return Truth(Less(b, a), true); }),
         KernelOf(kComparison<std::less_equal<>>));
  Define(registry, "GreaterOrEqual",
         InferWith([](const Dim& a, const Dim& b) { return Truth(Less(a, b), true); }),
         KernelOf(kComparison<std::greater_equal<>>));
}

void DefineLogic(Registry& registry) {
  const Kernel both = KernelOf({nullptr, [](Whole a, Whole b) { return a & b; }});
  const Kernel either = KernelOf({nullptr, [](Whole a, Whole b) { return a | b; }});
  const Kernel one = KernelOf({nullptr, [](Whole a, Whole b) { return a ^ b; }});
  Define(registry, "And", InferWith([](const Dim& a, const Dim& b) { return a * b; }), both);
  Define(registry, "Or",
         InferWith([](const Dim& a, const Dim& b) { return 1 - (1 - a) * (1 - b); }), either);
  Define(registry, "Xor", InferBroadcast, one);
  Define(registry, "BitwiseAnd", InferBroadcast, both);
  Define(registry, "BitwiseOr", InferBroadcast, either);
  Define(registry, "BitwiseXor", InferBroadcast, one);
  Define(registry, "BitShift", InferBroadcast, BitShift);
}

}  // namespace

void DefineBinary(Registry& registry) {
  DefineArithmetic(registry);
  DefineComparisons(registry);
  DefineLogic(registry);
}

}  // namespace graft::ops
