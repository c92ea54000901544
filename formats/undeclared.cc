#include "formats/undeclared.h"

namespace graft {

UndeclaredNode::UndeclaredNode(const Graph& graph, NodeId node, const OpDef& declared)
    : graph(graph),
      node(node),
      declared(declared),
      version(graph.VersionOf(*declared.dialect, graph.node(node).region)),
      operands(graph.Operands(node)),
      params(declared.num_params()) {}

std::optional<std::string> UndeclaredNode::PlaceAttribute(int i) {
  const std::string& name = graph.op(node).param(i).name;
  const Datum& value = graph.params(node)[i];
  for (int operand = 0; operand < declared.num_operands; ++operand) {
    const ArgDef& arg = declared.args[operand];
    if (!arg.StoredAsAttribute(version) || arg.attribute_name != name) continue;
    if (std::ssize(operands) < operand) operands.resize(operand);
    operands.insert(operands.begin() + operand, ValueId(0));
    return std::nullopt;
  }
  const int index = declared.FindArg(name);
  if (index < declared.num_operands)
    return Cat("it has the attribute `", name, "`, which its declaration lacks");
  params[index - declared.num_operands] = value;
  if (CoerceArg(declared.args[index], value).ok()) return std::nullopt;
  return Cat("its attribute `", name, "` is not of the kind that is declared");
}

std::optional<std::string> UndeclaredNode::CheckCounts() const {
  const int outputs = static_cast<int>(graph.node(node).num_outputs);
  const absl::Status status = CheckArity(declared, version, operands, params, outputs);
  return status.ok() ? std::nullopt : std::optional(Cat(status.message()));
}

std::optional<std::string> UndeclaredNode::CheckDType(const TypeVar& var, DType dtype) const {
  if (dtype == DType::kUnknown || (var.In(version) & DTypeBit(dtype)) != 0) return std::nullopt;
  return Cat("it works on ", DTypeName(dtype), ", which its declaration does not allow");
}

const Dialect* DialectFor(const Graph& graph, const OpDef& op) {
  const Dialect& own = graph.dialect();
  // In a graph without domains, the empty one is not the standard domain but the graph's own.
  if (op.domain == own.name || (op.domain.empty() && !own.domain)) return &own;
  return graph.catalog().FindDomain(op.domain);
}

UndeclaredCause ExplainAgainstDeclaration(const Graph& graph, NodeId node,
                                          std::string (*explain)(UndeclaredNode&)) {
  const OpDef& op = graph.op(node);
  const Dialect* dialect = DialectFor(graph, op);
  if (dialect == nullptr) return {Cat("no dialect declares the domain `", op.domain, '`')};
  const int version = graph.VersionOf(*dialect, graph.node(node).region);
  if (dialect->newest != 0 && version > dialect->newest) {
    return {Cat("the model has opset ", version, " of ", dialect->name,
                ", which is declared only up to ", dialect->newest),
            true};
  }
  const OpDef* declared = dialect->FindOp(op.name);
  if (declared == nullptr) return {Cat("the dialect ", dialect->name, " has no such operator")};
  if (!declared->versions.Has(version))
    return {Cat("the operator is not declared for opset ", version), true};
  UndeclaredNode undeclared(graph, node, *declared);
  return {explain(undeclared)};
}

UndeclaredCause WhyUndeclaredByName(const Graph& graph, NodeId node) {
  return ExplainAgainstDeclaration(graph, node, [](UndeclaredNode& undeclared) {
    for (int i = 0; i < undeclared.graph.op(undeclared.node).num_params(); ++i) {
      if (auto cause = undeclared.PlaceAttribute(i)) return *cause;
    }
    return undeclared.CheckCounts().value_or(
        "it is written as undeclared, or has a form that its declaration lacks");
  });
}

}  // namespace graft
