// Operators that make a tensor from a description of it.
#include <algorithm>
#include <cmath>

#include "runtime/ops/bounds.h"
#include "runtime/ops/elements.h"
#include "runtime/ops/families.h"
#include "runtime/ops/numbers.h"
#include "runtime/ops/shapes.h"
#include "runtime/tensor/layout.h"

namespace graft::ops {
namespace {

Tensor FillOf(const OpView& op) {
  const Datum value = op.arg("value");
  return value.Is(Datum::Kind::kTensor) ? value.tensor() : Tensor::Zeros(DType::kF32, {});
}

absl::Status InferConstantOfShape(const OpView& op, Type& out) {
  const Tensor fill = FillOf(op);
  if (fill.size() != 1) return Invalid("`value` must have one element");
  out.dtype = fill.dtype();
  GRAFT_ASSIGN(out.shape, SizesOf(op, 0));
  if (Tracked(out)) SetElements(out, Dims(Product(*out.shape).number(), fill.GetInt(0)));
  return absl::OkStatus();
}

Range ConstantOfShapeBounds(const OpView& op) {
  const Tensor fill = FillOf(op);
  if (fill.size() != 1 || !IsNumeric(fill.dtype())) return {};
  return Stored(Spanning({fill.GetDouble(0)}), fill.dtype());
}

// Runtimes count in the element type or in doubles, and the count is known only if those agree.
Dim FloatRangeCount(const OpView& op) {
  double values[3];
  for (int i = 0; i < 3; ++i) {
    const Tensor* constant = op.constant(i);
    if (constant == nullptr) return {};
    values[i] = constant->GetDouble(0);
  }
  const auto [start, limit, delta] = values;
  const DType dtype = op.type(0).dtype;
  const double count = std::ceil((limit - start) / delta);
  const double narrow = std::ceil(RoundTo(dtype, limit - start) / delta);
  if (count != narrow || !(count < kExactInDouble)) return {};
  return static_cast<int64_t>(std::max(count, 0.0));
}

absl::Status InferRange(const OpView& op, Type& out) {
  for (int i = 0; i < 3; ++i) GRAFT_TRY(CheckOneElement(op, i));
  if (IsFloat(out.dtype)) {
    out.shape = Dims{FloatRangeCount(op)};
    return absl::OkStatus();
  }
  const Dim start = ScalarOf(op, 0);
  const Dim delta = ScalarOf(op, 2);
  if (delta.Is(0)) return Invalid("a range's step cannot be 0");
  const int sign = Negative(delta) ? -1 : 1;
  const Dim stride = delta * sign;
  const Dim length = Max((ScalarOf(op, 1) - start) * sign, 0);
  out.shape = Dims{stride.is_number() ? FloorDiv(length + stride - 1, stride) : Dim()};
  if (!Tracked(out)) return absl::OkStatus();
  Dims elements;
  for (int64_t i = 0; i < out.shape->front().number(); ++i) elements.push_back(start + delta * i);
  SetElements(out, elements);
  return absl::OkStatus();
}

// Some runtimes add `delta` again and again, which drifts from the specification's product.
absl::StatusOr<Tensor> FloatRange(double start, double delta, Tensor out) {
  double added = start;
  for (int64_t i = 0; i < out.size(); ++i, added = RoundTo(out.dtype(), added + delta)) {
    const double drift = std::abs(added - (start + i * delta));
    if (!(drift <= 64 * Epsilon(out.dtype()) * (std::abs(start) + std::abs(i * delta)))) {
      return Disputed("the rounding of a long Range");
    }
    out.SetDouble(i, added);
  }
  return out;
}

absl::StatusOr<Tensor> RangeKernel(const OpView& op, const Result& result) {
  Tensor out = result.Zeros();
  if (result.dtype == DType::kF16 || result.dtype == DType::kBF16)
    return Disputed("the precision in which a Range of halves is summed");
  if (IsFloat(result.dtype)) return FloatRange(In(op, 0).GetDouble(0), In(op, 2).GetDouble(0), out);
  for (int64_t i = 0; i < out.size(); ++i) {
    out.SetInt(i, In(op, 0).GetInt(0) + i * In(op, 2).GetInt(0));
  }
  return out;
}

Range RangeBounds(const OpView& op) {
  return IsInteger(op.type(0).dtype) ? Hull(op.range(0), op.range(1)) : Range();
}

// A number of any type, truncated, or nothing if it is not of a plausible size.
std::optional<int64_t> Truncated(const Tensor& tensor, int64_t i) {
  const double value = tensor.GetDouble(i);
  if (!(std::abs(value) < kExactInDouble)) return std::nullopt;
  return static_cast<int64_t>(value);
}

absl::Status InferOneHot(const OpView& op, Type& out) {
  GRAFT_TRY(CheckOneElement(op, 1));
  GRAFT_TRY(CheckShape(op, 2, {2}));
  out.dtype = op.type(2).dtype;
  Dim depth = ScalarOf(op, 1);
  if (const Tensor* constant = op.constant(1)) {
    if (const std::optional<int64_t> number = Truncated(*constant, 0)) depth = *number;
  }
  if (Negative(depth - 1)) return Invalid("`depth` must be positive");
  out.shape = op.type(0).shape;
  if (!out.has_rank()) return absl::OkStatus();
  GRAFT_ASSIGN(const int64_t axis, ResolveAxis(IntArg(op, "axis"), out.rank() + 1));
  out.shape->insert(out.shape->begin() + axis, depth);
  return absl::OkStatus();
}

absl::StatusOr<Tensor> OneHot(const OpView& op, const Result& result) {
  const Tensor& indices = In(op, 0);
  const Lanes lanes(result.shape, *ResolveAxis(IntArg(op, "axis"), result.shape.size()));
  TensorBuilder out(result.dtype, result.shape);
  out.Copy(0, In(op, 2), 0, result.size(), 0);
  for (int64_t i = 0; i < indices.size(); ++i) {
    const std::optional<int64_t> index = Truncated(indices, i);
    if (!index || *index != indices.GetDouble(i) || (*index < 0 && op.version() < 11)) {
      return Disputed("this index of OneHot");
    }
    if (*index < -lanes.size || *index >= lanes.size) continue;
    out.Copy(lanes.At(i, *index < 0 ? *index + lanes.size : *index), In(op, 2), 1);
  }
  return out.Finish();
}

// The shape of the operand, with the element type of `dtype` or else of the operand.
absl::Status InferLike(const OpView& op, Type& out) {
  out.dtype = DTypeArg(op, "dtype", op.type(0).dtype);
  return InferSameShape(op, out);
}

absl::Status InferEyeLike(const OpView& op, Type& out) {
  GRAFT_TRY(CheckShape(op, 0, Dims(2)));
  return InferLike(op, out);
}

absl::StatusOr<Tensor> EyeLike(const OpView& op, const Result& result) {
  Tensor out = result.Zeros();
  GRAFT_TRY(CheckNumeric(out));
  const int64_t columns = result.shape[1];
  const int64_t k = IntArg(op, "k");
  for (int64_t i = 0; i < out.size(); ++i) out.SetInt(i, i % columns - i / columns == k);
  return out;
}

absl::Status InferRandom(const OpView& op, Type& out) {
  const Shape shape = IntsArg(op, "shape");
  if (!ElementCount(shape)) return Invalid("[", Join(shape), "] is not a shape");
  out.dtype = DTypeArg(op, "dtype", DType::kF32);
  out.shape = Dims(shape.begin(), shape.end());
  return absl::OkStatus();
}

absl::Status InferMultinomial(const OpView& op, Type& out) {
  GRAFT_ASSIGN(const Dims x, DimsOfRank(op, 0, 2));
  const int64_t samples = IntArg(op, "sample_size");
  if (samples < 0) return Invalid("`sample_size` cannot be negative");
  out.dtype = DTypeArg(op, "dtype", DType::kI32);
  out.shape = Dims{x[0], samples};
  return absl::OkStatus();
}

}  // namespace

void DefineGenerate(Registry& registry) {
  const auto fill = [](const OpView& op, const Result& result) {
    return BroadcastTo(FillOf(op).Reshaped({}), result.shape);
  };
  Define(registry, "ConstantOfShape", InferConstantOfShape, fill, ConstantOfShapeBounds);
  Define(registry, "Range", InferRange, RangeKernel, RangeBounds);
  Define(registry, "OneHot", InferOneHot, OneHot, [](const OpView& op) { return op.range(2); });
  Define(registry, "EyeLike", InferEyeLike, EyeLike, Always({0, 1}));
  for (const char* name : {"RandomNormal", "RandomUniform"}) Define(registry, name, InferRandom);
  for (const char* name : {"RandomNormalLike", "RandomUniformLike", "Bernoulli"}) {
    Define(registry, name, InferLike);
  }
  Define(registry, "Multinomial", InferMultinomial);
}

}  // namespace graft::ops
