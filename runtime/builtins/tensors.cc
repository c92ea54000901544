// Making, measuring and rearranging constant tensors.
#include "engine/analysis/facts.h"
#include "engine/ir/extremes.h"
#include "runtime/builtins/builtins.h"
#include "runtime/builtins/elementwise.h"
#include "runtime/builtins/quantization.h"
#include "runtime/tensor/cast.h"
#include "runtime/tensor/layout.h"

namespace graft {
namespace {

using Kind = Datum::Kind;
using Result = absl::StatusOr<Datum>;

absl::StatusOr<Shape> IntsOf(const Datum& list) {
  if (auto numbers = list.ToInts()) return *std::move(numbers);
  return Invalid(list.ToString(), " is not a list of known integers");
}

absl::Status Afford(const Call& call, DType dtype, const Shape& shape) {
  const int64_t count = ElementCount(shape).value_or(-1);
  const int64_t bytes = dtype == DType::kString ? count * 32 : PackedBytes(dtype, count);
  if (std::ranges::any_of(shape, [](int64_t dim) { return dim < 0; }))
    return Invalid("a dimension is negative");
  return call.facts.budget().Spend(bytes, count) ? absl::OkStatus() : Invalid(kOverBudget);
}

// The first argument's elements in another arrangement.
Result Rearranged(const Call& call, absl::StatusOr<Tensor> tensor) {
  GRAFT_TRY(tensor.status());
  return Datum::Widened(*std::move(tensor), call[0].natural_dtype());
}

Result Reshape(const Call& call) {
  const Tensor& tensor = call[0].tensor();
  GRAFT_ASSIGN(Shape shape, IntsOf(call[1]));
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    const int64_t rest = ElementCount(shape).value_or(0);
    *open = rest == 0 ? -1 : tensor.size() / rest;
  }
  if (ElementCount(shape) != tensor.size())
    return Invalid(call[0].ToString(), " cannot take the shape ", call[1].ToString());
  return Rearranged(call, tensor.Reshaped(std::move(shape)));
}

Result Transposed(const Call& call) {
  const Tensor& tensor = call[0].tensor();
  Shape perm;
  for (int axis = tensor.rank(); axis-- > 0;) perm.push_back(axis);
  if (call.args.size() > 1) {
    GRAFT_ASSIGN(perm, IntsOf(call[1]));
  }
  GRAFT_TRY(Afford(call, tensor.dtype(), tensor.shape()));
  return Rearranged(call, Transpose(tensor, perm));
}

Result Broadcast(const Call& call) {
  GRAFT_ASSIGN(const Shape shape, IntsOf(call[1]));
  GRAFT_TRY(Afford(call, call[0].tensor().dtype(), shape));
  return Rearranged(call, BroadcastTo(call[0].tensor(), shape));
}

Result Concatenated(const Call& call) {
  std::vector<Tensor> parts;
  DType natural = DType::kUnknown;
  for (const Datum& item : call[0].list()) {
    const Tensor* constant = item.Is(Kind::kValue) ? call.facts.ConstantOf(item.value()) : nullptr;
    GRAFT_ASSIGN(parts.emplace_back(), constant != nullptr ? *constant : ToTensor(item));
    if (!item.Is(Kind::kList))
      natural =
          CommonType(natural, item.Is(Kind::kTensor) ? item.natural_dtype() : parts.back().dtype());
  }
  if (parts.empty()) return Invalid("there is nothing to join");
  const bool mixed = std::ranges::count(parts, parts[0].dtype(), &Tensor::dtype) != parts.size();
  const bool as_float = std::ranges::any_of(parts, IsFloat, &Tensor::dtype);
  for (Tensor& part : parts) {
    if (mixed) {
      GRAFT_ASSIGN(part, Widen(part, as_float, call.facts.budget()));
    }
    GRAFT_TRY(Afford(call, part.dtype(), part.shape()));
  }
  GRAFT_ASSIGN(Tensor joined, Concat(parts, call[1].as_int()));
  if (natural == DType::kUnknown || as_float != IsFloat(natural))
    natural = as_float ? DType::kF32 : joined.dtype();
  return Datum::Widened(std::move(joined), natural);
}

Result Converted(const Call& call) {
  GRAFT_TRY(Afford(call, call[1].dtype(), call[0].tensor().shape()));
  GRAFT_ASSIGN(Tensor tensor, Cast(call[0].tensor(), call[1].dtype()));
  return Datum::Of(std::move(tensor));
}

Result Zeros(const Call& call) {
  GRAFT_ASSIGN(Shape shape, IntsOf(call[0]));
  if (!IsNumeric(call[1].dtype())) return Invalid(call[1].ToString(), " has no arithmetic");
  GRAFT_TRY(Afford(call, call[1].dtype(), shape));
  return Datum::Of(Tensor::Zeros(call[1].dtype(), std::move(shape)));
}

Result MagnitudeOf(const Call& call) {
  const Tensor& tensor = call[0].tensor();
  if (!IsNumeric(tensor.dtype())) return Invalid("the element type has no arithmetic");
  if (!call.facts.budget().Spend(0, tensor.size())) return Invalid(kOverBudget);
  return Datum::Float(tensor.extremes().largest);
}

Result PerChannel(const Call& call) {
  const Tensor& tensor = call[0].tensor();
  const Datum::List& shape = call[2].list();
  const int64_t axis = call[1].as_int() + (call[1].as_int() < 0 ? std::ssize(shape) : 0);
  if (axis < 0 || axis >= shape.size()) return Invalid("the axis is out of range");
  const int64_t skipped = std::ssize(shape) - tensor.rank();  // Broadcasting aligns the last axes.
  if (skipped < 0) return Datum();
  const int64_t own = axis < skipped ? 1 : tensor.shape()[axis - skipped];
  for (int i = 0; i < tensor.rank(); ++i) {
    if (i != axis - skipped && tensor.shape()[i] != 1) return Datum();
  }
  if (!shape[axis].Is(Kind::kInt)) return Invalid("the number of channels is not known");
  const int64_t channels = shape[axis].as_int();
  if (own != 1 && own != channels) return Datum();
  GRAFT_TRY(Afford(call, tensor.dtype(), {channels}));
  return Rearranged(call, BroadcastTo(tensor.Reshaped({own}), {channels}));
}

}  // namespace

void RegisterTensorFunctions(Registry& registry) {
  using namespace types;
  const auto add = [&](const char* name, std::vector<StaticType> params,
                       Result (*body)(const Call&), StaticType result = kTensor, int optional = 0) {
    const auto or_unknown = [body](const Call& call) {
      Result datum = body(call);
      return datum.ok() ? *std::move(datum) : UnknownFrom(datum.status());
    };
    registry.AddFunction(name, {std::move(params), result, or_unknown, optional});
  };
  add("reshape", {kTensor, kList}, Reshape);
  add("transpose", {kTensor, kList}, Transposed, kTensor, 1);
  add("broadcast_to", {kTensor, kList}, Broadcast);
  add("concat", {kList, kInt}, Concatenated);
  add("cast", {kTensor, kDType}, Converted);
  add("zeros", {kList, kDType}, Zeros);
  add("magnitude", {kTensor}, MagnitudeOf, kNumber);
  add("per_channel", {kTensor, kInt, kList}, PerChannel, kTensor | kNone);
  for (const std::string name : {"reshape", "transpose", "broadcast_to", "concat", "per_channel"})
    registry.AddFunction(name, KeepingQuantization(*registry.FindFunction(name), name == "concat"));
}

}  // namespace graft
