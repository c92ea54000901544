// Passes: a host's work on a whole graph, for what no pattern can describe. See Hooks::AddPass.
#pragma once

#include <functional>
#include <vector>

#include <absl/status/statusor.h>

#include "graft/builder.h"

namespace graft_v1 {

// What a pass sees of the run. Each change is one rewrite, like a rule's: it is counted, listeners
// hear of it, `skip_nodes` and `max_rewrites` hold for it, and a phase that guards a cost may take
// it back. A change must keep the model's results. The context and its handles are valid only until
// the pass returns. A node or value of another model, or a change within a change, ends the run
// with kInternal.
class PassContext {
 public:
  PassContext(const PassContext&) = delete;
  PassContext& operator=(const PassContext&) = delete;

  // Returns the main graph, and then all subgraphs and functions.
  std::vector<Graph> graphs() const;

  // Adds nodes and constants, and returns a value for each result of the node that it replaces. A
  // null value leaves that result as it is. With NoAnswer the node is left in silence, and with any
  // other error the report counts a refusal.
  using Replacement = std::function<absl::StatusOr<std::vector<Value>>(GraphBuilder&)>;

  // Gives the uses of `node` to the values of `replacement`, and removes what that leaves unused.
  // `also_matched` are further nodes whose work the replacement does. Returns whether the graph was
  // rewritten. If not, as when a type would change or there would be a cycle, the graph is as it
  // was, and the handles of what `replacement` added mean nothing.
  bool Replace(Node node, const Replacement& replacement,
               const std::vector<Node>& also_matched = {});
  // Removes a node that has neither uses nor side effects, and what that leaves unused. Returns
  // whether it did.
  bool Erase(Node node);

  // Returns whether the run takes no more rewrites, so that the pass may as well return.
  bool stopped() const;

 private:
  friend Bridge;
  class Rep;
  explicit PassContext(Rep& rep) : rep_(rep) {}
  Rep& rep_;
};

}  // namespace graft_v1
