// Building a model node by node, as a host does to mirror its own IR.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "graft/model.h"

namespace graft_v1 {

struct NodeSpec {
  std::string op = {};               // "Conv", or "npu.Move" for another dialect's.
  std::vector<Value> operands = {};  // In the declared order; null where absent.
  // By declared name. An operand can be given here too: numbers become a constant.
  std::vector<Named> params = {};
  // One for each result; a type counts where graft can infer none. If there are none, the node has
  // the results that its operator must have, and at least one.
  std::vector<Type> results = {};
  std::string name = {};
  // The host's own id for the node, which Node::host_id and Node::origins give back.
  std::optional<int64_t> host_id = {};
  // For an operator that no dialect declares, as "domain.Name". The node may have any operands and
  // parameters, counts as having side effects, and passes through untouched.
  bool undeclared = false;
};

// Each value is added before its users. A call that fails adds nothing, and building can go on. The
// handles that a builder gives are those of the finished model. It is for one thread at a time, and
// once moved from or finished can only be assigned to or destroyed.
class Builder {
 public:
  // `version` is the dialect's, such as an ONNX opset; 0 is the newest.
  static absl::StatusOr<Builder> Create(const RuleSet& rules, std::string_view dialect,
                                        int version = 0);

  // The inputs of a graph need names that differ, and so do its outputs.
  absl::StatusOr<Value> AddInput(std::string_view name, const Type& type);
  absl::StatusOr<Value> AddConstant(const Tensor& tensor, std::string_view name = "",
                                    const std::optional<Quantization>& quantization = {});
  // Fails if the node contradicts its operator's declaration, or is provably ill-typed.
  absl::StatusOr<Node> AddNode(const NodeSpec& spec);
  absl::Status AddOutput(std::string_view name, Value value);

  // What is added between these two makes a subgraph, which sees the values around it. It must then
  // be given, as a parameter, to one node of the graph around it. Subgraphs nest up to 100 deep.
  absl::Status BeginSubgraph();
  absl::StatusOr<Graph> EndSubgraph();

  // Fails without an output, or if a subgraph is still open or belongs to no node.
  absl::StatusOr<Model> Finish() &&;

  Builder(Builder&&) noexcept;
  Builder& operator=(Builder&&) noexcept;
  ~Builder();

 private:
  class Rep;
  explicit Builder(std::unique_ptr<Rep> rep);
  std::unique_ptr<Rep> rep_;
};

}  // namespace graft_v1
