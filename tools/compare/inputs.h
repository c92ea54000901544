// Values for a model's inputs: the user's own, or seeded ones that suit their use.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "engine/base/status.h"
#include "engine/ir/graph.h"
#include "tools/compare/input_sizes.h"

namespace graft {

// This is what the user says of the inputs.
struct GivenInputs {
  std::map<ValueId, Tensor> tensors;
  Sizes sizes;
  std::vector<std::pair<ValueId, Range>> ranges;  // These two are as in Assumptions.
  std::vector<SizeFact> size_facts;
};

// Reads the user's inputs. Each of `files` is "INPUT=FILE.npy", and each of `sizes` "SYMBOL=128".
// An array is converted to its input's element type, and tells the sizes of that input's symbols.
// It serves each entry point that has an input of that name which it fits. Fails if there is none.
// `arrays` are further arrays, by the names of their inputs.
absl::StatusOr<GivenInputs> ParseInputs(const Graph& graph, const std::vector<std::string>& files,
                                        const std::vector<std::string>& sizes,
                                        const std::map<std::string, Tensor>& arrays = {});

// Returns a value for each input of `entry`, the same on every machine. `sizes` are from
// TrialSizes. An input that is not given takes its default, or else seeded elements within its
// assumed range:
//
//   seed % 3     floats      indices              other integers
//   0            -8 to 8     all that are valid   0 and 1
//   1            -1 to 1     all that are valid   -9 to 9
//   2            0 to 1      0 and 1              1 to 4
//
// Quantized inputs span their type, and strings are numerals. Fails if an input's type does not say
// enough. Leaves the graph as it was.
absl::StatusOr<std::vector<Tensor>> SeededInputs(Graph& graph, RegionId entry, int seed,
                                                 const Sizes& sizes, const GivenInputs& given = {});

// Returns a tensor of elements from `usual`, which is moved and narrowed as little as it takes to
// lie within `bounds`. The upper end of `bounds` counts, and that of `usual` does not.
Tensor SeededTensor(DType dtype, Shape shape, std::string_view seed, Range usual, Range bounds);

inline constexpr int64_t kMaxSeededElements = int64_t{1} << 26;

}  // namespace graft
