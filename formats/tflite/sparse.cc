// Some axes are split into blocks, and all are then walked in a given order, one level each. A
// dense level has every index; a compressed one lists those that each place of the level above has.
#include "formats/tflite/sparse.h"

#include <algorithm>
#include <numeric>

#include "formats/tflite/tensors.h"

namespace graft::tflite {
namespace {

// The slots of SparsityParameters and of DimensionMetadata.
enum : uint8_t { kOrder, kBlockMap, kLevels };
enum : uint8_t { kFormat, kDenseSize, kSegmentsTag, kSegments, kIndicesTag, kIndices };

absl::Status Damaged() { return Invalid("the sparsity parameters do not fit the tensor"); }

struct Axis {
  int64_t extent;
  int64_t step;  // Between its indices, in elements of the dense tensor.
};

// The tensor's own axes, counted in blocks, and then the axes within a block.
absl::StatusOr<std::vector<Axis>> AxesOf(const Record& sparsity, const Shape& shape) {
  const std::vector<int> order = sparsity.numbers(kOrder);
  const std::vector<int> blocked = sparsity.numbers(kBlockMap);
  std::vector<int> all(shape.size() + blocked.size());
  std::iota(all.begin(), all.end(), 0);
  if (!std::ranges::is_permutation(order, all) || sparsity.tables(kLevels).size() != all.size())
    return Damaged();
  std::vector<Axis> axes(shape.size());
  for (int64_t i = std::ssize(shape), step = 1; i-- > 0; step *= shape[i])
    axes[i] = {shape[i], step};
  for (const int axis : blocked) {
    const auto level = std::ranges::find(order, std::ssize(axes)) - order.begin();
    const int64_t size = sparsity.tables(kLevels)[level].number(kDenseSize);
    if (axis < 0 || axis >= std::ssize(shape) || size <= 0 || axes[axis].extent % size != 0)
      return Damaged();
    const Axis whole = axes[axis];
    axes[axis] = {whole.extent / size, whole.step * size};
    axes.push_back({size, whole.step});
  }
  return axes;
}

// A union of vectors of three widths.
std::vector<int> IndexVector(const Record& level, int slot) {
  const auto widened = [](const auto& items) {
    return std::vector<int>(items.begin(), items.end());
  };
  const Record& table = level.table(slot);
  if (table[0].type == kShorts) return widened(table.numbers<uint16_t>(0));
  return table[0].type == kBytes ? widened(table.numbers<uint8_t>(0)) : table.numbers(0);
}

// From where each place of the level above starts in the dense tensor, the same for `level`.
absl::StatusOr<Shape> Descend(const Shape& above, const Record& level, Axis axis, int64_t most) {
  Shape starts;
  if (level.number(kFormat) == 0) {
    if (std::ssize(above) > most / axis.extent) return Damaged();
    for (const int64_t start : above) {
      for (int64_t i = 0; i < axis.extent; ++i) starts.push_back(start + i * axis.step);
    }
    return starts;
  }
  const std::vector<int> segments = IndexVector(level, kSegments);
  const std::vector<int> indices = IndexVector(level, kIndices);
  if (level.number(kFormat) != 1 || segments.size() != above.size() + 1 || segments[0] != 0 ||
      !std::ranges::is_sorted(segments) || segments.back() > std::ssize(indices)) {
    return Damaged();
  }
  for (size_t place = 0; place < above.size(); ++place) {
    for (int at = segments[place]; at < segments[place + 1]; ++at) {
      if (indices[at] < 0 || indices[at] >= axis.extent) return Damaged();
      starts.push_back(above[place] + indices[at] * axis.step);
    }
  }
  return starts;
}

}  // namespace

absl::StatusOr<Tensor> ReadSparse(const Record& entry, DType dtype, std::string_view data,
                                  Budget& budget) {
  const Shape shape = ExampleShape(entry);
  const int64_t count = ElementCount(shape).value_or(0);
  const int64_t width = BitWidth(dtype) / 8;
  if (count == 0 || width == 0) return Unsupported("the sparse tensor has no whole bytes");
  const Record& sparsity = entry.table(tensor::kSparsity);
  const std::vector<int> order = sparsity.numbers(kOrder);
  constexpr size_t kMaxLevels = 32;
  if (order.size() > kMaxLevels) return Damaged();
  if (!budget.Spend(count * width, count)) return absl::ResourceExhaustedError(kOverBudget);
  GRAFT_ASSIGN(const std::vector<Axis> axes, AxesOf(sparsity, shape));

  Shape starts = {0};
  for (size_t level = 0; level < order.size(); ++level) {
    GRAFT_ASSIGN(starts,
                 Descend(starts, sparsity.tables(kLevels)[level], axes[order[level]], count));
  }
  if (std::ssize(data) < std::ssize(starts) * width) return Damaged();
  Tensor dense = Tensor::Zeros(dtype, shape);
  for (int64_t i = 0; i < std::ssize(starts); ++i)
    std::memcpy(dense.mutable_data<char>() + starts[i] * width, data.data() + i * width, width);
  return dense;
}

}  // namespace graft::tflite
