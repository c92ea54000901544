// Reasoning about shapes whose dimensions may be symbolic or unknown.
// A check fails only if what it asks for is provably false.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/ops/define.h"
#include "runtime/tensor/walk.h"

namespace graft::ops {

bool NonNegative(const Dim& dim);
bool Positive(const Dim& dim);
bool Negative(const Dim& dim);

// Returns an operand's dimensions, or null if it is absent or its rank is unknown.
const Dims* DimsOf(const OpView& op, int operand);
// Returns the dimensions of an operand that must have this rank; unknown ones if nothing is known.
absl::StatusOr<Dims> DimsOfRank(const OpView& op, int operand, int64_t rank);
// Returns the dimensions from `first` up to `last`, or to the end.
Dims Part(const Dims& dims, int64_t first, int64_t last = -1);
Dims Joined(Dims first, const Dims& second);

// Each of these checks passes for an absent operand.
absl::Status CheckShape(const OpView& op, int operand, const Dims& expected);
absl::Status CheckMinRank(const OpView& op, int operand, int64_t rank);
absl::Status CheckOneElement(const OpView& op, int operand);
absl::Status CheckBroadcastsTo(const OpView& op, int operand, const Dims& target);

// These return axes counted from the start. No two of `axes` may be the same.
absl::StatusOr<int64_t> ResolveAxis(int64_t axis, int64_t rank);
absl::StatusOr<std::vector<int64_t>> ResolveAxes(std::vector<int64_t> axes, int64_t rank);
std::vector<int64_t> Iota(int64_t count);
// Returns the parameter "axis" of the first operand to a kernel, whose type hook has checked it.
int64_t CheckedAxis(const OpView& op);
// Returns to a kernel the lanes of Softmax and its kin, which before opset 13 span all later axes
// too.
Lanes SoftmaxLanes(const OpView& op);

// Returns the better known of two dimensions that must be equal for the node to run.
absl::StatusOr<Dim> Merge(const Dim& a, const Dim& b);
// Is like Merge, where no runtime lets the two differ, which the rest of the graph may then rely on
// too.
absl::StatusOr<Dim> Require(const OpView& op, const Dim& a, const Dim& b);
absl::StatusOr<Dims> Broadcast(const Dims& a, const Dims& b);
// Returns a size divided by a positive number, which must go into it evenly for the node to run.
absl::StatusOr<Dim> DivideEvenly(const Dim& size, int64_t divisor);

// In these type hooks the result has the shape of the first operand, or that of all broadcast
// together.
absl::Status InferSameShape(const OpView& op, Type& out);
absl::Status InferBroadcast(const OpView& op, Type& out);
// The result has the shape of the first operand, in which the parameter "axis" must lie.
absl::Status InferAlongAxis(const OpView& op, Type& out);
// The result has some of the slices along "axis", or without one some of the elements, as a vector.
absl::Status InferThinned(const OpView& op, Type& out);

// Returns what holds of a value that has one of two types.
Type Either(const Type& a, const Type& b);

// Returns what holds of a subgraph's output in every run of it. Only numbers are the same each
// time.
Type Repeatable(const Type& output);

// Sets the shape of an optional output, if the node has it.
void SetShape(Types& types, size_t output, std::optional<Dims> shape);

}  // namespace graft::ops
