// The one way of watching a run. An observer hears of all that the rewriter does, and can end the
// run with Session::Stop, from any of its calls or from a hook that runs between them.
//
// It must leave the graph as it finds it. Asking the session's facts is allowed, but fills
// the caches that the rules read; a Facts of its own keeps the run exactly as it would be.
#pragma once

#include <cstdint>
#include <span>

#include "engine/base/ids.h"
#include "engine/base/status.h"
#include "engine/ir/swap.h"
#include "engine/program/expr.h"
#include "engine/run/plan.h"

namespace graft {

class Session;

// One rewrite, just after it was made. Erased nodes and constants still have their content.
struct RewriteEvent {
  const Transform& transform;
  // The number of rewrites that stand before this one. After TookBack, numbers are given out again.
  size_t index;
  NodeId root;              // None if a pass names no node.
  const Frame* bindings;    // Null for a pass, and unless an observer ReadsDetails.
  uint32_t first_new_node;  // The rewrite added the nodes from this id on.
  // No list has a node twice. A node that was built and erased by this very rewrite is in none.
  std::span<const NodeId> matched;  // The root first.
  std::span<const NodeId> built;
  std::span<const NodeId> erased;  // Also those that were merely left unused.
  std::span<const Swap> swaps;     // Empty if a pass edits the graph in some other way.
};

enum class TakenBack : uint8_t {
  kNotCheaper,   // No patch of a cost-guarded phase paid.
  kToBeRedone,   // Only some patches paid. The phase runs again, without the nodes of the others.
  kNoNetChange,  // A pipeline within a phase ended with the graph that it began with.
};

class Observer {
 public:
  virtual ~Observer() = default;

  // Returns whether the observer reads an event's `bindings`, `built` or `erased`. Those are filled
  // in only if some observer does, since they cost time.
  virtual bool ReadsDetails() const { return true; }

  // This is the first call. The session lasts until Rewrite returns.
  virtual void RunBegins(Session& /*session*/) {}
  // Phases nest, where a pipeline is a member of one. Each that begins also ends.
  virtual void PhaseBegins(Session& /*session*/, const Plan::Phase& /*phase*/) {}
  virtual void PhaseEnds(Session& /*session*/, const Plan::Phase& /*phase*/) {}

  // A rule is about to be tried at one node, or a pass to have its turn. Tries do not nest.
  virtual void TryBegins(const Transform& /*transform*/) {}
  // `matches` is 1 if the rule's pattern and conditions held, or the changes that the pass tried.
  virtual void TryEnds(Session& /*session*/, const Transform& /*transform*/, int64_t /*matches*/) {}
  virtual void Rewrote(Session& /*session*/, const RewriteEvent& /*event*/) {}
  // A rule was tried at `root` and did not fire. `refusal` is OK unless it matched and was refused.
  // A pass misses only where a limit of the run refuses it.
  virtual void Missed(Session& /*session*/, const Transform& /*rule*/, NodeId /*root*/,
                      const absl::Status& /*refusal*/) {}
  // A pass has had its turn, whether or not it changed anything.
  virtual void PassRan(Session& /*session*/, const Pass& /*pass*/) {}
  // Only the first `kept` rewrites still stand. The ids of the others' nodes will be used again.
  virtual void TookBack(Session& /*session*/, size_t /*kept*/, TakenBack /*why*/) {}
};

}  // namespace graft
