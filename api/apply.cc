#include "api/apply.h"

#include "api/bridge.h"
#include "api/run_options.h"
#include "engine/run/origins.h"
#include "engine/run/session.h"
#include "tools/describe/undeclared.h"

namespace graft_v1 {
namespace {

using graft::Session;

// Tells the host of the rewrites that are kept, and ends the run when the host says so.
class HostObserver final : public graft::Observer {
 public:
  HostObserver(Context& context, const ApplyOptions& options)
      : context_(context), options_(options) {}

 private:
  void PhaseBegins(Session& session, const graft::Plan::Phase& phase) override {
    if (depth_++ == 0) guarded_ = !phase.costly.empty();
    Poll(session);
  }

  void PhaseEnds(Session& session, const graft::Plan::Phase& /*phase*/) override {
    if (--depth_ == 0) Tell(session);
  }

  void Rewrote(Session& session, const graft::RewriteEvent& event) override {
    if (options_.on_rewrite) {
      // Such a pass changes what facts do not hear of.
      if (event.swaps.empty()) context_.ForgetFacts();
      untold_.push_back({event.transform.name, Bridge::PublicAll(&context_, event.matched),
                         Bridge::PublicAll(&context_, event.built),
                         Bridge::PublicAll(&context_, event.erased)});
      if (depth_ == 1 && !guarded_) Tell(session);
    }
    Poll(session);
  }

  void TookBack(Session& /*session*/, size_t kept, graft::TakenBack /*why*/) override {
    if (options_.on_rewrite) untold_.resize(kept - told_);
    context_.ForgetFacts();
  }

  void Missed(Session& session, const graft::Transform& /*rule*/, graft::NodeId /*root*/,
              const absl::Status& /*refusal*/) override {
    Poll(session);
  }
  void PassRan(Session& session, const graft::Transform& /*pass*/) override { Poll(session); }

  void Tell(Session& session) {
    told_ += untold_.size();
    for (const Rewrite& rewrite : std::exchange(untold_, {})) {
      if (threw_) return;
      try {
        options_.on_rewrite(rewrite);
      } catch (const std::exception& error) {
        Fail(session, rewrite, error.what());
      } catch (...) {
        Fail(session, rewrite, "an exception");
      }
    }
    Poll(session);
  }

  void Fail(Session& session, const Rewrite& rewrite, std::string_view what) {
    threw_ = true;
    session.Stop(absl::InternalError(Cat("after `", rewrite.rule, "`, on_rewrite threw: ", what)));
  }

  void Poll(Session& session) const {
    if (options_.cancel != nullptr && options_.cancel->load(std::memory_order_relaxed))
      session.Stop(absl::CancelledError("the run was cancelled"));
  }

  Context& context_;
  const ApplyOptions& options_;
  int depth_ = 0;         // Of phases. Within a nested one, any rewrite may be taken back.
  bool guarded_ = false;  // So may those of the outermost.
  bool threw_ = false;
  size_t told_ = 0;
  std::vector<Rewrite> untold_;
};

}  // namespace

absl::StatusOr<Report> Apply(Model& model, const ApplyOptions& options, Runner run) {
  auto& rep = Bridge::Private(model);
  graft::Graph& graph = rep.model.graph;
  GRAFT_TRY(rep.context.CheckIdle());
  GRAFT_ASSIGN(const graft::Plan plan, PlanFor(model, options));
  GRAFT_ASSIGN(EngineOptions engine, EngineOptions::For(model, options));
  HostObserver observer(rep.context, options);
  if (options.on_rewrite || options.cancel != nullptr) engine.rewrite.observers = {&observer};
  graft::OriginLog origins;
  const bool tracks_origins = options.track_origins || rep.always_tracks_origins;
  if (tracks_origins) engine.rewrite.observers.push_back(&origins);

  Report report = {.nodes_before = graph.node_count()};
  const Context::Run busy(rep.context);
  const auto done = CatchingHookFailure([&] { return run(graph, plan, engine.rewrite); });
  if (tracks_origins) {
    rep.context.AddOrigins(origins.Resolve(graph));
  } else if (!done.ok() || done->rewrites > 0) {
    rep.context.LoseOrigins();
  }
  GRAFT_TRY(done.status());

  report.nodes_after = graph.node_count();
  report.rewrites = done->rewrites;
  report.stopped_early = done->stopped_early;
  for (const auto& count : done->rules)
    report.rules.push_back({count.rule->name, count.rewrites, count.refusals, count.first_refusal});
  for (const graft::UndeclaredGroup& group : graft::UndeclaredNodes(graph))
    report.undeclared.push_back({group.reason, group.nodes, group.operators});
  return report;
}

absl::StatusOr<Report> Apply(Model& model, const ApplyOptions& options) {
  return Apply(model, options, graft::Rewrite);
}

}  // namespace graft_v1
