// Pad.
#include <algorithm>
#include <utility>

#include "runtime/ops/bounds.h"
#include "runtime/ops/elements.h"
#include "runtime/ops/families.h"
#include "runtime/ops/shapes.h"
#include "runtime/tensor/cast.h"
#include "runtime/tensor/layout.h"

namespace graft::ops {
namespace {

struct Padding {
  Dims before;
  Dims after;
};

absl::StatusOr<Padding> PaddingOf(const OpView& op, size_t rank) {
  std::optional<Shape> axes = op.has(3) ? IntsOf(op, 3) : Iota(rank);
  if (!axes) return Padding{Dims(rank), Dims(rank)};
  GRAFT_ASSIGN(axes, ResolveAxes(*axes, rank));
  const size_t count = axes->size();
  GRAFT_TRY(CheckShape(op, 1, {Dim(2 * count)}));
  const Dims pads = ListOf(op, 1).value_or(Dims(2 * count));
  Padding padding = {Dims(rank, 0), Dims(rank, 0)};
  for (size_t i = 0; i < count; ++i) {
    padding.before[(*axes)[i]] = pads[i];
    padding.after[(*axes)[i]] = pads[count + i];
  }
  return padding;
}

absl::Status InferPad(const OpView& op, Type& out) {
  GRAFT_TRY(CheckChoice(op, "mode", {"constant", "edge", "reflect", "wrap"}));
  GRAFT_TRY(CheckOneElement(op, 2));
  out.shape = op.type(0).shape;
  if (!out.has_rank()) return absl::OkStatus();
  GRAFT_ASSIGN(const Padding padding, PaddingOf(op, out.rank()));
  for (int i = 0; i < out.rank(); ++i) {
    Dim& dim = (*out.shape)[i];
    dim = dim + padding.before[i] + padding.after[i];
    if (Negative(dim)) return Invalid("the pads remove more than axis ", i, " has");
  }
  return absl::OkStatus();
}

// Whether all runtimes pad an axis alike. Some crop first and some last, and some reflect only
// once.
bool IsAgreed(std::string_view mode, int64_t size, int64_t before, int64_t after) {
  const auto [least, most] = std::minmax(before, after);
  if (least < -size || (most < 0 && before + after < -size)) return false;
  if (mode == "constant" || most <= 0) return true;
  return least >= 0 && size > 0 && (mode == "edge" || most <= size - (mode == "reflect"));
}

// The index of the element that stands at `at`, which may lie outside the axis; -1 for the fill.
int64_t SourceOf(std::string_view mode, int64_t size, int64_t at) {
  if (at >= 0 && at < size) return at;
  if (mode == "edge") return at < 0 ? 0 : size - 1;
  if (mode == "reflect") return at < 0 ? -at : 2 * (size - 1) - at;
  return mode == "wrap" ? (at + size) % size : -1;
}

absl::StatusOr<Tensor> Pad(const OpView& op, const Result& result) {
  const Tensor& x = In(op, 0);
  const std::string mode = TextArg(op, "mode");
  GRAFT_ASSIGN(const Padding padding, PaddingOf(op, x.rank()));
  GRAFT_TRY(SpendSteps(op, {result.size(), x.rank()}));
  std::vector<Shape> sources(x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t size = x.shape()[axis];
    const int64_t before = padding.before[axis].number();
    if (!IsAgreed(mode, size, before, padding.after[axis].number())) return Disputed("these pads");
    GRAFT_TRY(SpendScratch(op, {result.shape[axis]}));
    for (int64_t i = 0; i < result.shape[axis]; ++i) {
      sources[axis].push_back(SourceOf(mode, size, i - before));
    }
  }
  // Bits of zero are the smallest power of two in this type.
  if (!op.has(2) && x.dtype() == DType::kF8E8M0) return Disputed("the zero of F8E8M0");
  GRAFT_ASSIGN(const Tensor fill,
               op.has(2) ? Cast(In(op, 2), x.dtype()) : Tensor::Zeros(x.dtype(), {}));
  return Pick(x, sources, fill);
}

// Where pads are disputed, a runtime may fill in anything.
bool CopiesOnly(const OpView& op, std::string_view mode) {
  const Dims* dims = DimsOf(op, 0);
  if (dims == nullptr) return false;
  const Padding padding = *PaddingOf(op, dims->size());
  for (size_t i = 0; i < dims->size(); ++i) {
    const std::optional<Shape> pads = Numbers({padding.before[i], padding.after[i]});
    const int64_t size = (*dims)[i].is_number() ? (*dims)[i].number() : 1;
    if (!pads || !IsAgreed(mode, size, (*pads)[0], (*pads)[1])) return false;
  }
  return true;
}

Range PadBounds(const OpView& op) {
  const std::string mode = TextArg(op, "mode");
  if (mode != "constant") return CopiesOnly(op, mode) ? op.range(0) : Range();
  return Hull(op.range(0), op.has(2) ? OperandRangeAs(op, 2, op.type(0).dtype) : Range{0, 0});
}

}  // namespace

void DefinePad(Registry& registry) { Define(registry, "Pad", InferPad, Pad, PadBounds); }

}  // namespace graft::ops
