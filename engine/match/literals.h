// When a number in a pattern matches a constant or a parameter.
#pragma once

#include <optional>

#include "engine/analysis/facts.h"
#include "engine/program/pattern.h"

namespace graft {

// Whether `number`, stored as `dtype`, is the literal of `pattern` as that type rounds it.
bool IsLiteral(const Pattern& pattern, const Datum& number, DType dtype);

// Whether `tensor` has elements, and each of them IsLiteral.
bool IsFilledWith(const Pattern& pattern, const Tensor& tensor);

// Whether the constant that `use` reads provably does not widen its user's result by broadcasting.
bool CannotWiden(Facts& facts, UseId use);

}  // namespace graft
