// Formulas that several operators apply to a row of elements.
#pragma once

#include <vector>

#include "tools/prove/symbolic/element.h"

namespace graft::prove {

using Lane = std::vector<Element>;

// `lane` is not empty.
Lane Softmax(const Lane& lane);

}  // namespace graft::prove
