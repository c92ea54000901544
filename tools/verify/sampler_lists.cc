// Lists of integers. A declaration does not say what one is for, so each use is tried: axes,
// permutations, amounts, sizes, bounds.
#include <numeric>

#include "tools/verify/sampler.h"

namespace graft::verify {
namespace {

enum Use : uint8_t {
  kPermutation,
  kAmounts,
  kCounts,
  kNearDefault,
  kRegrouping,
  kLarger,
  kBounds,
  kParts,
  kEarlier,
  kInverse,
  kSpelled,
};

Shape Inverse(const Shape& list) {
  Shape inverse(list.size());
  std::iota(inverse.begin(), inverse.end(), 0);
  std::ranges::stable_sort(inverse, {}, [&](int64_t i) { return list[i]; });
  return inverse;
}

}  // namespace

int64_t Sampler::DrawAmount(Key key) {
  const int amount = choices_.Pick(key, {5, 4, 2, 0.6, 0.4});
  return amount == 4 ? -1 : amount;
}

int64_t Sampler::DrawLength(Key key, const Node& node) {
  const int64_t rank = std::ssize(AnchorShape(node));
  const bool follows = lists_.size() > first_own_list_;
  const int64_t last = follows ? std::ssize(lists_.back()) : 0;
  const int64_t lengths[] = {last, rank, 1, 2, 2 * rank, rank - 2, 2 * rank - 4};
  const double spatial = rank > 2 ? 1.5 : 0;
  return lengths[choices_.Pick(key, {follows ? 6.0 : 0, 3, 1.5, 1.5, 2, spatial, spatial / 3})];
}

Shape Sampler::DrawPermutation(Key key, int64_t count) {
  Shape order(count);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t i = 0; i + 1 < count; ++i)
    std::swap(order[i], order[i + choices_.Below(key / i, count - i)]);
  return order;
}

Shape Sampler::DrawAxes(Key key, const Node& node, int64_t rank) {
  const bool follows = lists_.size() > first_own_list_;
  const int64_t last = follows ? std::ssize(lists_.back()) : 0;
  const int64_t counts[] = {last, 1, 2, 3, rank, last / 2, 0};
  const int64_t count = counts[choices_.Pick(
      key / "count", {follows ? 6.0 : 0, 4, 3, 1, rank < 0 ? 0 : 0.7, follows ? 3.0 : 0, 0.2})];
  // Where the axes are added, the rank that they count in grows with them.
  if (rank < 0) rank = std::ssize(AnchorShape(node)) + count;
  Shape axes = DrawPermutation(key, rank);
  axes.resize(std::min(count, rank));
  if (!choices_.Maybe(key / "unsorted", 0.3)) std::ranges::sort(axes);
  return axes;
}

// Another shape with as many elements, perhaps with the shorthands for "the rest" and "the same".
Shape Sampler::DrawRegrouping(Key key, const Shape& shape) {
  Shape sizes = shape;
  const int steps = choices_.Pick(key / "steps", {1, 3, 2, 1});
  for (int step = 0; step < steps; ++step) {
    const Key own = key / step;
    enum Edit : uint8_t { kMerge, kInsert, kSplit, kSwap };
    const double pairs = sizes.size() > 1 ? 1 : 0;
    const int edit = choices_.Pick(own, {3 * pairs, 2, sizes.empty() ? 0 : 1.0, pairs});
    const size_t places = sizes.size() + (edit == kInsert ? 1 : edit == kSplit ? 0 : -1);
    const auto at = sizes.begin() + choices_.Below(own / "at", places);
    if (edit == kMerge) {
      at[1] *= at[0];
      sizes.erase(at);
    } else if (edit == kSwap) {
      std::swap(at[0], at[1]);
    } else if (edit == kInsert) {
      sizes.insert(at, 1);
    } else {
      const int64_t factor = *at % 2 == 0 ? 2 : *at % 3 == 0 ? 3 : 1;
      *at /= factor;
      sizes.insert(at, factor);
    }
  }
  if (!sizes.empty() && choices_.Maybe(key / "rest", 0.3))
    sizes[choices_.Below(key / "rest at", sizes.size())] = -1;
  for (size_t i = 0; i < std::min(sizes.size(), shape.size()); ++i) {
    if (sizes[i] == shape[i] && choices_.Maybe(key / "same" / i, 0.15)) sizes[i] = 0;
  }
  return sizes;
}

Shape Sampler::DrawInts(Key key, const Node& node, int index, const ArgRequest& request) {
  const bool is_declared = index < node.op->args.size();
  const Shape anchor = AnchorShape(node);
  if (is_declared && node.op->args[index].axis_rank != nullptr) {
    if (!lists_.empty() && choices_.Maybe(key / "again", 0.15))
      return choices_.OneOf(key / "earlier", lists_);
    return DrawAxes(key / "axes", node, evaluator_.AxisRank(node, index).value_or(-1));
  }
  const std::optional<Shape> usual =
      is_declared ? evaluator_.Arg(node, index).ToInts() : std::nullopt;
  const double earlier = lists_.empty() ? 0 : 0.8;
  const int use = choices_.Pick(key, {3, 2, 2, usual ? 4.0 : 0, 2, 1, 2, anchor.empty() ? 0 : 0.7,
                                      earlier, earlier, summary_.lists.empty() ? 0 : 0.7});
  key = key / use;
  switch (use) {
    case kPermutation:
      return DrawPermutation(key, std::ssize(anchor));
    case kRegrouping:
      return DrawRegrouping(key, anchor);
    case kLarger:
      return DrawBroadcastShape(key, anchor, true);
    case kEarlier:
      return choices_.OneOf(key, lists_);
    case kInverse:
      return Inverse(choices_.OneOf(key, lists_));
    case kSpelled:
      return choices_.OneOf(key, summary_.lists);
    case kParts: {
      Shape parts = {choices_.OneOf(key / "axis", anchor)};
      for (int cuts = choices_.Pick(key / "cuts", {1, 4, 2}); cuts > 0 && parts[0] > 1; --cuts) {
        parts.push_back(1 + choices_.Below(key / cuts, std::min<int64_t>(parts[0] - 1, 8)));
        parts[0] -= parts.back();
      }
      return parts;
    }
    default:
      break;
  }
  Shape items = use == kNearDefault ? *usual : Shape(DrawLength(key / "length", node));
  for (size_t i = 0; i < items.size(); ++i) {
    const Key own = key / i;
    if (use == kNearDefault) {
      items[i] += choices_.Pick(own, {5, 4, 1});
    } else if (use == kAmounts) {
      items[i] = DrawAmount(own);
    } else if (use == kCounts) {
      items[i] = 1 + choices_.Pick(own, {5, 3, 2, 0.3});
    } else {
      items[i] = is_declared ? DrawItem(own, node, index, request).as_int() : DrawAmount(own);
    }
  }
  return items;
}

}  // namespace graft::verify
