// The formulas of the operators that cut tensors, join them or pad them.
#include "tools/prove/sizes/formulas.h"

namespace graft::prove::sizes {
namespace {

using Blocks = std::vector<Block>;

// No axis is so long, here as in the kernels.
constexpr Number kBeyondAnyAxis = 0x1p60L;

// Returns the block with each index along an axis replaced by `source` of it.
Block Picked(Sketch& sketch, const Block& x, Sizes shape,
             std::function<Element(int axis, Element at)> source) {
  return {.shape = std::move(shape), .at = [&sketch, &x, source = std::move(source)](Sizes index) {
            for (int i = 0; i < x.rank(); ++i)
              index[i] = source(i, {&sketch.terms, index[i]}).value;
            return sketch.At(x, index);
          }};
}

// Returns how many elements a slice takes from a stretch of that length. A stride that is an
// unknown would make that non-linear, so only what bounds it is stated.
Element Taken(Sketch& sketch, Element length, Element stride) {
  if (stride.constant()) return Floor((length + stride - 1) / stride);
  const Element fewer = {
      &sketch.terms, sketch.terms.Function("taken", {{length.value, stride.value}}, DType::kU64)};
  const Element takes_all = (stride < 2) | (length < 2);
  sketch.Assume((takes_all | ((fewer.Of(0) < fewer) & (fewer < length))).value);
  return Where(takes_all, length, fewer);
}

Element Stepped(Element at, Element step) {
  if (step.constant()) return at * step;
  const Element far = at.With(at.terms->Function("times", {{at.value, step.value}}, DType::kF64));
  return Where(Equal(step, step.Of(1)) | (at < 1), at, far);
}

}  // namespace

std::vector<std::string_view> ModesOf(const OpDef& op) {
  if (FormulaOf(op) == Pad) return {"constant", "edge", "reflect", "wrap"};
  if (FormulaOf(op) == MirrorPad) return {"REFLECT", "SYMMETRIC"};
  return {};
}

Blocks Slice(Use& use) {
  Sketch& sketch = use.sketch;
  const Block& x = use.in(0);
  const auto of = [&sketch](Term term) { return Element{&sketch.terms, term}; };
  const Sizes starts = use.Integers("starts");
  const Sizes ends = use.Integers("ends");
  const Sizes steps = use.Integers("steps");
  const std::optional<Shape> axes = use.Axes("axes", x.rank());
  if (!axes || std::set{axes->size(), starts.size(), ends.size(), steps.size()}.size() > 1)
    return {};
  Sizes shape = x.shape;
  std::map<int, std::pair<Element, Element>> cuts;  // The first index and the step, by axis.
  for (size_t i = 0; i < axes->size(); ++i) {
    const int axis = static_cast<int>((*axes)[i]);
    const Element size = of(x.shape[axis]);
    const Element step = of(sketch.Simplified(steps[i]));
    const Element end = of(ends[i]);
    if (step.constant() == 0) return {};
    sketch.Assume((size < kBeyondAnyAxis).value);
    const Element is_backwards = step < 0;
    const Element zero = size.Of(0);
    const auto clamped = [&](Element at, Element low, Element high) {
      return Where(at < 0, Max(at + size, low), Min(at, high));
    };
    const Element first = clamped(of(starts[i]), zero, Where(is_backwards, size - 1, size));
    const Element forwards = clamped(end, zero, size) - first;
    const Element backwards = Min(first - clamped(end, size.Of(-1), size - 1), size);
    const Element is_disputed = Equal(end, end.Of(INT32_MAX)) | Equal(end, end.Of(INT64_MAX));
    use.Forbid(Equal(step, zero) | (is_backwards & is_disputed & (zero < size)));
    shape[axis] =
        Taken(sketch, Max(Where(is_backwards, backwards, forwards), zero), Abs(step)).value;
    cuts.emplace(axis, std::pair(first, step));
  }
  return {Picked(sketch, x, shape, [cuts](int axis, Element at) {
    const auto cut = cuts.find(axis);
    return cut == cuts.end() ? at : cut->second.first + Stepped(at, cut->second.second);
  })};
}

Blocks Split(Use& use) {
  Sketch& sketch = use.sketch;
  const Block& x = use.in(0);
  const int count = use.step.num_outputs;
  const std::optional<Shape> axes = use.Axes("axis", x.rank());
  if (!axes || (use.has("split") && use.has("num_outputs"))) return {};
  const int64_t axis = axes->front();
  const Element size = {&sketch.terms, x.shape[axis]};
  if (use.has("num_outputs"))
    use.Need(sketch.Equal(use.Integers("num_outputs"), {sketch.Of(count)}));
  const Element even = -Floor(-size / count);
  Sizes parts = use.has("split") ? use.Integers("split") : Sizes(count, even.value);
  if (parts.size() != count) return {};
  // From opset 18 the last part may be the smaller.
  if (!use.has("split") && use.step.version >= 18) parts.back() = (size - even * (count - 1)).value;
  Blocks results;
  Element start = size.Of(0);
  for (const Term part : parts) {
    use.Forbid(size.With(part) < 0);
    Sizes shape = x.shape;
    shape[axis] = part;
    results.push_back(Picked(sketch, x, shape, [axis, start](int along, Element at) {
      return along == axis ? start + at : at;
    }));
    start = start + size.With(part);
  }
  use.Need(Equal(start, size).value);
  return results;
}

Blocks Concat(Use& use) {
  Sketch& sketch = use.sketch;
  Terms& terms = sketch.terms;
  const std::optional<Shape> axes = use.Axes("axis", use.in(0).rank());
  if (!axes) return {};
  if (use.step.operands.size() == 1) return {use.in(0)};
  const int64_t axis = axes->front();
  Block result = {.shape = use.in(0).shape};
  result.shape[axis] = sketch.Of(0);
  std::vector<std::pair<const Block*, Term>> parts;  // Each with the index at which it starts.
  for (int i = 0; i < std::ssize(use.step.operands); ++i) {
    const Block& part = use.in(i);
    if (part.rank() != result.rank()) return {};
    parts.emplace_back(&part, std::exchange(result.shape[axis], part.shape[axis]));
    use.Need(sketch.Equal(result.shape, part.shape));
    result.shape[axis] = terms.Add(parts.back().second, part.shape[axis]);
  }
  result.at = [&sketch, &terms, parts, axis](const Sizes& index) {
    Term element = sketch.At(*parts[0].first, index);
    for (const auto& [part, start] : std::span(parts).subspan(1)) {
      Sizes own = index;
      own[axis] = terms.Subtract(index[axis], start);
      element = terms.Choice(terms.Less(index[axis], start), element, sketch.At(*part, own));
    }
    return element;
  };
  return {result};
}

Blocks Pad(Use& use) {
  Sketch& sketch = use.sketch;
  const Block& x = use.in(0);
  const auto of = [&sketch](Term term) { return Element{&sketch.terms, term}; };
  const Sizes pads = use.Integers("pads");
  const std::optional<Shape> axes = use.Axes("axes", x.rank());
  const Datum spelled = use.arg("mode");
  if (!spelled.Is(Datum::Kind::kString))
    return sketch.GiveUp("a Pad's mode is not known"), Blocks();
  const std::string mode(spelled.text());
  const Block* fill = use.has("constant_value") ? &use.in(2) : nullptr;
  if (!axes || pads.size() != 2 * axes->size() ||
      std::ranges::count(ModesOf(*use.step.op), mode) == 0)
    return {};
  if (fill != nullptr) use.Need(sketch.Equal(fill->shape, Sizes(fill->rank(), sketch.Of(1))));
  Sizes shape = x.shape;
  Sizes befores(x.rank(), sketch.Of(0));
  for (size_t i = 0; i < axes->size(); ++i) {
    const Element size = of(x.shape[(*axes)[i]]);
    const Element before = of(befores[(*axes)[i]] = pads[i]);
    const Element after = of(pads[axes->size() + i]);
    shape[(*axes)[i]] = (size + before + after).value;
    // Runtimes disagree on the rest.
    const Element room = size - (mode == "reflect" ? 1 : 0);
    const Element lacks_room =
        mode == "edge" ? of(Terms::kFalse) : (room < before) | (room < after);
    const Element cannot_copy = (before < 0) | (after < 0) | (size < 1) | lacks_room;
    use.Forbid((before < -size) | (after < -size) | (before + after < -size));
    if (mode != "constant") use.Forbid(cannot_copy & ((-before < 0) | (-after < 0)));
  }
  const auto source = [&x, befores, mode, of](int axis, Element at) {
    const Element size = of(x.shape[axis]);
    at = at - of(befores[axis]);
    if (mode == "constant") return at;
    if (mode == "wrap") return Where(at < 0, at + size, Where(at < size, at, at - size));
    if (mode == "reflect") return Where(at < 0, -at, Where(at < size, at, (size - 1) * 2 - at));
    return Where(at < 0, at.Of(0), Where(at < size, at, size - 1));
  };
  Block result = Picked(sketch, x, shape, source);
  if (mode != "constant") return {result};
  result.at = [&sketch, &x, fill, source, of, inner = result.at](const Sizes& index) {
    Element is_inside = of(Terms::kTrue);
    for (int i = 0; i < x.rank(); ++i) {
      const Element at = source(i, of(index[i]));
      is_inside = is_inside & (!(at < 0)) & (at < of(x.shape[i]));
    }
    const Term outside = fill != nullptr ? sketch.InOrder(*fill, sketch.Of(0)) : sketch.Of(0);
    return sketch.terms.Choice(is_inside.value, *inner(index), outside);
  };
  return {result};
}

Blocks MirrorPad(Use& use) {
  Sketch& sketch = use.sketch;
  const Block& x = use.in(0);
  const auto of = [&sketch](Term term) { return Element{&sketch.terms, term}; };
  const Sizes pads = use.Integers("paddings");
  const Datum mode = use.arg("mode");
  if (sketch.IsOpaque(mode)) sketch.GiveUp("a MirrorPad's mode is not known");
  if (use.in(1).shape != Sizes{sketch.Of(x.rank()), sketch.Of(2)} || sketch.has_ended() ||
      std::ranges::count(ModesOf(*use.step.op), mode.text()) == 0)
    return {};
  const int skipped = mode.text() == "REFLECT" ? 1 : 0;  // The edge itself.
  Sizes shape = x.shape;
  for (size_t i = 0; i < pads.size(); ++i) {
    use.Forbid((of(pads[i]) < 0) | (of(x.shape[i / 2]) - skipped < of(pads[i])));
    shape[i / 2] = sketch.terms.Add(shape[i / 2], pads[i]);
  }
  return {Picked(sketch, x, shape, [&x, pads, skipped, of](size_t axis, Element at) {
    const Element size = of(x.shape[axis]);
    at = at - of(pads[2 * axis]);
    return Where(at < 0, -at + (skipped - 1), Where(at < size, at, size * 2 - (1 + skipped) - at));
  })};
}

}  // namespace graft::prove::sizes
