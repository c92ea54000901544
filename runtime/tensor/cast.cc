#include "runtime/tensor/cast.h"

#include <cmath>

namespace graft {
namespace {

bool IsPackedInteger(DType dtype) { return dtype >= DType::kI4 && dtype <= DType::kU2; }

Tensor Unpacked(const Tensor& tensor) {
  const int bits = BitWidth(tensor.dtype());
  const bool is_signed = tensor.dtype() == DType::kI4 || tensor.dtype() == DType::kI2;
  Tensor out = Tensor::Zeros(DType::kI8, tensor.shape());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const int value =
        tensor.elements<uint8_t>()[i * bits / 8] >> (i * bits % 8) & ((1 << bits) - 1);
    out.SetInt(i, is_signed && value >> (bits - 1) ? value - (1 << bits) : value);
  }
  return out;
}

template <typename From, typename To>
void ConvertAll(const Tensor& tensor, Tensor& out) {
  const Elements<From> from = tensor.elements<From>();
  To* to = out.mutable_data<To>();
  for (int64_t i = 0, size = tensor.size(); i < size; ++i) to[i] = static_cast<To>(from[i]);
}

void ToFloat(const Tensor& tensor, Tensor& out) {
  const auto is = [&](DType from, DType to) { return tensor.dtype() == from && out.dtype() == to; };
  if (is(DType::kF32, DType::kF64)) return ConvertAll<float, double>(tensor, out);
  if (is(DType::kF64, DType::kF32)) return ConvertAll<double, float>(tensor, out);
  // By way of a double these two would be rounded twice.
  if (is(DType::kI64, DType::kF32)) return ConvertAll<int64_t, float>(tensor, out);
  if (is(DType::kU64, DType::kF32)) return ConvertAll<uint64_t, float>(tensor, out);
  for (int64_t i = 0; i < tensor.size(); ++i) out.SetDouble(i, tensor.GetDouble(i));
}

absl::Status Truncate(const Tensor& tensor, Unfit unfit, Tensor& out) {
  const bool is_signed = IsSigned(out.dtype());
  const double limit = std::ldexp(1, BitWidth(out.dtype()) - is_signed);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double lowest = is_signed ? -limit : 0;
    double value = std::trunc(tensor.GetDouble(i));
    if (!(value >= lowest && value < limit)) {
      if (unfit == Unfit::kFails)
        return Invalid(tensor.GetDouble(i), " has no value in ", DTypeName(out.dtype()));
      value = lowest;
    }
    out.SetInt(i, is_signed ? static_cast<int64_t>(value) : static_cast<uint64_t>(value));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Tensor> Cast(const Tensor& tensor, DType dtype, Unfit unfit) {
  const DType from = tensor.dtype();
  if (from == dtype) return tensor;
  if (IsPackedInteger(from) && IsNumeric(dtype)) return Cast(Unpacked(tensor), dtype);
  if (!IsNumeric(from) || !IsNumeric(dtype)) {
    return Unsupported("cannot convert ", DTypeName(from), " to ", DTypeName(dtype));
  }
  Tensor out = Tensor::Zeros(dtype, tensor.shape());
  if (IsFloat(dtype)) {
    ToFloat(tensor, out);
  } else if (!IsFloat(from)) {
    for (int64_t i = 0; i < tensor.size(); ++i) out.SetInt(i, tensor.GetInt(i));
  } else if (dtype == DType::kBool) {
    for (int64_t i = 0; i < tensor.size(); ++i) out.SetInt(i, tensor.GetDouble(i) != 0);
  } else {
    GRAFT_TRY(Truncate(tensor, unfit, out));
  }
  return out;
}

}  // namespace graft
