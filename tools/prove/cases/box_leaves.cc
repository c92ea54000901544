// The leaves and parameters of a form: element types, shapes and integers.
#include <numeric>

#include "tools/prove/cases/box_builder.h"
#include "tools/prove/cases/domains.h"
#include "tools/prove/symbolic/step.h"

namespace graft::prove {
namespace {

using verify::kAbsent;

Datum NoValue() { return Datum::Unknown("there is no such value"); }

bool IsNumber(const ArgDef& arg) {
  return arg.kind == ArgKind::kFloat || arg.kind == ArgKind::kNumber;
}

}  // namespace

bool BoxBuilder::Fill(const OpPattern& form, std::vector<Operand>& operands, bool may_have_more,
                      Node& node) {
  const OpDef& op = *form.op;
  const auto is_free = [&](int index) {
    return op.args[index].versions.Has(VersionOf(op)) &&
           (form.NamedFor(index) != nullptr || (form.unmentioned >> index & 1) == 0);
  };
  const int given = static_cast<int>(operands.size());
  int count = std::max(given, op.num_operands);
  if (op.is_variadic() && may_have_more && count < box_.repeats) count += choices_.Choose(2);
  operands.resize(count);
  for (const Operand& operand : operands)
    node.operands.push_back(operand.leaf ? kAbsent : operand.value);
  for (int i = 0; i < count; ++i) {
    const int index = std::min(i, op.num_operands - 1);
    std::optional<int> value = node.operands[i];
    if (operands[i].leaf != nullptr) {
      value = Leaf(node, i, operands[i]);
    } else if (i >= given && is_free(index) && (may_have_more || form.NamedFor(index))) {
      const Pattern* named = form.NamedFor(index);
      while (named != nullptr && named->Is<EitherPattern>())
        named = choices_.OneOf(named->Get<EitherPattern>().alternatives);
      if (IsStructural(op, i) || (named != nullptr && named->Is<LiteralPattern>())) {
        value = AddConstant(node, i, Argument(node, index, named));
      } else if (named != nullptr && !named->Is<AnyPattern, VariablePattern>()) {
        return GiveUp(), false;
      } else if (!op.args[index].optional || choices_.Choose(2) == 1) {
        // A name can only be bound to what is constant.
        static const Pattern kAny = {AnyPattern{}};
        static const Pattern kConstant = {AnyPattern{{.constant = true}}};
        const int slot = named != nullptr ? SlotOf(*named) : -1;
        value = Leaf(node, i,
                     slot >= 0 ? Operand{kAbsent, &kConstant, {slot}} : Operand{kAbsent, &kAny});
      }
    }
    if (!value) return false;
    node.operands[i] = *value;
  }
  for (int index = op.num_operands; index < std::ssize(op.args); ++index) {
    Datum& param = node.params[index - op.num_operands];
    if (is_free(index)) param = Argument(node, index, form.NamedFor(index));
    param = CoerceArg(op.args[index], param).value_or(NoValue());
    if (param.is_unknown()) return false;
  }
  return true;
}

std::optional<int> BoxBuilder::Leaf(const Node& node, int position, const Operand& operand) {
  const OpDef& op = *node.op;
  const ArgDef& arg = *op.OperandAt(position);
  const auto bound =
      std::ranges::find_if(operand.slots, [this](int slot) { return values_.contains(slot); });
  const auto* literal = operand.leaf->As<LiteralPattern>();
  const auto* leaf = operand.leaf->As<LeafPattern>();
  std::optional<int> value;
  if (bound != operand.slots.end()) {
    value = values_[*bound];
  } else if (leaf != nullptr && leaf->optional && choices_.Choose(2) == 0) {
    value = kAbsent;
  } else if (IsStructural(op, position)) {
    if (literal != nullptr && arg.kind != ArgKind::kInt) return GiveUp();
    const Datum datum =
        Argument(node, std::min(position, op.num_operands - 1), literal ? operand.leaf : nullptr);
    if (!datum.is_none()) value = AddConstant(node, position, datum);
  } else if (const std::optional<DType> dtype = LeafType(node, position)) {
    const bool is_scalar = IsNumber(arg) || (literal != nullptr && op.broadcasts);
    const Shape shape = is_scalar ? Shape() : AnyShape();
    if (literal == nullptr && !leaf->constant && !arg.StoredAsAttribute(VersionOf(op))) {
      value = AddLeaf(ValueKind::kInput, Tensor::Zeros(*dtype, shape), true);
    } else if (literal != nullptr) {
      if (!literal->value.is_number() && !literal->value.Is(Datum::Kind::kBool)) return GiveUp();
      absl::StatusOr<Tensor> one = ConvertExactly(*ToTensor(literal->value), *dtype);
      if (one.ok() && !shape.empty()) one = Filled(*dtype, shape, one->GetDouble(0));
      if (one.ok()) value = AddLeaf(ValueKind::kConstant, *std::move(one), false);
    } else if (const size_t way = choices_.Choose(request_.literals.tested.size() + 1); way > 0) {
      value = AddLeaf(ValueKind::kConstant,
                      Filled(*dtype, shape, request_.literals.tested[way - 1]), false);
    } else if (const std::optional<double> tag = form_.TakeTag(request_.literals.tags)) {
      value = AddLeaf(ValueKind::kConstant, Filled(*dtype, shape, *tag), true);
    } else {
      return GiveUp();
    }
  }
  for (size_t i = 0; value && i < operand.slots.size(); ++i) values_[operand.slots[i]] = *value;
  return value;
}

std::optional<DType> BoxBuilder::LeafType(const Node& node, int position) {
  const OpDef& op = *node.op;
  const ArgDef& arg = *op.OperandAt(position);
  if (arg.StoredAsAttribute(VersionOf(op)))
    return arg.kind == ArgKind::kInt || arg.kind == ArgKind::kInts ? DType::kI64 : DType::kF32;
  for (int i = 0; arg.type_var >= 0 && i < std::ssize(node.operands); ++i) {
    if (node.operands[i] != kAbsent && op.OperandAt(i)->type_var == arg.type_var &&
        !op.OperandAt(i)->StoredAsAttribute(VersionOf(op)) && !op.type_vars[arg.type_var].mixed) {
      const DType dtype = facts_.TypeOf(ids_[node.operands[i]]).dtype;
      return IsNumeric(dtype) ? std::optional(dtype) : std::nullopt;
    }
  }
  const DTypeSet allowed =
      kNumericTypes &
      (arg.type_var < 0 ? kNumericTypes : op.type_vars[arg.type_var].In(VersionOf(op)));
  if (IsStructural(op, position) && arg.kind != ArgKind::kBool) {
    const bool is_wide = op.dialect->wide_indices || (allowed & DTypeBit(DType::kI32)) == 0;
    return is_wide ? DType::kI64 : DType::kI32;
  }
  if (allowed == 0) return std::nullopt;
  return choices_.OneOf(TypesIn((allowed & box_.types) != 0 ? allowed & box_.types : allowed));
}

Shape BoxBuilder::AnyShape() {
  Shape shape(choices_.Choose(box_.max_rank + 1));
  for (int64_t& size : shape) size = choices_.OneOf(box_.sizes);
  return shape;
}

Datum BoxBuilder::Argument(const Node& node, int index, const Pattern* pattern) {
  const ArgDef& arg = node.op->args[index];
  if (pattern != nullptr) {
    if (const auto* literal = pattern->As<LiteralPattern>()) return literal->value;
    if (const auto* either = pattern->As<EitherPattern>())
      return Argument(node, index, choices_.OneOf(either->alternatives));
    if (const auto* use = pattern->As<ParameterPattern>())
      return Argument(node, index, use->argument);
    if (const auto* list = pattern->As<ListPattern>()) {
      Datum::List items;
      for (const Pattern* item : list->items) {
        const bool is_open = item->Is<AnyPattern, VariablePattern>();
        if (is_open && arg.kind == ArgKind::kFloats) return GiveUp(), NoValue();
        items.push_back(
            !is_open ? Argument(node, index, item)
            : arg.axis_rank != nullptr
                ? Datum::Int(static_cast<int64_t>(choices_.Choose(box_.max_rank + 2)) - 1)
                : Datum::Int(choices_.OneOf(box_.numbers)));
      }
      return Datum::Of(std::move(items));
    }
  }
  const int slot = pattern != nullptr ? SlotOf(*pattern) : -1;
  if (floats_.contains(slot)) return floats_[slot];
  if (arg.optional && choices_.Choose(2) == 0) return {};
  if (arg.kind == ArgKind::kFloat) {
    const size_t way = choices_.Choose(request_.literals.tested.size() + 1);
    const std::optional<double> value =
        way > 0 ? request_.literals.tested[way - 1] : form_.TakeTag(request_.literals.tags);
    if (!value) return GiveUp(), NoValue();
    if (slot >= 0) floats_[slot] = Datum::Float(*value);
    return Datum::Float(*value);
  }
  if (arg.kind == ArgKind::kInts || (arg.kind == ArgKind::kAny && node.op->name != "Range"))
    return Integers(node, index);
  std::vector<int64_t> axes(box_.max_rank + 2);
  std::iota(axes.begin(), axes.end(), -1);
  std::vector<Datum> values =
      ValuesOf(*node.op, index, arg.axis_rank != nullptr ? axes : box_.numbers, box_.types,
               request_.knowledge);
  if (values.empty()) return GiveUp(), NoValue();
  // To spell a default out is to leave it out, for every pattern and expression.
  const Expr* usual = arg.DefaultIn(VersionOf(*node.op));
  if (usual != nullptr && usual->literal() != nullptr) std::erase(values, *usual->literal());
  return values.empty() ? NoValue() : choices_.OneOf(values);
}

Datum BoxBuilder::Integers(const Node& node, int index) {
  const ArgDef& arg = node.op->args[index];
  const auto data = std::ranges::find_if(node.operands, [](int value) { return value != kAbsent; });
  const Type* type = data != node.operands.end() ? &facts_.TypeOf(ids_[*data]) : nullptr;
  const int64_t rank = type != nullptr && type->has_rank() ? type->rank() : box_.max_rank;
  std::vector<int64_t> list;
  if (arg.name == "perm" || arg.axis_rank != nullptr) {
    const bool is_all = arg.name == "perm";
    std::vector<int64_t> rest(is_all ? rank : box_.max_rank + 1);
    std::iota(rest.begin(), rest.end(), 0);
    list.resize(is_all ? rank : choices_.Choose(box_.max_rank + 1));
    for (int64_t& axis : list) std::erase(rest, axis = choices_.OneOf(rest));
    return !is_all && list == std::vector<int64_t>{0} && choices_.Choose(2) == 1
               ? Datum::Ints({{-1}})
               : Datum::Ints(list);
  }
  // Some lists have two numbers for each axis, and TensorFlow's are tables.
  const bool has_pairs = arg.name == "pads" || arg.name == "paddings" || arg.name == "crops";
  const bool is_table = has_pairs && arg.name != "pads";
  const Shape shape =
      is_table ? Shape{static_cast<int64_t>(choices_.Choose(rank + 1)), 2}
      : arg.kind == ArgKind::kAny && arg.name != "shape"
          ? AnyShape()
          : Shape{static_cast<int64_t>(choices_.Choose(box_.max_rank + 1)) * (has_pairs ? 2 : 1)};
  Tensor tensor = Tensor::Zeros(DType::kI64, shape);
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetInt(i, choices_.OneOf(box_.numbers));
  return Datum::Of(std::move(tensor));
}

int BoxBuilder::AddLeaf(ValueKind kind, Tensor tensor, bool is_free) {
  const bool is_input = kind == ValueKind::kInput;
  const Type type = is_input ? tensor.type() : Type();
  ids_.push_back(is_input ? graph_.AddInput(Graph::kMain, "", type)
                          : graph_.AddConstant(Graph::kMain, tensor));
  form_.sample.values.push_back({kind, std::move(tensor), type});
  form_.is_free.push_back(is_free);
  return static_cast<int>(ids_.size()) - 1;
}

std::optional<int> BoxBuilder::AddConstant(const Node& node, int position, const Datum& datum) {
  if (datum.is_none()) return kAbsent;
  absl::StatusOr<Tensor> tensor = ToTensor(datum);
  const std::optional<DType> dtype = tensor.ok() ? LeafType(node, position) : std::nullopt;
  if (dtype) tensor = ConvertExactly(*tensor, *dtype);
  if (!dtype || !tensor.ok()) return std::nullopt;
  if (node.op->OperandAt(position)->vector) tensor = tensor->Reshaped({tensor->size()});
  return AddLeaf(ValueKind::kConstant, *std::move(tensor), false);
}

}  // namespace graft::prove
