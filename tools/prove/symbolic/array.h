// Tensors of terms, and what the evaluation of one case shares.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "engine/ir/datum.h"
#include "tools/prove/symbolic/element.h"

namespace graft::prove {

struct Array {
  DType dtype;
  Shape shape;
  std::vector<Element> elements;
  DType widened_from = DType::kUnknown;  // A narrower type, if Casts have made it of that exactly.
  // These two are for what a rule's expressions compute.
  bool is_number = false;     // It is one number, and no tensor.
  bool is_magnitude = false;  // Where it is not defined it is NaN or plus infinity.

  int64_t size() const { return std::ssize(elements); }
  bool IsConstant() const;
  // Returns the tensor of an array that IsConstant.
  Tensor ToTensor() const;
};
// An absent operand is null.
using ArrayRef = std::shared_ptr<const Array>;

inline ArrayRef Share(Array array) { return std::make_shared<const Array>(std::move(array)); }

// Returns a tensor with `value` in every element. An integer beyond 64 bits saturates, and NaN is
// 0.
Tensor Filled(DType dtype, Shape shape, double value);

// Returns `combine` of the operands' elements at each place of the shape that they broadcast to.
absl::StatusOr<Array> Broadcast(std::span<const ArrayRef> operands, DType dtype,
                                absl::FunctionRef<Element(std::span<const Element>)> combine);

// For each element of a result, the sum that gives it.
struct Probed {
  struct Summand {
    int64_t left;   // An element of the first operand.
    int64_t right;  // One of the second, if the operator is a product of two.
    Number factor;
  };
  std::vector<std::vector<Summand>> sums;
};

// For which graphs a case stands, besides itself.
struct Stance {
  // It stands for those with more axes, and longer ones. See any_size.cc.
  bool any_size = false;
  bool keeps_rank = false;  // With `any_size`: only for those with longer axes.
  // What is computed from these literals and an integer cannot be foreseen, so the case stands for
  // those that lie on their other side too.
  std::set<int64_t> blurred;
};

// A node's parameters and the matcher hold plain numbers. So an unknown goes through them as a
// *tag*, a number that the rule does not otherwise have, and is looked up when it comes back.
class Context {
 public:
  explicit Context(Terms& terms) : terms(terms) {}

  // Forgets the last case, but for what has been learned about operators.
  void Reset();

  // `stands_for` is null for the tag of a constant that has several elements.
  void AddTag(double tag, bool is_whole, ArrayRef stands_for);
  Datum NewTag(ArrayRef stands_for);
  // Returns what the number stands for, or null if it is no tag.
  const ArrayRef* FindTag(const Datum& number) const;

  // Makes what a float type rounds `number` to stand for the number itself.
  void AddExact(double number, DType dtype);
  // Each returns constants as terms. A float is read as the decimal that it was rounded from.
  Element Constant(double number, DType dtype);
  absl::StatusOr<Array> Constants(const Tensor& tensor);
  // Returns a number that a parameter holds, which may be a tag.
  Element Parameter(const Datum& number);

  Terms& terms;
  Stance stance;
  int64_t effort = 0;  // See Checker::effort.
  // A Cast to this type only rounds, as every operator does: no operand of the case is wider.
  DType working_type = DType::kUnknown;
  // Whether an operator has run whose elements depend on other places than their own.
  bool has_mixed_places = false;
  int meanings_open = 0;                 // Counts those that are being evaluated within each other.
  std::map<std::string, Probed> probed;  // By the operator with its parameters and shapes.

 private:
  std::map<std::pair<double, bool>, ArrayRef> tags_;
  std::map<std::pair<double, DType>, double> exact_;
};

}  // namespace graft::prove
