// Matrix products.
#include <algorithm>
#include <cmath>

#include "runtime/ops/bounds.h"
#include "runtime/ops/families.h"
#include "runtime/ops/integer_products.h"
#include "runtime/ops/numbers.h"
#include "runtime/ops/shapes.h"
#include "runtime/tensor/layout.h"
#include "runtime/tensor/matrix.h"

namespace graft::ops {
namespace {

// The type hook of a product of the first operand and the operand `right`.
Infer InferProduct(int right) {
  return [right](const OpView& op, Type& out) {
    GRAFT_TRY(CheckMinRank(op, 0, 1));
    GRAFT_TRY(CheckMinRank(op, right, 1));
    const Dims* a = DimsOf(op, 0);
    const Dims* b = DimsOf(op, right);
    if (a == nullptr || b == nullptr) return absl::OkStatus();
    GRAFT_TRY(Require(op, a->back(), b->rbegin()[b->size() > 1]).status());
    const auto batch = [](const Dims& dims) {
      return Part(dims, 0, std::max<size_t>(dims.size(), 2) - 2);
    };
    GRAFT_ASSIGN(out.shape, Broadcast(batch(*a), batch(*b)));
    if (a->size() > 1) out.shape->push_back(a->rbegin()[1]);
    if (b->size() > 1) out.shape->push_back(b->back());
    return absl::OkStatus();
  };
}

// The product of two stacks of matrices, which has `count` elements.
absl::StatusOr<Reals> Multiply(const OpView& op, const Tensor& left, const Tensor& right,
                               int64_t count) {
  const int64_t m = left.shape().rbegin()[1];
  const int64_t k = left.shape().back();
  const int64_t n = right.shape().back();
  GRAFT_TRY(SpendSteps(op, {count, k}));
  GRAFT_ASSIGN(const Reals a, Widen(op, left));
  GRAFT_ASSIGN(const Reals b, Widen(op, right));
  GRAFT_TRY(CheckExactProducts(left.dtype(), a, b, k));
  GRAFT_ASSIGN(Reals c, Scratch(op, {count}));
  const Shape a_batch(left.shape().begin(), left.shape().end() - 2);
  const Shape b_batch(right.shape().begin(), right.shape().end() - 2);
  ForEachBroadcast(
      *BroadcastShapes(a_batch, b_batch), a_batch, b_batch, [&](int64_t at, int64_t i, int64_t j) {
        MultiplyAdd(a.data() + i * m * k, b.data() + j * k * n, &c[at * m * n], m, k, n);
      });
  return c;
}

// The same, where either may be a vector.
absl::StatusOr<Reals> MultiplyAnyRank(const OpView& op, const Tensor& a, const Tensor& b,
                                      int64_t count) {
  return Multiply(op, a.rank() == 1 ? a.Reshaped({1, a.size()}) : a,
                  b.rank() == 1 ? b.Reshaped({b.size(), 1}) : b, count);
}

absl::StatusOr<Tensor> MatMul(const OpView& op, const Result& result) {
  GRAFT_ASSIGN(const Reals c, MultiplyAnyRank(op, In(op, 0), In(op, 1), result.size()));
  return Narrow(c, result);
}

// The last axis of `shape`, unless the operand `right` is a vector and so has no columns.
std::optional<int64_t> ColumnAxis(const OpView& op, int right, const Shape& shape) {
  return In(op, right).rank() > 1 ? std::optional(std::ssize(shape) - 1) : std::nullopt;
}

// The product of the first operand and the operand `right`, each less its zero point.
absl::StatusOr<Reals> MultiplyCentered(const OpView& op, int right, int right_zero, int64_t count) {
  const Shape& shape = In(op, right).shape();
  GRAFT_ASSIGN(const Reals left_values, Centered(op, 0, 2));
  GRAFT_ASSIGN(const Reals values, Centered(op, right, right_zero, ColumnAxis(op, right, shape)));
  GRAFT_ASSIGN(const Tensor a, Narrow(left_values, {DType::kI16, In(op, 0).shape()}));
  GRAFT_ASSIGN(const Tensor b, Narrow(values, {DType::kI16, shape}));
  return MultiplyAnyRank(op, a, b, count);
}

absl::StatusOr<Tensor> MatMulInteger(const OpView& op, const Result& result) {
  GRAFT_ASSIGN(const Reals sums, MultiplyCentered(op, 1, 3, result.size()));
  return Narrow(sums, result);
}

absl::StatusOr<Tensor> QLinearMatMul(const OpView& op, const Result& result) {
  GRAFT_ASSIGN(Reals sums, MultiplyCentered(op, 3, 5, result.size()));
  return Requantized(op, std::move(sums), result, ColumnAxis(op, 3, result.shape),
                     Overflow::kDisputed);
}

Range MatMulBounds(const OpView& op) {
  return SignOf(Times(op.range(0), op.range(1)), op.type(0).dtype);
}

absl::Status InferGemm(const OpView& op, Type& out) {
  GRAFT_ASSIGN(Dims a, DimsOfRank(op, 0, 2));
  GRAFT_ASSIGN(Dims b, DimsOfRank(op, 1, 2));
  if (IntArg(op, "transA") != 0) std::ranges::reverse(a);
  if (IntArg(op, "transB") != 0) std::ranges::reverse(b);
  GRAFT_TRY(Require(op, a[1], b[0]).status());
  out.shape = Dims{a[0], b[1]};
  return CheckBroadcastsTo(op, 2, *out.shape);
}

absl::StatusOr<Tensor> GemmOperand(const OpView& op, int operand, std::string_view flag) {
  if (IntArg(op, flag) == 0) return In(op, operand);
  GRAFT_TRY(op.Spend(In(op, operand).StoredBytes(), 0));
  return Transpose(In(op, operand), Shape{1, 0});
}

absl::StatusOr<Tensor> Gemm(const OpView& op, const Result& result) {
  const double alpha = FloatArg(op, "alpha");
  const double beta = FloatArg(op, "beta");
  if (!IsFloat(result.dtype) && (alpha != 1 || beta != 1)) return Disputed("scaling integers");
  if (In(op, 0).size() == 0 && beta != 1) return Disputed("`beta` when the product is empty");
  GRAFT_ASSIGN(const Tensor a, GemmOperand(op, 0, "transA"));
  GRAFT_ASSIGN(const Tensor b, GemmOperand(op, 1, "transB"));
  GRAFT_ASSIGN(Reals y, Multiply(op, a, b, result.size()));
  for (double& value : y) value *= alpha;
  // With a beta of zero, C is not read, so that its infinities do not become NaN.
  if (op.has(2) && beta != 0) {
    GRAFT_ASSIGN(const Reals c, Widen(op, In(op, 2)));
    ForEachBroadcast(result.shape, In(op, 2).shape(), {},
                     [&](int64_t i, int64_t k, int64_t) { y[i] += beta * c[k]; });
  }
  return Narrow(y, result);
}

absl::Status InferDet(const OpView& op, Type& out) {
  GRAFT_TRY(CheckMinRank(op, 0, 2));
  if (const Dims* dims = DimsOf(op, 0)) out.shape = Part(*dims, 0, dims->size() - 2);
  return absl::OkStatus();
}

}  // namespace

void DefineMatMul(Registry& registry) {
  Define(registry, "MatMul", InferProduct(1), MatMul, MatMulBounds);
  Define(registry, "Gemm", InferGemm, Gemm);
  Define(registry, "Det", InferDet);
  Define(registry, "MatMulInteger", InferProduct(1), MatMulInteger);
  Define(registry, "QLinearMatMul", InferProduct(3), QLinearMatMul);
}

}  // namespace graft::ops
