// Reading tensors a piece at a time, so that a deferred one is never in memory as a whole.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <absl/functional/function_ref.h>

#include "engine/base/status.h"
#include "engine/ir/tensor.h"

namespace graft {

// So many elements stay in a processor's cache.
inline constexpr int64_t kPieceElements = 1 << 14;

// Returns `count` elements of a numeric tensor, from the `first` on, as a vector. It is valid while
// `tensor` is, and until `scratch` is used again.
Tensor Piece(const Tensor& tensor, int64_t first, int64_t count, std::string& scratch);

// Hands all of the tensor's bytes to `take`, in order and on this thread, until that fails. While
// it works on one piece of a deferred tensor, another thread computes the next.
absl::Status Stream(const Tensor& tensor, absl::FunctionRef<absl::Status(std::string_view)> take);

// These three look at bytes alone, whatever the types and shapes. Equal bytes have equal hashes.
bool SameBytes(const Tensor& a, const Tensor& b);
uint64_t HashOfBytes(const Tensor& tensor);
// Hashes only the ends of a large tensor: equal ones are rare, and weights are many.
uint64_t HashOfEnds(const Tensor& tensor);

// Divides `count` elements among threads, if they are enough to pay for that, and waits for all.
void InParallel(int64_t count, absl::FunctionRef<void(int64_t first, int64_t end)> work);

}  // namespace graft
