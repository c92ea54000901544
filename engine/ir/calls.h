// Calls of a model's own functions. A call is a node of an undeclared operator that has the domain
// and the name of a function.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "engine/ir/copier.h"
#include "engine/ir/graph.h"

namespace graft {

class Callees {
 public:
  explicit Callees(const Graph& graph);

  // Returns the function that a node of `op` calls, or none if there is no such function or
  // runtimes may differ on it.
  RegionId Of(const OpDef& op) const;

 private:
  std::map<std::pair<std::string, std::string>, RegionId> bodies_;
};

// Resolves, for one call, the nodes of the function `body` that have opaque parameters, which may
// refer to the call's. Returns nothing if one of them would then mean something else.
std::optional<Resolutions> ResolveCall(Graph& graph, RegionId body, const CallSite& call);

}  // namespace graft
