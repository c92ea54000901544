// The structure of a graph: the one description on which every comparison of graphs builds.
//
// Each node, input and output becomes a vertex, and each vertex gets numbers that are equal exactly
// where the things that they stand for are. The names of values and nodes, the order of nodes and
// of commutative operands, and the sharing of equal constants never count. Options decide the rest.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "engine/ir/graph.h"

namespace graft {

// Each option that is true makes graphs differ that would otherwise be the same.
struct StructureOptions {
  // Floats must agree in every bit, and 1.0 is not 1. Otherwise constants may differ by rounding.
  bool exact_numbers = true;
  // An identity is a node even where it only gives an input or an output a second name.
  bool renaming_identities = true;
  // The names of functions, the types of the model's inputs, and the presence and quantization of
  // each result count. Otherwise only the quantization of a value that is used does.
  bool declarations = true;
  // With `declarations`, the element type that is declared for a quantized result counts too.
  bool quantized_types = true;
  // A node that nothing uses is tied to its subgraph, rather than only to its depth.
  bool regions_of_unused_nodes = true;
  // It matters whether a default is spelled out, how an axis is written, whether the last operands
  // and results are left out or absent, and which types and symbols any region's inputs declare.
  bool spelling = true;
};

// Gives equal things, and only those, one number. Structures that are to be compared share one.
class Numbering {
 public:
  using List = absl::InlinedVector<int, 8>;

  explicit Numbering(const StructureOptions& options) : options_(options) {}

  const StructureOptions& options() const { return options_; }
  int OfText(const std::string& text) { return Number(texts_, text); }
  int OfList(const List& list);
  int OfDatum(const Datum& datum);
  int OfTensor(const Tensor& tensor);
  int OfQuantization(const std::optional<Quantization>& quantization);

 private:
  template <typename Map, typename Key>
  int Number(Map& map, Key&& key) {
    const auto [entry, added] = map.try_emplace(std::forward<Key>(key), count_);
    count_ += added;
    return entry->second;
  }

  StructureOptions options_;
  int count_ = 0;
  absl::flat_hash_map<std::string, int> texts_;
  // There are several lists for each node, so they lie together, and their table is kept small.
  std::vector<int> lists_;  // Each is its number, its length and its items.
  absl::flat_hash_map<uint32_t, uint32_t> list_places_;  // By hash, or by the next that was free.
  absl::flat_hash_map<std::pair<Datum::Kind, int64_t>, int> scalars_;
  // A hash of a tensor only finds the candidates, which are then compared in full.
  absl::flat_hash_map<uint64_t, std::vector<std::pair<Tensor, int>>> tensors_;
};

struct Structure {
  struct Edge {
    int vertex;            // The vertex at the other end.
    int output;            // The index of the producer's output.
    int slot;              // The user's operand. The operands of a commutative operator share one.
    int quantization = 0;  // The value's quantization, if it is not part of the producer's label.
  };

  // An operand or a parameter has two numbers: as it is stored, and with its default filled in and
  // its axes resolved, as far as the graph's types allow. They are equal if spelling counts.
  struct Argument {
    int stored;
    int resolved;
  };

  // A region's holder (its owner, or a kTop) uses the region's inputs and outputs, and an output
  // uses its value. Constants are part of their users' labels.
  struct Vertex {
    enum Kind : uint8_t { kNode, kInput, kOutput, kTop } kind;
    RegionId region;
    NodeId node;
    int position = 0;  // The index of an input or an output.

    int op = 0;      // Stands for what the vertex is.
    int extras = 0;  // Stands for what its declarations say.
    int label = 0;   // Stands for those two, with its arguments other than computed ones.
    int above = 0;   // Stands for its label, with all that it is computed from.
    absl::InlinedVector<Argument, 4> arguments;  // The operands, then the parameters.
    absl::InlinedVector<Edge, 2> sources;
  };

  Structure(Graph& graph, Numbering& numbering);

  std::vector<Vertex> vertices;  // Each comes after its sources.
  std::vector<int> tops;         // The vertices of the main graph, and then of the functions.
};

// These are the options by which a test compares a graph with the one that it expects.
inline constexpr StructureOptions kAsTestsCompare = {
    .exact_numbers = false, .renaming_identities = false, .declarations = false, .spelling = false};

// Returns the first difference between `found` and `wanted`, or nothing if they have the same
// structure. Inputs, outputs and functions pair up by position.
std::optional<std::string> StructuralDifference(Graph& found, Graph& wanted,
                                                const StructureOptions& options = kAsTestsCompare);

}  // namespace graft
