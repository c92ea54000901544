#include "runtime/ops/numbers.h"

#include <algorithm>
#include <cmath>

#include "engine/base/cause.h"
#include "runtime/tensor/walk.h"

namespace graft::ops {
namespace {

double LargestMagnitude(const Reals& values) {
  double largest = 0;
  for (const double value : values) largest = std::max(largest, std::abs(value));
  return largest;
}

absl::Status CheckExact(DType dtype, double magnitude) {
  if (IsFloat(dtype) || magnitude < kExactInDouble) return absl::OkStatus();
  return Unsupported("the integers are too large to compute with exactly");
}

Whole MultiplyWholes(Whole a, Whole b) {
  Whole product = 0;
  return __builtin_mul_overflow(a, b, &product) ? kUndefined : product;
}

}  // namespace

Whole GetWhole(const Tensor& tensor, int64_t i) {
  if (tensor.dtype() == DType::kU64) return tensor.elements<uint64_t>()[i];
  return tensor.GetInt(i);
}

bool SetWhole(Tensor& tensor, int64_t i, Whole value) {
  const auto low = static_cast<int64_t>(value);
  tensor.SetInt(i, low);
  if (tensor.dtype() == DType::kU64) return value == static_cast<uint64_t>(low);
  return value == low && Fits(tensor.dtype(), low);
}

absl::Status CheckNumeric(const Tensor& tensor) {
  if (IsNumeric(tensor.dtype())) return absl::OkStatus();
  return Unsupported("there is no arithmetic on ", DTypeName(tensor.dtype()));
}

absl::Status CheckNoNan(const Tensor& tensor) {
  GRAFT_TRY(CheckNumeric(tensor));
  for (int64_t i = 0; IsFloat(tensor.dtype()) && i < tensor.size(); ++i) {
    if (std::isnan(tensor.GetDouble(i))) return Disputed("how NaN is ordered");
  }
  return absl::OkStatus();
}

absl::Status CheckFinite(const Tensor& tensor) {
  GRAFT_TRY(CheckNumeric(tensor));
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (!std::isfinite(tensor.GetDouble(i))) return Disputed("how an infinity or NaN spreads");
  }
  return absl::OkStatus();
}

absl::Status UndefinedResult(DType dtype) {
  return WithCause(Cause::kOverflow,
                   Invalid("the result is undefined or overflows ", DTypeName(dtype)));
}

absl::Status Operation::Check(const Tensor& tensor) const {
  if (IsFloat(tensor.dtype()) ? real == nullptr : whole == nullptr) {
    return Unsupported("the operation is not defined on ", DTypeName(tensor.dtype()));
  }
  return disputes_nan ? CheckNoNan(tensor) : CheckNumeric(tensor);
}

bool Operation::Apply(const Tensor& a, int64_t i, const Tensor& b, int64_t j, Tensor& out,
                      int64_t k) const {
  if (!IsFloat(a.dtype())) return SetWhole(out, k, whole(GetWhole(a, i), GetWhole(b, j)));
  const double value = real(a.GetDouble(i), b.GetDouble(j));
  if (out.dtype() == DType::kBool) {
    out.SetInt(k, value != 0);
  } else {
    out.SetDouble(k, value);
  }
  return true;
}

constexpr Operation kAdd = {[](double a, double b) { return a + b; },
                            [](Whole a, Whole b) { return a + b; }};
constexpr Operation kMultiply = {[](double a, double b) { return a * b; }, MultiplyWholes};
constexpr Operation kMaximum = {[](double a, double b) { return std::max(a, b); },
                                [](Whole a, Whole b) { return std::max(a, b); }, true};
constexpr Operation kMinimum = {[](double a, double b) { return std::min(a, b); },
                                [](Whole a, Whole b) { return std::min(a, b); }, true};

double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }

absl::StatusOr<Reals> Scratch(const OpView& op, const Shape& shape) {
  GRAFT_TRY(SpendScratch(op, shape));
  return Reals(Volume(shape));
}

absl::StatusOr<Reals> Widen(const OpView& op, const Tensor& tensor) {
  GRAFT_TRY(CheckNumeric(tensor));
  GRAFT_ASSIGN(Reals values, Scratch(op, tensor.shape()));
  for (int64_t i = 0; i < tensor.size(); ++i) values[i] = tensor.GetDouble(i);
  if (!IsFloat(tensor.dtype())) GRAFT_TRY(CheckExact(tensor.dtype(), LargestMagnitude(values)));
  return values;
}

absl::StatusOr<Tensor> Narrow(const Reals& values, const Result& result) {
  Tensor out = result.Zeros();
  GRAFT_TRY(CheckNumeric(out));
  for (int64_t i = 0; i < out.size(); ++i) {
    const double value = values[i];
    if (IsFloat(result.dtype)) {
      out.SetDouble(i, value);
    } else if (value != std::floor(value) || std::abs(value) >= kExactInDouble ||
               !SetWhole(out, i, static_cast<int64_t>(value))) {
      return UndefinedResult(result.dtype);
    }
  }
  return out;
}

absl::StatusOr<Tensors> NarrowAll(const std::vector<const Reals*>& values,
                                  std::span<const Type> types) {
  Tensors tensors;
  for (size_t i = 0; i < types.size(); ++i) {
    GRAFT_ASSIGN(const Result result, ResultOf(types[i]));
    GRAFT_ASSIGN(tensors.emplace_back(), Narrow(*values[i], result));
  }
  return tensors;
}

absl::Status CheckExactProducts(DType dtype, const Reals& a, const Reals& b, int64_t terms) {
  if (IsFloat(dtype)) return absl::OkStatus();
  return CheckExact(dtype, LargestMagnitude(a) * LargestMagnitude(b) * terms);
}

}  // namespace graft::ops
