// A graph reduced to what a structural comparison needs: labelled vertices and their edges.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/ir/graph.h"

namespace graft {

// Numbers things, so that equal ones, and only those, get one number. Two outlines share it.
class Interner {
 public:
  int OfText(const std::string& text) { return Number(texts_, text); }
  int OfList(std::vector<int> list) { return Number(lists_, std::move(list)); }
  int OfTensor(const Tensor& tensor);
  int OfDatum(const Datum& datum);

 private:
  template <typename Map, typename Key>
  int Number(Map& map, Key&& key) {
    const auto [entry, added] = map.try_emplace(std::forward<Key>(key), count_);
    count_ += added;
    return entry->second;
  }

  int count_ = 0;
  absl::flat_hash_map<std::string, int> texts_;
  absl::flat_hash_map<std::vector<int>, int> lists_;
  absl::flat_hash_map<std::string_view, int> data_;
  std::vector<Tensor> kept_;  // What `data_` points into.
};

struct Outline {
  struct Edge {
    int vertex;  // At the other end.
    int output;  // Of the producer.
    int slot;    // Of the user. The operands of a commutative operator share one.
  };

  // An operand or a parameter. Two are alike if either number is the same.
  struct Argument {
    int stored;
    int resolved;  // With defaults filled in, as far as the graph's types allow.
  };

  // A region's holder (its owner, or a kTop) uses the region's inputs and outputs, and an output
  // uses its value. Constants are part of their users' labels.
  struct Vertex {
    enum Kind : uint8_t { kNode, kInput, kOutput, kTop } kind;
    RegionId region;
    NodeId node;
    int position = 0;  // Of an input or an output.
    std::string_view name;

    int op = 0;                       // What it is.
    int label = 0;                    // With its arguments, other than computed ones.
    int above = 0;                    // With all that it is computed from.
    int whole = 0;                    // With all that is computed from it, too.
    int extras = 0;                   // The part of its label that is in no argument.
    std::vector<Argument> arguments;  // The operands, then the parameters.
    std::vector<Edge> sources;
    std::vector<Edge> users;
  };

  Outline(Graph& graph, Interner& interner);

  const Graph& graph;
  std::vector<Vertex> vertices;  // Each after its sources.
  std::vector<int> tops;         // The main graph, then the functions.
};

}  // namespace graft
