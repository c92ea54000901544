// The leaves and parameters of a sketch. Ranks, axes and the lengths of lists are chosen, and all
// other numbers are unknowns.
#include <numeric>

#include "tools/prove/cases/domains.h"
#include "tools/prove/sizes/formulas.h"
#include "tools/prove/sizes/patterns.h"

namespace graft::prove::sizes {
namespace {

// Returns the rank of the node's first operand that holds data.
int DataRank(Sketch& sketch, const Step& step) {
  for (int i = 0; i < std::ssize(step.operands); ++i) {
    if (!PlacesElements(*step.op, i) && !step.operands[i].is_none())
      return sketch[step.operands[i].value()].rank();
  }
  return 0;
}

bool IsBuiltIn(const OpDef& op) {
  return op.dialect->name == "onnx" || op.dialect->name == "tf" || op.dialect->name == "tfl";
}

// Returns all that a parameter can be, or nothing if that is not known.
Datum::List ChoicesOf(const OpDef& op, const ArgDef& arg) {
  if (arg.kind == ArgKind::kBool) return {Datum::Bool(false), Datum::Bool(true)};
  Datum::List values;
  for (size_t i = 0; arg.kind == ArgKind::kEnum && i < arg.enumeration->values.size(); ++i)
    values.push_back(Datum::Enum(arg.enumeration->values[i]));
  if (arg.kind != ArgKind::kString) return values;
  for (const std::string_view mode : ModesOf(op))
    values.push_back(Datum::String(std::string(mode)));
  return values;
}

}  // namespace

ValueId PatternBuilder::Leaf(Place place, Term is_constant) {
  DType dtype = extent_.dtype;
  bool is_number = false;
  if (place.node) {
    const Step& step = sketch_[place.node];
    const ArgDef& arg = *step.op->OperandAt(place.position);
    if (PlacesElements(*step.op, place.position)) {
      const ValueId value =
          Integers(place.node, std::min(place.position, step.op->num_operands - 1));
      // Axes are taken to be constants.
      if (value && arg.axis_rank == nullptr && arg.name != "perm")
        sketch_[value].is_constant = is_constant;
      return value;
    }
    is_number = arg.kind != ArgKind::kAny;
    const DTypeSet allowed =
        arg.type_var < 0 ? kNumericTypes : step.op->type_vars[arg.type_var].In(step.version);
    if ((allowed & DTypeBit(dtype)) == 0 && (allowed & kNumericTypes) != 0)
      dtype = TypesIn(allowed & kNumericTypes)[0];
  }
  const size_t rank = is_number ? 0 : sketch_.choices.Choose(extent_.max_rank + 1);
  return sketch_.AddLeaf(dtype, static_cast<int>(rank), is_constant);
}

ValueId PatternBuilder::Filled(Place place, const LiteralPattern& literal) {
  if (!place.node || literal.approximate || !literal.value.Is(Datum::Kind::kInt))
    return Beyond("a number that is not an integer");
  const Term number = sketch_.Of(literal.value.as_int());
  if (!PlacesElements(*sketch_[place.node].op, place.position))
    return sketch_.AddListed(DType::kUnknown, {}, {number});
  const ValueId value = Leaf(place, Terms::kTrue);
  if (!value) return value;
  sketch_.Spell(sketch_[value]);
  for (const Term element : sketch_.Listed(sketch_[value]))
    sketch_.Assume(sketch_.terms.Equal(element, number));
  return value;
}

Datum PatternBuilder::Parameter(NodeId node, int index) {
  const OpDef& op = *sketch_[node].op;
  const ArgDef& arg = op.args[index];
  const bool is_number = arg.kind == ArgKind::kInt || arg.kind == ArgKind::kFloat;
  if (!Reads(op, index) && (arg.kind != ArgKind::kInt || op.meaning == nullptr))
    return sketch_.Opaque();
  if (arg.optional && !HasPlainDefault(op, index, sketch_[node].version) &&
      sketch_.choices.Choose(2) == 0)
    return {};
  if (arg.axis_rank != nullptr || arg.kind == ArgKind::kInts)
    return Datum::Of(Integers(node, index));
  if (is_number)
    return sketch_.Plain(sketch_.Fresh(arg.kind == ArgKind::kInt ? DType::kI64 : DType::kF64));
  const Datum::List values = ChoicesOf(op, arg);
  return values.empty() ? sketch_.Opaque() : sketch_.choices.OneOf(values);
}

int64_t PatternBuilder::LengthOf(NodeId node, int index) {
  const Step& step = sketch_[node];
  const std::string& name = step.op->args[index].name;
  if (IsBuiltIn(*step.op)) {
    if (name == "perm" || name == "paddings") return DataRank(sketch_, step);
    if (name == "split" || name == "size_splits") return step.num_outputs;
    // The lists of a Slice or a Pad are as long as the first of them.
    const bool goes_by_first = step.op->name == "Slice" || step.op->name == "Pad";
    if (goes_by_first && index > 1 && !step.Stored(1).is_none()) {
      const int64_t first = std::ssize(sketch_.Listed(sketch_[step.Stored(1).value()]));
      return step.op->name == "Pad" ? first / 2 : first;
    }
    if (name == "pads") return 2 * sketch_.choices.Choose(extent_.max_rank + 1);
  }
  return static_cast<int64_t>(sketch_.choices.Choose(extent_.max_rank + 1));
}

ValueId PatternBuilder::Integers(NodeId node, int index) {
  const OpDef& op = *sketch_[node].op;
  const ArgDef& arg = op.args[index];
  if (arg.axis_rank != nullptr || arg.name == "perm") return Axes(node, index);
  const bool is_table = arg.name == "paddings";
  const bool is_list = arg.kind == ArgKind::kInts || arg.name == "shape" || arg.name == "multiples";
  if (arg.kind != ArgKind::kInt &&
      !(IsBuiltIn(op) ? is_list || is_table : arg.kind == ArgKind::kInts))
    return Beyond(Cat("the `", arg.name, "` of ", op.name));
  Shape shape;
  if (arg.kind != ArgKind::kInt) shape.push_back(LengthOf(node, index));
  if (is_table) shape.push_back(2);
  Sizes elements(*ElementCount(shape));
  for (Term& element : elements) element = sketch_.Fresh(DType::kI64);
  return sketch_.AddListed(DType::kI64, shape, std::move(elements));
}

ValueId PatternBuilder::Axes(NodeId node, int index) {
  Step& step = sketch_[node];
  const ArgDef& arg = step.op->args[index];
  const bool is_permutation = arg.axis_rank == nullptr;
  const Shape shape = arg.kind == ArgKind::kInt ? Shape() : Shape{LengthOf(node, index)};
  Sizes axes(*ElementCount(shape), sketch_.Of(0));
  int64_t rank = std::ssize(axes);
  if (!is_permutation) {
    // The rank may depend on how many they are.
    Datum& stored = index < step.op->num_operands ? step.operands[index]
                                                  : step.params[index - step.op->num_operands];
    stored = Datum::Of(sketch_.AddListed(DType::kI64, shape, axes));
    rank = evaluation_.AxisRank(node, index).value_or(0);
    has_axes_ |= axes.size() > 1;
  }
  // A Flatten's axis lies between two others.
  std::vector<int64_t> rest(rank + (step.op->name == "Flatten" && IsBuiltIn(*step.op)));
  std::iota(rest.begin(), rest.end(), 0);
  if (axes.size() > rest.size() || rank > extent_.max_rank) return sketch_.Drop(), ValueId();
  const bool rises = !is_permutation && rank > Extent::kRankOfAllOrders;
  int64_t last = 0;
  for (size_t i = 0; i < axes.size(); ++i) {
    const auto at =
        rest.begin() + sketch_.choices.Choose(rest.size() - (rises ? axes.size() - i - 1 : 0));
    axes[i] = sketch_.Of(last = *at);
    rest.erase(rises ? rest.begin() : at, at + 1);
  }
  const ValueId value = sketch_.AddListed(DType::kI64, shape, std::move(axes));
  if (!is_permutation && last < rank) sketch_[value].counts_in = rank;
  return value;
}

}  // namespace graft::prove::sizes
