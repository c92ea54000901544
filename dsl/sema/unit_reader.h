// Reads and parses rule files, following their imports.
#pragma once

#include "dsl/sema/library.h"
#include "dsl/sema/loader.h"

namespace graft {

// Fills `library.units`. Fails if a file that was asked for by name cannot be read; all other
// faults become diagnostics. `dialects` is as in LoadRequest.
absl::Status ReadUnits(const LoadRequest& request, std::span<const std::string> dialects,
                       Library& library);

}  // namespace graft
