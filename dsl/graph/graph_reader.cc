#include "dsl/graph/graph_reader.h"

#include <absl/container/flat_hash_map.h>

#include "dsl/graph/graph_text.h"
#include "dsl/graph/literal_reader.h"
#include "dsl/syntax/arguments.h"
#include "engine/eval/builder.h"

namespace graft {
namespace {

// Reading stops at the first error: each later line would only miss the value that failed.
class GraphReader {
 public:
  GraphReader(const GraphSyntax& source, Graph& graph, Diagnostics& diagnostics)
      : source_(source),
        graph_(graph),
        diagnostics_(diagnostics),
        errors_(diagnostics.count()),
        literals_(diagnostics),
        facts_(graph),
        builder_(facts_) {}

  void ReadRegion(const Syntax& syntax, RegionId id, const Syntax* body = nullptr) {
    const RegionId outer = std::exchange(region_, id);
    scopes_.emplace_back();
    ReadHeader(syntax);
    for (const Syntax& statement : (body != nullptr ? *body : syntax.children.back()).children) {
      if (failed()) break;
      if (statement.tag == Tag::kMeta)
        graph_.mutable_region(id).properties.emplace_back(Text(statement[0]), Text(statement[1]));
      if (statement.tag == Tag::kAssign) ReadAssignment(statement);
      if (statement.tag == Tag::kReturn) ReadReturn(statement);
    }
    scopes_.pop_back();
    region_ = outer;
  }

 private:
  bool failed() const { return diagnostics_.count() > errors_; }
  std::string Text(const Syntax& leaf) { return Unquoted(leaf, diagnostics_); }
  template <typename... Parts>
  void Error(const Syntax& at, const Parts&... parts) {
    if (!failed()) diagnostics_.Error(at.span, parts...);
  }

  void ReadHeader(const Syntax& syntax) {
    Region& region = graph_.mutable_region(region_);
    if (syntax[0].tag == Tag::kString) region.name = Text(syntax[0]);
    if (syntax[0].tag == Tag::kOpaqueOp)
      std::tie(region.domain, region.name) = std::pair(Text(syntax[0][0]), Text(syntax[0][1]));
    const Syntax* versions = syntax.Find(Tag::kVersions);
    for (size_t i = 0; versions != nullptr && i < versions->size(); ++i) {
      const std::string domain = (*versions)[i].tag == Tag::kString
                                     ? Text((*versions)[i++])
                                     : graph_.dialect().version_key();
      const Datum version = LiteralValue((*versions)[i], diagnostics_);
      if (!version.Is(Datum::Kind::kInt) || version.as_int() > INT_MAX || region.parent) {
        return Error((*versions)[i],
                     "an opset is a small integer, and subgraphs have none of their own");
      }
      region.versions.emplace_back(domain, version.as_int());
    }
    for (const Syntax& input : syntax.Find(Tag::kParameters)->children) {
      const Syntax* type = input.Find(Tag::kType);
      const Syntax* data = input.Find(Tag::kTensor);
      const std::string name = Text(input[0]);
      std::optional<Tensor> fallback =
          data != nullptr ? literals_.ReadTensor(*data, name) : std::nullopt;
      Define(input[0],
             graph_.AddInput(region_, name, type != nullptr ? literals_.ReadType(*type) : Type(),
                             std::move(fallback)));
    }
  }

  void Define(const Syntax& name, ValueId value) {
    if (!scopes_.back().try_emplace(Text(name), value).second)
      Error(name, '`', Text(name), "` is already defined");
  }

  ValueId LookUp(const Syntax& syntax) {
    const std::string name = Text(syntax);
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (const auto found = scope->find(name); found != scope->end()) return found->second;
    }
    for (const Syntax& statement : source_.graph->children.back().children) {
      const bool is_constant = source_.expected != nullptr && statement.tag == Tag::kAssign &&
                               statement.Find(Tag::kTensor) != nullptr;
      if (is_constant && Text(statement[0][0][0]) == name)
        return scopes_[0][name] = ReadNamedConstant(statement[0][0], statement[1], Graph::kMain);
    }
    std::vector<std::string_view> names;
    for (const auto& scope : scopes_) {
      for (const auto& entry : scope) names.push_back(entry.first);
    }
    std::ranges::sort(names);
    Error(syntax, "the value `", name, "` is not defined above", Suggestion(name, names));
    return {};
  }

  ValueId ReadConstant(const Syntax& syntax, std::string_view name, RegionId region) {
    std::optional<Tensor> tensor = literals_.ReadTensor(syntax, name);
    if (!tensor) return {};
    const ValueId constant = graph_.AddConstant(region, *std::move(tensor));
    graph_.SetName(constant, name);
    if (syntax[0].Find(Tag::kOptions) != nullptr)
      graph_.SetDeclaredType(constant, graph_.Intern(literals_.ReadType(syntax[0])));
    return constant;
  }

