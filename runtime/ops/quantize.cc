// Conversion to and from quantized integers.
#include <algorithm>
#include <cmath>

#include "runtime/ops/bounds.h"
#include "runtime/ops/families.h"
#include "runtime/ops/numbers.h"
#include "runtime/ops/shapes.h"
#include "runtime/tensor/cast.h"
#include "runtime/tensor/layout.h"

namespace graft::ops {
namespace {

// A scale is one number, or a vector along `axis`, or has the data's rank and serves in blocks.
absl::Status CheckScale(const OpView& op) {
  const Dims* x = DimsOf(op, 0);
  const Dims* scale = DimsOf(op, 1);
  const int64_t block = IntArg(op, "block_size");
  if (block < 0) return Invalid("`block_size` cannot be negative");
  if (x == nullptr || scale == nullptr) return absl::OkStatus();
  const Dim count = Product(*scale);
  if (const Dims* zero = DimsOf(op, 2)) GRAFT_TRY(Merge(count, Product(*zero)).status());
  if (!ProvablyUnequal(count, 1)) return absl::OkStatus();
  if (op.version() < 13) return CheckOneElement(op, 1);
  GRAFT_ASSIGN(const int64_t axis, ResolveAxis(IntArg(op, "axis"), x->size()));
  if (block == 0) return CheckShape(op, 1, {(*x)[axis]});
  Dims blocks = *x;
  blocks[axis] = FloorDiv(blocks[axis] + (block - 1), block);
  return CheckShape(op, 1, blocks);
}

absl::Status InferQuantize(const OpView& op, Type& out) {
  const DType implied = op.has(2) ? op.type(2).dtype : DType::kU8;
  out.dtype = DTypeArg(op, "output_dtype", implied);
  if (op.has(2) && implied != DType::kUnknown && implied != out.dtype) {
    return Invalid("`output_dtype` is not the type of the zero point");
  }
  out.shape = op.type(0).shape;
  return CheckScale(op);
}

DType DequantizedType(const OpView& op) {
  const DType scale = op.type(1).dtype;
  return DTypeArg(op, "output_dtype", IsFloat(scale) ? scale : DType::kUnknown);
}

absl::Status InferDequantize(const OpView& op, Type& out) {
  out.dtype = DequantizedType(op);
  out.shape = op.type(0).shape;
  return CheckScale(op);
}

absl::StatusOr<Reals> Unpacked(const OpView& op, int operand) {
  const Tensor& tensor = In(op, operand);
  if (IsNumeric(tensor.dtype())) return Widen(op, tensor);
  GRAFT_TRY(op.Spend(2 * tensor.size(), 0));
  GRAFT_ASSIGN(const Tensor bytes, Cast(tensor, DType::kI8));
  return Widen(op, bytes);
}

// Replaces each element x by convert(x, its scale, its zero point).
absl::StatusOr<Tensor> Convert(const OpView& op, const Result& result,
                               const std::function<double(double, double, double)>& convert) {
  GRAFT_ASSIGN(Reals values, Unpacked(op, 0));
  GRAFT_ASSIGN(const Reals scales, Widen(op, In(op, 1)));
  GRAFT_ASSIGN(const Reals zeros, op.has(2) ? Unpacked(op, 2) : Scratch(op, In(op, 1).shape()));
  const bool single = scales.size() == 1;
  const Lanes lanes = single ? Lanes({1}, 0) : Lanes(result.shape, CheckedAxis(op));
  const int64_t block = single ? 0 : std::min(IntArg(op, "block_size"), lanes.size);
  const int64_t blocks = block == 0 ? 0 : (lanes.size + block - 1) / block;
  for (size_t i = 0; i < values.size(); ++i) {
    const int64_t slice = i / lanes.inner;
    int64_t k = slice % lanes.size;
    if (block != 0) k = (slice / lanes.size * blocks + k / block) * lanes.inner + i % lanes.inner;
    values[i] = convert(values[i], scales[k], zeros[k]);
  }
  return Narrow(values, result);
}

absl::StatusOr<Tensor> Quantize(const OpView& op, const Result& result) {
  const DType precision = DTypeArg(op, "precision", In(op, 1).dtype());
  if (!IsInteger(result.dtype) || !IsFloat(precision) || !IsFloat(In(op, 0).dtype())) {
    return Unsupported("only floats are quantized, and only to whole bytes");
  }
  const double levels = std::ldexp(1, BitWidth(result.dtype));
  const double lowest = IsSigned(result.dtype) ? -levels / 2 : 0;
  return Convert(op, result, [=](double x, double scale, double zero) {
    const auto level = [&](DType dtype) {
      return std::clamp(std::nearbyint(RoundTo(dtype, x / scale)) + zero, lowest,
                        lowest + levels - 1);
    };
    // Runtimes divide halves as floats, unlike the specification, and may go by way of 32-bit
    // integers before they saturate. NaN makes the kernel fail.
    const bool agreed = level(precision) == level(DType::kF32) && std::abs(x / scale) < 0x1p30;
    return agreed ? level(precision) : std::nan("");
  });
}

absl::StatusOr<Tensor> Dequantize(const OpView& op, const Result& result) {
  return Convert(op, result, [](double x, double scale, double zero) {
    return RoundTo(DType::kF32, x - zero) * scale;
  });
}

Range DequantizeBounds(const OpView& op) {
  const DType dtype = DequantizedType(op);
  if (!IsInteger(op.type(0).dtype) || BitWidth(op.type(0).dtype) > 16) return {};
  const Range centered = op.has(2) ? Sum(op.range(0), Negated(op.range(2))) : op.range(0);
  return Stored(Times(Stored(centered, dtype), Stored(op.range(1), dtype)), dtype);
}

absl::Status InferDynamicQuantize(const OpView& op, Types& types) {
  for (Type& type : types) type.shape = Dims();
  return InferSameShape(op, types[0]);
}

// The specification spells out each step, in floats.
absl::StatusOr<Tensors> DynamicQuantize(const OpView& op, std::span<const Type> types) {
  GRAFT_TRY(CheckFinite(In(op, 0)));
  GRAFT_ASSIGN(Reals values, Widen(op, In(op, 0)));
  float low = 0;
  float high = 0;
  for (const double x : values) {
    low = std::min(low, static_cast<float>(x));
    high = std::max(high, static_cast<float>(x));
  }
  const float step = (high - low) / 255;
  if (!std::isnormal(step)) return Disputed("the scale of data that is all zeros, tiny or huge");
  const auto level = [step](double x, float zero) {
    return std::clamp(std::nearbyint(static_cast<float>(x) / step) + zero, 0.0F, 255.0F);
  };
  const float zero = level(-low, 0);
  for (double& x : values) x = level(x, zero);
  const Reals scale = {step};
  const Reals zero_point = {zero};
  return NarrowAll({&values, &scale, &zero_point}, types);
}

}  // namespace

void DefineQuantize(Registry& registry) {
  Define(registry, "QuantizeLinear", InferQuantize, Quantize);
  Define(registry, "DequantizeLinear", InferDequantize, Dequantize, DequantizeBounds);
  DefineGeneral(registry, "DynamicQuantizeLinear", InferDynamicQuantize, DynamicQuantize);
}

}  // namespace graft::ops
