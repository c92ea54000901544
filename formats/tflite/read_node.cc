// What an operator means. One that its declaration does not describe is left undeclared, so that
// no rule touches it.
#include <algorithm>

#include "formats/tflite/options.h"
#include "formats/tflite/reader.h"
#include "formats/tflite/tensors.h"

namespace graft::tflite {

BoundOperator SubgraphReader::Bind(const Record& entry, const Record& opcode,
                                   const std::vector<ValueId>& operands) {
  const int code = CodeOf(opcode, source_.flavor);
  if (code == kCustomCode) {
    const std::string_view name = opcode.bytes(opcode::kCustomCode);
    const std::string_view bytes = CustomOptionsOf(entry);
    if (const OpDef* op = FindCustomOp(graph_.catalog(), name)) {
      if (auto params = ReadCustomOptions(bytes, *op)) {
        BoundOperator binding = {op, operands, *std::move(params)};
        if (op->dialect->domain == kTensorFlowDomain) TakeFromTensors(entry, binding);
        if (FitsDeclaration(entry, binding)) return binding;
      }
    }
    const ArgDef param = {.name = "custom_options", .kind = ArgKind::kOpaque};
    return {&graph_.UndeclaredOp(kTfliteCustomDomain, name, {param}),
            operands,
            {Datum::Opaque(std::string(bytes))}};
  }
  const Builtin* builtin = FindBuiltin(code, source_.flavor);
  const OpDef* op = builtin != nullptr ? graph_.dialect().FindOp(builtin->name) : nullptr;
  // Early Circle files may lay a whole subgraph out with its channels first.
  const bool channels_first =
      source_.flavor == TfliteFlavor::kCircle && subgraph_.number(subgraph::kCircleDataFormat) != 0;
  if (op != nullptr && !channels_first) {
    if (auto params = ReadOptions(entry, *builtin, *op, source_.flavor)) {
      BoundOperator binding = {op, operands, *std::move(params)};
      if (TakeFromTensors(entry, binding) && FitsDeclaration(entry, binding)) return binding;
    }
  }
  const std::string name = builtin != nullptr ? std::string(builtin->name) : Cat("builtin ", code);
  return {&graph_.UndeclaredOp(kTfliteDialect, name, {}), operands};
}

// Where the runtime passes over an option for what the tensors say, so does the node.
bool SubgraphReader::TakeFromTensors(const Record& entry, BoundOperator& binding) {
  const std::vector<int> outputs = entry.numbers(operation::kOutputs);
  if (outputs.empty() || outputs.back() == -1) return true;
  const DType dtype = TypeOf(outputs.back()).dtype;
  for (int i = 0; i < binding.params.size(); ++i) {
    const std::string& name = binding.op->param(i).name;
    if (name == "out_data_type" || name.ends_with("out_type") || name == "output_type" ||
        name == "Targmax")
      binding.params[i] = Datum::Of(dtype);
    if (name == "in_data_type" || (name == "pot_scale_int16" && dtype != DType::kI16))
      binding.params[i] = {};
  }
  return binding.op->name != "Reshape" || TakeNewShape(binding);
}

// One spelling for rules to match. The constant is written only if a new node comes to use it.
bool SubgraphReader::TakeNewShape(BoundOperator& binding) {
  const Datum option = std::exchange(binding.params[0], Datum());
  if (binding.operands.size() != 1) {
    if (binding.operands.size() != 2) return false;
    const Type& type = graph_.declared_type(binding.operands[1]);
    return type.has_rank() && type.rank() == 1;
  }
  Shape dims = option.ToInts().value_or(Shape());
  if (dims == Shape{0}) dims.clear();  // How old files spell a scalar.
  Tensor shape = Tensor::Zeros(DType::kI32, {std::ssize(dims)});
  for (int64_t i = 0; i < shape.size(); ++i) shape.SetInt(i, dims[i]);
  binding.operands.push_back(graph_.AddConstant(region_, std::move(shape)));
  return true;
}

bool SubgraphReader::HasOnlyPlainTensors(const Record& entry) const {
  const auto peculiar = [this](int index) {
    return index != -1 && !Peculiarity(tensors_[index], source_.flavor).empty();
  };
  // No declaration says where the axis of a result's scales goes when a node is applied again.
  const auto per_axis = [this](int index) {
    return index == -1 ||
           (TypeOf(index).quantization && TypeOf(index).quantization->scales.size() > 1);
  };
  const std::vector<int> outputs = entry.numbers(operation::kOutputs);
  return std::ranges::none_of(entry.numbers(operation::kInputs), peculiar) &&
         std::ranges::none_of(outputs, peculiar) && std::ranges::none_of(outputs, per_axis) &&
         std::ranges::count(entry.numbers<uint8_t>(operation::kMutated), 1) == 0;
}

bool SubgraphReader::FitsDeclaration(const Record& entry, const BoundOperator& binding) const {
  const OpDef& op = *binding.op;
  const int version = graph_.VersionOf(*op.dialect, region_);
  const std::vector<int> outputs = entry.numbers(operation::kOutputs);
  if (!CheckArity(op, version, binding.operands, binding.params, static_cast<int>(outputs.size()))
           .ok())
    return false;
  if (!op.effects && op.name != "Densify" && !HasOnlyPlainTensors(entry)) return false;

  std::vector<DType> bound(op.type_vars.size(), DType::kUnknown);
  const auto fits = [&](int var, DType dtype) {
    if (var < 0) return true;
    const DType other = std::exchange(bound[var], dtype);
    return (op.type_vars[var].In(version) & DTypeBit(dtype)) != 0 &&
           (other == DType::kUnknown || other == dtype || op.type_vars[var].mixed);
  };
  for (int i = 0; i < binding.operands.size(); ++i) {
    const ValueId operand = binding.operands[i];
    if (!operand) continue;
    const Tensor* constant = graph_.constant(operand);
    const DType dtype =
        constant != nullptr ? constant->dtype() : graph_.declared_type(operand).dtype;
    if (!fits(op.OperandAt(i)->type_var, dtype)) return false;
  }
  for (int i = 0; i < outputs.size(); ++i) {
    if (outputs[i] != -1 && !fits(op.ResultAt(i)->type_var, TypeOf(outputs[i]).dtype)) return false;
  }
  return true;
}

}  // namespace graft::tflite
