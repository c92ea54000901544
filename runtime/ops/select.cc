// Operators that choose each element among their operands'.
#include <algorithm>
#include <cfloat>
#include <cmath>

#include "runtime/ops/bounds.h"
#include "runtime/ops/elements.h"
#include "runtime/ops/families.h"
#include "runtime/ops/numbers.h"
#include "runtime/ops/shapes.h"
#include "runtime/tensor/cast.h"
#include "runtime/tensor/layout.h"

namespace graft::ops {
namespace {

absl::Status InferWhere(const OpView& op, Type& out) {
  GRAFT_TRY(InferBroadcast(op, out));
  CombineElements(op, out, [](const Dims& row) {
    return row[0].Is(0) ? row[2] : row[0].Is(1) || row[1] == row[2] ? row[1] : Dim();
  });
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Where(const OpView& op, const Result& result) {
  const Tensor& condition = In(op, 0);
  TensorBuilder out(result.dtype, result.shape);
  for (const bool wanted : {true, false}) {
    const Tensor& source = In(op, wanted ? 1 : 2);
    ForEachBroadcast(result.shape, condition.shape(), source.shape(),
                     [&](int64_t k, int64_t i, int64_t j) {
                       if (condition.GetInt(i) == wanted) out.Copy(k, source, j);
                     });
  }
  return out.Finish();
}

absl::Status InferClip(const OpView& op, Type& out) {
  GRAFT_TRY(CheckOneElement(op, 1));
  GRAFT_TRY(CheckOneElement(op, 2));
  return InferSameShape(op, out);
}

// An absent bound is the largest finite number of x's type, with that sign. Before opset 12 ONNX
// Runtime clips only floats, and other types have no such bound that runtimes agree on.
absl::StatusOr<Tensor> AbsentBound(const OpView& op, const Tensor& x, int sign) {
  const DType dtype = x.dtype();
  for (int64_t i = 0; op.version() < 12 && dtype != DType::kF32 && i < x.size(); ++i) {
    if (sign * x.GetDouble(i) > FLT_MAX) return Disputed("an infinity beyond an absent bound");
  }
  Tensor bound = Tensor::Zeros(dtype, {});
  bound.SetDouble(0, sign * LargestFinite(dtype));
  return bound;
}

// Where the bounds cross, the upper one wins.
absl::StatusOr<Tensor> Clip(const OpView& op, const Result& result) {
  Tensor x = In(op, 0);
  for (const int side : {1, 2}) {
    if (!op.has(side) && !IsFloat(result.dtype)) continue;
    GRAFT_ASSIGN(const Tensor bound, op.has(side) ? Cast(In(op, side), result.dtype)
                                                  : AbsentBound(op, x, side == 1 ? -1 : 1));
    GRAFT_TRY(CheckNoNan(bound));
    GRAFT_TRY(op.Spend(x.StoredBytes(), x.size()));
    const Operation& pick = side == 1 ? kMaximum : kMinimum;
    Tensor out = result.Zeros();
    for (int64_t i = 0; i < x.size(); ++i) {
      if (!pick.Apply(x, i, bound, 0, out, i)) return UndefinedResult(result.dtype);
    }
    x = out;
  }
  return x;
}

Range ClipBounds(const OpView& op) {
  Range y = op.range(0);
  for (const int side : {1, 2}) {
    if (!op.has(side)) {
      // An infinity may become the largest finite number, which in no float type is below this.
      constexpr double kLargestHalf = 65504;
      y = side == 1 ? Range{y.min, std::max(y.max, -kLargestHalf)}
                    : Range{std::min(y.min, kLargestHalf), y.max};
      continue;
    }
    const Range bound = OperandRangeAs(op, side, op.type(0).dtype);
    const Operation& pick = side == 1 ? kMaximum : kMinimum;
    const Range picked = {pick.real(y.min, bound.min), pick.real(y.max, bound.max)};
    // A computed bound may be NaN, which clips nothing.
    const Tensor* known = op.constant(side);
    y = known != nullptr && known->size() == 1 && CheckNoNan(*known).ok() ? picked
                                                                          : Hull(y, picked);
  }
  return y;
}

}  // namespace

void DefineSelect(Registry& registry) {
  Define(registry, "Where", InferWhere, Where,
         [](const OpView& op) { return HullOfOperands(op, 1); });
  Define(registry, "Clip", InferClip, Clip, ClipBounds);
}

}  // namespace graft::ops
