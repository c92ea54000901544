// Questions about the graph's values and nodes.
#include "engine/analysis/facts.h"
#include "engine/analysis/use_index.h"
#include "engine/eval/evaluator.h"
#include "engine/ir/file_hooks.h"
#include "engine/ir/labels.h"
#include "runtime/builtins/builtins.h"
#include "runtime/builtins/elementwise.h"
#include "runtime/builtins/quantization.h"

namespace graft {
namespace {

using Kind = Datum::Kind;

// A function of the type of a value or a tensor.
template <typename Ask>
std::function<Datum(const Call&)> OfType(bool needs_rank, Ask ask) {
  return [=](const Call& call) {
    const ValueId value = call[0].value();
    Type own;
    if (!value) own = {call[0].natural_dtype(), call[0].tensor().type().shape};
    if (const Quantization* quantization = call[0].quantization()) own.quantization = *quantization;
    const Type& type = value ? call.facts.TypeOf(value) : own;
    return needs_rank && !type.has_rank() ? Datum::Unknown("the rank is not known") : ask(type);
  };
}

Datum DTypeOf(const Type& type) {
  return type.dtype == DType::kUnknown ? Datum::Unknown("the element type is not known")
                                       : Datum::Of(type.dtype);
}

Datum SizeOf(const Type& type) {
  const Dim size = Product(*type.shape);
  return size.is_unknown() ? Datum::Unknown("the size is not known") : Datum::Of(size);
}

Datum ElementsOf(const Call& call) {
  const ValueId value = call[0].value();
  if (const Tensor* constant = call.facts.ConstantOf(value)) {
    return call.facts.budget().SpendItems(constant->size())
               ? ToNested(constant->Reshaped({constant->size()}))
               : Datum::Unknown(kOverBudget);
  }
  const std::optional<Dims>& elements = call.facts.TypeOf(value).elements;
  return elements ? Datum::Of(*elements) : Datum::Unknown("the elements are not known");
}

// One number for a whole tensor, or else a list.
template <typename T>
Datum Quantized(const Type& type, std::vector<T> Quantization::* field, Datum (*make)(T)) {
  if (!type.quantization) return {};
  Datum::List items;
  for (const T item : *type.quantization.*field) items.push_back(make(item));
  return items.size() == 1 ? items[0] : Datum::Of(std::move(items));
}

Datum ListUsers(const Call& call) {
  const Graph& graph = call.facts.graph();
  const Value& value = graph.value(call[0].value());
  if (value.producer && value.producer.index >= call.first_new_node)
    return Datum::Unknown("a new node has no users yet");
  call.facts.use_index().NoteUses(call[0].value(), call.first_new_node);
  constexpr const char* kOutput = "a graph output has users that are not known";
  UseIndex& index = call.facts.use_index();
  if (const ManyUsers* many = index.UsersOf(call[0].value(), call.first_new_node))
    return many->exit_uses > 0 ? Datum::Unknown(kOutput) : index.ListOfUsers(call[0].value());
  std::vector<NodeId> users;
  for (const NodeId user : graph.users(call[0].value())) {
    if (!call.facts.budget().SpendItems(1)) return Datum::Unknown(kOverBudget);
    if (user.index >= call.first_new_node) continue;
    users.push_back(graph.AncestorIn(value.region, user));
    if (graph.IsExit(users.back())) return Datum::Unknown(kOutput);
  }
  std::ranges::sort(users);
  users.erase(std::unique(users.begin(), users.end()), users.end());
  Datum::List items;
  for (const NodeId user : users) items.push_back(Datum::Of(user));
  return Datum::Of(std::move(items));
}

Datum Users(const Call& call) {
  Datum users = ListUsers(call);
  call.facts.use_index().NoteNodes(users);
  return users;
}

Datum IsConstant(const Facts& facts, const Datum& datum) {
  if (datum.is_unknown()) return datum;
  if (datum.is_none()) return Datum::Unknown("an item is `none`");
  if (datum.Is(Kind::kValue)) return Datum::Bool(facts.ConstantOf(datum.value()) != nullptr);
  if (!datum.Is(Kind::kList)) return Datum::Bool(!datum.Is(Kind::kDim) && !datum.Is(Kind::kNode));
  for (const Datum& item : datum.list()) {
    if (Datum one = IsConstant(facts, item); !one.is_true()) return one;
  }
  return Datum::Bool(true);
}

Datum Fold(const Call& call) {
  auto results =
      FoldNode(call.facts, call[0].node(), call.args.size() > 1 ? call[1].as_int() : INT64_MAX);
  if (!results.ok()) return UnknownFrom(results.status());
  Datum::List items;
  const Graph& graph = call.facts.graph();
  for (Tensor& result : *results) {
    const auto& given =
        graph.declared_type(graph.output(call[0].node(), items.size())).quantization;
    items.push_back(given ? Datum::Quantized(std::move(result), *given)
                          : Datum::Of(std::move(result)));
  }
  return items.size() == 1 ? items[0] : Datum::Of(std::move(items));
}

Datum Decoded(const Call& call) {
  const ValueId value = call[0].value();
  if (const Tensor* constant = call.facts.ConstantOf(value)) return Datum::Of(*constant, value);
  const FileHooks* file = FileHooks::Of(call.facts.graph());
  if (file == nullptr) return Datum::Unknown("the value is not a constant");
  absl::StatusOr<Tensor> tensor =
      file->DecodeTensor(call.facts.graph(), value, call.facts.budget());
  return tensor.ok() ? Datum::Of(*std::move(tensor)) : UnknownFrom(tensor.status());
}

Datum RangeOf(const Call& call) {
  const ValueId value = call[0].value();
  return Datum::Of(QuantizationIn(call, call[0]) != nullptr ? RealRangeOf(call, value)
                                                            : call.facts.RangeOf(value));
}

Datum Operands(const Call& call) {
  call.facts.use_index().NoteNodes(call[0], 1);
  if (IsWide(call.facts.graph(), call[0].node())) {
    const Datum& all = call.facts.use_index().ListOfOperands(call[0].node());
    if (!all.is_none()) return all;
  }
  Datum::List items;
  for (const ValueId operand : call.facts.graph().Operands(call[0].node()))
    items.push_back(Datum::Of(operand));
  return Datum::Of(std::move(items));
}

Datum Producer(const Call& call) {
  const NodeId node = call.facts.graph().value(call[0].value()).producer;
  return node ? Datum::Of(node) : Datum();
}

Datum OwnedBytes(const Call& call) {
  const Graph& graph = call.facts.graph();
  int64_t bytes = 0;
  const NodeId node = call[0].node();
  for (const UseId use : graph.operand_uses(node)) {
    const ValueId operand = graph.use(use).value;
    if (!operand || graph.constant(operand) == nullptr) continue;
    call.facts.use_index().NoteUses(operand, call.first_new_node);
    if (use != graph.value(operand).first_use) continue;  // It counts once.
    if (std::ranges::all_of(graph.users(operand), [node](NodeId user) { return user == node; }))
      bytes += graph.constant(operand)->StoredBytes();
  }
  return Datum::Int(bytes);
}

}  // namespace

void RegisterGraphFunctions(Registry& registry) {
  using namespace types;
  const StaticType typed = kValue | kTensor;
  const StaticType numbers = kNumber | StaticType::ListOf(kNumber) | kNone;
  // What these read beyond their arguments is noted; see UseIndex::Reader.
  const auto add_graph_reader = [&registry](std::string name, Function function) {
    function.role = Function::Role::kReadsGraph;
    registry.AddFunction(std::move(name), std::move(function));
  };
  registry.AddFunction(
      "shape", {{typed}, kInts, OfType(true, [](const Type& t) { return Datum::Of(*t.shape); })});
  registry.AddFunction(
      "rank", {{typed}, kInt, OfType(true, [](const Type& t) { return Datum::Int(t.rank()); })});
  registry.AddFunction("size", {{typed}, kDim, OfType(true, SizeOf)});
  registry.AddFunction("dtype", {{typed}, kDType, OfType(false, DTypeOf)});
  registry.AddFunction("is_quantized", {{typed}, kBool, OfType(false, [](const Type& t) {
                                          return Datum::Bool(t.quantization.has_value());
                                        })});
  registry.AddFunction("scale", {{typed}, numbers, OfType(false, [](const Type& t) {
                                   return Quantized(t, &Quantization::scales, Datum::Float);
                                 })});
  registry.AddFunction("zero_point", {{typed}, numbers, OfType(false, [](const Type& t) {
                                        return Quantized(t, &Quantization::zero_points, Datum::Int);
                                      })});
  registry.AddFunction("is_const", {{kValue | kArray}, kBool, [](const Call& call) {
                                      return IsConstant(call.facts, call[0]);
                                    }});
  registry.AddFunction("users", {.params = {kValue},
                                 .result = StaticType::ListOf(kNode),
                                 .body = Users,
                                 .role = Function::Role::kUsers});
  add_graph_reader("operands", {{kNode}, StaticType::ListOf(kValue | kNone), Operands});
  registry.AddFunction("elements", {{kValue}, StaticType::ListOf(kNumber), ElementsOf});
  add_graph_reader("producer", {{kValue}, kNode | kNone, Producer});
  add_graph_reader(
      "name", {{kNode}, kString, [](const Call& call) {
                 call.facts.use_index().LoseTrack();
                 return Datum::String(std::string(NodeName(call.facts.graph(), call[0].node())));
               }});
  add_graph_reader("is_named", {{kNode, kString}, kBool, [](const Call& call) {
                                  call.facts.use_index().LoseTrack();
                                  return Datum::Bool(IsNamed(call.facts.graph(), call[0].node(),
                                                             std::string(call[1].text())));
                                }});
  registry.AddFunction("opset",
                       {{}, kInt, [](const Call& call) { return Datum::Int(call.version); }});
  add_graph_reader("range", {{kValue}, kRange, RangeOf});
  add_graph_reader("fold", {{kNode, kInt}, kTensor | StaticType::ListOf(kTensor), Fold, 1});
  add_graph_reader("decoded", {{kValue}, kTensor, Decoded});
  add_graph_reader("owned_bytes", {{kNode}, kInt, OwnedBytes});
  registry.AddFunction("stays_unfolded",
                       {{kNode}, kBool, [](const Call& call) {
                          return Datum::Bool(call.facts.graph().op(call[0].node()).stays_unfolded);
                        }});
}

}  // namespace graft
