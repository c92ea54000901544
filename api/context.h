// What the public handles of one graph share.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/analysis/facts.h"
#include "engine/base/host_hooks.h"
#include "graft/graph.h"

namespace graft_v1 {

class Context {
 public:
  explicit Context(graft::Graph& graph) : graph_(graph) {}

  graft::Graph& graph() const { return graph_; }

  // Returns whether the graph has the id. A host may hold the handle of what was taken back.
  bool Has(graft::NodeId id) const { return id.index < graph_.node_limit() && !graph_.IsExit(id); }
  bool Has(graft::ValueId id) const { return id.index < graph_.value_limit(); }
  bool Has(graft::RegionId id) const { return id.index < graph_.region_limit(); }
  // Returns whether it has the id, and has not erased it.
  bool IsLive(graft::NodeId id) const { return Has(id) && !graph_.node(id).erased; }
  bool IsLive(graft::ValueId id) const;
  bool IsLive(graft::RegionId id) const;

  // Returns `question(facts)`. Within a hook the facts are its caller's, and another hook's failure
  // goes on to that caller. Elsewhere nobody could be told, so the answer is an empty one.
  template <typename Question>
  auto Ask(Question question) -> decltype(question(std::declval<graft::Facts&>())) {
    if (lent_ != nullptr) return question(*lent_);
    try {
      return question(facts());
    } catch (const graft::HookFailure&) {
      ForgetFacts();
      return {};
    }
  }
  // Returns the facts of the hook's caller, or else the context's own.
  graft::Facts& facts();
  // Drops its own facts: after changes that they do not hear of, and so that a run need not keep
  // them up to date.
  void ForgetFacts() { own_.reset(); }

  // While one lives, the model is busy, and hooks that this thread calls on its graph get handles
  // of this context.
  class Run {
   public:
    explicit Run(Context& context);
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;
    ~Run();

   private:
    Context& context_;
    Context* outer_;
  };
  // Fails if a run or an edit is under way, as one is for a listener.
  absl::Status CheckIdle() const;
  // An editor or a pass is adding to the graph, which may be incomplete.
  bool editing = false;

  // The context for the arguments of one call of a hook, which answers from the caller's facts.
  class HookCall {
   public:
    explicit HookCall(graft::Facts& facts);
    HookCall(const HookCall&) = delete;
    HookCall& operator=(const HookCall&) = delete;
    ~HookCall() { context_->lent_ = outer_; }
    Context& context() const { return *context_; }

   private:
    std::unique_ptr<Context> own_;  // It is set for a graph that is no model's, such as a test's.
    Context* context_;
    graft::Facts* outer_;
  };

  // ---- Where nodes came from.

  absl::flat_hash_map<graft::NodeId, int64_t> host_ids;

  std::vector<graft::NodeId> OriginsOf(graft::NodeId node) const;
  // Takes in a run. For each node, `of_run` lists those that it stands for in the graph as the run
  // found it.
  void AddOrigins(std::vector<std::vector<graft::NodeId>> of_run);
  void LoseOrigins() { num_original_ = 0, origins_.clear(); }
  // Notes that the graph is complete, and that no rule has run.
  void MarkOriginal() { num_original_ = graph_.node_limit(); }

 private:
  graft::Graph& graph_;
  std::unique_ptr<graft::Facts> own_;
  graft::Facts* lent_ = nullptr;
  bool busy_ = false;

  uint32_t num_original_ = UINT32_MAX;               // It is zero once the origins are lost.
  std::vector<std::vector<graft::NodeId>> origins_;  // By node, and empty before the first run.
};

}  // namespace graft_v1
