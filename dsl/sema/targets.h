// The dialects that a file's rules and tests are for.
#pragma once

#include <vector>

#include "dsl/sema/library.h"

namespace graft {

// Sets `unit.targets`. If the `target` line has an error or is missing, the file is still checked:
// for the dialects that were probably meant, or else for any.
void ResolveTargets(Library& library, Unit& unit);

// Returns the targets of the test's file, or those that the test names itself.
std::vector<const Dialect*> TargetsOfTest(Library& library, const Syntax& test, const Unit& unit);

}  // namespace graft
