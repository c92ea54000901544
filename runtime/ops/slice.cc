// Operators that cut tensors apart and join them.
#include "runtime/ops/slice.h"

#include <algorithm>
#include <utility>

#include "runtime/ops/bounds.h"
#include "runtime/ops/elements.h"
#include "runtime/ops/families.h"
#include "runtime/ops/shapes.h"
#include "runtime/tensor/layout.h"

namespace graft::ops {
namespace {

// No dimension reaches this, so a bound beyond it is past the end of any axis.
constexpr int64_t kBeyondAnyAxis = int64_t{1} << 60;

// An index that counts from the end if negative, clamped to [low, high], where high is within one
// of `size`.
Dim Clamped(const Dim& index, const Dim& size, int64_t low, const Dim& high) {
  if (index == size) return high;
  if (index.is_number() && index.number() >= kBeyondAnyAxis) return high;
  if (index.is_number() && index.number() <= -kBeyondAnyAxis) return low;
  if (index.Is(0) && high == size) return 0;
  if (NonNegative(index)) return Min(index, high);
  return Negative(index) ? Max(index + size, low) : Dim();
}

void CutForwards(const Dim& start, const Dim& end, size_t axis, Cuts& cuts) {
  const Dim size = cuts.sizes[axis];
  const Dim first = Clamped(start, size, 0, size);
  const Dim last = Clamped(end, size, 0, size);
  // Clamping keeps the order of the bounds, which is easier to prove before it.
  const bool ordered =
      first.Is(0) || last == size || (NonNegative(start) && NonNegative(end - start));
  const Dim length = ordered ? last - first : Max(last - first, 0);
  cuts.starts[axis] = first;
  cuts.sizes[axis] = FloorDiv(length + (cuts.steps[axis] - 1), cuts.steps[axis]);
}

void CutBackwards(const Dim& start, const Dim& end, size_t axis, Cuts& cuts) {
  const Dim size = cuts.sizes[axis];
  const int64_t stride = -cuts.steps[axis];
  const bool whole = (start.Is(-1) || Clamped(start, size, 0, size) == size) && end.is_number() &&
                     end.number() <= -kBeyondAnyAxis;
  // ONNX Runtime reads these two ends as "to the very beginning"; the specification does not.
  const bool disputed = end.Is(INT32_MAX) || end.Is(INT64_MAX);
  Dim length;
  cuts.starts[axis] = whole ? size - 1 : Clamped(start, size, 0, size - 1);
  if (whole || size.Is(0)) {
    length = size;
  } else if (size.is_number() && end.is_number() && !disputed) {
    length = Max(cuts.starts[axis] - Clamped(end, size, -1, size - 1), 0);
  }
  cuts.sizes[axis] = FloorDiv(length + (stride - 1), stride);
}

absl::StatusOr<Cuts> CutsOf(const OpView& op, const Dims& dims) {
  const std::optional<Dims> starts = ListOf(op, 1);
  const size_t count = starts ? starts->size() : 0;
  for (int i = 1; i <= 4; ++i) GRAFT_TRY(CheckShape(op, i, {starts ? Dim(count) : Dim()}));
  std::optional<Shape> axes = op.has(3) ? IntsOf(op, 3) : Iota(count);
  if (!starts || !axes) return Cuts(Dims(dims.size()));
  GRAFT_ASSIGN(axes, ResolveAxes(*axes, dims.size()));
  const Dims ends = ListOf(op, 2).value_or(Dims(count));
  const Dims steps = op.has(4) ? ListOf(op, 4).value_or(Dims(count)) : Dims(count, 1);
  Cuts cuts(dims);
  for (size_t i = 0; i < count; ++i)
    GRAFT_TRY(Cut((*starts)[i], ends[i], steps[i], (*axes)[i], cuts));
  return cuts;
}

absl::Status InferSlice(const OpView& op, Type& out) {
  const Dims* dims = DimsOf(op, 0);
  if (dims == nullptr) return absl::OkStatus();
  GRAFT_ASSIGN(const Cuts cuts, CutsOf(op, *dims));
  out.shape = cuts.sizes;
  MoveElements(op, 1, out, [&](std::span<const Tensor> in) { return cuts.Apply(in[0]); });
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Slice(const OpView& op, const Result&) {
  GRAFT_ASSIGN(const Cuts cuts, CutsOf(op, *DimsOf(op, 0)));
  return cuts.Apply(In(op, 0));
}

// From opset 18 the parts may be uneven, and the last is then the smaller.
absl::StatusOr<Dims> EvenParts(const OpView& op, const Dim& size) {
  const int count = op.num_outputs();
  if (op.version() < 18) {
    GRAFT_ASSIGN(const Dim part, DivideEvenly(size, count));
    return Dims(count, part);
  }
  Dims parts(count, FloorDiv(size + (count - 1), count));
  parts.back() = size - parts[0] * (count - 1);
  if (Negative(parts.back())) return Invalid(size.ToString(), " has no ", count, " parts");
  return parts;
}

absl::StatusOr<Dims> SplitSizes(const OpView& op, const Dim& size) {
  const int count = op.num_outputs();
  if (const Datum stated = op.arg("num_outputs"); stated.is_number()) {
    if (op.has(1)) return Invalid("`split` and `num_outputs` exclude each other");
    if (stated.as_int() != count) return Invalid("`num_outputs` is not the number of outputs");
  }
  if (!op.has(1)) return EvenParts(op, size);
  GRAFT_TRY(CheckShape(op, 1, {count}));
  Dims parts = ListOf(op, 1).value_or(Dims(count));
  Dim total = 0;
  for (const Dim& part : parts) {
    if (Negative(part)) return Invalid("a part cannot have size ", part.ToString());
    total = total + part;
  }
  GRAFT_TRY(Require(op, total, size).status());
  return parts;
}

absl::StatusOr<std::vector<Cuts>> SplitCuts(const OpView& op, const Dims& dims) {
  GRAFT_ASSIGN(const int64_t axis, ResolveAxis(IntArg(op, "axis"), dims.size()));
  GRAFT_ASSIGN(const Dims parts, SplitSizes(op, dims[axis]));
  std::vector<Cuts> all(parts.size(), Cuts(dims));
  Dim start = 0;
  for (size_t i = 0; i < parts.size(); ++i) {
    all[i].starts[axis] = start;
    all[i].sizes[axis] = parts[i];
    start = start + parts[i];
  }
  return all;
}

absl::Status InferSplit(const OpView& op, Types& types) {
  const Dims* dims = DimsOf(op, 0);
  if (dims == nullptr) return absl::OkStatus();
  GRAFT_ASSIGN(const std::vector<Cuts> all, SplitCuts(op, *dims));
  for (size_t i = 0; i < types.size(); ++i) {
    types[i].shape = all[i].sizes;
    MoveElements(op, 1, types[i], [&](std::span<const Tensor> in) { return all[i].Apply(in[0]); });
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensors> Split(const OpView& op, std::span<const Type>) {
  GRAFT_ASSIGN(const std::vector<Cuts> all, SplitCuts(op, *DimsOf(op, 0)));
  Tensors parts;
  for (const Cuts& cuts : all) {
    GRAFT_ASSIGN(parts.emplace_back(), cuts.Apply(In(op, 0)));
  }
  return parts;
}

absl::Status InferConcat(const OpView& op, Type& out) {
  const Dims* ranked = nullptr;
  for (int i = 0; ranked == nullptr && i < op.num_operands(); ++i) ranked = DimsOf(op, i);
  if (ranked == nullptr) return absl::OkStatus();
  GRAFT_ASSIGN(const int64_t axis, ResolveAxis(IntArg(op, "axis"), ranked->size()));
  std::vector<Dims> operands(op.num_operands());
  for (int i = 0; i < op.num_operands(); ++i) {
    GRAFT_ASSIGN(operands[i], DimsOfRank(op, i, ranked->size()));
  }
  GRAFT_ASSIGN(out.shape, JoinedShape(op, operands, axis));
  MoveElements(op, op.num_operands(), out,
               [axis](std::span<const Tensor> in) { return Concat(in, axis); });
  return absl::OkStatus();
}

absl::StatusOr<Tensor> ConcatKernel(const OpView& op, const Result&) {
  Tensors parts;
  for (int i = 0; i < op.num_operands(); ++i) parts.push_back(In(op, i));
  return Concat(parts, CheckedAxis(op));
}

}  // namespace

absl::StatusOr<Dims> JoinedShape(const OpView& op, std::span<const Dims> parts, int64_t axis) {
  Dims shape(parts[0].size());
  shape[axis] = 0;
  for (const Dims& part : parts) shape[axis] = shape[axis] + part[axis];
  for (size_t k = 0; k < shape.size(); ++k) {
    if (k == axis) continue;
    // ONNX Runtime lets a part of no length, such as an empty cache, have any other sizes.
    Dim of_any;
    bool all_alike = true;
    for (const Dims& part : parts) {
      GRAFT_ASSIGN(of_any, Merge(of_any, part[k]));
      all_alike &= part[k] == parts[0][k];
      if (!Positive(part[axis])) continue;
      GRAFT_ASSIGN(shape[k], Require(op, shape[k], part[k]));
    }
    if (all_alike) shape[k] = of_any;
  }
  return shape;
}

absl::StatusOr<Tensor> Stack(const OpView& op, Tensors parts, int64_t axis) {
  for (Tensor& part : parts) {
    if (part.dtype() == DType::kOther) return Invalid("only tensors can be stacked");
    GRAFT_TRY(op.Spend(part.StoredBytes(), part.size()));
    Shape shape = part.shape();
    GRAFT_ASSIGN(const int64_t at, ResolveAxis(axis, part.rank() + 1));
    shape.insert(shape.begin() + at, 1);
    part = part.Reshaped(std::move(shape));
  }
  return Concat(parts, axis);
}

absl::StatusOr<Tensor> Cuts::Apply(const Tensor& tensor) const {
  const std::optional<Shape> first = Numbers(starts);
  const std::optional<Shape> shape = Numbers(sizes);
  if (!first || !shape) return Unsupported("the slice is not certain");
  return StridedSlice(tensor, *first, steps, *shape);
}

absl::Status Cut(const Dim& start, const Dim& end, const Dim& step, size_t axis, Cuts& cuts) {
  if (step.Is(0)) return Invalid("a slice's step cannot be 0");
  if (!step.is_number()) {
    cuts.sizes[axis] = Dim();
    return absl::OkStatus();
  }
  cuts.steps[axis] = std::clamp(step.number(), -kBeyondAnyAxis, kBeyondAnyAxis);
  (step.number() > 0 ? CutForwards : CutBackwards)(start, end, axis, cuts);
  return absl::OkStatus();
}

void DefineSlice(Registry& registry) {
  Define(registry, "Slice", InferSlice, Slice);
  DefineGeneral(registry, "Split", InferSplit, Split);
  Define(registry, "Concat", InferConcat, ConcatKernel,
         [](const OpView& op) { return HullOfOperands(op, 0); });
}

}  // namespace graft::ops
