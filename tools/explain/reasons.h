// Puts into words what the binder and the replacer report. Nothing here decides whether a rule
// matches: it only looks again at what they found at fault.
#pragma once

#include <optional>
#include <string>

#include "engine/match/binder.h"
#include "engine/match/probe.h"
#include "tools/explain/fact_tracer.h"
#include "tools/explain/why.h"

namespace graft::explain {

// The state of an attempt at the moment when it fails.
struct AttemptState {
  const Rule& rule;
  Facts& facts;
  Builder& builder;
  FactTracer& tracer;
  const Frame& frame;
  const std::vector<Matched>& matched;
  int version;
};

struct Fault {
  Mismatch mismatch;
  std::optional<Datum> held;  // What the name held, if the fault is that it did not agree.
};

// A miss, with what tells it from others that have its reason and its span.
struct Diagnosis : Miss {
  std::string gist;
  // The comparisons of sizes that a condition left open, as `--assume` spells them.
  std::vector<std::string> comparisons;
};

// Each of these fills in the reason, the span and the words. The last two may build nodes.
Diagnosis ExplainPattern(const AttemptState& state, const Fault& fault);
Diagnosis ExplainMatch(const AttemptState& state, const Mismatch& mismatch);
// Explains a condition that is not true, any expression that is unknown, or one that a `let` cannot
// unpack into `target`.
Diagnosis ExplainExpression(const AttemptState& state, const Expr& expr,
                            const BindTarget* target = nullptr);
// Gives `diagnosis` the cause for which a node of the right name is undeclared.
void ExplainUndeclared(const Graph& graph, NodeId node, Diagnosis& diagnosis);

}  // namespace graft::explain
