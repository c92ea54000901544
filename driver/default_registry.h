// The hooks that rule files are loaded with.
#pragma once

#include <memory>

#include "engine/program/registry.h"

namespace graft {

// The built-in ones. Only the program changes it, once and before it loads any rules, to add its
// plugins'.
std::shared_ptr<const Registry>& DefaultRegistry();

}  // namespace graft
