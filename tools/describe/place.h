// How a message refers to a node, also after the node is gone.
#pragma once

#include <string>

#include "engine/base/ids.h"

namespace graft {

// A node, by names that outlast it.
struct Place {
  // Rules may have built it, so it need not be in the graph as that was given.
  NodeId node;
  std::string op;
  std::string name;  // The node's own name or its first output's. It may be empty.

  // Returns a text such as "Conv `conv1`".
  std::string ToString() const;
};

}  // namespace graft
