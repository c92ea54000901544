// Fitting a node's inputs and attributes to its operator's declaration.
#include <algorithm>

#include <absl/container/inlined_vector.h>

#include "formats/onnx/reader.h"

namespace graft::onnx {
namespace {

// The index in `op.args` of what an attribute stands for in `version`, or -1.
int FindAttribute(const OpDef& op, int version, std::string_view name) {
  for (int i = 0; i < op.args.size(); ++i) {
    const ArgDef& arg = op.args[i];
    const bool found = i < op.num_operands
                           ? arg.StoredAsAttribute(version) && arg.attribute_name == name
                           : arg.name == name;
    if (found) return i;
  }
  return -1;
}

// The inputs fill the places of those operands that are not attributes.
void PlaceInputs(const ParsedNode& node, int version, BoundNode& out) {
  for (const std::string_view input : node.inputs) {
    while (out.operands.size() < out.op->num_operands &&
           out.op->args[out.operands.size()].StoredAsAttribute(version)) {
      out.operands.emplace_back();
    }
    out.operands.push_back({.name = input});
  }
}

bool PlaceAttribute(const Attribute& attribute, int version, BoundNode& out) {
  const OpDef& op = *out.op;
  const int index = FindAttribute(op, version, attribute.name);
  if (index < 0) return false;
  if (index < op.num_operands) {
    if (out.operands.size() <= index) out.operands.resize(index + 1);
    std::optional<Tensor>& constant = out.operands[index].constant;
    return !constant && (constant = AsOperand(attribute, op.args[index]));
  }
  Datum& param = out.params[index - op.num_operands];
  std::optional<Datum> value = AsParam(attribute, op.args[index]);
  if (!value || !param.is_none()) return false;
  param = *std::move(value);
  return true;
}

bool HasRightArity(const ParsedNode& node, int version, const BoundNode& bound) {
  const OpDef& op = *bound.op;
  // CheckArity only asks whether each operand is there.
  absl::InlinedVector<ValueId, 8> present;
  for (const BoundNode::Operand& operand : bound.operands) {
    present.push_back(operand.constant || !operand.name.empty() ? ValueId(0) : ValueId());
  }
  const int num_outputs = static_cast<int>(node.outputs.size());
  if (num_outputs == 0 && !op.results.empty()) return false;
  if (!CheckArity(op, version, present, bound.params, num_outputs).ok()) return false;
  for (int i = 0; i < num_outputs; ++i) {
    if (node.outputs[i].empty() && !op.ResultAt(i)->optional) return false;
  }
  return true;
}

bool BindDeclared(const ParsedNode& node, const ModelReading& model, BoundNode& out) {
  const Dialect* dialect = model.graph.catalog().FindDomain(node.domain);
  const auto opset = model.opsets.find(node.domain);
  if (dialect == nullptr || opset == model.opsets.end() || !node.overload.empty() ||
      model.functions.contains({node.domain, node.op_type})) {
    return false;
  }
  const int version = opset->second;
  out.op = dialect->FindOp(node.op_type, version);
  if (out.op == nullptr) return false;
  out.operands.clear();
  out.params.assign(out.op->num_params(), Datum());
  PlaceInputs(node, version, out);
  const auto place = [&](const Attribute& each) { return PlaceAttribute(each, version, out); };
  return std::ranges::all_of(node.attributes, place) && HasRightArity(node, version, out);
}

// With no declaration to give its type, an empty list counts as one of integers.
bool WouldLoseType(const Attribute& attribute) {
  return attribute.value.Is(Datum::Kind::kList) && attribute.value.list().empty() &&
         attribute.type != AttributeType::kInts;
}

// The parameters are in the attributes' order, which the writer relies on.
absl::Status BindUndeclared(const ParsedNode& node, Graph& graph, BoundNode& out) {
  out.operands.clear();
  out.params.clear();
  for (const std::string_view input : node.inputs) out.operands.push_back({.name = input});
  std::vector<ArgDef> args;
  absl::flat_hash_set<std::string_view> seen;
  const auto add = [&](std::string_view name, const Datum& value) {
    args.push_back({.name = std::string(name), .kind = ArgKindOf(value)});
    out.params.push_back(value);
    return seen.insert(name).second ? absl::OkStatus()
                                    : Invalid("it has the attribute `", name, "` twice");
  };
  for (const Attribute& each : node.attributes) {
    GRAFT_TRY(add(each.name, WouldLoseType(each) ? Datum::Opaque(Cat(each.proto)) : each.value));
  }
  if (!node.overload.empty()) GRAFT_TRY(add(kOverloadParam, Datum::String(Cat(node.overload))));
  out.op = &graph.UndeclaredOp(node.domain, node.op_type, std::move(args));
  return absl::OkStatus();
}

}  // namespace

absl::Status Bind(const ParsedNode& node, ModelReading& model, BoundNode& out) {
  if (node.op_type.empty()) return Invalid("it has no operator");
  return BindDeclared(node, model, out) ? absl::OkStatus() : BindUndeclared(node, model.graph, out);
}

}  // namespace graft::onnx
