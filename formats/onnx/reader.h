// The parts of ReadOnnx: read_model.cc, read_region.cc, read_node.cc and bind_node.cc.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "engine/ir/graph.h"
#include "formats/onnx/attributes.h"
#include "formats/onnx/source.h"

namespace graft::onnx {

// What the readers of one model's regions share.
struct ModelReading {
  Graph& graph;
  Source& source;
  // The domain and name of each function.
  absl::flat_hash_set<std::pair<std::string_view, std::string_view>> functions;
  // The opsets of the main graph or function that is being read.
  absl::flat_hash_map<std::string_view, int> opsets;
  absl::flat_hash_set<std::string_view> trainable;  // Initializers of the main graph.
  bool out_of_order = false;                        // Some value is used before it is defined.
};

// A NodeProto's fields.
struct ParsedNode {
  std::string_view name;
  std::string_view op_type;
  std::string_view domain;
  std::string_view overload;
  std::vector<std::string_view> inputs;
  std::vector<std::string_view> outputs;
  std::vector<Attribute> attributes;
  bool is_placed = false;  // It has device configurations.

  // Parses a NodeProto into this, reusing the lists' memory.
  void Parse(std::string_view proto);
  std::string Describe() const;
};

// A node in the graph's terms, before its names are looked up.
struct BoundNode {
  struct Operand {
    std::string_view name;           // Empty if it is absent or an attribute.
    std::optional<Tensor> constant;  // For an attribute.
  };
  const OpDef* op = nullptr;
  std::vector<Operand> operands;
  std::vector<Datum> params;
};

// Binds `node` to its operator's declaration if it fits that, and else to an undeclared operator.
// The node's attributes must all have their values.
absl::Status Bind(const ParsedNode& node, ModelReading& model, BoundNode& out);

// Fills one region from a GraphProto or a FunctionProto.
class RegionReader {
 public:
  RegionReader(ModelReading& model, RegionId id, RegionReader* outer);

  // The file refers to the value of this name from bytes that will be copied as they are.
  void Pin(std::string_view name) { pinned_.push_back(name); }

  absl::Status ReadGraph(std::string_view proto);
  absl::Status ReadFunction(std::string_view proto);

 private:
  using Protos = std::vector<std::string_view>;
  struct Output {
    std::string_view name;
    std::string_view info;  // Its ValueInfoProto, unless it is a function's.
  };
  // A use of a name that no value had yet.
  struct ForwardUse {
    UseId use;
    std::string_view name;
  };

  // read_region.cc
  absl::Status ReadInputs(const Protos& inputs, const Protos& initializers);
  absl::Status AddInput(std::string_view name, const Type& type, std::optional<Tensor> fallback);
  absl::Status AddInitializer(std::string_view name, const Tensor& tensor);
  absl::Status ReadSparse(std::string_view proto);
  void PinAnnotated(std::string_view annotation);
  void ReadValueInfos(const Protos& infos, const std::vector<Output>& outputs);
  absl::Status Finish(const std::vector<Output>& outputs);
  absl::Status ResolveForwardUses();
  absl::Status Define(std::string_view name, ValueId value);
  ValueId FindLocal(std::string_view name) const;
  ValueId Find(std::string_view name) const;

  // read_node.cc
  absl::Status ReadNode(std::string_view proto);
  absl::Status ReadAttributeValue(Attribute& attribute);
  std::optional<Tensor> ConstantOfNode() const;
  absl::Status AddBoundNode(std::string_view proto);

  ModelReading& model_;
  Graph& graph_;
  const RegionId id_;
  RegionReader* const outer_;
  const int depth_;
  RegionSource& source_;

  absl::flat_hash_map<std::string_view, ValueId> values_;
  std::vector<ForwardUse> forward_uses_;
  std::vector<std::string_view> pinned_;

  // The node being read.
  ParsedNode node_;
  BoundNode bound_;
  std::vector<ValueId> operands_;
};

}  // namespace graft::onnx
