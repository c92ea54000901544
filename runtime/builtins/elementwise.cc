#include "runtime/builtins/elementwise.h"

#include <cfloat>
#include <cmath>

#include "engine/ir/equality.h"
#include "runtime/tensor/arithmetic.h"
#include "runtime/tensor/layout.h"

namespace graft {
namespace {

using Kind = Datum::Kind;
using enum BinaryOp;

constexpr const char* kOverflow = "the arithmetic overflows or underflows";
constexpr const char* kSymbolic = "a dimension is not a known number";

bool IsComparison(BinaryOp op) { return op >= kLess; }

template <typename T>
bool Compare(BinaryOp op, T a, T b) {
  switch (op) {
    case kLess:
      return a < b;
    case kLessOrEqual:
      return a <= b;
    case kGreater:
      return a > b;
    case kGreaterOrEqual:
      return a >= b;
    case kEqual:
      return a == b;
    default:
      return a != b;
  }
}

// Whether the product or the quotient of a and b is too small for a double to hold its digits.
bool Underflows(double a, double b, double result) {
  return std::abs(result) < DBL_MIN && a != 0 && b != 0 && !std::isinf(b);
}

// These two return false where there is no exact result of the same type.
bool Compute(BinaryOp op, int64_t a, int64_t b, int64_t& out) {
  switch (op) {
    case kAdd:
      return !__builtin_add_overflow(a, b, &out);
    case kSubtract:
      return !__builtin_sub_overflow(a, b, &out);
    case kMultiply:
      return !__builtin_mul_overflow(a, b, &out);
    case kMin:
      out = std::min(a, b);
      return true;
    case kMax:
      out = std::max(a, b);
      return true;
    default:
      break;
  }
  if (b == 0 || (a == INT64_MIN && b == -1)) return false;
  const int64_t rest = a % b;
  out = op == kDivide ? a / b : rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
  return op == kModulo || rest == 0;
}

inline bool Compute(BinaryOp op, double a, double b, double& out) {
  switch (op) {
    case kAdd:
      out = a + b;
      break;
    case kSubtract:
      out = a - b;
      break;
    case kMultiply:
      out = a * b;
      if (Underflows(a, b, out)) return false;
      break;
    case kDivide:
      out = a / b;
      if (Underflows(a, b, out)) return false;
      break;
    case kMin:
      out = a < b || std::isnan(a) ? a : b;
      break;
    case kMax:
      out = a > b || std::isnan(a) ? a : b;
      break;
    default:
      out = std::fmod(a, b);
      if (out != 0 && (out < 0) != (b < 0)) out += b;
  }
  return !std::isinf(out) || std::isinf(a) || std::isinf(b) || b == 0;
}

// A quotient of integers that is not whole is a float, if that can hold them.
bool FitsDouble(int64_t value) { return value > -(int64_t{1} << 53) && value < (int64_t{1} << 53); }

Datum OfFact(std::optional<bool> fact, bool negated, const char* missing) {
  return fact ? Datum::Bool(*fact != negated) : Datum::Unknown(missing);
}

Datum OnDims(BinaryOp op, const Dim& a, const Dim& b) {
  const bool swapped = op == kGreater || op == kLessOrEqual;
  if (IsComparison(op))
    return OfFact(swapped ? Less(b, a) : Less(a, b), op == kLessOrEqual || op == kGreaterOrEqual,
                  kSymbolic);
  Dim result;
  if (op == kAdd) result = a + b;
  if (op == kSubtract) result = a - b;
  if (op == kMultiply) result = a * b;
  if (op == kDivide && b.is_number()) result = ExactDiv(a, b);
  if (op == kModulo && b.is_number() && !ExactDiv(a, b).is_unknown()) result = 0;
  if (op == kMin || op == kMax) {
    if (Less(a, b) == false) result = op == kMin ? b : a;
    if (Less(b, a) == false) result = op == kMin ? a : b;
  }
  return result.is_unknown() ? Datum::Unknown(kSymbolic) : Datum::Of(result);
}

std::optional<Datum> WhyNoNumber(const Datum& d) {
  if (d.is_unknown()) return Datum::UnknownBecause(std::string(d.text()));
  if (d.is_none()) return Datum::Unknown("there is no arithmetic on `none`");
  if (d.unresolved()) return Datum::Unknown("a negative axis counts in a rank that is not known");
  if (d.is_number() || d.Is(Kind::kBool) || d.Is(Kind::kDim)) return std::nullopt;
  return Datum::Unknown("there is arithmetic only on numbers");
}

Datum OnScalars(BinaryOp op, const Datum& a, const Datum& b) {
  if (op == kEqual || op == kNotEqual)
    return OfFact(EqualByValue(a, b), op == kNotEqual, "it is not known whether they are equal");
  for (const Datum* d : {&a, &b}) {
    if (std::optional<Datum> why = WhyNoNumber(*d)) return *std::move(why);
  }
  const bool is_float = a.Is(Kind::kFloat) || b.Is(Kind::kFloat);
  if (a.Is(Kind::kDim) || b.Is(Kind::kDim))
    return is_float ? Datum::Unknown(kSymbolic) : OnDims(op, a.dim(), b.dim());
  if (IsComparison(op))
    return Datum::Bool(is_float ? Compare(op, a.as_double(), b.as_double())
                                : Compare(op, a.as_int(), b.as_int()));
  if (!is_float) {
    if (int64_t whole = 0; Compute(op, a.as_int(), b.as_int(), whole)) return Datum::Int(whole);
    if (op != kDivide || !FitsDouble(a.as_int())) return Datum::Unknown(kOverflow);
  }
  double real = 0;
  return Compute(op, a.as_double(), b.as_double(), real) ? Datum::Float(real)
                                                         : Datum::Unknown(kOverflow);
}

// As in NumPy, the innermost lists pair up, and a list of one is repeated.
Datum OnLists(BinaryOp op, const Datum& a, const Datum& b, Budget& budget) {
  const int depth = std::max(DepthOf(a), DepthOf(b));
  const auto items = [depth](const Datum& d) {
    return DepthOf(d) == depth ? std::span(d.list()) : std::span(&d, 1);
  };
  const std::span<const Datum> left = items(a);
  const std::span<const Datum> right = items(b);
  if (left.size() != right.size() && left.size() != 1 && right.size() != 1)
    return Datum::Unknown("the lists differ in length");
  const size_t count = left.size() == 1 ? right.size() : left.size();
  if (!budget.SpendItems(static_cast<int64_t>(count))) return Datum::Unknown(kOverBudget);
  Datum::List result;
  for (size_t i = 0; i < count; ++i)
    result.push_back(Apply(op, left[i % left.size()], right[i % right.size()], budget));
  return Datum::Of(std::move(result));
}

template <typename T>
std::optional<Tensor> Zip(BinaryOp op, const Tensor& a, const Tensor& b, const Shape& shape) {
  Tensor result = Tensor::Zeros(IsComparison(op) ? DType::kBool : a.dtype(), shape);
  const Elements<T> x = a.elements<T>();
  const Elements<T> y = b.elements<T>();
  bool exact = true;
  if (IsComparison(op)) {
    auto* out = result.mutable_data<uint8_t>();
    ForEachBroadcast(shape, a.shape(), b.shape(),
                     [&](int64_t i, int64_t j, int64_t k) { out[i] = Compare(op, x[j], y[k]); });
  } else {
    T* out = result.mutable_data<T>();
    ForEachBroadcast(shape, a.shape(), b.shape(), [&](int64_t i, int64_t j, int64_t k) {
      exact &= Compute(op, x[j], y[k], out[i]);
    });
  }
  return exact ? std::optional(result) : std::nullopt;
}

DType NaturalOf(const Datum& datum) {
  return datum.Is(Kind::kTensor) ? datum.natural_dtype() : DType::kUnknown;
}

// A literal equals the elements that it would be stored as.
Datum AsStoredIn(const Datum& literal, const Datum& other) {
  if (literal.Is(Kind::kList)) {
    Datum::List items;
    for (const Datum& item : literal.list()) items.push_back(AsStoredIn(item, other));
    return Datum::Of(std::move(items));
  }
  if (!literal.is_decimal() || !IsFloat(other.tensor().dtype())) return literal;
  const double rounded = RoundTo(other.tensor().dtype(), literal.as_double());
  return std::isnormal(rounded) ? Datum::Float(rounded) : literal;
}

absl::StatusOr<Datum> OnTensors(BinaryOp op, const Datum& a, const Datum& b, Budget& budget) {
  const bool equality = op == kEqual || op == kNotEqual;
  GRAFT_ASSIGN(Tensor x, ToTensor(equality ? AsStoredIn(a, b) : a));
  GRAFT_ASSIGN(Tensor y, ToTensor(equality ? AsStoredIn(b, a) : b));
  const std::optional<Shape> shape = BroadcastShapes(x.shape(), y.shape());
  if (!shape)
    return Invalid("the shapes [", Join(x.shape()), "] and [", Join(y.shape()),
                   "] do not broadcast");
  const int64_t count = ElementCount(*shape).value_or(-1);
  if (!budget.Spend(count * (IsComparison(op) ? 1 : 8), count)) return Invalid(kOverBudget);
  const DType natural = CommonType(NaturalOf(a), NaturalOf(b));

  const bool is_float = IsFloat(x.dtype()) || IsFloat(y.dtype());
  if (is_float && op <= kDivide) {
    for (Tensor* operand : {&x, &y}) {
      if (operand->dtype() == DType::kF32) continue;
      GRAFT_ASSIGN(*operand, Widen(*operand, true, budget));
    }
    static_assert(static_cast<BasicOp>(kDivide) == BasicOp::kDivide);
    if (IsModerate(x) && IsModerate(y)) {
      return Datum::Widened(Combine(static_cast<BasicOp>(op), x, y, *shape),
                            IsFloat(natural) ? natural : DType::kF32);
    }
  }
  GRAFT_ASSIGN(x, Widen(x, is_float, budget));
  GRAFT_ASSIGN(y, Widen(y, is_float, budget));
  std::optional<Tensor> result =
      is_float ? Zip<double>(op, x, y, *shape) : Zip<int64_t>(op, x, y, *shape);
  if (!result && !is_float && op == kDivide) {
    for (int64_t i = 0; i < x.size(); ++i) {
      if (!FitsDouble(x.GetInt(i))) return Invalid(kOverflow);
    }
    GRAFT_ASSIGN(x, Widen(x, true, budget));
    GRAFT_ASSIGN(y, Widen(y, true, budget));
    result = Zip<double>(op, x, y, *shape);
  }
  if (!result) return Invalid(kOverflow);
  const DType dtype = result->dtype();
  const bool keeps_type =
      !IsComparison(op) && IsFloat(dtype) == IsFloat(natural) && natural != DType::kBool;
  return Datum::Widened(*std::move(result), keeps_type       ? natural
                                            : IsFloat(dtype) ? DType::kF32
                                                             : dtype);
}

double Compute(UnaryOp op, double a) {
  switch (op) {
    case UnaryOp::kNegate:
      return -a;
    case UnaryOp::kAbs:
      return std::abs(a);
    case UnaryOp::kFloor:
      return std::floor(a);
    case UnaryOp::kCeil:
      return std::ceil(a);
    default:
      return std::sqrt(a);
  }
}

}  // namespace

int DepthOf(const Datum& datum) {
  return !datum.Is(Kind::kList) ? 0 : 1 + (datum.list().empty() ? 0 : DepthOf(datum.list()[0]));
}

DType CommonType(DType a, DType b) {
  const bool both_halves = a != b && IsFloat(a) && IsFloat(b) && BitWidth(a) == BitWidth(b);
  return both_halves                                                  ? DType::kF32
         : IsInteger(a) && IsInteger(b) && IsSigned(a) != IsSigned(b) ? DType::kI64
                                                                      : std::max(a, b);
}

absl::StatusOr<Tensor> Widen(const Tensor& tensor, bool as_float, Budget& budget) {
  const DType wide = as_float || IsFloat(tensor.dtype()) ? DType::kF64 : DType::kI64;
  if (wide != tensor.dtype() && !budget.Spend(tensor.size() * 8, tensor.size()))
    return Invalid(kOverBudget);
  if (tensor.dtype() != DType::kF32) return ConvertExactly(tensor, wide);
  Tensor result = Tensor::Zeros(wide, tensor.shape());  // Most weights come this way.
  auto* out = result.mutable_data<double>();
  const Elements<float> in = tensor.elements<float>();
  for (int64_t i = 0; i < tensor.size(); ++i) out[i] = in[i];
  return result;
}

Datum Apply(BinaryOp op, const Datum& a, const Datum& b, Budget& budget) {
  if (a.Is(Kind::kTensor) || b.Is(Kind::kTensor)) {
    absl::StatusOr<Datum> result = OnTensors(op, a, b, budget);
    return result.ok() ? *std::move(result) : UnknownFrom(result.status());
  }
  const int lists = a.Is(Kind::kList) + b.Is(Kind::kList);
  const bool as_wholes =
      (op == kEqual || op == kNotEqual) && (lists == 2 || a.is_none() || b.is_none());
  return lists == 0 || as_wholes ? OnScalars(op, a, b) : OnLists(op, a, b, budget);
}

Datum Apply(UnaryOp op, const Datum& a, Budget& budget) {
  if (a.Is(Kind::kList)) {
    if (!budget.SpendItems(static_cast<int64_t>(a.list().size())))
      return Datum::Unknown(kOverBudget);
    Datum::List result;
    for (const Datum& item : a.list()) result.push_back(Apply(op, item, budget));
    return Datum::Of(std::move(result));
  }
  if (std::optional<Datum> why = a.Is(Kind::kTensor) ? std::nullopt : WhyNoNumber(a))
    return *std::move(why);
  const bool is_float = a.Is(Kind::kFloat) || (a.Is(Kind::kTensor) && IsFloat(a.tensor().dtype()));
  if (!is_float && op != UnaryOp::kSqrt) {
    if (op == UnaryOp::kFloor || op == UnaryOp::kCeil) return a;
    const Datum negated = Apply(kSubtract, Datum::Int(0), a, budget);
    return op == UnaryOp::kNegate || negated.is_unknown() ? negated
                                                          : Apply(kMax, a, negated, budget);
  }
  if (a.Is(Kind::kDim)) return Datum::Unknown(kSymbolic);
  if (!a.Is(Kind::kTensor)) {
    const double result = Compute(op, a.as_double());
    const bool is_whole =
        (op == UnaryOp::kFloor || op == UnaryOp::kCeil) && std::abs(result) < 0x1p63;
    return is_whole ? Datum::Int(static_cast<int64_t>(result)) : Datum::Float(result);
  }
  const absl::StatusOr<Tensor> wide = Widen(a.tensor(), true, budget);
  if (!wide.ok()) return UnknownFrom(wide.status());
  if (!budget.Spend(wide->size() * 8, wide->size())) return Datum::Unknown(kOverBudget);
  Tensor result = Tensor::Zeros(DType::kF64, wide->shape());
  for (int64_t i = 0; i < result.size(); ++i)
    result.mutable_data<double>()[i] = Compute(op, wide->elements<double>()[i]);
  return Datum::Widened(std::move(result), is_float ? a.natural_dtype() : DType::kF32);
}

}  // namespace graft
