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

// Null if the operand is absent or its rank is unknown.
const Dims* DimsOf(const OpView& op, int operand);
// The dimensions of an operand that must have this rank; unknown ones if nothing is known.
absl::StatusOr<Dims> DimsOfRank(const OpView& op, int operand, int64_t rank);
// The dimensions from `first` up to `last`, or to the end.
Dims Part(const Dims& dims, int64_t first, int64_t last = -1);
Dims Joined(Dims first, const Dims& second);

// Each passes for an absent operand.
absl::Status CheckShape(const OpView& op, int operand, const Dims& expected);
absl::Status CheckMinRank(const OpView& op, int operand, int64_t rank);
absl::Status CheckOneElement(const OpView& op, int operand);
absl::Status CheckBroadcastsTo(const OpView& op, int operand, const Dims& target);

// Axes counted from the start. No two of `axes` may be the same.
absl::StatusOr<int64_t> ResolveAxis(int64_t axis, int64_t rank);
absl::StatusOr<std::vector<int64_t>> ResolveAxes(std::vector<int64_t> axes, int64_t rank);
std::vector<int64_t> Iota(int64_t count);
// For a kernel, whose type hook has checked it: the parameter "axis" of the first operand.
int64_t CheckedAxis(const OpView& op);
// Likewise, the lanes of Softmax and its kin, which before opset 13 span all later axes too.
Lanes SoftmaxLanes(const OpView& op);

// The better known of two dimensions that must be equal for the node to run.
absl::StatusOr<Dim> Merge(const Dim& a, const Dim& b);
// The same where no runtime lets them differ, which the rest of the graph may then rely on too.
absl::StatusOr<Dim> Require(const OpView& op, const Dim& a, const Dim& b);
absl::StatusOr<Dims> Broadcast(const Dims& a, const Dims& b);
// A size divided by a positive number, which must go into it evenly for the node to run.
absl::StatusOr<Dim> DivideEvenly(const Dim& size, int64_t divisor);

// Type hooks: the result has the shape of the first operand, or that of all broadcast together.
absl::Status InferSameShape(const OpView& op, Type& out);
absl::Status InferBroadcast(const OpView& op, Type& out);
// The same shape, which must have the parameter "axis".
absl::Status InferAlongAxis(const OpView& op, Type& out);
// Some of the slices along "axis", or without one some of the elements, as a vector.
absl::Status InferThinned(const OpView& op, Type& out);

// What holds of a value that has one of two types.
Type Either(const Type& a, const Type& b);

// What holds of a subgraph's output in every run of it. Only numbers are the same each time.
Type Repeatable(const Type& output);

// Sets the shape of an optional output, if the node has it.
void SetShape(Types& types, size_t output, std::optional<Dims> shape);

}  // namespace graft::ops
