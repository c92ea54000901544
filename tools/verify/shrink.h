// Makes a counterexample smaller, and its numbers plainer, for as long as it stays one.
#pragma once

#include "tools/verify/rule_under_test.h"

namespace graft::verify {

// Returns the smallest counterexample that it finds. `found` is what `recipe` gave.
Case Shrink(RuleUnderTest& under_test, Recipe recipe, Case found);

}  // namespace graft::verify
