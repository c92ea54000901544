#include "engine/eval/outline.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "engine/eval/builder.h"
#include "engine/ir/copier.h"
#include "engine/ir/regions.h"

namespace graft {
namespace {

// Returns the uses, by the piece's nodes and their subgraphs, of values that the piece does not
// define.
std::vector<UseId> UsesFromOutside(const Graph& graph, const Piece& piece) {
  const absl::flat_hash_set<NodeId> own(piece.nodes.begin(), piece.nodes.end());
  std::vector<UseId> uses;
  for (const NodeId node : piece.nodes) {
    for (const NodeId user : NodesWithin(graph, node)) {
      for (const UseId use : graph.operand_uses(user)) {
        const ValueId id = graph.use(use).value;
        if (!id) continue;
        const Value& value = graph.value(id);
        if (!own.contains(value.producer) && graph.AncestorIn(value.region, node))
          uses.push_back(use);
      }
    }
  }
  return uses;
}

// Returns whether the operand is a constant that the node's version stores as an attribute.
bool IsAttribute(const Graph& graph, UseId use) {
  if (graph.constant(graph.use(use).value) == nullptr) return false;
  const Node& user = graph.node(graph.use(use).user);
  const uint32_t index = graph.operand_index(use);
  return user.op->declared() && index < user.op->num_operands &&
         user.op->args[index].StoredAsAttribute(graph.VersionOf(*user.op->dialect, user.region));
}

// Returns the versions that the piece follows, of its graph's dialect and of those that it uses.
std::vector<std::pair<std::string, int>> VersionsOf(const Graph& graph, const Piece& piece) {
  absl::flat_hash_set<std::string_view> wanted;
  wanted.insert(graph.dialect().version_key());
  RegionId top = Graph::kMain;
  for (const NodeId node : piece.nodes) {
    top = TopOf(graph, graph.node(node).region);
    for (const NodeId inner : NodesWithin(graph, node)) {
      const OpDef& op = graph.op(inner);
      if (!graph.IsExit(inner))
        wanted.insert(op.declared() ? op.dialect->version_key() : op.domain);
    }
  }
  std::vector<std::pair<std::string, int>> versions;
  for (const RegionId holder : {top, Graph::kMain}) {
    for (const auto& entry : graph.region(holder).versions) {
      if (wanted.erase(entry.first) > 0) versions.push_back(entry);
    }
  }
  std::ranges::sort(versions);
  return versions;
}

// Files refer to a function's inputs and outputs by name, so each needs one of its own.
class EndNames {
 public:
  std::string Take(std::string_view wanted, std::string_view fallback) {
    const std::string stem(wanted.empty() ? fallback : wanted);
    std::string name = stem;
    while (!taken_.insert(name).second) name = Cat(stem, '_', ++suffixes_[stem]);
    return name;
  }

