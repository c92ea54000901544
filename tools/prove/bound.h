// The words for the parts of a bound.
#pragma once

#include <span>
#include <string>

#include "tools/prove/cases/box.h"
#include "tools/prove/sizes/extent.h"

namespace graft::prove {

// What the forms of a box had, so that its description need not name ranges that did not matter.
struct Seen {
  bool integers = false;
  bool repeats = false;
};

// `sizes` says which shapes the box has, or stands for.
std::string Describe(std::string_view sizes, const Box& box, const Seen& seen);

// Returns "ranks up to 2 and sizes 0 to 3".
std::string DescribeShapes(const Box& box);

// `has_lists` and `has_axes` tell whether those limits of the extent mattered.
std::string DescribeUnknownSizes(const sizes::Extent& extent, std::span<const int> versions,
                                 bool has_lists, bool has_axes);

std::string DescribeVariations(size_t bases, std::span<const int64_t> sizes,
                               std::span<const int64_t> numbers);

std::string DescribePassing(const std::vector<int64_t>& sizes, const std::vector<int64_t>& numbers);

// Returns "-1 to 3, 7 or 9" of sorted numbers.
std::string Ranges(std::span<const int64_t> numbers);

}  // namespace graft::prove
