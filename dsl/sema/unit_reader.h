// Reads and parses rule files, following their imports.
#pragma once

#include "dsl/sema/library.h"
#include "dsl/sema/loader.h"

namespace graft {

// Fills `library.units`. Fails if a file that was asked for by name cannot be read; all other
// faults become diagnostics. With `only_needed`, the request's `dialects` and `names` narrow the
// built-in files, and any error in reading the others is a failure.
absl::Status ReadUnits(const LoadRequest& request, bool only_needed, Library& library);

}  // namespace graft
