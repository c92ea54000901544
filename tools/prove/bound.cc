#include "tools/prove/bound.h"

#include "tools/prove/cases/domains.h"

namespace graft::prove {

std::string Ranges(std::span<const int64_t> numbers) {
  std::vector<std::string> runs;
  for (size_t i = 0; i < numbers.size(); ++i) {
    const int64_t first = numbers[i];
    while (i + 1 < numbers.size() && numbers[i + 1] - 1 == numbers[i]) ++i;
    runs.push_back(first == numbers[i] ? Cat(first) : Cat(first, " to ", numbers[i]));
  }
  return Join(runs);
}

std::string DescribeShapes(const Box& box) {
  return Cat("every shape of rank up to ", box.max_rank, " with sizes ", Ranges(box.sizes));
}

std::string Describe(std::string_view sizes, const Box& box, const Seen& seen) {
  std::vector<std::string> limits = {box.types == kNumericTypes
                                         ? "all element types"
                                         : Join(TypesIn(box.types), " and ", DTypeName)};
  const std::vector<int64_t> versions(box.versions.begin(), box.versions.end());
  if (!versions.empty())
    limits.push_back(Cat(versions.size() > 1 ? "opsets " : "opset ", Ranges(versions)));
  if (seen.integers) limits.push_back(Cat("integers ", Ranges(box.numbers)));
  if (seen.repeats) limits.push_back(Cat("up to ", box.repeats, " repeats"));
  return Cat(sizes, " (", Join(limits), ')');
}

std::string DescribeUnknownSizes(const sizes::Extent& extent, std::span<const int> versions,
                                 bool has_lists, bool has_axes) {
  using sizes::Extent;
  std::vector<std::string> limits = {std::string(DTypeName(extent.dtype))};
  if (!versions.empty()) limits.push_back(Cat("opset ", versions[0]));
  if (has_lists) {
    limits.push_back(
        Cat("lists of up to ", Extent::kMostItems, " and chains of up to ", Extent::kMostLinks));
  }
  if (has_axes && extent.max_rank > Extent::kRankOfAllOrders)
    limits.push_back(Cat("axes in rising order above rank ", Extent::kRankOfAllOrders));
  return Cat("every size and integer at each rank up to ", extent.max_rank, " (", Join(limits),
             ')');
}

std::string DescribePassing(const std::vector<int64_t>& sizes,
                            const std::vector<int64_t>& numbers) {
  return Cat("past its literals, on small graphs (",
             sizes.empty() ? "" : Cat("sizes ", Ranges(sizes), "; "), "integers ", Ranges(numbers),
             ')');
}

std::string DescribeVariations(size_t bases, std::span<const int64_t> sizes,
                               std::span<const int64_t> numbers) {
  return Cat("every single change to ", Plural(bases, "base graph"), " (sizes ", Ranges(sizes),
             numbers.empty() ? "" : Cat("; integers ", Ranges(numbers)), ')');
}

}  // namespace graft::prove
