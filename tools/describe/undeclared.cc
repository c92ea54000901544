#include "tools/describe/undeclared.h"

#include <map>
#include <set>

#include "engine/ir/regions.h"
#include "formats/graphdef/source.h"
#include "formats/tflite/options.h"
#include "formats/tflite/source.h"

namespace graft {
namespace {

constexpr std::string_view kGraphDefDialect = "tf";

// Such a node stands for a TFLite tensor that is no plain constant, and is no operator of the file.
bool IsStoredTensor(const OpDef& op) { return op.domain == tflite::kTensorDomain; }

// Returns the dialect that would declare the operator, or null.
const Dialect* DialectFor(const Graph& graph, const OpDef& op) {
  const Dialect& own = graph.dialect();
  // Only in ONNX is the empty domain that of one dialect, whatever the graph's.
  const bool has_no_domains = !own.domain || own.name == kGraphDefDialect;
  if (op.domain == own.name || (op.domain.empty() && has_no_domains)) return &own;
  return graph.catalog().FindDomain(op.domain);
}

bool Imports(const Graph& graph, const Dialect& dialect, RegionId id) {
  while (graph.region(id).parent) id = graph.region(id).parent;
  const auto& versions = graph.region(id).versions;
  return graph.dialect().domain != "" || versions.empty() ||
         std::ranges::count(versions, dialect.version_key(), &std::pair<std::string, int>::first) >
             0;
}

// Holds an undeclared node against the declaration of its operator.
class Misfit {
 public:
  Misfit(const Graph& graph, NodeId node, const OpDef& declared, int version)
      : graph_(graph),
        node_(node),
        declared_(declared),
        version_(version),
        is_tflite_(graph.dialect().name == kTfliteDialect),
        is_graphdef_(graph.dialect().name == kGraphDefDialect),
        operands_(graph.Operands(node)),
        params_(declared.num_params()) {}

  std::string Explain() {
    for (int i = 0; !is_tflite_ && i < graph_.op(node_).num_params(); ++i) {
      if (auto misfit = Place(graph_.op(node_).param(i).name, graph_.params(node_)[i]))
        return *misfit;
    }
    // A node of TFLite does not show its options, nor a ConcatV2 its axis.
    if (is_tflite_ || declared_.name == "ConcatV2") std::ranges::fill(params_, Datum::Int(0));
    const int outputs = static_cast<int>(graph_.node(node_).num_outputs);
    if (is_graphdef_ && HasSeveralResults() && graph_.IsOutput(graph_.output(node_, 0)))
      return "it is an output of the model and has several results";
    if (const absl::Status arity = CheckArity(declared_, version_, operands_, params_, outputs);
        !arity.ok() && !is_graphdef_)
      return Cat(arity.message());
    if (const auto misfit = is_tflite_ ? TensorMisfit() : std::nullopt) return *misfit;
    return is_tflite_     ? "it has options, a layout or quantization that its declaration lacks"
           : is_graphdef_ ? "it is a control input, reads a variable, or lies in a branch or a loop"
                          : "it is written as undeclared, or has a form that its declaration lacks";
  }

 private:
  bool HasSeveralResults() const {
    return graph_.node(node_).num_outputs > 0 &&
           (declared_.results.size() > 1 ||
            std::ranges::any_of(declared_.results, &ResultDef::variadic));
  }

  // Gives the attribute its place among the arguments, or returns why it has none.
  std::optional<std::string> Place(const std::string& name, const Datum& value) {
    if (name == graphdef::kControlsParam) return "it has control inputs";
    if (name == graphdef::kLoopParam) return "it closes a loop";
    if (is_graphdef_) {
      const auto var = std::ranges::find(declared_.type_vars, name, &TypeVar::name);
      if (var != declared_.type_vars.end() && value.Is(Datum::Kind::kDType))
        return TypeMisfit(*var, value.dtype());
      const bool is_note = name.starts_with('_') && name != "_kernel";
      if (is_note || (declared_.is_variadic() && (name == "N" || name == "Tidx")))
        return std::nullopt;
    }
    for (int i = 0; i < declared_.num_operands; ++i) {
      const ArgDef& arg = declared_.args[i];
      if (!arg.StoredAsAttribute(version_) || arg.attribute_name != name) continue;
      if (std::ssize(operands_) < i) operands_.resize(i);
      operands_.insert(operands_.begin() + i, ValueId(0));
      return std::nullopt;
    }
    const int index = declared_.FindArg(name);
    if (index < declared_.num_operands)
      return Cat("it has the attribute `", name, "`, which its declaration lacks");
    params_[index - declared_.num_operands] = value;
    if (CoerceArg(declared_.args[index], value).ok()) return std::nullopt;
    return Cat("its attribute `", name, "` is not of the kind that is declared");
  }

  std::optional<std::string> TypeMisfit(const TypeVar& var, DType dtype) const {
    if (dtype == DType::kUnknown || (var.In(version_) & DTypeBit(dtype)) != 0) return std::nullopt;
    return Cat("it works on ", DTypeName(dtype), ", which its declaration does not allow");
  }

