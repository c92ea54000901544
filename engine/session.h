// The state of one run, and its smallest step: one rule's attempt at one node.
#pragma once

#include <map>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "engine/binder.h"
#include "engine/replacer.h"
#include "engine/rewriter.h"

namespace graft {

class Session {
 public:
  Session(Graph& graph, const RewriteOptions& options);

  Graph& graph() { return graph_; }
  const RewriteOptions& options() const { return options_; }

  // A transaction: whether `rule` rewrote the graph at `root`. If not, the graph is as it was.
  bool Try(const Knob& rule, NodeId root);
  // After a rewrite: the nodes that it erased.
  const std::vector<NodeId>& erased() const { return replacer_.erased(); }

  // The rule of each rewrite that has been kept.
  const std::vector<const Knob*>& history() const { return history_; }
  bool at_limit() const { return history_.size() >= options_.max_rewrites; }
  // The bytes that those rewrites computed.
  int64_t bytes_computed() const { return bytes_computed_; }

  // A run of rewrites that can be taken back as a whole. Begin is ended by Keep or TakeBack.
  struct Checkpoint {
    Graph::Mark mark;
    size_t rewrites;
  };
  Checkpoint Begin() { return {graph_.Begin(), history_.size()}; }
  void Keep() { graph_.Commit(); }
  void TakeBack(const Checkpoint& checkpoint);

  RewriteReport Report() const;

 private:
  bool BuiltBy(const Knob& rule) const;

  Graph& graph_;
  RewriteOptions options_;
  Facts facts_;
  Frame frame_;
  Builder builder_;
  Binder binder_;
  Replacer replacer_;

  std::vector<const Knob*> history_;
  int64_t bytes_computed_ = 0;
  absl::flat_hash_set<std::pair<NodeId, const Knob*>> built_once_;
  struct Refusal {
    const Knob* rule;
    std::string reason;
  };
  std::map<std::pair<NodeId, int>, Refusal> refusals_;  // By node and Knob::order.
};

}  // namespace graft
