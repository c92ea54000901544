// Operators that write elements at computed indices.
#include <algorithm>

#include "runtime/ops/bounds.h"
#include "runtime/ops/families.h"
#include "runtime/ops/indices.h"
#include "runtime/ops/numbers.h"
#include "runtime/ops/shapes.h"
#include "runtime/tensor/layout.h"

namespace graft::ops {
namespace {

// Null if updates replace what is there.
const Operation* ReductionOf(const OpView& op) {
  const std::string name = TextArg(op, "reduction");
  if (name == "add") return &kAdd;
  if (name == "mul") return &kMultiply;
  return name == "max" ? &kMaximum : name == "min" ? &kMinimum : nullptr;
}

absl::Status InferScatter(const OpView& op, const std::optional<Dims>& updates, Type& out) {
  if (op.op().FindArg("reduction") >= 0) {
    GRAFT_TRY(CheckChoice(op, "reduction", {"none", "add", "mul", "max", "min"}));
  }
  if (updates) GRAFT_TRY(CheckShape(op, 2, *updates));
  return InferSameShape(op, out);
}

absl::Status InferScatterElements(const OpView& op, Type& out) {
  std::optional<Dims> updates;
  GRAFT_TRY(InferElementIndices(op, updates));
  return InferScatter(op, updates, out);
}

absl::Status InferScatterND(const OpView& op, Type& out) {
  std::optional<Dims> updates;
  GRAFT_TRY(InferSliceIndices(op, 0, updates));
  return InferScatter(op, updates, out);
}

absl::StatusOr<Tensor> Reduced(const Operation& reduction, Tensor out, const Places& places,
                               const Tensor& updates) {
  GRAFT_TRY(reduction.Check(out));
  GRAFT_TRY(reduction.Check(updates));
  for (int64_t i = 0; i < updates.size(); ++i) {
    const int64_t at = places.offsets[i / places.length] + i % places.length;
    if (!reduction.Apply(out, at, updates, i, out, at)) return UndefinedResult(out.dtype());
  }
  return out;
}

absl::StatusOr<Tensor> Write(const OpView& op, absl::StatusOr<Places> places) {
  GRAFT_TRY(places.status());
  const Tensor& data = In(op, 0);
  TensorBuilder out(data.dtype(), data.shape());
  out.Copy(0, data, 0, data.size());
  if (const Operation* reduction = ReductionOf(op)) {
    return Reduced(*reduction, out.Finish(), *places, In(op, 2));
  }
  Shape& offsets = places->offsets;
  for (size_t i = 0; i < offsets.size(); ++i) {
    out.Copy(offsets[i], In(op, 2), i * places->length, places->length);
  }
  std::ranges::sort(offsets);
  if (std::ranges::adjacent_find(offsets) != offsets.end())
    GRAFT_TRY(DisputedUnlessCompared(op, "repeated indices"));
  return out.Finish();
}

Range ScatterBounds(const OpView& op) {
  const Operation* reduction = ReductionOf(op);
  return reduction == &kAdd || reduction == &kMultiply ? Range() : Hull(op.range(0), op.range(2));
}

}  // namespace

void DefineScatter(Registry& registry) {
  for (const char* name : {"Scatter", "ScatterElements"}) {
    Define(
        registry, name, InferScatterElements,
        [](const OpView& op, const Result&) { return Write(op, ElementPlaces(op)); },
        ScatterBounds);
  }
  Define(
      registry, "ScatterND", InferScatterND,
      [](const OpView& op, const Result&) { return Write(op, SlicePlaces(op, 0)); }, ScatterBounds);
  Define(registry, "TensorScatter", InferSameShape);
}

}  // namespace graft::ops
