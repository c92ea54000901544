#include "engine/run/verifying_observer.h"

#include "engine/ir/verifier.h"
#include "engine/run/session.h"

namespace graft {

void VerifyingObserver::PhaseEnds(Session& session, const Plan::Phase& /*phase*/) {
  Verify(session, "at the end of a phase");
}

// A try that changed the graph without a rewrite has been rolled back.
void VerifyingObserver::TryEnds(Session& session, const Transform& transform, int64_t /*matches*/) {
  if (IsDue(session.graph())) Verify(session, Cat("after trying `", transform.name, '`'));
}

void VerifyingObserver::Rewrote(Session& session, const RewriteEvent& event) {
  if (IsDue(session.graph())) Verify(session, Cat("after `", event.transform.name, '`'));
}

void VerifyingObserver::TookBack(Session& session, size_t /*kept*/, TakenBack /*why*/) {
  Verify(session, "after rewrites were taken back");
}

bool VerifyingObserver::IsDue(const Graph& graph) {
  constexpr int64_t kIdsPerChange = 128;
  if (verified_revision_ == graph.revision()) return false;
  const int64_t ids = int64_t{graph.node_limit()} + graph.value_limit() + graph.use_limit();
  ids_left_ += kIdsPerChange;
  if (ids_left_ < ids) return false;
  ids_left_ -= ids;
  return true;
}

void VerifyingObserver::Verify(Session& session, std::string_view when) {
  const Graph& graph = session.graph();
  if (std::exchange(verified_revision_, graph.revision()) == graph.revision()) return;
  if (const absl::Status status = VerifyGraph(graph); !status.ok())
    session.Stop(InContext(Cat("the graph is broken ", when), status));
}

}  // namespace graft
