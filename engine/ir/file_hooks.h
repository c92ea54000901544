// The questions that the engine and passes put to the file that a graph was read from.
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
    ValueId value;                   // A value of the body.
    std::optional<Tensor> constant;  // Replaces `value` where a parameter became an operand.
  };
  const OpDef* op = nullptr;
  std::vector<Operand> operands;
  std::vector<Datum> params;
  std::optional<Tensor> constant;  // Replaces all the rest if the node only holds a constant.
};

// A node of which the file says more than the graph does, so that rewrites must leave it.
struct ProtectedNode {
  NodeId node;
  const char* reason;   // Follows the node's description in a refusal.
  bool may_be_dropped;  // Whether a rewrite that builds no node may still remove it.
};

// What a call of a function gives it besides operands. The call may lie in another graph.
struct CallSite {
  const OpDef& op;
  std::span<const Datum> params;
};

// A reader derives its state from this if its files know more than the graph does, or can hold
// less. Each default is right for a file that has nothing to add.
struct FileHooks : FormatState {
  // Returns null if the graph was built in memory, or its format has no hooks.
  static const FileHooks* Of(const Graph& graph) {
    return dynamic_cast<const FileHooks*>(graph.format_state());
  }

  // ---- What the file knows beyond the graph.

  // Returns whether runtimes hold the value to its declared shape, so that rules may rely on that.
  // They always do for the inputs of the main graph.
  virtual bool EnforcesShape(const Graph& /*graph*/, ValueId /*value*/) const { return false; }
  // Returns the elements of a value that the file stores in another form than a constant, such as a
  // sparse tensor. Fails for any other value.
  virtual absl::StatusOr<Tensor> DecodeTensor(const Graph& /*graph*/, ValueId /*value*/,
                                              Budget& /*budget*/) const {
    return absl::NotFoundError("it is not a constant");
  }
  // Returns a node of the function `body` with the values that its opaque parameters have in
  // `call`, or nothing if the node would then mean something else outside the function.
  virtual std::optional<ResolvedNode> ResolveInCall(Graph& /*graph*/, NodeId /*node*/,
                                                    const CallSite& /*call*/,
                                                    RegionId /*body*/) const {
    return std::nullopt;
  }

  // ---- How the file stores constants.

  // Returns the constants that the file stores as nodes, though it could list them with the
  // weights.
  virtual std::vector<ValueId> ConstantsInNodes(const Graph& /*graph*/) const { return {}; }
  // Returns the size in the file of each constant that may take fewer bytes there than in memory.
  // The limit on a model's growth counts these sizes.
  virtual std::vector<std::pair<ValueId, int64_t>> EncodedSizes() const { return {}; }

  // ---- What the file lets a rewrite do, in the order in which a run asks.

  // Returns the nodes that rewrites must leave. A run asks once, before its first rewrite. Of two
  // entries for a node, the first counts.
  virtual std::vector<ProtectedNode> ProtectedNodes(Facts& /*facts*/) const { return {}; }
  // Fails, saying why, if the file cannot hold a new node of `op` with these parameters.
  virtual absl::Status CheckNewNode(const OpDef& /*op*/, std::span<const Datum> /*params*/) const {
    return absl::OkStatus();
  }
  // Hands what the file says of a rewrite's old values on to the new ones, just before its `swaps`
  // take effect. The values from `first_new` on are the rewrite's own, and may yet be taken back.
  // Fails, saying why, if the file would lose something, which refuses the rewrite.
  virtual absl::Status CarryOver(Facts& /*facts*/, const std::vector<Swap>& /*swaps*/,
                                 ValueId /*first_new*/) const {
    return absl::OkStatus();
  }
};

}  // namespace graft
