// The types of operators that sample images and pick regions.

#include "runtime/ops/families.h"
#include "runtime/ops/shapes.h"

namespace graft::ops {
namespace {

absl::Status InferGridSample(const OpView& op, Type& out) {
  GRAFT_TRY(CheckMinRank(op, 0, 3));
  const Dims* x = DimsOf(op, 0);
  if (x == nullptr) return absl::OkStatus();
  GRAFT_ASSIGN(const Dims grid, DimsOfRank(op, 1, x->size()));
  GRAFT_ASSIGN(const Dim batch, Require(op, (*x)[0], grid[0]));
  out.shape = Joined({batch, (*x)[1]}, Part(grid, 1, grid.size() - 1));
  return Merge(grid.back(), x->size() - 2).status();
}

absl::Status InferRoiAlign(const OpView& op, Type& out) {
  GRAFT_ASSIGN(const Dims x, DimsOfRank(op, 0, 4));
  GRAFT_ASSIGN(const Dims regions, DimsOfRank(op, 1, 2));
  const int64_t height = IntArg(op, "output_height");
  const int64_t width = IntArg(op, "output_width");
  if (height < 1 || width < 1) return Invalid("the output's height and width must be positive");
  out.shape = Dims{regions[0], x[1], height, width};
  return absl::OkStatus();
}

absl::Status InferNonMaxSuppression(const OpView& op, Type& out) {
  out.shape = Dims{Dim(), 3};
  return CheckShape(op, 0, {Dim(), Dim(), 4});
}

}  // namespace

void DefineVision(Registry& registry) {
  Define(registry, "GridSample", InferGridSample);
  Define(registry, "RoiAlign", InferRoiAlign);
  Define(registry, "NonMaxSuppression", InferNonMaxSuppression);
}

}  // namespace graft::ops
