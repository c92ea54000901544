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

class BuilderState;

struct NodeSpec {
  // "Conv", "npu.Move" for another dialect's operator, or "domain.Name" for a call of a function.
  std::string op = {};
  std::vector<Value> operands = {};  // They are in the declared order, and null where absent.
  // Parameters go by their declared names. An operand can be given here too: numbers become a
  // constant.
  std::vector<Named> params = {};
  // There is one type for each result, and it counts where graft can infer none. Without types or
  // `result_names`, the node has the results that its operator must have, and at least one.
  std::vector<Type> results = {};
  std::string name = {};
  // The host's own id for the node, which Node::host_id and Node::origins give back.
  std::optional<int64_t> host_id = {};
  // Set this for an operator that no dialect declares, named as "domain.Name". The node may have
  // any operands and parameters, counts as having side effects, and passes through untouched.
  bool undeclared = false;
  // There is one name for each result. A file gets another name where one is empty or taken.
  std::vector<std::string> result_names = {};
};

// Adds to a graph: to a new one as a Builder, to a loaded one as an Editor, and to a replacement in
// a pass. Each value is added before its users. A call that fails adds nothing, and building can go
// on. A builder is for one thread at a time. Once it is finished or moved from, every call fails.
class GraphBuilder {
 public:
  // The inputs of a graph need names that differ, and so do its outputs.
  absl::StatusOr<Value> AddInput(std::string_view name, const Type& type);
  absl::StatusOr<Value> AddConstant(const Tensor& tensor, std::string_view name = "",
                                    const std::optional<Quantization>& quantization = {});
  // Fails if the node contradicts its operator's declaration, is provably ill-typed, or does not
  // fit the file that the model came from.
  absl::StatusOr<Node> AddNode(const NodeSpec& spec);
  absl::Status AddOutput(std::string_view name, Value value);

  // What is added between these two makes a subgraph, which sees the values around it. It must then
  // be given, as a parameter, to one node of the graph around it. Subgraphs nest up to 100 deep.
  absl::Status BeginSubgraph();
  absl::StatusOr<Graph> EndSubgraph();

 protected:
  explicit GraphBuilder(std::unique_ptr<BuilderState> state);
  GraphBuilder(GraphBuilder&&) noexcept;
  GraphBuilder& operator=(GraphBuilder&&) noexcept;
  ~GraphBuilder();

 private:
  friend Bridge;
  std::unique_ptr<BuilderState> state_;
};

// Builds a new model. The handles that it gives are those of the finished model.
class Builder : public GraphBuilder {
 public:
  // `version` is the dialect's, such as an ONNX opset; 0 is the newest.
  static absl::StatusOr<Builder> Create(const RuleSet& rules, std::string_view dialect,
                                        int version = 0);

  // What is added between these two makes a function, which sees only its own values and needs an
  // output. An ONNX node calls it as the operator "domain.Name". A TFLite node calls it by number:
  // the first function is subgraph 1. A function cannot begin inside a subgraph or a function.
  absl::Status BeginFunction(std::string_view domain, std::string_view name);
  absl::StatusOr<Graph> EndFunction();

  // Fails without an output, if a subgraph or function is still open, or if a subgraph belongs to
  // no node.
  absl::StatusOr<Model> Finish() &&;

 private:
  using GraphBuilder::GraphBuilder;
};

}  // namespace graft_v1
