// Makes a counterexample smaller, and its numbers plainer, for as long as it stays one.
#pragma once

#include "tools/verify/subject.h"

namespace graft::verify {

// `found` is what `recipe` gave.
Case Shrink(Subject& subject, Recipe recipe, Case found);

}  // namespace graft::verify
