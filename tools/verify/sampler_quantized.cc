// Samples whose tensors are quantized, for the rules that take those.
#include <cmath>

#include "tools/verify/sampler.h"

namespace graft::verify {
namespace {

constexpr Key kQuantized = {2};

}  // namespace

void Sampler::MaybeQuantize() {
  if (!summary_.rule.quantized || !HasQuantization(*evaluator_.sample().dialect)) return;
  constexpr DType kStorages[] = {DType::kUnknown, DType::kI8, DType::kU8, DType::kI16};
  storage_ = kStorages[choices_.Pick(kQuantized, {7, 2, 0.7, 0.3})];
}

// Many tensors of a model share their parameters, and many rules ask for that.
Quantization Sampler::DrawQuantization(Key key, DType dtype) {
  if (!choices_.Maybe(key / "own", 0.3)) key = kQuantized / "common";
  constexpr double kScales[] = {0.5, 1, 0.125, 0.1F, 0.03F};
  constexpr int64_t kZeroPoints[] = {0, 3, -20, -128};
  const int64_t zero = dtype == DType::kI16 ? 0 : choices_.OneOf(key / "zero", kZeroPoints);
  return {{choices_.OneOf(key / "scale", kScales)}, {IsUnsigned(dtype) ? zero + 128 : zero}};
}

int Sampler::AddData(Key key, const Node& node, int position, ValueKind kind, Tensor tensor) {
  const DType dtype = tensor.dtype();
  Type type = kind == ValueKind::kInput ? tensor.type() : Type();
  if (storage_ == DType::kUnknown || IsIndexOperand(node, position))
    return evaluator_.AddLeaf({kind, std::move(tensor), std::move(type)});
  if (IsQuantizedStorage(dtype)) {
    type.quantization = DrawQuantization(key / "quantization", dtype);
    if (choices_.Maybe(key / "whole range", 0.6)) {
      Random random(kind == ValueKind::kInput ? key / choices_.trace().salt.hash : key);
      tensor = Tensor::Zeros(dtype, tensor.shape());
      for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetInt(i, random.Below(1 << 16));
    }
  }
  // A wide integer beside quantized operands is added to their product.
  for (const int operand : node.operands) {
    if (operand == kAbsent || dtype != DType::kI32) continue;
    const std::optional<Quantization>& other =
        evaluator_.sample().values[operand].type.quantization;
    if (!other) continue;
    const double scale = type.quantization ? type.quantization->scales[0] : 1;
    type.quantization = {{RoundTo(DType::kF32, scale * other->scales[0])}, {0}};
  }
  return evaluator_.AddLeaf({kind, std::move(tensor), std::move(type)});
}

// The evaluator drops it from the results that turn out to be floats, booleans or indices.
std::vector<Sample::Value> Sampler::DrawResultTypes(Key key, const Node& node) {
  if (storage_ == DType::kUnknown) return {};
  Type type = {storage_};
  for (const int operand : node.operands) {
    if (operand == kAbsent || type.quantization) continue;
    const Sample::Value& value = evaluator_.sample().values[operand];
    if (value.type.quantization)
      type = {.dtype = value.tensor.dtype(), .quantization = value.type.quantization};
  }
  if (!type.quantization || (!node.op->moves_data && choices_.Maybe(key / "rescaled", 0.3)))
    type.quantization = DrawQuantization(key / "quantization", type.dtype);
  return std::vector<Sample::Value>(node.num_outputs, {ValueKind::kResult, {}, type});
}

}  // namespace graft::verify
