// Operators that reorder or repeat elements in a regular way.
#include <algorithm>
#include <utility>

#include "runtime/ops/bounds.h"
#include "runtime/ops/elements.h"
#include "runtime/ops/families.h"
#include "runtime/ops/shapes.h"
#include "runtime/tensor/layout.h"

namespace graft::ops {
namespace {

Shape PermutationOf(const OpView& op, int64_t rank) {
  if (std::optional<Shape> perm = op.arg("perm").ToInts()) return *std::move(perm);
  Shape reversed = Iota(rank);
  std::ranges::reverse(reversed);
  return reversed;
}

absl::Status InferTranspose(const OpView& op, Type& out) {
  const Dims* known = DimsOf(op, 0);
  const Shape perm = PermutationOf(op, known == nullptr ? 0 : known->size());
  if (known == nullptr && perm.empty()) return absl::OkStatus();
  if (!IsPermutation(perm)) return Invalid("[", Join(perm), "] is not a permutation");
  GRAFT_ASSIGN(const Dims dims, DimsOfRank(op, 0, perm.size()));
  out.shape.emplace();
  for (const int64_t axis : perm) out.shape->push_back(dims[axis]);
  MoveElements(op, 1, out, [&](std::span<const Tensor> in) { return Transpose(in[0], perm); });
  return absl::OkStatus();
}

absl::StatusOr<Tensor> TransposeKernel(const OpView& op, const Result&) {
  return Transpose(In(op, 0), PermutationOf(op, In(op, 0).rank()));
}

absl::Status InferExpand(const OpView& op, Type& out) {
  GRAFT_ASSIGN(const std::optional<Dims> sizes, SizesOf(op, 1));
  const Dims* dims = DimsOf(op, 0);
  if (!sizes || dims == nullptr) return absl::OkStatus();
  GRAFT_ASSIGN(out.shape, Broadcast(*dims, *sizes));
  MoveElements(op, 1, out, [&](std::span<const Tensor> in) {
    return BroadcastTo(in[0], *Numbers(*out.shape));
  });
  return absl::OkStatus();
}

// Each axis gains one before it, along which the tensor is broadcast.
absl::StatusOr<Tensor> Tiled(const Tensor& tensor, const Shape& shape) {
  Shape spaced;
  Shape repeated;
  for (size_t i = 0; i < shape.size(); ++i) {
    const int64_t size = tensor.shape()[i];
    spaced.insert(spaced.end(), {1, size});
    repeated.insert(repeated.end(), {shape[i] / size, size});
  }
  GRAFT_ASSIGN(const Tensor tiles, BroadcastTo(tensor.Reshaped(spaced), repeated));
  return tiles.Reshaped(shape);
}

absl::Status InferTile(const OpView& op, Type& out) {
  GRAFT_ASSIGN(const std::optional<Dims> repeats, SizesOf(op, 1));
  if (!repeats) {
    if (const Dims* dims = DimsOf(op, 0)) out.shape = Dims(dims->size());
    return absl::OkStatus();
  }
  GRAFT_ASSIGN(Dims dims, DimsOfRank(op, 0, repeats->size()));
  for (size_t i = 0; i < dims.size(); ++i) dims[i] = dims[i] * (*repeats)[i];
  out.shape = dims;
  MoveElements(op, 1, out,
               [&](std::span<const Tensor> in) { return Tiled(in[0], *Numbers(dims)); });
  return absl::OkStatus();
}

absl::StatusOr<int64_t> BlockSize(const OpView& op) {
  const int64_t block = IntArg(op, "blocksize");
  if (block < 1 || block > INT32_MAX) return Invalid("a block cannot have size ", block);
  return block;
}

absl::Status InferDepthToSpace(const OpView& op, Type& out) {
  GRAFT_TRY(CheckChoice(op, "mode", {"DCR", "CRD"}));
  GRAFT_ASSIGN(const int64_t block, BlockSize(op));
  GRAFT_ASSIGN(const Dims x, DimsOfRank(op, 0, 4));
  GRAFT_ASSIGN(const Dim channels, DivideEvenly(x[1], block * block));
  out.shape = Dims{x[0], channels, x[2] * block, x[3] * block};
  return absl::OkStatus();
}

absl::Status InferSpaceToDepth(const OpView& op, Type& out) {
  GRAFT_ASSIGN(const int64_t block, BlockSize(op));
  GRAFT_ASSIGN(const Dims x, DimsOfRank(op, 0, 4));
  GRAFT_ASSIGN(const Dim height, DivideEvenly(x[2], block));
  GRAFT_ASSIGN(const Dim width, DivideEvenly(x[3], block));
  out.shape = Dims{x[0], x[1] * block * block, height, width};
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Shuffled(const Tensor& x, const Shape& view, const Shape& perm,
                                const Result& result) {
  GRAFT_ASSIGN(const Tensor moved, Transpose(x.Reshaped(view), perm));
  return moved.Reshaped(result.shape);
}

absl::StatusOr<Tensor> DepthToSpace(const OpView& op, const Result& result) {
  const Shape& x = In(op, 0).shape();
  const int64_t b = IntArg(op, "blocksize");
  const int64_t c = result.shape[1];
  if (TextArg(op, "mode") == "CRD") {
    return Shuffled(In(op, 0), {x[0], c, b, b, x[2], x[3]}, {0, 1, 4, 2, 5, 3}, result);
  }
  return Shuffled(In(op, 0), {x[0], b, b, c, x[2], x[3]}, {0, 3, 4, 1, 5, 2}, result);
}

absl::StatusOr<Tensor> SpaceToDepth(const OpView& op, const Result& result) {
  const Shape& x = In(op, 0).shape();
  const int64_t b = IntArg(op, "blocksize");
  return Shuffled(In(op, 0), {x[0], x[1], x[2] / b, b, x[3] / b, b}, {0, 3, 5, 1, 2, 4}, result);
}

absl::Status InferTrilu(const OpView& op, Type& out) {
  GRAFT_TRY(CheckMinRank(op, 0, 2));
  GRAFT_TRY(CheckOneElement(op, 1));
  return InferSameShape(op, out);
}

absl::StatusOr<Tensor> Trilu(const OpView& op, const Result& result) {
  const int64_t rows = result.shape.rbegin()[1];
  const int64_t columns = result.shape.back();
  const int64_t k = op.has(1) ? std::clamp(In(op, 1).GetInt(0), -rows, columns) : 0;
  const bool upper = IntArg(op, "upper") != 0;
  TensorBuilder out(result.dtype, result.shape);
  for (int64_t row = 0, count = result.size() / columns; row < count; ++row) {
    const int64_t edge = std::clamp<int64_t>(row % rows + k + !upper, 0, columns);
    const int64_t start = row * columns + (upper ? edge : 0);
    out.Copy(start, In(op, 0), start, upper ? columns - edge : edge);
  }
  return out.Finish();
}

}  // namespace

void DefineRearrange(Registry& registry) {
  Define(registry, "Transpose", InferTranspose, TransposeKernel);
  Define(registry, "Expand", InferExpand, [](const OpView& op, const Result& result) {
    return BroadcastTo(In(op, 0), result.shape);
  });
  Define(registry, "Tile", InferTile,
         [](const OpView& op, const Result& result) { return Tiled(In(op, 0), result.shape); });
  Define(registry, "DepthToSpace", InferDepthToSpace, DepthToSpace);
  Define(registry, "SpaceToDepth", InferSpaceToDepth, SpaceToDepth);
  Define(registry, "Trilu", InferTrilu, Trilu,
         [](const OpView& op) { return Hull(op.range(0), {0, 0}); });
  Define(registry, "ReverseSequence", InferSameShape);
}

}  // namespace graft::ops
