// Small integer tensors whose elements are known symbolically (Type::elements).
// Booleans are 0 and 1. Any one element may be unknown.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "runtime/ops/define.h"

namespace graft::ops {

// Returns the elements of an operand that the node reads as a list, such as a shape, if their
// number is known.
std::optional<Dims> ListOf(const OpView& op, int operand);
// Returns the elements of such a list, if all of them are numbers.
std::optional<std::vector<int64_t>> IntsOf(const OpView& op, int operand);
// Returns the elements of a vector of sizes, none of which may be negative.
absl::StatusOr<std::optional<Dims>> SizesOf(const OpView& op, int operand);
// Returns the only element of an operand, or unknown.
Dim ScalarOf(const OpView& op, int operand);

// Returns whether a value of this type is small enough, and of an element type, to have its
// elements kept.
bool Tracked(const Type& type);

// Records the elements of a result whose element type and shape are set. Those that the element
// type may not hold become unknown.
void SetElements(Type& out, Dims elements);

// Gives the result the elements of the first operand, in the same order.
void KeepElements(const OpView& op, Type& out);

// Finds the elements of a result that holds only elements of the first `count` operands, by
// letting `move` act on tensors that hold those elements' positions.
void MoveElements(const OpView& op, int count, Type& out,
                  const std::function<absl::StatusOr<Tensor>(std::span<const Tensor>)>& move);

// Finds the elements of an elementwise result. `combine` gets one element of each operand.
void CombineElements(const OpView& op, Type& out, const std::function<Dim(const Dims&)>& combine);

}  // namespace graft::ops
