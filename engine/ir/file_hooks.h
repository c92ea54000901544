// What only a model's file knows, and rules and passes need.
#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "engine/base/budget.h"
#include "engine/base/status.h"
#include "engine/ir/graph.h"

namespace graft {

class Facts;
struct Swap;

// A node of a function's body, as one call runs it.
struct ResolvedNode {
  struct Operand {
    ValueId value;                   // Of the body.
    std::optional<Tensor> constant;  // In its place, for a parameter that became an operand.
  };
  const OpDef* op = nullptr;
  std::vector<Operand> operands;
  std::vector<Datum> params;
  std::optional<Tensor> constant;  // In place of all that, if the node only holds one.
};

// A node of which the file says more than the graph does, so that rewrites must leave it.
struct ProtectedNode {
  NodeId node;
  const char* reason;   // Follows the node's description in a refusal.
  bool may_be_dropped;  // By a rewrite that builds no node.
};

// What a call of a function gives it besides operands. The call may lie in another graph.
struct CallSite {
  const OpDef& op;
  std::span<const Datum> params;
};

// A reader whose format has such things to say derives its state from this.
struct FileHooks : FormatState {
  // Null if the graph's format has none.
  static const FileHooks* Of(const Graph& graph) {
    return dynamic_cast<const FileHooks*>(graph.format_state());
  }

  // Fails, saying why, if the file cannot hold a node of `op` with these parameters.
  virtual absl::Status Admit(const OpDef& /*op*/, std::span<const Datum> /*params*/) const {
    return absl::OkStatus();
  }
  // Is asked once, before a run's first rewrite. Of two entries for a node, the first counts.
  virtual std::vector<ProtectedNode> ProtectedNodes(Facts& /*facts*/) const { return {}; }
  // The elements of a value that the file stores in some other form than a constant.
  virtual absl::StatusOr<Tensor> Decode(const Graph& /*graph*/, ValueId /*value*/,
                                        Budget& /*budget*/) const {
    return absl::NotFoundError("it is not a constant");
  }
  // Whether runtimes hold this value to its declared shape. That goes without saying for the inputs
  // of the main graph.
  virtual bool EnforcesShape(const Graph& /*graph*/, ValueId /*value*/) const { return false; }
  // Gives the opaque parameters of `node`, a node of the function `body`, the values that they have
  // in a call. Nothing if the node would then mean something else outside the function.
  virtual std::optional<ResolvedNode> Resolve(Graph& /*graph*/, NodeId /*node*/,
                                              const CallSite& /*call*/, RegionId /*body*/) const {
    return std::nullopt;
  }
  // The constants that the file stores as nodes, though it could list them with the weights.
  virtual std::vector<ValueId> ConstantsInNodes(const Graph& /*graph*/) const { return {}; }
  // The bytes in the file of each constant that it may hold in fewer than its elements take.
  virtual std::vector<std::pair<ValueId, int64_t>> EncodedSizes() const { return {}; }
  // Hears of a rewrite just before its `swaps` take effect, and hands on what the file says of the
  // old values. Those from `first_new` on are the rewrite's own, and may yet be taken back. Fails,
  // saying why, if the file would lose something.
  virtual absl::Status CarryOver(Facts& /*facts*/, const std::vector<Swap>& /*swaps*/,
                                 ValueId /*first_new*/) const {
    return absl::OkStatus();
  }
};

}  // namespace graft
