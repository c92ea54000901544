#include "engine/run/rewriter.h"

#include "engine/analysis/structure.h"
#include "engine/ir/regions.h"
#include "engine/run/cost_guard.h"
#include "engine/run/fixpoint.h"
#include "engine/run/legality_guard.h"
#include "engine/run/lowering.h"
#include "engine/run/verifying_observer.h"
#include "engine/run/versions.h"

namespace graft {
namespace {

absl::Status RunPlan(Session& session, const Plan& plan);

int64_t CountConstants(const Graph& graph) {
  int64_t count = 0;
  for (const RegionId region : LiveRegions(graph))
    count += std::ranges::distance(graph.Constants(region));
  return count;
}

// Returns whether the graph has the structure that it had at `mark`, and no fewer constants.
bool IsUnchangedSince(Graph& graph, const Graph::Mark& mark) {
  Graph before = graph.CopyAt(mark);
  // A node that is applied again need not declare its result's element type.
  return CountConstants(graph) >= CountConstants(before) &&
         !StructuralDifference(graph, before, {.quantized_types = false});
}

// A pipeline's phases may undo each other by design, so only its net effect counts as a change.
absl::Status RunUnit(Session& session, const Plan& unit) {
  const int64_t nodes_before = session.graph().node_count();
  Session::Checkpoint checkpoint = session.Begin();
  const absl::Status status = RunPlan(session, unit);
  // What passes alone do need not show in the structure, as when they move a constant in the file.
  const bool by_rule = std::ranges::any_of(
      std::span(session.history()).subspan(checkpoint.rewrites),
      [](const Transform* transform) { return transform->kind == Transform::Kind::kRule; });
  if (status.ok() && by_rule && !session.at_limit() &&
      session.graph().node_count() == nodes_before &&
      IsUnchangedSince(session.graph(), checkpoint.transaction.start())) {
    session.TakeBack(checkpoint, TakenBack::kNoNetChange);
  } else {
    checkpoint.transaction.Commit();
  }
  return status;
}

// The members take turns, the rules together as one, until none of them changes anything.
absl::Status RunMembers(Session& session, const Plan::Phase& phase) {
  RunawayGuard guard(session);
  const size_t members = 1 + phase.passes.size() + phase.units.size();
  for (size_t turn = 0, settled = 0; settled < members && !session.at_limit(); ++turn) {
    const size_t member = turn % members;
    const size_t before = session.history().size();
    if (member > phase.passes.size()) {
      GRAFT_TRY(RunUnit(session, phase.units[member - 1 - phase.passes.size()]));
    } else if (member > 0) {
      session.RunPass(*phase.passes[member - 1]);
    } else if (!phase.rules.empty()) {
      // After so many rounds, the rules and the passes may be feeding each other node by node.
      constexpr size_t kPlainRounds = 6;
      GRAFT_TRY(RunToFixpoint(session, phase, guard, turn >= kPlainRounds * members));
    }
    GRAFT_TRY(guard.Check());
    // Rules and passes reach their own fixed point; a pipeline may do more on a second run.
    settled = session.history().size() == before ? settled + 1
              : member <= phase.passes.size()    ? 1
                                                 : 0;
  }
  return absl::OkStatus();
}

absl::Status RunAndWeigh(Session& session, const Plan::Phase& phase) {
  const auto run = [&] { return RunMembers(session, phase); };
  const auto is_costly = [&](NodeId node) {
    return std::ranges::count(phase.costly, &session.graph().op(node)) > 0;
  };
  return phase.costly.empty() ? run() : RunIfCheaper(session, is_costly, run);
}

absl::Status LowerAndJoin(Session& session, const Plan::Phase& phase) {
  Lowerer lowerer(session, phase);
  const auto is_illegal = [&](NodeId node) { return !lowerer.legality().IsLegal(node); };
  if (std::ranges::none_of(session.graph().Nodes(), is_illegal)) return absl::OkStatus();
  return RunIfCheaper(session, is_illegal, [&]() -> absl::Status {
    lowerer.LowerAll();
    for (const Plan& unit : phase.units) GRAFT_TRY(RunPlan(session, unit));
    return absl::OkStatus();
  });
}

absl::Status RunInRole(Session& session, const Plan::Phase& phase) {
  switch (phase.role) {
    case Plan::Role::kFree:
      return RunAndWeigh(session, phase);
    case Plan::Role::kKeepsLegal: {
      const LegalityGuard guard(session);
      return RunAndWeigh(session, phase);
    }
    case Plan::Role::kLowers:
    case Plan::Role::kLowersForVersion:
      return Lowerer(session, phase).LowerAll(), absl::OkStatus();
    case Plan::Role::kLowersAndJoins:
      return LowerAndJoin(session, phase);
    case Plan::Role::kSetsVersion: {
      // With a back end, the nodes in the way are reported with the other illegal ones.
      const absl::Status status =
          SetVersion(session, *phase.passes[0], session.options().conversion.version, phase.rules);
      return session.options().conversion.backend != nullptr ? absl::OkStatus() : status;
    }
  }
  return absl::OkStatus();
}

absl::Status RunPhase(Session& session, const Plan::Phase& phase) {
  const std::vector<Observer*>& observers = session.options().observers;
  for (Observer* observer : observers) observer->PhaseBegins(session, phase);
  absl::Status status = RunInRole(session, phase);
  for (Observer* observer : observers) observer->PhaseEnds(session, phase);
  return status;
}

absl::Status RunPlan(Session& session, const Plan& plan) {
  for (const Plan::Phase& phase : plan.phases) {
    if (!session.stopped()) GRAFT_TRY(RunPhase(session, phase));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<RewriteReport> Rewrite(Graph& graph, const Plan& plan,
                                      const RewriteOptions& options) {
  VerifyingObserver verifier;
  RewriteOptions own = options;
  if (options.verify) own.observers.insert(own.observers.begin(), &verifier);
  Session session(graph, own);
  if (!plan.growth_limited.empty()) session.LimitGrowth(plan.growth_limited);
  for (Observer* observer : own.observers) observer->RunBegins(session);
  const absl::Status status = RunPlan(session, plan);
  GRAFT_TRY(session.stopped().value_or(status));
  return session.Report();
}

}  // namespace graft
