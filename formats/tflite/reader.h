// Reading the tables of one subgraph into a region.
#pragma once

#include <optional>
#include <vector>

#include "formats/tflite/source.h"

namespace graft::tflite {

// What a node is made from.
struct BoundOperator {
  const OpDef* op = nullptr;
  std::vector<ValueId> operands;
  std::vector<Datum> params;
};

class SubgraphReader {
 public:
  // `region` is empty, and has the subgraph's index.
  SubgraphReader(Graph& graph, Source& source, RegionId region);

  absl::Status Read();

 private:
  // read_subgraph.cc
  absl::Status ReadTypes();
  absl::Status ReadInputs();
  absl::Status ReadOperator(const Record& entry, int position);
  absl::Status ReadPorts();
  absl::Status Check(int64_t index) const;
  absl::Status Pin(int64_t index);
  absl::StatusOr<ValueId> ValueOf(int64_t index);
  absl::StatusOr<ValueId> ReadStored(int index);
  void Adopt(ValueId value, int index);
  const Type& TypeOf(int index) const { return graph_.type(own_.tensors[index].type); }
  // Returns the tensors that the model's signatures name in this subgraph.
  std::vector<int64_t> SignatureTensors() const;

  // read_node.cc
  BoundOperator Bind(const Record& entry, const Record& opcode,
                     const std::vector<ValueId>& operands);
  bool TakeFromTensors(const Record& entry, BoundOperator& binding);
  bool TakeNewShape(BoundOperator& binding);
  bool FitsDeclaration(const Record& entry, const BoundOperator& binding) const;
  bool HasOnlyPlainTensors(const Record& entry) const;

  Graph& graph_;
  Source& source_;
  RegionId region_;
  const Record& subgraph_;
  const std::vector<Record>& tensors_;
  SubgraphSource& own_;
  bool compressed_;  // Metadata that graft does not read says which constants are.
};

}  // namespace graft::tflite
