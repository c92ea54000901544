// The proof of one rule: which cases are made, and which bound they add up to.
#pragma once

#include <absl/functional/function_ref.h>

#include "tools/prove/prove.h"

namespace graft::prove {

// `pulse` is called every few milliseconds.
Outcome ProveRule(const std::shared_ptr<const Catalog>& catalog, const Rule& rule,
                  std::span<const verify::Sample> tests, const Options& options,
                  absl::FunctionRef<void()> pulse);

}  // namespace graft::prove
