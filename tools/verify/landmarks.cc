#include "tools/verify/landmarks.h"

#include <cfloat>
#include <cmath>

#include "tools/verify/rule_summary.h"

namespace graft::verify {
namespace {

constexpr int64_t kMaxTensorLandmarks = 8;

void AddNumber(Exact number, std::vector<Exact>& numbers) {
  if (std::isfinite(number) && std::ranges::count(numbers, number) == 0) numbers.push_back(number);
}

// Gathers the numbers and the operators of patterns and expressions.
struct Collector {
  std::vector<Exact> numbers;
  std::vector<const OpDef*> ops;

  void Add(const OpDef* op) {
    if (std::ranges::count(ops, op) == 0) ops.push_back(op);
  }

  void Read(const Pattern& pattern) {
    ForEachPart(pattern, [this](const Pattern& part) {
      if (const auto* literal = part.As<LiteralPattern>()) AddNumbers(literal->value, numbers);
      const auto* node = part.As<NodePattern>();
      if (node == nullptr) return;
      for (const OpPattern& form : node->ops) Add(form.op);
    });
  }

  void Read(const Expr* expr) {
    if (expr == nullptr) return;
    Walk(*expr, [this](const Expr& part, const CallPath&) {
      if (const Datum* literal = part.literal()) AddNumbers(*literal, numbers);
      if (const auto* test = part.As<MatchesExpr>()) Read(*test->pattern);
      if (const auto* build = part.As<BuildExpr>()) Add(build->op);
    });
  }
};

Exact Largest(DType dtype) {
  switch (dtype) {
    case DType::kBool:
      return 1;
    case DType::kF16:
      return 65504;
    case DType::kBF16:
      return 0x1.fep127;
    case DType::kF32:
      return FLT_MAX;
    case DType::kF64:
      return DBL_MAX;
    default:
      return std::ldexp(Exact{1}, BitWidth(dtype) - (IsSigned(dtype) ? 1 : 0)) - 1;
  }
}

Exact Lowest(DType dtype) {
  return IsFloat(dtype) ? -Largest(dtype) : IsSigned(dtype) ? -Largest(dtype) - 1 : 0;
}

Exact AnySign(Exact number, Random& random) { return random.Chance(0.5) ? number : -number; }

}  // namespace

void AddNumbers(const Datum& datum, std::vector<Exact>& numbers) {
  if (datum.Is(Datum::Kind::kInt)) {
    AddNumber(static_cast<Exact>(datum.as_int()), numbers);
  } else if (datum.is_number()) {
    AddNumber(datum.as_double(), numbers);
  } else if (datum.Is(Datum::Kind::kList)) {
    for (const Datum& item : datum.list()) AddNumbers(item, numbers);
  } else if (datum.Is(Datum::Kind::kTensor) && IsNumeric(datum.tensor().dtype())) {
    const Tensor& tensor = datum.tensor();
    for (int64_t i = 0; i < std::min(tensor.size(), kMaxTensorLandmarks); ++i) {
      AddNumber(
          IsSigned(tensor.dtype()) ? static_cast<Exact>(tensor.GetInt(i)) : tensor.GetDouble(i),
          numbers);
    }
  }
}

Landmarks LandmarksOf(const Rule& rule) {
  Collector collector;
  for (const Pattern* root : RootsOf(rule)) collector.Read(*root);
  for (const Clause& clause : rule.clauses) {
    clause.Visit([&](const WhereClause& where) { collector.Read(where.condition); },
                 [&](const LetClause& let) { collector.Read(let.value); },
                 [](const AlsoClause&) {});
  }
  for (const Replacement& replacement : rule.replacements) collector.Read(replacement.expr);
  Landmarks landmarks = {.own = collector.numbers};
  // Reading a meaning adds its operators to the list.
  for (size_t next = 0; next < collector.ops.size();) {
    const OpDef& op = *collector.ops[next++];
    collector.Read(op.meaning);
    collector.Read(op.result_range);
    for (const ArgDef& arg : op.args) collector.Read(arg.default_value);
  }
  landmarks.declared.assign(collector.numbers.begin() + std::ssize(landmarks.own),
                            collector.numbers.end());
  return landmarks;
}

Exact NearLandmark(std::span<const Exact> landmarks, DType dtype, Random& random) {
  Exact at = landmarks[random.Below(landmarks.size())];
  // A threshold may apply to an element that has been shifted or scaled.
  if (const Exact other = landmarks[random.Below(landmarks.size())];
      other != 0 && random.Chance(0.25)) {
    const Exact combined[] = {at - other, at + other, at / other, at * other};
    at = combined[random.Below(std::size(combined))];
  }
  if (random.Chance(0.15)) at = -at;
  const Exact least = IsFloat(dtype) ? std::abs(at) * Epsilon(dtype) : 1;
  const Exact steps[] = {0, 0, 0, least, least, 1, at / 64, at / 2, 3 * at};
  return at + AnySign(steps[random.Below(std::size(steps))], random);
}

Exact NearTypeEdge(DType dtype, Random& random) {
  if (random.Chance(0.3))
    return random.Chance(0.5) ? Largest(dtype) - random.Below(2) : Lowest(dtype) + random.Below(2);
  if (IsFloat(dtype) && random.Chance(0.3)) {
    constexpr Exact kFloatEdges[] = {65504,   0x1p-14,      0x1p-24, FLT_MAX,
                                     FLT_MIN, FLT_TRUE_MIN, DBL_MIN};
    return NearLandmark({&kFloatEdges[random.Below(std::size(kFloatEdges))], 1}, dtype, random);
  }
  // The integer types' widths, with and without a sign, and the floats' digits.
  constexpr int kBits[] = {7, 8, 11, 15, 16, 24, 31, 32, 53, 63};
  const auto count = std::ranges::count_if(
      kBits, [dtype](int bits) { return std::ldexp(Exact{1}, bits) <= Largest(dtype) + 1; });
  const Exact power = std::ldexp(Exact{1}, kBits[random.Below(std::max<int64_t>(count, 1))]);
  return AnySign(power + random.Below(3) - 1, random);
}

Exact OfAnyMagnitude(DType dtype, Random& random) {
  int most = std::ilogb(Largest(dtype));
  if (IsFloat(dtype) && random.Chance(0.8)) most = std::min(most, 40);
  const int exponent = IsFloat(dtype) ? random.Below(2 * most + 1) - most : random.Below(most + 1);
  return AnySign(std::ldexp(1 + std::ldexp(static_cast<Exact>(random.Next()), -64), exponent),
                 random);
}

void SetClamped(Tensor& tensor, int64_t i, Exact number) {
  const DType dtype = tensor.dtype();
  const Exact held = std::clamp(number, Lowest(dtype), Largest(dtype));
  if (IsFloat(dtype)) {
    tensor.SetDouble(i, static_cast<double>(std::isinf(number) ? number : held));
  } else if (IsSigned(dtype)) {
    tensor.SetInt(i, static_cast<int64_t>(std::round(held)));
  } else {
    tensor.SetInt(i, static_cast<int64_t>(static_cast<uint64_t>(std::round(held))));
  }
}

}  // namespace graft::verify
