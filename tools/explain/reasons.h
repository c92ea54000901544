// Puts into words what the binder and the replacer report. Nothing here decides whether a rule
// matches: it only looks again at what they found at fault.
#pragma once

#include <optional>
#include <string>

#include "engine/match/binder.h"
#include "engine/match/probe.h"
#include "tools/explain/upstream.h"
#include "tools/explain/why.h"

namespace graft::why {

// An attempt, stopped where it failed.
struct Scene {
  const Transform& transform;
  const Rule& rule;
  Facts& facts;
  Builder& builder;
  Upstream& upstream;
  const Frame& frame;
  const std::vector<Matched>& matched;
  int version;
};

struct Fault {
  Mismatch mismatch;
  std::optional<Datum> held;  // By the name that did not agree, if that is what failed.
};

// A miss, with what tells it from others that have its reason and its span.
struct Finding : Miss {
  std::string gist;
  // The comparisons of sizes that a condition left open, as `--assume` spells them.
  std::vector<std::string> comparisons;
};

// Each fills in the reason, the span and the words. The last two may build nodes.
Finding ExplainPattern(const Scene& scene, const Fault& fault);
Finding ExplainMatch(const Scene& scene, const Mismatch& mismatch);
// For a condition that is not true, any expression that is unknown, or one that a `let` cannot
// unpack into `target`.
Finding ExplainExpression(const Scene& scene, const Expr& expr, const Target* target = nullptr);
// Gives `finding` the cause for which a node of the right name is undeclared.
void ExplainUndeclared(const Graph& graph, NodeId node, Finding& finding);

}  // namespace graft::why
