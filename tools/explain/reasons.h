// Puts into words what the binder and the replacer report. Nothing here decides whether a rule
// matches: it only looks again at what they found at fault.
#pragma once

#include <optional>
#include <string>

#include "engine/match/binder.h"
#include "engine/match/probe.h"
#include "tools/explain/aligner.h"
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
  std::vector<NodeId> stand_ins;  // The matched nodes that the pattern does not have.
};

// Each of these fills in the reason, the span and the words. The last two may build nodes.
Diagnosis ExplainEdit(const AttemptState& state, const Edit& edit);
Diagnosis ExplainPattern(const AttemptState& state, const Fault& fault);
Diagnosis ExplainMatch(const AttemptState& state, const Mismatch& mismatch);
// Explains a condition that is not true, any expression that is unknown, or one that a `let` cannot
// unpack into `target`.
Diagnosis ExplainExpression(const AttemptState& state, const Expr& expr,
                            const BindTarget* target = nullptr);
// Says that the users of `way`, the topmost first, lie between its last value and the user of
// `use`.
std::string ExtraNodesBetween(const Graph& graph, std::span<const UseId> way, UseId use);
// Gives `diagnosis` the cause for which a node of the right name is undeclared.
void ExplainUndeclared(const Graph& graph, NodeId node, Diagnosis& diagnosis);

}  // namespace graft::explain
