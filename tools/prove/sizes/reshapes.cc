// The formulas of the operators that give a tensor's elements another shape.
#include "tools/prove/sizes/formulas.h"

namespace graft::prove::sizes {
namespace {

using Blocks = std::vector<Block>;

Term CountOf(Sketch& sketch, const Block& x) {
  return x.first_count.value_or(sketch.Count(x.shape));
}

// The shape must have as many elements as the block.
Block Reshaped(Sketch& sketch, const Block& x, const Sizes& shape) {
  Block result = {.shape = shape, .first_count = CountOf(sketch, x)};
  result.in_order = [&sketch, &x](Term offset) { return sketch.InOrder(x, offset); };
  // Where only axes of size one come and go, an index can be passed on as it is.
  result.at = [&sketch, &x, shape](const Sizes& index) -> std::optional<Term> {
    const std::vector<int> from = sketch.LongAxes(x.shape);
    const std::vector<int> to = sketch.LongAxes(shape);
    if (from.size() != to.size()) return std::nullopt;
    Sizes own(x.rank(), sketch.Of(0));
    for (size_t i = 0; i < to.size(); ++i) {
      if (sketch.Simplified(x.shape[from[i]]) != sketch.Simplified(shape[to[i]]))
        return std::nullopt;
      own[from[i]] = index[to[i]];
    }
    return sketch.At(x, own);
  };
  return result;
}

// Returns the size that an entry of a new Reshape's shape is likely to stand for. The Reshape is
// then shown to give that.
std::optional<Term> LikelySize(Sketch& sketch, const Block& x, const Sizes& entries, size_t axis,
                               bool zero_copies) {
  const Term entry = entries[axis];
  if (entry == sketch.Of(0) && zero_copies && axis < x.shape.size()) return x.shape[axis];
  if (const auto meant = sketch.meant_sizes.find(entry); meant != sketch.meant_sizes.end())
    return meant->second;
  if (sketch.terms[entry].is_not_negative && sketch.terms[entry].kind != Terms::Kind::kChoice)
    return entry;
  if (entries.size() == 1) return sketch.Count(x.shape);
  if (sketch.expected && sketch.expected->size() == entries.size()) return (*sketch.expected)[axis];
  return entry == sketch.Of(-1) ? std::nullopt : std::optional(entry);
}

}  // namespace

Blocks Transpose(Use& use) {
  Sketch& sketch = use.sketch;
  const Block& x = use.in(0);
  const auto is_negative = [&](Term axis) { return sketch.IntegerIn(axis) < 0; };
  const std::optional<Shape> perm = use.Axes("perm", x.rank());
  if (!perm || perm->size() != x.rank() || std::ranges::any_of(use.Integers("perm"), is_negative))
    return {};
  Block result = {.first_count = x.first_count};
  for (const int64_t axis : *perm) result.shape.push_back(x.shape[axis]);
  result.at = [&sketch, &x, perm](const Sizes& index) {
    Sizes own(index.size());
    for (size_t i = 0; i < own.size(); ++i) own[(*perm)[i]] = index[i];
    return sketch.At(x, own);
  };
  result.in_order = [&sketch, &x, perm](Term offset) {
    Shape moved = *perm;
    std::erase_if(moved, [&](int64_t axis) { return sketch.IsOne(x.shape[axis]); });
    return std::ranges::is_sorted(moved) ? std::optional(sketch.InOrder(x, offset)) : std::nullopt;
  };
  return {result};
}

// The sizes of the result cannot be computed from the entries without a division. But at most one
// shape fits them, so it is enough to name one and to state that it fits.
Blocks Reshape(Use& use) {
  Sketch& sketch = use.sketch;
  Terms& terms = sketch.terms;
  const Block& x = use.in(0);
  if (use.in(1).rank() != 1) return {};
  const Sizes entries = use.Integers("shape");
  const bool zero_copies = !use.Flag("allowzero");
  const bool is_spelled_out = x.is_listed && std::ranges::all_of(entries, [&](Term entry) {
                                return terms.ValueOf(entry).has_value();
                              });
  Sizes shape;
  for (size_t i = 0; i < entries.size(); ++i) {
    const bool is_free = !use.step.is_new && !is_spelled_out && !(terms.ValueOf(entries[i]) > 0);
    const std::optional<Term> size =
        is_free ? sketch.Fresh(DType::kU64) : LikelySize(sketch, x, entries, i, zero_copies);
    if (!size) return sketch.GiveUp("the size that a -1 stands for cannot be told"), Blocks();
    if (is_free && !terms.ValueOf(entries[i])) sketch.meant_sizes[entries[i]] = *size;
    shape.push_back(*size);
  }
  const auto is = [&](Term term, Number number) { return terms.Equal(term, sketch.Of(number)); };
  for (size_t i = 0; i < shape.size(); ++i) {
    Sizes divides = {is(entries[i], -1)};
    for (size_t k = 0; k < shape.size() && divides[0] != Terms::kFalse; ++k) {
      if (k != i) divides.push_back(terms.Not(terms.Or(is(entries[k], -1), is(shape[k], 0))));
    }
    const Term copies = i < x.shape.size() ? terms.Equal(shape[i], x.shape[i]) : Terms::kFalse;
    const Term spells = terms.Choice(zero_copies ? is(entries[i], 0) : Terms::kFalse, copies,
                                     terms.Equal(entries[i], shape[i]));
    use.Need(terms.Not(terms.Less(shape[i], sketch.Of(0))));
    use.Need(terms.Or(spells, terms.And(divides)));
  }
  use.Need(terms.Equal(sketch.Count(shape), CountOf(sketch, x)));
  return {Reshaped(sketch, x, shape)};
}

Blocks Flatten(Use& use) {
  Sketch& sketch = use.sketch;
  const Block& x = use.in(0);
  const std::optional<Shape> axes = use.Integers("axis") == Sizes{sketch.Of(x.rank())}
                                        ? Shape{x.rank()}
                                        : use.Axes("axis", x.rank());
  if (!axes) return {};
  const std::span<const Term> sizes = x.shape;
  return {Reshaped(
      sketch, x,
      {sketch.Count(sizes.first(axes->front())), sketch.Count(sizes.subspan(axes->front()))})};
}

Blocks Squeeze(Use& use) {
  Sketch& sketch = use.sketch;
  const Block& x = use.in(0);
  const std::optional<Shape> axes = use.Axes("axes", x.rank());
  // Runtimes disagree on whether an empty list means the same as none.
  if (!axes || (use.has("axes") && !axes->empty() && sketch.Listed(use.in(1)).empty())) return {};
  Sizes shape;
  for (int i = 0; i < x.rank(); ++i) {
    if (std::ranges::count(*axes, i) == 0)
      shape.push_back(x.shape[i]);
    else
      use.Need(sketch.terms.Equal(x.shape[i], sketch.Of(1)));
  }
  Block result = Reshaped(sketch, x, shape);
  result.at = [&sketch, &x, sorted = std::set(axes->begin(), axes->end())](Sizes index) {
    for (const int64_t axis : sorted) index.insert(index.begin() + axis, sketch.Of(0));
    return sketch.At(x, index);
  };
  return {result};
}

Blocks Unsqueeze(Use& use) {
  const Block& x = use.in(0);
  std::optional<Shape> axes = use.Axes("axes", x.rank() + std::ssize(use.Integers("axes")));
  if (!axes) return {};
  std::ranges::sort(*axes);
  Sizes shape = x.shape;
  for (const int64_t axis : *axes) shape.insert(shape.begin() + axis, use.sketch.Of(1));
  return {Reshaped(use.sketch, x, shape)};
}

}  // namespace graft::prove::sizes
