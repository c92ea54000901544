#include "tools/prove/sizes/suspects.h"

#include <cmath>

#include "tools/prove/symbolic/array.h"

namespace graft::prove::sizes {
namespace {

using Kind = Datum::Kind;

class Instance {
 public:
  Instance(const Match& match, const Assignment& numbers)
      : sketch_(match.sketch), numbers_(numbers), tags_(match.tags), form_{{match.empty}} {}

  std::optional<Form> Of(std::span<const NodeId> nodes, ValueId root) {
    for (const NodeId node : nodes) {
      if (node == sketch_[root].producer) form_.root = static_cast<int>(form_.sample.nodes.size());
      AddNode(sketch_[node]);
    }
    for (const auto& [value, place] : places_) {
      if (!form_.IsLeaf(place) && !used_.contains(value)) form_.sample.outputs.push_back(place);
    }
    return is_whole_ ? std::optional(std::move(form_)) : std::nullopt;
  }

 private:
  Number ValueOf(Term term) {
    Terms& terms = sketch_.terms;
    Terms::Substitution values;
    for (const Term unknown : terms.UnknownsIn(term)) {
      const auto found = numbers_.find(unknown);
      const Number number = found != numbers_.end() ? found->second : 1;
      values[unknown] = terms[unknown].is_truth
                            ? Terms::Truth(found != numbers_.end() && number != 0)
                            : terms.Constant(number);
    }
    return terms.ValueOf(terms.Substituted(term, values)).value_or(1);
  }
  int64_t IntegerOf(Term term) {
    return static_cast<int64_t>(std::clamp<Number>(ValueOf(term), INT64_MIN, INT64_MAX));
  }

  Tensor TensorOf(const Block& block, DType dtype) {
    Shape shape;
    for (const Term size : block.shape) shape.push_back(IntegerOf(size));
    is_whole_ &= ElementCount(shape).value_or(INT64_MAX) <= kMaxElements;
    Tensor tensor = Tensor::Zeros(dtype, is_whole_ ? shape : Shape());
    const Sizes elements = block.is_listed && is_whole_ ? sketch_.Listed(block) : Sizes();
    for (int64_t i = 0; i < std::ssize(elements); ++i) tensor.SetInt(i, IntegerOf(elements[i]));
    return tensor;
  }

  int AddLeaf(ValueId value, DType dtype) {
    const Block& block = sketch_[value];
    Tensor tensor = TensorOf(block, dtype);
    const std::optional<double> tag =
        !block.is_listed && ValueOf(block.is_constant) != 0 ? form_.TakeTag(tags_) : std::nullopt;
    if (tag) tensor = Filled(dtype, tensor.shape(), *tag);
    const bool is_input = !tag && !block.is_listed;
    const Type type = is_input ? tensor.type() : Type();
    form_.sample.values.push_back(
        {is_input ? ValueKind::kInput : ValueKind::kConstant, std::move(tensor), type});
    form_.is_free.push_back(!block.is_listed);
    return static_cast<int>(form_.is_free.size()) - 1;
  }

  void AddNode(const Step& step) {
    verify::Sample::Node node = {.op = step.op, .num_outputs = step.num_outputs};
    for (const Datum& operand : step.operands) {
      node.operands.push_back(verify::kAbsent);
      if (operand.is_none()) continue;
      const Block& block = sketch_[operand.value()];
      const bool is_narrow = block.is_listed && !step.op->dialect->wide_indices;
      const DType dtype = block.dtype == DType::kUnknown ? DType::kF32
                          : is_narrow                    ? DType::kI32
                                                         : block.dtype;
      if (!places_.contains(operand.value()))
        places_[operand.value()] = AddLeaf(operand.value(), dtype);
      node.operands.back() = places_[operand.value()];
      used_.insert(operand.value());
    }
    for (int i = 0; i < std::ssize(step.params); ++i) {
      Datum param = step.params[i];
      if (param.Is(Kind::kValue))
        param = ToNested(TensorOf(sketch_[param.value()], DType::kI64));
      else if (const Symbol* symbol = sketch_.SymbolIn(param))
        param = symbol->is_opaque ? Datum() : Datum::Int(IntegerOf(symbol->value));
      node.params.push_back(CoerceArg(step.op->param(i), param).value_or(Datum()));
    }
    node.first_output = static_cast<int>(form_.is_free.size());
    for (const ValueId output : step.outputs) {
      places_[output] = static_cast<int>(form_.is_free.size());
      form_.sample.values.push_back({ValueKind::kResult});
      form_.is_free.push_back(false);
    }
    form_.sample.nodes.push_back(std::move(node));
  }

  Sketch& sketch_;
  const Assignment& numbers_;
  std::span<const double> tags_;
  Form form_;
  std::map<ValueId, int> places_;
  std::set<ValueId> used_;
  bool is_whole_ = true;
};

}  // namespace

std::optional<Form> InstanceOf(const Match& match, const Assignment& numbers) {
  return Instance(match, numbers).Of(match.nodes, match.root);
}

std::vector<Form> Suspects(const Match& match, Solver& solver, Term doubt) {
  Sketch& sketch = match.sketch;
  Terms& terms = sketch.terms;
  std::vector<Form> forms;
  if (!match.root) return forms;
  std::set<Term> sizes(sketch[match.root].shape.begin(), sketch[match.root].shape.end());
  for (const NodeId node : match.nodes) {
    for (const Datum& operand : sketch[node].operands) {
      if (operand.is_none() || sketch[operand.value()].is_listed) continue;
      sizes.insert(sketch[operand.value()].shape.begin(), sketch[operand.value()].shape.end());
    }
  }
  // Each pair bounds all sizes. A wrong element shows best where no axis is empty or single.
  for (const auto& [least, most] : {std::pair(2, 3), {1, 4}, {0, 4}, {1, 200}, {0, kMaxElements}}) {
    Term wanted = terms.And(sketch.given(), doubt);
    for (const Term size : sizes) {
      wanted = terms.And({{wanted, terms.Not(terms.Less(size, sketch.Of(least))),
                           terms.Not(terms.Less(sketch.Of(most), size))}});
    }
    const std::optional<Assignment> numbers = solver.Guess(wanted);
    if (!numbers) continue;
    if (std::optional<Form> form = InstanceOf(match, *numbers)) forms.push_back(*std::move(form));
  }
  return forms;
}

}  // namespace graft::prove::sizes
