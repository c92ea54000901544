// Seeded values, the same on every machine.
#pragma once

#include <cstdint>
#include <string_view>

#include "engine/ir/tensor.h"

namespace graft {

// Returns a seeded tensor. Floats are uniform in [min, max); integers take each whole value of it
// that their type holds. `dtype` must be IsNumeric, and the caller has checked the size.
Tensor RandomTensor(DType dtype, Shape shape, std::string_view seed, Range range);

}  // namespace graft
