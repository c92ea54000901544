#include "tools/prove/sizes/sketch.h"

#include <cmath>

#include "engine/base/text.h"

namespace graft::prove::sizes {

using Kind = Datum::Kind;

Datum Step::Stored(int arg) const {
  if (arg >= op->num_operands) return params[arg - op->num_operands];
  return arg < std::ssize(operands) ? operands[arg] : Datum();
}

void Sketch::Assume(Term truth) {
  if (!has_ended()) given_ = terms.And(given_, truth);
}

bool Sketch::Decide(Term truth) {
  if (truth == Terms::kTrue || truth == Terms::kFalse) return truth == Terms::kTrue;
  const Term if_true = terms.And(given_, truth);
  const Term if_false = terms.And(given_, terms.Not(truth));
  if (has_ended() || if_true == Terms::kFalse || if_false == Terms::kFalse)
    return if_false == Terms::kFalse;
  if (const std::optional<int64_t> settled = IntegerIn(truth)) return *settled != 0;
  const bool holds = choices.Choose(2) == 0;
  given_ = holds ? if_true : if_false;
  return holds;
}

void Sketch::GiveUp(std::string_view why) {
  if (!has_ended()) obstacle_ = why;
}

Term Sketch::Simplified(Term term) {
  if (simplified_for_ != given_) {
    simplified_for_ = given_;
    rounds_.clear();
    for (Term rest = given_;;) {
      Terms::Substitution round = terms.ConstantsIn(rest);
      if (round.empty()) break;
      const Term before = std::exchange(rest, terms.Substituted(rest, round));
      if (rest == before) break;
      rounds_.push_back(std::move(round));
    }
  }
  for (Terms::Substitution& round : rounds_) term = terms.Substituted(term, round);
  return term;
}

std::optional<int64_t> Sketch::IntegerIn(Term term) {
  std::optional<Number> value = terms.ValueOf(term);
  if (!value) value = terms.ValueOf(Simplified(term));
  if (!value || std::floor(*value) != *value || *value < INT64_MIN || *value > INT64_MAX)
    return std::nullopt;
  return static_cast<int64_t>(*value);
}

Term Sketch::Count(std::span<const Term> shape) {
  Term count = Of(1);
  for (const Term size : shape) count = terms.Multiply(count, size);
  return count;
}

Term Sketch::Equal(const Sizes& a, const Sizes& b) {
  if (a.size() != b.size()) return Terms::kFalse;
  Sizes each;
  for (size_t i = 0; i < a.size(); ++i) each.push_back(terms.Equal(a[i], b[i]));
  return terms.And(each);
}

Datum Sketch::Add(Symbol symbol) {
  symbols_.push_back(std::move(symbol));
  return Datum::Opaque(Cat(symbols_.size() - 1));
}

Datum Sketch::Shared(const Origin& origin, absl::FunctionRef<Symbol()> make) {
  if (const auto known = origins_.find(origin); known != origins_.end()) return known->second;
  Datum datum = Add(make());
  return origins_[origin] = std::move(datum);
}

Datum Sketch::Plain(Term value) {
  const std::optional<Number> number = terms.ValueOf(value);
  if (!number) return Shared({"plain", value.id, 0}, [value] { return Symbol{value}; });
  if (terms[value].is_truth) return Datum::Bool(value == Terms::kTrue);
  const std::optional<int64_t> integer = IntegerIn(value);
  return integer ? Datum::Int(*integer) : Datum::Float(static_cast<double>(*number));
}

const Symbol* Sketch::SymbolIn(const Datum& datum) const {
  if (!datum.Is(Kind::kOpaque)) return nullptr;
  size_t index = 0;
  std::from_chars(datum.text().begin(), datum.text().end(), index);
  return &symbols_[index];
}

bool Sketch::IsOpaque(const Datum& datum) const {
  return datum.Is(Kind::kOpaque) && SymbolIn(datum)->is_opaque;
}

std::optional<Symbol> Sketch::Scalar(const Datum& datum) {
  if (const Symbol* symbol = SymbolIn(datum))
    return symbol->is_opaque ? std::nullopt : std::optional(*symbol);
  if (datum.Is(Kind::kBool)) return Symbol{Terms::Truth(datum.is_true())};
  if (datum.Is(Kind::kInt)) return Symbol{Of(datum.as_int())};
  if (datum.Is(Kind::kFloat) && std::isfinite(datum.as_double()))
    return Symbol{Of(datum.as_double())};
  return std::nullopt;
}

ValueId Sketch::Add(Block block) {
  blocks_.push_back(std::move(block));
  return ValueId(blocks_.size() - 1);
}

NodeId Sketch::Add(Step step) {
  steps_.push_back(std::move(step));
  return NodeId(steps_.size() - 1);
}

ValueId Sketch::ValueIn(const Datum& datum) const {
  if (datum.Is(Kind::kNode)) return steps_[datum.node().index].outputs[0];
  return datum.Is(Kind::kValue) ? datum.value() : ValueId();
}

ValueId Sketch::AddLeaf(DType dtype, int rank, Term is_constant) {
  Block leaf = {.dtype = dtype, .is_constant = is_constant};
  for (int i = 0; i < rank; ++i) leaf.shape.push_back(Fresh(DType::kU64));
  leaf.at = [this, shape = leaf.shape, name = Cat("leaf", blocks_.size())](const Sizes& index) {
    Sizes along;
    for (const int axis : LongAxes(shape)) along.push_back(index[axis]);
    return terms.Function(name, along, DType::kF64);
  };
  return Add(std::move(leaf));
}

ValueId Sketch::AddListed(DType dtype, const Shape& shape, Sizes elements) {
  Block block = {.dtype = dtype, .is_constant = Terms::kTrue, .is_listed = true};
  for (const int64_t size : shape) block.shape.push_back(Of(size));
  block.in_order = [this, elements = std::move(elements)](Term offset) {
    if (const std::optional<int64_t> i = IntegerIn(offset); i && *i >= 0 && *i < elements.size())
      return elements[*i];
    Term element = elements.empty() ? Of(0) : elements[0];
    for (size_t i = 1; i < elements.size(); ++i)
      element = terms.Choice(terms.Equal(offset, Of(i)), elements[i], element);
    return element;
  };
  return Add(std::move(block));
}

Sizes Sketch::Listed(const Block& block) {
  Sizes elements(*IntegerIn(Count(block.shape)));
  for (size_t i = 0; i < elements.size(); ++i) elements[i] = InOrder(block, Of(i));
  return elements;
}

void Sketch::Spell(Block& block) {
  if (block.counts_in == 0) return;
  Sizes axes = Listed(block);
  for (Term& axis : axes) {
    if (choices.Choose(2) == 1) axis = terms.Subtract(axis, Of(block.counts_in));
  }
  block.counts_in = 0;
  block.in_order = (*this)[AddListed(block.dtype, {std::ssize(axes)}, axes)].in_order;
}

int Sketch::VersionOf(const OpDef& op) const {
  return facts.graph().VersionOf(*op.dialect, Graph::kMain);
}

std::vector<int> Sketch::LongAxes(const Sizes& shape) {
  std::vector<int> axes;
  for (int i = 0; i < std::ssize(shape); ++i) {
    if (!IsOne(shape[i])) axes.push_back(i);
  }
  return axes;
}

// Where sizes are unknowns, the way between an index and an offset is not linear. So it stays a
// function of which nothing is known.
Term Sketch::At(const Block& block, const Sizes& index) {
  if (const std::optional<Term> element = block.at ? block.at(index) : std::nullopt)
    return *element;
  Sizes arguments;
  Term offset = Of(0);
  bool is_linear = true;
  for (const int axis : LongAxes(block.shape)) {
    const Term size = Simplified(block.shape[axis]);
    is_linear &= arguments.empty() || terms.ValueOf(size);
    if (is_linear) offset = terms.Add(terms.Multiply(offset, size), index[axis]);
    arguments.insert(arguments.end(), {size, index[axis]});
  }
  return *block.in_order(is_linear ? offset : terms.Function("offset", arguments, DType::kU64));
}

Term Sketch::InOrder(const Block& block, Term offset) {
  if (const std::optional<Term> element = block.in_order ? block.in_order(offset) : std::nullopt)
    return *element;
  const std::vector<int> axes = LongAxes(block.shape);
  Sizes index(block.shape.size(), Of(0));
  for (size_t i = axes.size(); i-- > 1;) {
    const Term size = Simplified(block.shape[axes[i]]);
    if (IntegerIn(size) > 0) {
      const Term rows = terms.Floor(terms.Multiply(offset, terms.Reciprocal(size)));
      index[axes[i]] = terms.Subtract(offset, terms.Multiply(rows, size));
      offset = rows;
    } else {
      index[axes[i]] = terms.Function("remainder", {{offset, size}}, DType::kU64);
      offset = terms.Function("quotient", {{offset, size}}, DType::kU64);
    }
  }
  if (!axes.empty()) index[axes[0]] = offset;
  return *block.at(index);
}

}  // namespace graft::prove::sizes
