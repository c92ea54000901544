// The forms that differ from a given one by a single change.
#pragma once

#include <absl/functional/function_ref.h>

#include "tools/prove/cases/form.h"
#include "tools/verify/op_knowledge.h"

namespace graft::prove {

// `visit` returns whether to go on, and so do these.
using FormVisitor = absl::FunctionRef<bool(const Form&)>;

// Sets one axis of one leaf, or all the axes of one size, to each of `sizes`. The latter is done
// both with and without the integer parameters that have that size.
bool VarySizes(const Form& form, std::span<const int64_t> sizes, FormVisitor visit);

// Sets one integer of one parameter to each of `numbers`.
bool VaryIntegers(const Form& form, std::span<const int64_t> numbers, FormVisitor visit);

// Makes each other single change: of a rank, the order of a list, a flag, a choice, an element
// type, or the opset.
bool VaryTheRest(const Form& form, verify::OpKnowledge& knowledge, FormVisitor visit);

// How much the inputs' declarations tell of their shapes.
enum class Declared : uint8_t { kByEqualNames, kByOwnNames, kWithoutRank };
Form WithInputsDeclared(Form form, Declared how);

}  // namespace graft::prove