  // Reads `name: type = data`. The type, if any, may add quantization, and must otherwise fit.
  ValueId ReadNamedConstant(const Syntax& result, const Syntax& data, RegionId region) {
    const ValueId constant = ReadConstant(data, Text(result[0]), region);
    if (!constant || result.size() == 1) return constant;
    Type declared = literals_.ReadType(result[1]);
    Type type = literals_.ReadType(data[0]);
    if (!type.quantization) type.quantization = declared.quantization;
    if (!declared.quantization) declared.quantization = type.quantization;
    if (ProvablyDiffer(declared, type))
      Error(result[1], "this type does not fit the constant, which is ", type.ToString());
    if (type.quantization) graph_.SetDeclaredType(constant, graph_.Intern(type));
    return constant;
  }

  // A value of the graph, `none`, or a literal that is to become a constant.
  Datum ReadOperand(const Syntax& syntax) {
    if (syntax.tag == Tag::kName) return Datum::Of(LookUp(syntax));
    if (syntax.tag == Tag::kTensor) return Datum::Of(ReadConstant(syntax, "", region_));
    if (syntax.tag != Tag::kCall) return literals_.ReadPlain(syntax);
    const NodeId node = ReadNode(syntax, std::nullopt);
    return node ? Datum::Of(graph_.output(node, 0)) : Datum();
  }

  Datum ReadParam(const Syntax& syntax) {
    if (syntax.tag == Tag::kTensor) {
      std::optional<Tensor> tensor = literals_.ReadTensor(syntax, "");
      return tensor ? Datum::Of(*std::move(tensor)) : Datum();
    }
    if (syntax.tag != Tag::kGraph) return literals_.ReadPlain(syntax);
    if (scopes_.size() > kMaxRegionDepth)
      Error(syntax, "subgraphs are nested more than ", kMaxRegionDepth, " deep");
    const RegionId subgraph = graph_.AddRegion(region_);
    if (!failed()) ReadRegion(syntax, subgraph);
    return Datum::Of(subgraph);
  }

  const OpDef* FindOp(const Syntax& name) {
    const size_t dot = name.text().find('.');
    const std::string_view bare = name.text().substr(dot + 1);
    const Dialect* dialect = dot == std::string_view::npos
                                 ? &graph_.dialect()
                                 : graph_.catalog().FindDialect(name.text().substr(0, dot));
    if (dialect == nullptr) {
      Error(name, "unknown dialect `", name.text().substr(0, dot),
            "`; a dialect of your own comes from `--rules`");
      return nullptr;
    }
    const int version = graph_.VersionOf(*dialect, region_);
    if (const OpDef* op = dialect->FindOp(bare, version)) return op;
    if (dialect->FindOp(bare) != nullptr) Error(name, bare, " is not declared for opset ", version);
    std::vector<std::string_view> names;
    for (const OpDef* op : dialect->ops) names.push_back(op->name);
    Error(name, "unknown ", dialect->name, " operator `", bare, '`', Suggestion(bare, names));
    return nullptr;
  }

  // An undeclared operator has whichever parameters it is given.
  const OpDef& ReadUndeclared(const Syntax& call, std::vector<Datum>& params) {
    std::vector<ArgDef> args;
    for (const Syntax& argument : call.children) {
      if (argument.tag != Tag::kNamed) continue;
      const Datum value = ReadParam(argument[1]);
      args.push_back({.name = Text(argument[0]), .kind = ArgKindOf(value)});
      params.push_back(CoerceArg(args.back(), value).value_or(value));
    }
    return graph_.UndeclaredOp(Text(call[0][0]), Text(call[0][1]), std::move(args));
  }

  void ReadNamed(const Syntax& argument, const OpDef& op, Builder::Request& request,
                 std::vector<Datum>& params) {
    const int index = op.FindArg(Text(argument[0]));
    if (index < 0) return Error(argument[0], NoSuchArg(op, argument[0].text()));
    if (index < op.num_operands) {
      request.operands.resize(std::max<size_t>(request.operands.size(), index + 1));
    }
    Datum& slot =
        index < op.num_operands ? request.operands[index] : params[index - op.num_operands];
    if (!slot.is_none()) return Error(argument[0], '`', argument[0].text(), "` is given twice");
    const absl::StatusOr<Datum> value = index < op.num_operands
                                            ? ReadOperand(argument[1])
                                            : CoerceArg(op.args[index], ReadParam(argument[1]));
    if (value.ok())
      slot = *value;
    else
      Error(argument[1], value.status().message());
  }

  absl::StatusOr<std::vector<ValueId>> Operands(const Builder::Request& request) {
    std::vector<ValueId> operands;
    for (const Datum& operand : request.operands) {
      if (operand.is_none() || operand.Is(Datum::Kind::kValue)) {
        operands.push_back(operand.is_none() ? ValueId() : operand.value());
      } else if (request.op->declared()) {
        facts_.budget().Renew();
        builder_.Start(region_, 0);
        return builder_.Operands(request);
      } else {
        return Invalid("a constant for an undeclared operator needs its type, as in `f32[](1)`");
      }
    }
    return operands;
  }

