// Operators that find where certain elements are.
#include <algorithm>
#include <bit>

#include "runtime/ops/bounds.h"
#include "runtime/ops/elements.h"
#include "runtime/ops/families.h"
#include "runtime/ops/numbers.h"
#include "runtime/ops/shapes.h"
#include "runtime/tensor/layout.h"

namespace graft::ops {
namespace {

bool Below(const Tensor& x, int64_t i, int64_t j) {
  return IsFloat(x.dtype()) ? x.GetDouble(i) < x.GetDouble(j) : GetWhole(x, i) < GetWhole(x, j);
}

absl::Status InferArgExtreme(const OpView& op, Type& out) {
  out.shape = op.type(0).shape;
  if (!out.has_rank()) return absl::OkStatus();
  GRAFT_ASSIGN(const int64_t axis, ResolveAxis(IntArg(op, "axis"), out.rank()));
  // On an empty tensor ONNX Runtime overlooks an axis that the file counts from the end.
  if (Product(*out.shape).Is(0)) {
    out.shape.reset();
    return absl::OkStatus();
  }
  (*out.shape)[axis] = 1;
  if (IntArg(op, "keepdims") == 0) out.shape->erase(out.shape->begin() + axis);
  return absl::OkStatus();
}

// The index of each lane's largest or smallest element.
absl::StatusOr<Shape> Extremes(const OpView& op, const Lanes& lanes, bool largest) {
  const Tensor& x = In(op, 0);
  GRAFT_TRY(CheckNoNan(x));

  GRAFT_TRY(SpendScratch(op, {lanes.count()}));
  const bool last = IntArg(op, "select_last_index") != 0;
  Shape best(lanes.count(), last ? lanes.size - 1 : 0);
  for (int64_t lane = 0; lane < lanes.count(); ++lane) {
    for (int64_t step = 1; step < lanes.size; ++step) {
      const int64_t k = last ? lanes.size - 1 - step : step;
      const int64_t held = lanes.At(lane, best[lane]);
      const int64_t next = lanes.At(lane, k);
      if (largest ? Below(x, held, next) : Below(x, next, held)) best[lane] = k;
    }
  }
  return best;
}

Kernel ArgExtreme(bool largest) {
  return [largest](const OpView& op, const Result& result) -> absl::StatusOr<Tensor> {
    GRAFT_ASSIGN(const Shape best,
                 Extremes(op, Lanes(In(op, 0).shape(), CheckedAxis(op)), largest));
    Tensor out = result.Zeros();
    std::ranges::copy(best, out.mutable_data<int64_t>());
    return out;
  };
}

absl::StatusOr<Tensor> Hardmax(const OpView& op, const Result& result) {
  const Lanes lanes = SoftmaxLanes(op);
  GRAFT_ASSIGN(const Shape best, Extremes(op, lanes, true));
  Tensor out = result.Zeros();
  for (int64_t lane = 0; lane < lanes.count(); ++lane) out.SetInt(lanes.At(lane, best[lane]), 1);
  return out;
}

absl::Status InferTopK(const OpView& op, Types& types) {
  GRAFT_TRY(CheckOneElement(op, 1));
  std::optional<Dims> shape = op.type(0).shape;
  if (!shape) return absl::OkStatus();
  GRAFT_ASSIGN(const int64_t axis, ResolveAxis(IntArg(op, "axis"), shape->size()));
  const Dim k = ScalarOf(op, 1);
  if (Negative(k) || Positive(k - (*shape)[axis])) {
    return Invalid("cannot take ", k.ToString(), " of ", (*shape)[axis].ToString(), " elements");
  }
  (*shape)[axis] = k;
  for (Type& type : types) type.shape = shape;
  return absl::OkStatus();
}

absl::StatusOr<Tensors> TopK(const OpView& op, std::span<const Type> types) {
  const Tensor& x = In(op, 0);
  GRAFT_TRY(CheckNoNan(x));
  GRAFT_ASSIGN(const Result result, ResultOf(types[0]));
  const Lanes from(x.shape(), CheckedAxis(op));
  const Lanes to(result.shape, CheckedAxis(op));
  if (IntArg(op, "sorted") == 0 && to.size > 1)
    GRAFT_TRY(DisputedUnlessCompared(op, "the order of an unsorted TopK"));
  GRAFT_TRY(SpendScratch(op, {from.size}));
  GRAFT_TRY(SpendSteps(op, {x.size(), 64 - std::countl_zero<uint64_t>(from.size)}));
  const bool largest = IntArg(op, "largest") != 0;
  TensorBuilder values(x.dtype(), result.shape);
  Tensor indices = Tensor::Zeros(DType::kI64, result.shape);
  for (int64_t lane = 0; lane < from.count(); ++lane) {
    Shape order = Iota(from.size);
    const auto beats = [&](int64_t a, int64_t b) {
      return Below(x, from.At(lane, largest ? b : a), from.At(lane, largest ? a : b));
    };
    std::ranges::partial_sort(order, order.begin() + to.size, [&](int64_t a, int64_t b) {
      return beats(a, b) || (a < b && !beats(b, a));
    });
    for (int64_t k = 0; k < to.size; ++k) {
      values.Copy(to.At(lane, k), x, from.At(lane, order[k]));
      indices.SetInt(to.At(lane, k), order[k]);
    }
  }
  return Tensors{values.Finish(), indices};
}

absl::Status InferNonZero(const OpView& op, Types& types) {
  // Runtimes give a scalar's result no rows or one.
  const Dims* dims = DimsOf(op, 0);
  types[0].shape = Dims{dims == nullptr || dims->empty() ? Dim() : Dim(dims->size()), Dim()};
  return absl::OkStatus();
}

absl::StatusOr<Tensors> NonZero(const OpView& op, std::span<const Type>) {
  const Tensor& x = In(op, 0);
  GRAFT_TRY(CheckNumeric(x));
  if (x.rank() == 0) return Disputed("NonZero of a scalar");
  int64_t count = 0;
  for (int64_t i = 0; i < x.size(); ++i) count += x.GetDouble(i) != 0;
  GRAFT_TRY(SpendScratch(op, {x.rank(), count}));
  Tensor out = Tensor::Zeros(DType::kI64, {x.rank(), count});
  Shape index(x.rank());
  for (int64_t i = 0, found = 0; found < count; ++i, NextIndex(x.shape(), index)) {
    if (x.GetDouble(i) == 0) continue;
    for (int axis = 0; axis < x.rank(); ++axis) out.SetInt(axis * count + found, index[axis]);
    ++found;
  }
  return Tensors{out};
}

absl::Status InferUnique(const OpView& op, Types& types) {
  for (Type& type : types) type.shape = Dims(1);
  return InferThinned(op, types[0]);
}

}  // namespace

void DefineSearch(Registry& registry) {
  Define(registry, "ArgMax", InferArgExtreme, ArgExtreme(true), Always(kNonNegative));
  Define(registry, "ArgMin", InferArgExtreme, ArgExtreme(false), Always(kNonNegative));
  Define(registry, "Hardmax", InferAlongAxis, Hardmax, Always({0, 1}));
  DefineGeneral(registry, "TopK", InferTopK, TopK, [](const OpView& op) { return op.range(0); });
  DefineGeneral(registry, "NonZero", InferNonZero, NonZero, Always(kNonNegative));
  DefineGeneral(registry, "Unique", InferUnique);
}

}  // namespace graft::ops
