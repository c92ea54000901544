// What rules and passes ask of an ONNX file.
#include <absl/strings/numbers.h>

#include "engine/ir/regions.h"
#include "formats/onnx/misinference.h"
#include "formats/onnx/properties.h"
#include "formats/onnx/reader.h"
#include "formats/onnx/skipped_casts.h"

namespace graft::onnx {
namespace {

using Kind = Datum::Kind;

// The attribute that an undeclared operator's parameter, or an opaque one, was read from.
Attribute AttributeOf(const Datum& param) {
  if (!param.Is(Kind::kOpaque)) return {.type = AttributeTypeOf(param), .value = param};
  Attribute attribute = DecodeAttribute(param.text());
  if (attribute.value.is_none()) attribute.value = param;
  return attribute;
}

// Such a graph names values of the place where it was written.
bool HoldsGraphs(const Attribute& attribute) {
  return attribute.type == AttributeType::kGraph ||
         FindField(attribute.proto, AttributeProto::kGraphs).has_value();
}

class Resolver {
 public:
  Resolver(Graph& graph, const Source& source, const CallSite& call, RegionId body)
      : graph_(graph), scratch_(source.file), call_(call), body_(body) {}

  std::optional<ResolvedNode> Resolve(NodeId node) {
    const OpDef& op = graph_.op(node);
    std::vector<Attribute> attributes;
    for (int i = 0; i < op.num_params(); ++i) {
      const Datum& param = graph_.params(node)[i];
      if (op.declared() && !param.Is(Kind::kOpaque)) continue;
      Attribute attribute = AttributeOf(param);
      if (param.Is(Kind::kOpaque) && !Follow(attribute)) return std::nullopt;
      attribute.name = op.param(i).name;
      if (!attribute.value.is_none()) attributes.push_back(std::move(attribute));
    }
    if (op.QualifiedName() == "onnx.Constant" && attributes.size() == 1) {
      if (auto tensor = AsConstant(attributes[0])) return ResolvedNode{.constant = tensor};
    }
    return op.declared() ? Filled(node, attributes) : Rebound(node, std::move(attributes));
  }

 private:
  // Replaces a reference by its target, which has no value if neither the call nor the function
  // gives one. A call that passes on a reference of its own cannot tell yet whether it gives one.
  bool Follow(Attribute& attribute) {
    if (!attribute.reference) return !HoldsGraphs(attribute);
    const AttributeType wanted = attribute.type;
    const std::string_view name = BytesOf(attribute.proto, AttributeProto::kReference);
    const int index = call_.op.FindArg(name) - call_.op.num_operands;
    attribute = index >= 0 ? AttributeOf(call_.params[index]) : DefaultOf(name);
    return attribute.value.is_none() ||
           (attribute.type == wanted && !attribute.reference && !HoldsGraphs(attribute));
  }

  Attribute DefaultOf(std::string_view name) {
    for (const auto& [key, bytes] : graph_.region(body_).properties) {
      if (key != kAttributeDefaultProperty || BytesOf(bytes, AttributeProto::kName) != name)
        continue;
      Attribute attribute = DecodeAttribute(bytes);
      if (attribute.type == AttributeType::kTensor) {
        const auto proto = std::make_shared<std::string>(BytesOf(bytes, AttributeProto::kTensor));
        if (const auto tensor = DecodeTensor(*proto, proto, scratch_.external); tensor.ok())
          attribute.value = Datum::Of(*tensor);
      }
      if (attribute.value.is_none()) attribute.value = Datum::Opaque(bytes);
      return attribute;
    }
    return {};
  }

  // A node of a declared operator, with `attributes` in place of its opaque parameters.
  std::optional<ResolvedNode> Filled(NodeId node, const std::vector<Attribute>& attributes) const {
    const OpDef& op = graph_.op(node);
    ResolvedNode out = {.op = &op};
    for (const Datum& param : graph_.params(node))
      out.params.push_back(param.Is(Kind::kOpaque) ? Datum() : param);
    for (const Attribute& attribute : attributes) {
      const int index = op.FindArg(attribute.name);
      const std::optional<Datum> param = AsParam(attribute, op.args[index]);
      if (!param) return std::nullopt;
      out.params[index - op.num_operands] = *param;
    }
    const std::vector<ValueId> operands = graph_.Operands(node);
    for (const ValueId value : operands) out.operands.push_back({value});
    const int version = graph_.VersionOf(*op.dialect, body_);
    if (!CheckArity(op, version, operands, out.params, graph_.node(node).num_outputs).ok())
      return std::nullopt;
    return out;
  }

