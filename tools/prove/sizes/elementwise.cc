// The formulas of the operators that broadcast, repeat or reduce.
#include "tools/prove/sizes/formulas.h"

namespace graft::prove::sizes {
namespace {

using Blocks = std::vector<Block>;

bool IsIdle(const Use& use) {
  const OpDef& op = *use.step.op;
  const bool only_widens = op.name == "Cast" && use.in(0).is_listed && IsSigned(use.in(0).dtype) &&
                           use.arg("to") == Datum::Of(DType::kI64);
  return &op == op.dialect->identity || only_widens ||
         (op.is_variadic() && use.step.operands.size() == 1);
}

// Returns a function of all the elements that `index` meets as it runs along `axes`. Their order is
// that of their sizes, so that it is the same before and after a Transpose.
Term OverAxes(Sketch& sketch, const std::string& function, const Block& x, Sizes index, Shape axes,
              Sizes arguments) {
  Terms& terms = sketch.terms;
  std::ranges::stable_sort(axes, {}, [&](int64_t a) { return sketch.Simplified(x.shape[a]); });
  Term is_inside = Terms::kTrue;
  for (const int64_t axis : axes) {
    arguments.push_back(x.shape[axis]);
    index[axis] = terms.Unknown(-++sketch.bound_variables, DType::kU64);
    is_inside = terms.And(is_inside, terms.Less(index[axis], x.shape[axis]));
  }
  arguments.push_back(terms.Choice(is_inside, sketch.At(x, index), sketch.Of(0)));
  sketch.bound_variables -= static_cast<int>(axes.size());
  return terms.Function(function, arguments, DType::kF64);
}

}  // namespace

Sizes Broadcast(Sketch& sketch, const Sizes& a, const Sizes& b, Term& needs) {
  if (a.size() < b.size()) return Broadcast(sketch, b, a, needs);
  Terms& terms = sketch.terms;
  const Term one = sketch.Of(1);
  Sizes shape = a;
  for (size_t i = 0; i < b.size(); ++i) {
    Term& size = shape[a.size() - b.size() + i];
    const auto [low, high] = std::minmax({size, b[i]});
    const Term low_repeats = terms.Equal(low, one);
    needs = terms.And(
        needs, terms.Or(terms.Equal(low, high), terms.Or(low_repeats, terms.Equal(high, one))));
    size = terms.Choice(low_repeats, high, low);
  }
  return shape;
}

Block Stretched(Sketch& sketch, const Block& block, const Sizes& shape) {
  const auto is_kept = [&sketch, &block, shape](int axis) {
    return sketch.Simplified(block.shape[axis]) ==
           sketch.Simplified(shape[shape.size() - block.rank() + axis]);
  };
  Block result = {block.dtype, shape};
  result.at = [&sketch, &block, is_kept](const Sizes& index) {
    Sizes own(index.end() - block.rank(), index.end());
    for (int i = 0; i < block.rank(); ++i) {
      const Term repeats = sketch.terms.Equal(block.shape[i], sketch.Of(1));
      if (!is_kept(i)) own[i] = sketch.terms.Choice(repeats, sketch.Of(0), own[i]);
    }
    return sketch.At(block, own);
  };
  result.in_order = [&sketch, &block, shape, is_kept](Term offset) -> std::optional<Term> {
    const std::vector<int> axes = sketch.LongAxes(block.shape);
    if (axes.empty()) return sketch.InOrder(block, sketch.Of(0));
    if (axes.size() != sketch.LongAxes(shape).size() || !std::ranges::all_of(axes, is_kept))
      return std::nullopt;
    return sketch.InOrder(block, offset);
  };
  return result;
}

Block Mapped(Sketch& sketch, const Block& block, const std::string& function) {
  const auto of = [&sketch, function](Term x) {
    return sketch.terms.Function(function, {&x, 1}, DType::kF64);
  };
  return {block.dtype, block.shape,
          [&sketch, &block, of](const Sizes& index) { return of(sketch.At(block, index)); },
          [&sketch, &block, of](Term offset) { return of(sketch.InOrder(block, offset)); }};
}

Blocks Elementwise(Use& use) {
  Sketch& sketch = use.sketch;
  const OpDef& op = *use.step.op;
  if (IsIdle(use)) return {use.in(0)};
  std::string function = use.FunctionName();
  for (const Datum& param : use.step.params) Append(function, ',', param.Hash());
  Sizes shape;
  std::vector<const Block*> operands;
  for (int i = 0; i < std::ssize(use.step.operands); ++i) {
    if (use.step.operands[i].is_none()) continue;
    Append(function, ';', i);
    if (op.OperandAt(i)->kind == ArgKind::kNumber && use.in(i).rank() > 0) return {};
    shape = Broadcast(sketch, shape, operands.emplace_back(&use.in(i))->shape, use.needs);
  }
  if (op.name == "PRelu") use.Need(sketch.Equal(std::exchange(shape, use.in(0).shape), shape));
  if (use.needs == Terms::kFalse) return {};
  for (const Block*& operand : operands)
    operand = &sketch[sketch.Add(Stretched(sketch, *operand, shape))];
  const bool commutes = op.commutative;
  const auto apply = [&sketch, operands, function, commutes](auto read) {
    Sizes elements;
    for (const Block* operand : operands) elements.push_back(read(*operand));
    // The sum and the larger tell a pair apart from every other but itself in reverse.
    if (commutes && elements.size() == 2)
      elements = {sketch.terms.Add(elements), sketch.terms.Max(elements)};
    return sketch.terms.Function(function, elements, DType::kF64);
  };
  return {{.shape = shape,
           .at =
               [&sketch, apply](const Sizes& index) {
                 return apply([&](const Block& operand) { return sketch.At(operand, index); });
               },
           .in_order =
               [&sketch, apply](Term offset) {
                 return apply(
                     [&](const Block& operand) { return sketch.InOrder(operand, offset); });
               }}};
}

Blocks Expand(Use& use) {
  Sketch& sketch = use.sketch;
  const Sizes wanted = use.Integers("shape");
  for (const Term size : wanted) use.Need(sketch.terms.Not(sketch.terms.Less(size, sketch.Of(0))));
  return {Stretched(sketch, use.in(0), Broadcast(sketch, use.in(0).shape, wanted, use.needs))};
}

Blocks Tile(Use& use) {
  Sketch& sketch = use.sketch;
  Terms& terms = sketch.terms;
  const Block& x = use.in(0);
  const Sizes repeats = use.Integers("repeats");
  if (repeats.size() != x.rank()) return {};
  Block result;
  for (int i = 0; i < x.rank(); ++i) {
    use.Need(terms.Not(terms.Less(repeats[i], sketch.Of(0))));
    result.shape.push_back(terms.Multiply(x.shape[i], repeats[i]));
  }
  result.at = [&sketch, &terms, &x](Sizes index) {
    for (int i = 0; i < x.rank(); ++i) {
      const Term later = terms.Function("remainder", {{index[i], x.shape[i]}}, DType::kU64);
      index[i] = terms.Choice(terms.Less(index[i], x.shape[i]), index[i], later);
    }
    return sketch.At(x, index);
  };
  return {result};
}

Blocks Reduce(Use& use) {
  Sketch& sketch = use.sketch;
  const Block& x = use.in(0);
  const std::optional<Shape> axes = use.Axes("axes", x.rank());
  if (!axes) return {};
  const bool keeps = use.Flag("keepdims");
  Block result;
  std::vector<int> sources;  // For each axis of the result, that of the operand.
  for (int i = 0; i < x.rank(); ++i) {
    const bool is_reduced = std::ranges::count(*axes, i) > 0;
    if (is_reduced && !keeps) continue;
    sources.push_back(i);
    result.shape.push_back(is_reduced ? sketch.Of(1) : x.shape[i]);
  }
  result.at = [&sketch, &x, axes, sources, function = use.FunctionName()](const Sizes& index) {
    Sizes own(x.rank());
    for (size_t i = 0; i < sources.size(); ++i) own[sources[i]] = index[i];
    return OverAxes(sketch, function, x, own, *axes, {});
  };
  return {result};
}

Blocks AlongAxis(Use& use) {
  Sketch& sketch = use.sketch;
  const Block& x = use.in(0);
  const std::optional<Shape> axes = use.Axes("axis", x.rank());
  if (!axes) return {};
  return {{.shape = x.shape,
           .at = [&sketch, &x, axes, function = use.FunctionName()](const Sizes& index) {
             return OverAxes(sketch, function, x, index, *axes, {index[axes->front()]});
           }}};
}

}  // namespace graft::prove::sizes
