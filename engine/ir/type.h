// What is known about a value before the model runs.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "engine/ir/dim.h"
#include "engine/ir/dtype.h"

namespace graft {

// The stored integer q stands for (q - zero_point) * scale. With several scales, one for each
// index along `axis`.
struct Quantization {
  std::vector<double> scales;
  std::vector<int64_t> zero_points;
  int64_t axis = 0;

  bool operator==(const Quantization&) const = default;
};

struct Type {
  DType dtype = DType::kUnknown;
  std::optional<Dims> shape;  // Absent if the rank is unknown.
  // The elements of a small integer tensor that is not a constant, such as a Shape's result.
  std::optional<Dims> elements;
  std::optional<Quantization> quantization;
  std::string opaque;  // With DType::kOther: the type as its format stores it.
  // These two are what inference knows of a sequence. `items` has a type for each item, or one
  // that holds for all of them, or none.
  Dim length;
  std::vector<Type> items;

  bool has_rank() const { return shape.has_value(); }
  int rank() const { return static_cast<int>(shape->size()); }

  // Whether the two are written the same.
  bool operator==(const Type&) const = default;
  uint64_t Hash() const;

  // Returns "f32[batch, 3]", for messages.
  std::string ToString() const;
};

// Returns `type` without what holds only within one run, such as the symbols that inference made
// up.
Type Storable(Type type);

// Returns whether no value can have both types.
bool ProvablyDiffer(const Type& a, const Type& b);

// Bounds on every element of a value, other than NaN.
struct Range {
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
};

}  // namespace graft
