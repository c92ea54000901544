// What a user promises about a model, beyond what runtimes enforce.
#pragma once

#include <utility>
#include <vector>

#include "engine/base/ids.h"
#include "engine/ir/dim.h"
#include "engine/ir/type.h"

namespace graft {

// A relation between polynomials over the symbols of InputSizes::open().
struct SizeFact {
  enum Relation : uint8_t { kEqual, kAtLeast, kMultipleOf };
  Dim left;
  Relation relation;
  Dim right;
};

struct Assumptions {
  std::vector<std::pair<ValueId, Range>> ranges;  // Of inputs of the main graph.
  std::vector<SizeFact> sizes;
  bool names = false;     // Dimensions that have one name have one size.
  bool declared = false;  // That holds, and so do the shapes that the file declares.
};

}  // namespace graft
