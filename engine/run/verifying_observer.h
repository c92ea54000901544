// Verifying the graph throughout a run; see RewriteOptions::verify.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "engine/ir/graph.h"
#include "engine/run/observer.h"

namespace graft {

// Calls VerifyGraph before a run, after each rewrite and after each taking back, and stops the run
// with an internal error at the first fault.
//
// That is quadratic, so a run that has had the verifier read some millions of ids gets only a few
// hundred more for each change. The end of each phase is always verified.
class VerifyingObserver final : public Observer {
 public:
  bool ReadsDetails() const override { return false; }
  void RunBegins(Session& session) override { Verify(session, "before the run"); }
  void PhaseEnds(Session& session, const Plan::Phase& phase) override;
  void TryEnds(Session& session, const Transform& transform, int64_t matches) override;
  void Rewrote(Session& session, const RewriteEvent& event) override;
  void TookBack(Session& session, size_t kept, TakenBack why) override;

 private:
  bool IsDue(const Graph& graph);
  void Verify(Session& session, std::string_view when);

  int64_t ids_left_ = int64_t{1} << 23;
  std::optional<uint64_t> verified_revision_;
};

}  // namespace graft
