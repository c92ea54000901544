// Registering an operator's hooks, and the shorthands that all of them use.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/program/registry.h"

namespace graft::ops {

using Types = std::vector<Type>;
using Tensors = std::vector<Tensor>;

// The type of a result that is about to be computed.
struct Result {
  DType dtype;
  Shape shape;

  int64_t size() const;
  Tensor Zeros() const { return Tensor::Zeros(dtype, shape); }
};

// Returns the element type and shape. Fails unless `type` is complete: a type hook leaves open what
// runtimes disagree on.
absl::StatusOr<Result> ResultOf(const Type& type);

using Infer = std::function<absl::Status(const OpView&, Type&)>;
using Kernel = std::function<absl::StatusOr<Tensor>(const OpView&, const Result&)>;
using Bound = decltype(OpHooks::range);

// Registers the operator `name`, of one result, which is ONNX's unless it is qualified. The kernel
// is called only for a result that has elements, and with one step paid for each element of the
// operands and the result.
void Define(Registry& registry, std::string_view name, Infer infer, Kernel kernel = nullptr,
            Bound range = nullptr);

// Registers an operator of several results, or of one whose shape depends on the data. The kernel
// may return more results than the node has.
void DefineGeneral(Registry& registry, std::string_view name, decltype(OpHooks::infer) infer,
                   decltype(OpHooks::kernel) kernel = nullptr, Bound range = nullptr);

// Returns a kernel's operand, which is present.
inline const Tensor& In(const OpView& op, int operand) { return *op.constant(operand); }

Tensor Scalar(DType dtype, int64_t value);

// Each of these returns a parameter. One that is absent is 0 or empty.
int64_t IntArg(const OpView& op, std::string_view name);
double FloatArg(const OpView& op, std::string_view name);
std::string TextArg(const OpView& op, std::string_view name);
std::vector<int64_t> IntsArg(const OpView& op, std::string_view name);
DType DTypeArg(const OpView& op, std::string_view name, DType otherwise);

// Fails unless the string parameter is one of `choices`.
absl::Status CheckChoice(const OpView& op, std::string_view name,
                         std::initializer_list<std::string_view> choices);

// Pays for as many steps as the product of `factors`.
absl::Status SpendSteps(const OpView& op, const Shape& factors);
// Pays for as many 8-byte items of scratch memory.
absl::Status SpendScratch(const OpView& op, const Shape& factors);

// Returns a kernel's failure for where the specification and the runtimes do not all give one
// result.
absl::Status Disputed(std::string_view what);
// Is like Disputed, but returns OK if results are only compared. The kernel then goes on with the
// most usual result, which is good enough to compare two graphs but not to fold.
absl::Status DisputedUnlessCompared(const OpView& op, std::string_view what);

}  // namespace graft::ops