 private:
  absl::flat_hash_set<std::string> taken_;
  absl::flat_hash_map<std::string, int> suffixes_;
};

}  // namespace

absl::Status CheckMovable(const Graph& graph, NodeId node) {
  const auto is_opaque = [](const Datum& param) { return param.Is(Datum::Kind::kOpaque); };
  for (const NodeId inner : NodesWithin(graph, node)) {
    if (std::ranges::any_of(graph.params(inner), is_opaque))
      return Invalid(graph.Describe(inner), " has a parameter that only its file format reads");
    if (graph.IsExit(inner) &&
        std::ranges::any_of(graph.region(graph.node(inner).region).ports, &Port::hidden))
      return Invalid("the file refers by name to a value within ", graph.Describe(node));
  }
  return absl::OkStatus();
}

bool IsSetting(const Graph& graph, UseId use) {
  const Tensor& tensor = *graph.constant(graph.use(use).value);
  if (tensor.rank() > 1 || tensor.StoredBytes() > Builder::kAlwaysFoldedBytes) return false;
  const ArgDef* arg =
      graph.op(graph.use(use).user).OperandAt(static_cast<int>(graph.operand_index(use)));
  return (arg != nullptr && arg->kind != ArgKind::kAny) || tensor.rank() == 0 ||
         tensor.dtype() == DType::kI64;
}

void CompleteInputs(const Graph& graph, Piece& piece, absl::FunctionRef<bool(UseId)> stays_inside) {
  const std::vector<UseId> uses = UsesFromOutside(graph, piece);
  absl::flat_hash_set<ValueId> settled(piece.inputs.begin(), piece.inputs.end());
  for (const UseId use : uses) {
    const ValueId value = graph.use(use).value;
    if (graph.constant(value) != nullptr && (IsAttribute(graph, use) || stays_inside(use)))
      settled.insert(value);
  }
  for (const UseId use : uses) {
    if (settled.insert(graph.use(use).value).second) piece.inputs.push_back(graph.use(use).value);
  }
}

std::vector<Swap> FillBody(const Graph& from, const Piece& piece, Graph& to, RegionId body,
                           bool with_types) {
  to.mutable_region(body).versions = VersionsOf(from, piece);
  const auto type_of = [&](ValueId value) {
    return with_types && value ? from.declared_type(value) : Type();
  };
  Copier copier(from, to, with_types);
  EndNames names;
  std::vector<Swap> copies;
  absl::flat_hash_set<ValueId> mapped;
  for (const ValueId input : piece.inputs) {
    const ValueId copy =
        to.AddInput(body, names.Take(input ? from.name(input) : "", "input"), type_of(input));
    if (input && mapped.insert(input).second) copier.Map(input, copy);
    if (input) copies.push_back({input, copy});
  }
  absl::flat_hash_set<ValueId> copied;
  for (const UseId use : UsesFromOutside(from, piece)) {
    const ValueId value = from.use(use).value;
    if ((!mapped.contains(value) || IsAttribute(from, use)) && copied.insert(value).second)
      copies.push_back({value, copier.CopyConstant(value, body)});
  }
  for (const NodeId node : piece.nodes) {
    copier.CopyNode(node, body);
    for (const ValueId result : from.outputs(node))
      copies.push_back({result, copier.CopyOf(result)});
  }

  std::vector<Port> ports;
  std::vector<ValueId> values;
  absl::flat_hash_set<ValueId> returned;
  for (const ValueId output : piece.outputs) {
    if (from.constant(output) != nullptr && !mapped.contains(output) &&
        copied.insert(output).second)
      copier.CopyConstant(output, body);
    ValueId value = copier.CopyOf(output);
    // Runtimes inline a function by renaming, so no value can be two of its ends.
    const OpDef* identity = to.dialect().identity;
    if (identity != nullptr &&
        (to.value(value).kind == ValueKind::kInput || !returned.insert(value).second)) {
      const std::vector<Datum> params(identity->num_params());
      value = to.output(to.AddNode(body, *identity, {&value, 1}, params, 1), 0);
    }
    ports.push_back({names.Take(to.name(value), "output"), type_of(output)});
    to.SetName(values.emplace_back(value), ports.back().name);
  }
  to.SetOutputs(body, std::move(ports), values);
  return copies;
}

RegionId AddFunction(Graph& graph, std::string_view domain, std::string_view name) {
  const RegionId body = graph.AddRegion({});
  Region& function = graph.mutable_region(body);
  function.domain = domain;
  function.name = name;
  return body;
}

NodeId AddCall(Graph& graph, RegionId region, uint32_t level, const OpDef& op,
               std::span<const ValueId> operands, std::span<const Datum> params, int num_outputs) {
  for (const ValueId operand : operands) {
    if (operand && graph.value(operand).producer && graph.value(operand).region == region)
      level = std::max(level, graph.node(graph.value(operand).producer).level);
  }
  const NodeId call = graph.AddNode(region, op, operands, params, num_outputs);
  graph.SetLevel(call, level);
  graph.SetSource(call, NodeId());
  return call;
}

}  // namespace graft
