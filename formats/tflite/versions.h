// Operator versions. A runtime finds a kernel by operator and version, and an old one refuses a
// version that it does not know; so a node needs the first that has all that it uses.
#pragma once

#include "engine/facts.h"

namespace graft::tflite {

// For a node of the `tfl` dialect.
int VersionNeeded(Facts& facts, NodeId node);

}  // namespace graft::tflite