  std::optional<std::string> TensorMisfit() const {
    std::map<int, DType> bound;
    const auto check = [&](ValueId value, int var) -> std::optional<std::string> {
      const Tensor* constant = graph_.constant(value);
      const DType dtype = constant ? constant->dtype() : graph_.declared_type(value).dtype;
      if (var < 0 || dtype == DType::kUnknown) return std::nullopt;
      const DType first = bound.try_emplace(var, dtype).first->second;
      if (first == dtype || declared_.type_vars[var].mixed)
        return TypeMisfit(declared_.type_vars[var], dtype);
      return Cat("it mixes ", DTypeName(first), " and ", DTypeName(dtype),
                 ", which its declaration does not allow");
    };
    for (int i = 0; i < std::ssize(operands_); ++i) {
      if (!operands_[i]) continue;
      const NodeId producer = graph_.value(operands_[i]).producer;
      if (producer && IsStoredTensor(graph_.op(producer)) && !declared_.effects)
        return Cat("one of its tensors is ", graph_.op(producer).name);
      if (auto misfit = check(operands_[i], declared_.OperandAt(i)->type_var)) return misfit;
    }
    for (int i = 0; i < graph_.node(node_).num_outputs; ++i) {
      const ValueId result = graph_.output(node_, i);
      if (auto misfit = check(result, declared_.ResultAt(i)->type_var)) return misfit;
    }
    return std::nullopt;
  }

  const Graph& graph_;
  NodeId node_;
  const OpDef& declared_;
  int version_;
  bool is_tflite_;
  bool is_graphdef_;
  std::vector<ValueId> operands_;
  std::vector<Datum> params_;
};

using Functions = std::set<std::pair<std::string_view, std::string_view>>;

Functions FunctionsOf(const Graph& graph) {
  Functions functions;
  for (const RegionId id : TopRegions(graph)) {
    if (id != Graph::kMain) functions.emplace(graph.region(id).domain, graph.region(id).name);
  }
  return functions;
}

UndeclaredCause CauseOf(const Graph& graph, const Functions& functions, NodeId node) {
  const OpDef& op = graph.op(node);
  const RegionId region = graph.node(node).region;
  if (functions.contains({op.domain, op.name}))
    return {"it calls a function of the model, which `inline_functions` would put in its place"};
  if (op.domain == kTfliteCustomDomain) {
    const OpDef* custom = tflite::FindCustomOp(graph.catalog(), op.name);
    if (custom == nullptr) return {"no dialect declares this custom operator"};
    return {Misfit(graph, node, *custom, graph.VersionOf(*custom->dialect, region)).Explain()};
  }
  const Dialect* dialect = DialectFor(graph, op);
  if (dialect == nullptr) return {Cat("no dialect declares the domain `", op.domain, '`')};
  if (!Imports(graph, *dialect, region))
    return {Cat("the model imports no opset of the domain `", op.domain, '`')};
  const int version = graph.VersionOf(*dialect, region);
  if (dialect->newest != 0 && version > dialect->newest) {
    return {Cat("the model has opset ", version, " of ", dialect->name,
                ", which is declared only up to ", dialect->newest),
            true};
  }
  if (dialect->name == kGraphDefDialect && (op.name == "Const" || op.name == "Placeholder"))
    return {"it has a control edge, or a value that graft does not read"};
  const OpDef* declared = dialect->FindOp(op.name);
  if (declared == nullptr) return {Cat("the dialect ", dialect->name, " has no such operator")};
  if (!declared->versions.Has(version))
    return {Cat("the operator is not declared for opset ", version), true};
  return {Misfit(graph, node, *declared, version).Explain()};
}

}  // namespace

UndeclaredCause WhyUndeclared(const Graph& graph, NodeId node) {
  return CauseOf(graph, FunctionsOf(graph), node);
}

std::vector<UndeclaredGroup> UndeclaredNodes(const Graph& graph) {
  const Functions functions = FunctionsOf(graph);
  std::vector<UndeclaredGroup> groups;
  std::map<std::string, size_t> places;
  std::set<std::pair<size_t, std::string_view>> listed;
  for (NodeId node(0); node.index < graph.node_limit(); ++node.index) {
    const OpDef& op = graph.op(node);
    if (op.declared() || graph.node(node).erased || graph.IsExit(node) || IsStoredTensor(op) ||
        !IsLive(graph, graph.node(node).region))
      continue;
    const auto [place, is_new] =
        places.try_emplace(CauseOf(graph, functions, node).text, groups.size());
    if (is_new) groups.push_back({place->first});
    UndeclaredGroup& group = groups[place->second];
    ++group.nodes;
    if (listed.emplace(place->second, op.name).second) group.operators.push_back(op.name);
  }
  std::ranges::stable_sort(groups, std::greater(), &UndeclaredGroup::nodes);
  return groups;
}

}  // namespace graft
