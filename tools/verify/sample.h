// One instance: a small graph, with a tensor for each of its values.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/ir/graph.h"

namespace graft::verify {

inline constexpr int kAbsent = -1;

// Returns whether the dialect's files have a place for a tensor's scale.
bool HasQuantization(const Dialect& dialect);

constexpr bool IsQuantizedStorage(DType dtype) {
  return dtype == DType::kI8 || dtype == DType::kU8 || dtype == DType::kI16;
}

struct Sample {
  struct Value {
    ValueKind kind;
    Tensor tensor;
    // An input's type may be symbolic. Other values have a type only to say how they are quantized.
    Type type;
  };
  struct Node {
    const OpDef* op;
    std::vector<int> operands;  // Into `values`, or kAbsent.
    std::vector<Datum> params;
    int num_outputs = 1;
    int first_output = 0;
  };

  std::shared_ptr<const Catalog> catalog;
  const Dialect* dialect = nullptr;
  std::vector<std::pair<std::string, int>> versions;
  std::vector<Value> values;
  std::vector<Node> nodes;  // Each after those that it uses.
  std::vector<int> outputs;

  // These return the tensors of the inputs and outputs.
  std::vector<Tensor> Inputs() const;
  std::vector<Tensor> Outputs() const;
  // Returns the measure that shrinking minimises.
  int64_t Size() const;
};

// A sample, with the node at which a rule is tried.
struct Case {
  Sample sample;
  int root = 0;
};

// Makes a graph in which node i of the sample is NodeId(i). With `defaults`, each input has its
// tensor as its default.
Graph ToGraph(const Sample& sample, bool defaults = false);

// Makes a sample in which only constants and inputs with a default have a tensor. Returns nothing
// if the graph has subgraphs.
std::optional<Sample> FromGraph(const Graph& graph);

}  // namespace graft::verify
