// A case of a proof: a graph with fixed shapes and parameters, whose numbers are unknowns.
#pragma once

#include <string>
#include <vector>

#include "tools/verify/sample.h"

namespace graft::prove {

// No tensor of a case has more elements.
inline constexpr int64_t kMaxElements = 4096;

struct Form : verify::Case {
  // By value: whether the elements of an input or a constant are unknowns. Such a constant is
  // filled with a tag of its own (see Context), and a float parameter that is an unknown is a tag
  // too.
  std::vector<bool> is_free;
  std::vector<double> tags;  // Those that are in use.

  bool IsLeaf(int value) const { return sample.values[value].kind != ValueKind::kResult; }
  // These three look at the leaves.
  int64_t Elements() const;
  int64_t LargestLeaf() const;
  bool HasEmptyLeaf() const;
  bool IsTag(const Datum& param) const;
  // Returns the next of `all`, or nothing if they have run out.
  std::optional<double> TakeTag(std::span<const double> all);
  // Gives a leaf another type. One that is not free keeps its first element, in every place.
  void Retype(int value, DType dtype, const Shape& shape);
  // Returns, by value, whether a shape, an index or the like is computed from its elements.
  std::vector<bool> StructuralValues() const;

  // Returns text that is the same for two forms with the same nodes on the same kinds of leaves.
  std::string Structure() const;
  // Returns text that is the same for two forms that are the same.
  std::string Identity() const;
  // Returns the graph in one line, with `?` for unknowns.
  std::string ToString() const;
};

}  // namespace graft::prove