  // A reference may be all that kept a node from fitting its declaration, so it is read anew.
  std::optional<ResolvedNode> Rebound(NodeId node, std::vector<Attribute> attributes) {
    const OpDef& op = graph_.op(node);
    ParsedNode parsed = {
        .op_type = op.name, .domain = op.domain, .attributes = std::move(attributes)};
    std::vector<std::string> ids;  // They serve as the operands' names.
    for (const ValueId value : graph_.Operands(node)) ids.push_back(value ? Cat(value.index) : "");
    parsed.inputs.assign(ids.begin(), ids.end());
    for (const ValueId output : graph_.outputs(node)) {
      const bool absent = graph_.value(output).kind == ValueKind::kAbsent;
      parsed.outputs.emplace_back(absent ? "" : "present");
    }
    ModelReading model{graph_, scratch_};
    for (const auto& [domain, version] : graph_.region(body_).versions)
      model.opsets[domain] = version;
    for (const RegionId id : TopRegions(graph_)) {
      if (id != Graph::kMain)
        model.functions.emplace(graph_.region(id).domain, graph_.region(id).name);
    }
    BoundNode bound;
    if (!Bind(parsed, model, bound).ok()) return std::nullopt;
    ResolvedNode out = {.op = bound.op, .params = std::move(bound.params)};
    for (const auto& [name, constant] : bound.operands) {
      uint32_t index = 0;
      out.operands.push_back(
          {absl::SimpleAtoi(Cat(name), &index) ? ValueId(index) : ValueId(), constant});
    }
    return out;
  }

  Graph& graph_;
  Source scratch_;
  CallSite call_;
  RegionId body_;
};

bool IsInFunction(const Graph& graph, RegionId region) {
  while (graph.region(region).parent) region = graph.region(region).parent;
  return region != Graph::kMain;
}

}  // namespace

absl::Status CheckIsOnnx(const OpDef& op) {
  if (!op.dialect->domain)
    return Unsupported("the dialect `", op.dialect->name, "` has no ONNX domain");
  if (IsTfliteDomain(*op.dialect->domain))
    return Unsupported("an ONNX file cannot hold ", op.QualifiedName(), ", which is TFLite's");
  return absl::OkStatus();
}

absl::Status Source::CheckNewNode(const OpDef& op, std::span<const Datum> /*params*/) const {
  // The builder decides about dialects without a domain, whose nodes it needs for folding.
  return op.dialect->domain ? CheckIsOnnx(op) : absl::OkStatus();
}

std::vector<ProtectedNode> Source::ProtectedNodes(Facts& facts) const {
  std::vector<ProtectedNode> found;
  for (const NodeId node : NodesThatHideShapes(facts))
    found.push_back({node, "hides a shape on which ONNX's own inference would go wrong", false});
  for (const NodeId node : NodesThatKeepCastsApart(facts))
    found.push_back({node, "keeps apart two Casts, of which ONNX Runtime would drop one", false});
  for (const NodeId node : placed_nodes)
    found.push_back({node, "is placed on devices, and nothing says where a new node goes", true});
  return found;
}

std::optional<ResolvedNode> Source::ResolveInCall(Graph& graph, NodeId node, const CallSite& call,
                                                  RegionId body) const {
  try {
    return Resolver(graph, *this, call, body).Resolve(node);
  } catch (const protozero::exception&) {  // The reader did not look into a default.
    return std::nullopt;
  }
}

std::vector<ValueId> Source::ConstantsInNodes(const Graph& graph) const {
  std::vector<ValueId> constants;
  for (const RegionSource& region : regions) {
    for (const ConstantNodeSource& each : region.constant_nodes) {
      const Value& value = graph.value(each.value);
      if (!value.erased && IsLive(graph, value.region) && !IsInFunction(graph, value.region) &&
          !graph.IsOutput(each.value))
        constants.push_back(each.value);
    }
  }
  return constants;
}

// Lists of integers are stored with as few bytes as each number needs.
std::vector<std::pair<ValueId, int64_t>> Source::EncodedSizes() const {
  std::vector<std::pair<ValueId, int64_t>> sizes;
  const auto add = [&sizes](ValueId value, std::string_view proto, std::string_view tensor) {
    if (IntegerOf(tensor, TensorProto::kDataLocation) != TensorProto::kExternal)
      sizes.emplace_back(value, proto.size());
  };
  for (const RegionSource& region : regions) {
    for (const auto& [value, proto] : region.initializers) add(value, proto, proto);
    for (const auto& [value, proto, next] : region.constant_nodes)
      add(value, proto, BytesOf(BytesOf(proto, NodeProto::kAttribute), AttributeProto::kTensor));
  }
  return sizes;
}

}  // namespace graft::onnx
