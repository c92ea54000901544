// The unit of a replacement.
#pragma once

#include "engine/base/ids.h"

namespace graft {

// A swap gives the uses of one value to another.
struct Swap {
  ValueId before;
  ValueId after;
};

}  // namespace graft
