// Turning a graph into a ModelProto: write_model.cc, write_region.cc, write_values.cc and
// write_node.cc.
#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "engine/ir/graph.h"
#include "engine/ir/names.h"
#include "formats/onnx/properties.h"
#include "formats/onnx/source.h"
#include "formats/onnx/tensors.h"

namespace graft::onnx {

// What the writers of one model's regions share. Their messages borrow from it.
class ModelWriter {
 public:
  ModelWriter(const Graph& graph, const TensorEncoder& tensors);

  absl::StatusOr<Message> WriteModel();

  // Returns the bytes that stand for the model or region in the file, or else made from its
  // properties.
  absl::StatusOr<std::string_view> Original(RegionId id, PropertyOwner holder);
  // Returns the NodeProto of a node that was read, or nothing.
  std::string_view ProtoOf(NodeId id) const;
  // Asks for an opset of `domain`, in the function being written and in the model.
  void Import(std::string_view domain);
  // Returns the opsets of the model or function `original`, and those that it lacks.
  Message Opsets(RegionId id, std::string_view original, Key key);
  // Returns a name that no value has: `wanted`, if possible.
  std::string_view FreshName(std::string_view wanted);

  const Graph& graph;
  const Source* const source;  // Null if the graph was not read from ONNX.
  const TensorEncoder& tensors;
  const ValueNames names;
  const int64_t ir_version;

 private:
  int VersionOf(RegionId id, std::string_view domain) const;

  std::set<std::string_view> model_domains_;
  std::set<std::string_view> function_domains_;
  absl::flat_hash_set<std::string_view> taken_;
  absl::flat_hash_map<std::string, int> suffixes_;
  std::deque<std::string> made_;
};

// Writes one region as a GraphProto or a FunctionProto.
class RegionWriter {
 public:
  RegionWriter(ModelWriter& model, RegionId id, RegionWriter* outer);

  absl::StatusOr<Message> WriteGraph();
  absl::StatusOr<Message> WriteFunction();

 private:
  // An Identity that gives a value the name that a port needs.
  struct Renaming {
    ValueId value;
    std::string_view name;
  };

  // write_region.cc
  absl::Status CheckConstants() const;
  absl::Status WriteNodes();
  absl::Status NamePorts();
  std::string_view NameFreePort(size_t port, absl::flat_hash_set<ValueId>& used);
  void AddRenamings(NodeId producer);
  void NameNodes(const std::vector<NodeId>& nodes);

  // write_values.cc
  void PlaceConstants();
  bool IsNeeded(ValueId constant, bool was_read) const;
  bool BecomesNode(ValueId constant, bool feeds_output) const;
  // Returns the name of a value that a node is about to use. Its Constant node is written by then.
  std::string_view Use(ValueId value);
  void AddConstantNode(ValueId constant);
  TensorEncoder EncoderFor(ValueId constant, std::string_view original) const;
  Message Initializers() const;
  Message SparseInitializers() const;
  absl::Status AddValueInfo(Key key, std::string_view original, std::string_view name,
                            const Type& type, Message& out) const;
  absl::StatusOr<Message> Inputs() const;
  absl::StatusOr<Message> Outputs() const;
  absl::StatusOr<Message> ValueInfos(Key key) const;
  absl::StatusOr<Message> NewValueInfos(Key key) const;
  absl::flat_hash_map<std::string_view, ValueId> WrittenValues() const;

  // write_node.cc
  absl::Status AddNode(NodeId id);
  void AddNames(NodeId id, std::string_view proto, Message& out);
  absl::Status CopyNode(NodeId id, std::string_view proto, Message& out);
  absl::StatusOr<Message> UpdateAttribute(std::string_view proto, const Datum& value);
  absl::Status EncodeNode(NodeId id, Message& out);
  absl::Status EncodeAttributes(NodeId id, Message& out);
  std::string_view NameOf(NodeId id) const;
  std::string_view ForebearOf(NodeId id);

  ModelWriter& model_;
  const Graph& graph_;
  const RegionId id_;
  const Region& region_;
  RegionWriter* const outer_;
  const bool in_function_;
  const RegionSource& source_;  // Empty for a region that was not read.

  Message nodes_;
  Key node_key_;
  Message node_;                                                  // The one being written.
  absl::flat_hash_map<NodeId, std::string> node_names_;           // The names that had to change.
  absl::flat_hash_map<NodeId, std::string_view> long_forebears_;  // See ForebearOf.

  std::vector<std::string_view> port_names_;
  std::multimap<NodeId, Renaming> renamings_;  // By the node that they follow; none for the start.

  std::vector<ValueSource> initializers_;
  // The Constant nodes still to be written, with their NodeProtos if they have any.
  absl::flat_hash_map<ValueId, std::string_view> waiting_;
  absl::flat_hash_set<ValueId> dropped_;  // Constants that only attributes hold.
};

// Returns whether the opset stores this operand of the node as an attribute.
bool IsAttribute(const Graph& graph, NodeId id, uint32_t operand);

}  // namespace graft::onnx