  // Without a `count` it has the outputs that its operator needs.
  NodeId ReadNode(const Syntax& call, std::optional<int> count) {
    std::vector<Datum> params;
    const OpDef* op =
        call[0].tag == Tag::kOpaqueOp ? &ReadUndeclared(call, params) : FindOp(call[0]);
    if (op == nullptr) return {};
    params.resize(op->num_params());
    Builder::Request request = {.op = op};
    for (const Syntax& argument : call.children.subspan(1)) {
      if (argument.tag != Tag::kNamed) {
        request.operands.push_back(ReadOperand(argument));
      } else if (op->declared()) {
        ReadNamed(argument, *op, request, params);
      }
    }
    if (failed()) return {};
    const int outputs = count.value_or(
        std::max<int>(1, std::ranges::count(op->results, false, &ResultDef::optional)));
    const absl::StatusOr<std::vector<ValueId>> operands = Operands(request);
    absl::Status status = operands.status();
    if (status.ok() && op->declared()) {
      const int version = graph_.VersionOf(*op->dialect, region_);
      status = CheckArity(*op, version, *operands, params, outputs);
      status.Update(CheckAttributes(graph_, *op, version, *operands));
    }
    if (status.ok()) return graph_.AddNode(region_, *op, *operands, params, outputs);
    Error(call, status.message());
    return {};
  }

  void ReadAssignment(const Syntax& syntax) {
    const std::span<const Syntax> results =
        syntax[0].tag == Tag::kResults ? syntax[0].children : std::span<const Syntax>();
    const Syntax& value = syntax[results.empty() ? 0 : 1];
    if (value.tag == Tag::kTensor && results.size() == 1)
      return Define(results[0][0], ReadNamedConstant(results[0], value, region_));
    if (value.tag != Tag::kCall)
      return Error(value, "an operator, or one constant such as `f32[2](1, 2)`, is needed here");
    const NodeId node = ReadNode(value, results.size());
    if (!node) return;
    if (&value != &syntax.children.back()) graph_.SetName(node, Text(syntax.children.back()));
    for (uint32_t i = 0; i < results.size(); ++i) {
      const ValueId output = graph_.output(node, i);
      if (results[i][0].text() == "_") {
        if (graph_.op(node).ResultAt(static_cast<int>(i))->optional) graph_.MarkAbsent(output);
        continue;
      }
      graph_.SetName(output, Text(results[i][0]));
      if (results[i].size() > 1)
        graph_.SetDeclaredType(output, graph_.Intern(literals_.ReadType(results[i][1])));
      Define(results[i][0], output);
    }
  }

  void ReadReturn(const Syntax& syntax) {
    std::vector<Port> ports;
    std::vector<ValueId> values;
    for (const Syntax& port : syntax.children) {
      const bool hidden = port[0].tag == Tag::kSymbol;
      const Datum operand = ReadOperand(port[hidden]);
      if (!operand.Is(Datum::Kind::kValue)) return Error(port, "an output is a value of the graph");
      const ValueId value = values.emplace_back(operand.value());
      if (graph_.name(value).empty()) graph_.SetName(value, Cat("output_", ports.size()));
      const bool renamed = port.size() > hidden + 1U && port[hidden + 1].tag == Tag::kName;
      const Syntax* type = port.Find(Tag::kType);
      ports.push_back({renamed ? Text(port[hidden + 1]) : std::string(graph_.name(value)),
                       type != nullptr ? literals_.ReadType(*type) : graph_.declared_type(value),
                       hidden});
    }
    graph_.SetOutputs(region_, std::move(ports), values);
  }

  const GraphSyntax& source_;
  Graph& graph_;
  Diagnostics& diagnostics_;
  size_t errors_;
  LiteralReader literals_;
  Facts facts_;
  Builder builder_;
  RegionId region_;
  std::vector<absl::flat_hash_map<std::string, ValueId>> scopes_;
};

}  // namespace

Graph ReadGraphSyntax(const GraphSyntax& source, Diagnostics& diagnostics) {
  Graph graph(source.catalog, source.dialect);
  {
    GraphReader reader(source, graph, diagnostics);
    reader.ReadRegion(*source.graph, Graph::kMain, source.expected);
    for (const Syntax& function : source.functions)
      reader.ReadRegion(function, graph.AddRegion({}));
  }
  return graph;
}

absl::StatusOr<Graph> ReadGraphText(SourceFile file, std::shared_ptr<const Catalog> catalog) {
  file.text = WithoutBom(file.text);
  Diagnostics diagnostics;
  const SyntaxTree tree = ParseGraph(file, diagnostics);
  GRAFT_TRY(diagnostics.ToStatus());
  const Syntax& target = tree.root[0];
  const Dialect* dialect = catalog->FindDialect(target[0].text());
  if (target.size() > 1) diagnostics.Error(target[1].span, "a graph has one target");
  if (dialect == nullptr)
    diagnostics.Error(target[0].span, "unknown dialect `", target[0].text(),
                      "`; a dialect of your own comes from `--rules`");
  GRAFT_TRY(diagnostics.ToStatus());
  Graph graph = ReadGraphSyntax(
      {std::move(catalog), dialect, &tree.root[1], nullptr, tree.root.children.subspan(2)},
      diagnostics);
  GRAFT_TRY(diagnostics.ToStatus());
  return graph;
}

}  // namespace graft
