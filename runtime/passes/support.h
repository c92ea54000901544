// What several passes need.
#pragma once

#include <cstdint>

#include "engine/builder.h"
#include "engine/expr.h"

namespace graft {

// The result of a rule file's function of one parameter, in the opset of `region`.
Datum Evaluate(Facts& facts, const DefinedFunction& function, const Datum& argument,
               RegionId region, Builder* builder = nullptr);

// Reads only the ends of a large tensor: equal ones are rare, and weights are many.
uint64_t HashOfEnds(const Tensor& tensor);

}  // namespace graft
