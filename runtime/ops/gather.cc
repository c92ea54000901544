// Operators that read elements at computed indices.

#include "runtime/ops/elements.h"
#include "runtime/ops/families.h"
#include "runtime/ops/indices.h"
#include "runtime/ops/shapes.h"
#include "runtime/tensor/layout.h"

namespace graft::ops {
namespace {

absl::StatusOr<Tensor> Gathered(const Tensor& data, int64_t axis, Shape indices) {
  for (int64_t& index : indices) {
    GRAFT_ASSIGN(index, ResolveIndex(index, data.shape()[axis]));
  }
  return Take(data, axis, indices);
}

// No kernel runs for an empty result, but runtimes check its indices all the same. They count along
// the axes that have `sizes`, in turn.
absl::Status CheckIndicesIfEmpty(const OpView& op, const Dims& result, const Dims& sizes) {
  if (sizes.empty() || std::ranges::none_of(result, [](const Dim& dim) { return dim.Is(0); }))
    return absl::OkStatus();
  const Shape indices = IntsOf(op, 1).value_or(Shape());
  for (size_t i = 0; i < indices.size(); ++i) {
    const Dim& size = sizes[i % sizes.size()];
    if (size.is_number()) GRAFT_TRY(ResolveIndex(indices[i], size.number()).status());
  }
  return absl::OkStatus();
}

absl::Status InferGatherND(const OpView& op, Type& out) {
  const int64_t batch = IntArg(op, "batch_dims");
  GRAFT_TRY(InferSliceIndices(op, batch, out.shape));
  const Dims* data = DimsOf(op, 0);
  const Dims* indices = DimsOf(op, 1);
  if (!out.shape || data == nullptr || indices == nullptr || !indices->back().is_number())
    return absl::OkStatus();
  return CheckIndicesIfEmpty(op, *out.shape, Part(*data, batch, batch + indices->back().number()));
}

absl::Status InferGather(const OpView& op, Type& out) {
  const Dims* data = DimsOf(op, 0);
  const Dims* indices = DimsOf(op, 1);
  if (data == nullptr) return absl::OkStatus();
  GRAFT_ASSIGN(const int64_t axis, ResolveAxis(IntArg(op, "axis"), data->size()));
  if (indices == nullptr) return absl::OkStatus();
  if ((*data)[axis].Is(0) && Positive(Product(*indices)))
    return Invalid("there is nothing to gather along axis ", axis);
  out.shape = Joined(Joined(Part(*data, 0, axis), *indices), Part(*data, axis + 1));
  GRAFT_TRY(CheckIndicesIfEmpty(op, *out.shape, {(*data)[axis]}));
  if (!Tracked(out)) return absl::OkStatus();
  if (const std::optional<Shape> known = IntsOf(op, 1)) {
    MoveElements(op, 1, out,
                 [&](std::span<const Tensor> in) { return Gathered(in[0], axis, *known); });
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Gather(const OpView& op, const Result& result) {
  const Tensor& given = In(op, 1);
  GRAFT_TRY(SpendScratch(op, given.shape()));
  Shape indices(given.size());
  for (int64_t i = 0; i < given.size(); ++i) indices[i] = given.GetInt(i);
  GRAFT_ASSIGN(const Tensor taken, Gathered(In(op, 0), CheckedAxis(op), std::move(indices)));
  return taken.Reshaped(result.shape);
}

absl::StatusOr<Tensor> Read(const Tensor& data, const absl::StatusOr<Places>& places,
                            const Result& result) {
  GRAFT_TRY(places.status());
  TensorBuilder out(result.dtype, result.shape);
  for (size_t i = 0; i < places->offsets.size(); ++i) {
    out.Copy(i * places->length, data, places->offsets[i], places->length);
  }
  return out.Finish();
}

absl::Status InferCompress(const OpView& op, Types& types) {
  GRAFT_TRY(CheckShape(op, 1, Dims(1)));
  return InferThinned(op, types[0]);
}

absl::StatusOr<Tensors> Compress(const OpView& op, std::span<const Type>) {
  const Tensor& x = In(op, 0);
  const Tensor& condition = In(op, 1);
  GRAFT_TRY(op.Spend(x.StoredBytes() + 8 * condition.size(), 0));
  Shape kept;
  for (int64_t i = 0; i < condition.size(); ++i) {
    if (condition.GetInt(i) != 0) kept.push_back(i);
  }
  const bool flat = op.arg("axis").is_none();
  GRAFT_ASSIGN(const Tensor taken,
               Gathered(flat ? x.Reshaped({x.size()}) : x, CheckedAxis(op), std::move(kept)));
  return Tensors{taken};
}

}  // namespace

void DefineGather(Registry& registry) {
  Define(registry, "Gather", InferGather, Gather);
  Define(
      registry, "GatherElements",
      [](const OpView& op, Type& out) { return InferElementIndices(op, out.shape); },
      [](const OpView& op, const Result& result) {
        return Read(In(op, 0), ElementPlaces(op), result);
      });
  Define(registry, "GatherND", InferGatherND, [](const OpView& op, const Result& result) {
    return Read(In(op, 0), SlicePlaces(op, IntArg(op, "batch_dims")), result);
  });
  DefineGeneral(registry, "Compress", InferCompress, Compress);
}

}  // namespace graft::ops
