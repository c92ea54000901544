// The version of these headers, and the namespace that they declare.
#pragma once

#define GRAFT_VERSION_MAJOR 0
#define GRAFT_VERSION_MINOR 1
#define GRAFT_VERSION_PATCH 0

// Write `graft::Model`. The namespace behind it keeps the public names apart from the library's
// private ones, and is no part of the interface, so do not declare these names yourself.
namespace graft_v1 {

// Returns the version of the library that is linked in, such as "0.1.0".
const char* Version();

struct Bridge;  // The library's way into the private parts of its classes.

}  // namespace graft_v1

namespace graft {
using namespace graft_v1;
}
