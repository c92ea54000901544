// StridedSlice, of TensorFlow and TFLite: Python's indexing, with an entry of `begin`, `end` and
// `strides` for each index, and bit masks to say which kind of index it is.
#include <bit>
#include <utility>

#include "runtime/ops/elements.h"
#include "runtime/ops/families.h"
#include "runtime/ops/shapes.h"
#include "runtime/ops/slice.h"

namespace graft::ops {
namespace {

// The masks are 32-bit numbers in both runtimes.
constexpr size_t kMaxEntries = 31;

struct Entry {
  enum Kind : uint8_t { kRange, kIndex, kNewAxis, kEllipsis } kind;
  Dim begin;
  Dim end;
  Dim stride;
  bool from_first;  // `begin` is masked.
  bool to_last;     // `end` is masked.
};

struct Selection {
  Cuts cuts;
  Dims shape;  // That of the cuts, with axes added and dropped.
};

bool IsLite(const OpView& op) { return op.op().dialect->name == "tfl"; }

// Nothing if their number is not known.
absl::StatusOr<std::optional<std::vector<Entry>>> EntriesOf(const OpView& op) {
  const std::optional<Dims> begin = ListOf(op, 1);
  for (int i = 1; i <= 3; ++i) GRAFT_TRY(CheckShape(op, i, {begin ? Dim(begin->size()) : Dim()}));
  if (std::popcount(static_cast<uint32_t>(IntArg(op, "ellipsis_mask"))) > 1)
    return Invalid("a slice has at most one ellipsis");
  if (!begin || begin->size() > kMaxEntries) return std::nullopt;
  const Dims end = ListOf(op, 2).value_or(Dims(begin->size()));
  const Dims strides = ListOf(op, 3).value_or(Dims(begin->size()));
  std::vector<Entry> entries;
  for (size_t i = 0; i < begin->size(); ++i) {
    const auto in = [&](std::string_view mask) { return (IntArg(op, mask) >> i & 1) != 0; };
    const Entry::Kind kind = in("ellipsis_mask")      ? Entry::kEllipsis
                             : in("new_axis_mask")    ? Entry::kNewAxis
                             : in("shrink_axis_mask") ? Entry::kIndex
                                                      : Entry::kRange;
    entries.push_back({kind, (*begin)[i], end[i], strides[i], in("begin_mask"), in("end_mask")});
  }
  return entries;
}

absl::Status CutIndex(const OpView& op, const Entry& entry, size_t axis, Cuts& cuts) {
  // TFLite starts from 0 where TensorFlow ignores the mask.
  if (IsLite(op) && entry.from_first && !entry.begin.Is(0)) return Disputed("a masked index");
  if (entry.stride.is_number() && entry.stride.number() <= 0)
    return Invalid("an index needs a positive stride");
  const Dim size = std::exchange(cuts.sizes[axis], 1);
  cuts.starts[axis] = Negative(entry.begin)      ? entry.begin + size
                      : NonNegative(entry.begin) ? entry.begin
                                                 : Dim();
  if (Negative(cuts.starts[axis]) || NonNegative(cuts.starts[axis] - size))
    return Invalid("the index ", entry.begin.ToString(), " is outside axis ", axis);
  return absl::OkStatus();
}

// With TFLite's `offset`, `end` is a length. Its versions differ in how they clamp and mask that.
absl::StatusOr<Entry> WithAbsoluteEnd(Entry entry, const Dim& size) {
  const bool plain = !entry.from_first && !entry.to_last && Positive(entry.stride) &&
                     NonNegative(entry.begin) && NonNegative(entry.end);
  entry.end = entry.begin + entry.end;
  if (!plain || !NonNegative(size - entry.end)) return Disputed("this slice with `offset`");
  return entry;
}

absl::Status CutRange(const OpView& op, Entry entry, size_t axis, Cuts& cuts) {
  const Dim size = cuts.sizes[axis];
  if (IntArg(op, "offset") != 0) {
    GRAFT_ASSIGN(entry, WithAbsoluteEnd(entry, size));
  }
  const bool backwards = Negative(entry.stride);
  if (entry.from_first) entry.begin = backwards ? -1 : 0;
  if (entry.to_last) entry.end = backwards ? INT64_MIN : INT64_MAX;
  // ONNX's runtimes disagree on going backwards from before the first element or to past the last.
  const bool empty =
      backwards && (Less(entry.begin, size * -1).value_or(false) || NonNegative(entry.end - size));
  return empty ? Cut(0, 0, 1, axis, cuts) : Cut(entry.begin, entry.end, entry.stride, axis, cuts);
}

absl::StatusOr<Selection> Select(const OpView& op, const Dims& dims,
                                 const std::vector<Entry>& entries) {
  const auto takes_axis = [](const Entry& entry) { return entry.kind <= Entry::kIndex; };
  const int64_t skipped = std::ssize(dims) - std::ranges::count_if(entries, takes_axis);
  if (skipped < 0) return Invalid("the slice has more indices than the input has axes");
  // TFLite misreads the axes that have no entry of their own, and new ones, as lengths too.
  if (IntArg(op, "offset") != 0 && (skipped > 0 || entries.size() != dims.size()))
    return Disputed("`offset` without an entry for each axis");
  Selection selection = {Cuts(dims), {}};
  size_t axis = 0;
  for (const Entry& entry : entries) {
    if (entry.kind == Entry::kNewAxis) {
      selection.shape.emplace_back(1);
    } else if (entry.kind == Entry::kIndex) {
      GRAFT_TRY(CutIndex(op, entry, axis++, selection.cuts));
    } else if (entry.kind == Entry::kRange) {
      GRAFT_TRY(CutRange(op, entry, axis, selection.cuts));
      selection.shape.push_back(selection.cuts.sizes[axis++]);
    } else {
      // In TFLite an ellipsis always takes an axis, if any is left.
      if (IsLite(op) && skipped == 0 && &entry != &entries.back())
        return Disputed("an ellipsis that stands for no axis");
      for (int64_t i = 0; i < skipped; ++i) selection.shape.push_back(dims[axis++]);
    }
  }
  while (axis < dims.size()) selection.shape.push_back(dims[axis++]);
  return selection;
}

absl::Status InferStridedSlice(const OpView& op, Type& out) {
  GRAFT_ASSIGN(const auto entries, EntriesOf(op));
  const Dims* dims = DimsOf(op, 0);
  if (dims == nullptr || !entries) return absl::OkStatus();
  GRAFT_ASSIGN(const Selection selection, Select(op, *dims, *entries));
  out.shape = selection.shape;
  MoveElements(op, 1, out, [&](std::span<const Tensor> in) { return selection.cuts.Apply(in[0]); });
  return absl::OkStatus();
}

absl::StatusOr<Tensor> StridedSliceKernel(const OpView& op, const Result& result) {
  GRAFT_ASSIGN(const auto entries, EntriesOf(op));
  GRAFT_ASSIGN(const Selection selection, Select(op, *DimsOf(op, 0), *entries));
  GRAFT_ASSIGN(const Tensor cut, selection.cuts.Apply(In(op, 0)));
  return cut.Reshaped(result.shape);
}

}  // namespace

void DefineStridedSlice(Registry& registry) {
  for (const char* name : {"tf.StridedSlice", "tfl.StridedSlice"})
    Define(registry, name, InferStridedSlice, StridedSliceKernel);
}

}  // namespace graft::ops
