// The type, kernel and range hooks of the ONNX operators (docs/runtime.md).
#pragma once

#include "engine/program/registry.h"

namespace graft {

void RegisterOperators(Registry& registry);

}  // namespace graft
