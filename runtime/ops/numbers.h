// The two wide types in which kernels compute, whatever the element type: double and Whole.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime/ops/define.h"

namespace graft::ops {

// A Whole holds every integer and boolean element.
using Whole = __int128;
// An integer operation without a result gives this. No element type holds it.
inline constexpr Whole kUndefined = Whole{1} << 100;
// Doubles hold every integer below this.
inline constexpr double kExactInDouble = 0x1p53;

Whole GetWhole(const Tensor& tensor, int64_t i);
// Sets an element, or returns false if its type does not hold `value`.
[[nodiscard]] bool SetWhole(Tensor& tensor, int64_t i, Whole value);

absl::Status CheckNumeric(const Tensor& tensor);
absl::Status CheckNoNan(const Tensor& tensor);
// Fails for an element that is not finite. Runtimes rearrange some formulas, so that an infinity
// may or may not become NaN.
absl::Status CheckFinite(const Tensor& tensor);
absl::Status UndefinedResult(DType dtype);

// An operation on two elements. It lacks the function for a kind of type that it does not take.
struct Operation {
  double (*real)(double, double);
  Whole (*whole)(Whole, Whole);
  bool disputes_nan = false;

  // Fails unless Apply can be given elements of `tensor`.
  absl::Status Check(const Tensor& tensor) const;
  // Sets out[k] = a[i] op b[j]. Returns false where that is undefined or overflows.
  [[nodiscard]] bool Apply(const Tensor& a, int64_t i, const Tensor& b, int64_t j, Tensor& out,
                           int64_t k) const;
};

extern const Operation kAdd;
extern const Operation kMultiply;
extern const Operation kMaximum;
extern const Operation kMinimum;

double Sigmoid(double x);

using Reals = std::vector<double>;

// Returns zeros, as many as `shape` has elements.
absl::StatusOr<Reals> Scratch(const OpView& op, const Shape& shape);
// Returns the elements as doubles. Fails for integers that a double may not hold.
absl::StatusOr<Reals> Widen(const OpView& op, const Tensor& tensor);
// Returns the values as a tensor. Floats are rounded, and integers must be whole and fit.
absl::StatusOr<Tensor> Narrow(const Reals& values, const Result& result);
// Narrows each of a node's outputs.
absl::StatusOr<Tensors> NarrowAll(const std::vector<const Reals*>& values,
                                  std::span<const Type> types);

// For integer types, fails unless any sum of `terms` products of the two is exact in a double.
absl::Status CheckExactProducts(DType dtype, const Reals& a, const Reals& b, int64_t terms);

}  // namespace graft::ops
