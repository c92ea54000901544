#include "runtime/ops/elements.h"

#include <algorithm>
#include <utility>

#include "runtime/ops/shapes.h"
#include "runtime/tensor/layout.h"

namespace graft::ops {
namespace {

constexpr int64_t kMaxTracked = 64;
constexpr int64_t kMaxList = 4096;  // A Split may have that many sizes.

// The number of elements, if the type is an integer one and there are at most `limit`.
std::optional<int64_t> SmallCount(const Type& type, int64_t limit) {
  if (!type.has_rank() || !(IsInteger(type.dtype) || type.dtype == DType::kBool)) return {};
  int64_t count = 1;
  for (const Dim& dim : *type.shape) {
    if (!dim.is_number() || dim.number() < 0 || dim.number() > limit) return {};
    count *= dim.number();
    if (count > limit) return {};
  }
  return count;
}

// Expressions over sizes are taken not to overflow 32 bits, unless they provably do.
bool Holds(DType dtype, const Dim& element) {
  if (element.is_number()) return Fits(dtype, element.number());
  if (dtype != DType::kI32) return dtype == DType::kI64;
  const Dim half = INT32_MAX / 2;
  return !Less(half, element).value_or(false) && !Less(element, half * -1).value_or(false);
}

// A tensor of the operand's shape that holds the places of its elements, once added to `pool`.
Tensor Pooled(const OpView& op, int operand, Dims& pool) {
  Tensor positions = Tensor::Zeros(DType::kI64, *Numbers(*op.type(operand).shape));
  const Dims elements = *ListOf(op, operand);
  for (int64_t i = 0; i < positions.size(); ++i) {
    positions.SetInt(i, static_cast<int64_t>(pool.size()));
    pool.push_back(elements[i]);
  }
  return positions;
}

bool AllTracked(const OpView& op, int count, const Type& out) {
  for (int i = 0; i < count; ++i) {
    if (!op.has(i) || !Tracked(op.type(i))) return false;
  }
  return Tracked(out);
}

}  // namespace

std::optional<Dims> ListOf(const OpView& op, int operand) {
  if (!op.has(operand)) return std::nullopt;
  const Type& type = op.type(operand);
  const std::optional<int64_t> count = SmallCount(type, kMaxList);
  if (!count) return std::nullopt;
  const Tensor* constant = op.constant(operand);
  if (constant == nullptr && type.elements && type.elements->size() == *count) return type.elements;
  Dims elements(*count);
  for (int64_t i = 0; constant != nullptr && i < *count; ++i) {
    const int64_t number = constant->GetInt(i);
    if (Fits(type.dtype, number)) elements[i] = number;
  }
  return elements;
}

std::optional<std::vector<int64_t>> IntsOf(const OpView& op, int operand) {
  const std::optional<Dims> list = ListOf(op, operand);
  return list ? Numbers(*list) : std::nullopt;
}

absl::StatusOr<std::optional<Dims>> SizesOf(const OpView& op, int operand) {
  GRAFT_TRY(CheckShape(op, operand, Dims(1)));
  std::optional<Dims> sizes = ListOf(op, operand);
  if (sizes && std::ranges::any_of(*sizes, Negative)) return Invalid("a size cannot be negative");
  return sizes;
}

Dim ScalarOf(const OpView& op, int operand) {
  const std::optional<Dims> list = ListOf(op, operand);
  return list && list->size() == 1 ? list->front() : Dim();
}

bool Tracked(const Type& type) { return SmallCount(type, kMaxTracked).has_value(); }

void SetElements(Type& out, Dims elements) {
  if (SmallCount(out, kMaxTracked) != static_cast<int64_t>(elements.size())) return;
  for (Dim& element : elements) {
    if (!Holds(out.dtype, element)) element = Dim();
  }
  if (!std::ranges::all_of(elements, &Dim::is_unknown)) out.elements = std::move(elements);
}

void KeepElements(const OpView& op, Type& out) {
  if (AllTracked(op, 1, out)) SetElements(out, *ListOf(op, 0));
}

void MoveElements(const OpView& op, int count, Type& out,
                  const std::function<absl::StatusOr<Tensor>(std::span<const Tensor>)>& move) {
  if (!AllTracked(op, count, out) || SmallCount(out, kMaxTracked) == 0) return;
  Dims pool;
  Tensors positions;
  for (int i = 0; i < count; ++i) positions.push_back(Pooled(op, i, pool));
  const absl::StatusOr<Tensor> moved = move(positions);
  if (!moved.ok()) return;
  Dims elements;
  for (int64_t i = 0; i < moved->size(); ++i) elements.push_back(pool[moved->GetInt(i)]);
  SetElements(out, std::move(elements));
}

void CombineElements(const OpView& op, Type& out, const std::function<Dim(const Dims&)>& combine) {
  if (!AllTracked(op, op.num_operands(), out)) return;
  const Shape shape = *Numbers(*out.shape);
  std::vector<Dims> rows(Volume(shape));
  Dims pool;
  for (int i = 0; i < op.num_operands(); ++i) {
    const absl::StatusOr<Tensor> positions = BroadcastTo(Pooled(op, i, pool), shape);
    if (!positions.ok()) return;
    for (size_t k = 0; k < rows.size(); ++k) rows[k].push_back(pool[positions->GetInt(k)]);
  }
  Dims elements;
  for (const Dims& row : rows) elements.push_back(combine(row));
  SetElements(out, std::move(elements));
}

}  // namespace graft::ops
