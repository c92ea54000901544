// A piece of a model as the pattern of a rule.
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "dsl/graph/literal_printer.h"
#include "engine/analysis/facts.h"
#include "tools/extract/extract.h"
#include "tools/extract/short_names.h"

namespace graft {
namespace {

constexpr size_t kMaxNodes = 100;  // This bounds the recursion, as the language bounds nesting.
constexpr size_t kMaxListItems = 16;
constexpr size_t kColumns = 100;

// `head(arguments)tail`, or only a head.
struct Term {
  std::string head;
  std::optional<std::vector<Term>> arguments;
  std::string tail;

  std::string Flat() const {
    if (!arguments) return head;
    return Cat(head, '(', Join(*arguments, ", ", [](const Term& t) { return t.Flat(); }), ')',
               tail);
  }

  // What does not fit has its arguments on lines of their own, with short ones side by side.
  std::string Wrapped(size_t indent) const {
    std::string text = Flat();
    if (!arguments || indent + text.size() + 2 <= kColumns) return text;
    text = head + '(';
    size_t column = kColumns;
    for (const Term& argument : *arguments) {
      const std::string part = argument.Wrapped(indent + 2);
      const bool joins = !argument.arguments && column + part.size() + 4 <= kColumns;
      Append(text, &argument == arguments->data() ? "" : ",",
             joins ? " " : '\n' + std::string(indent + 2, ' '), part);
      column = argument.arguments ? kColumns : (joins ? column : indent) + 2 + part.size();
    }
    return Cat(text, ')', tail);
  }
};

bool HasLiteral(const Datum& datum) {
  using Kind = Datum::Kind;
  if (datum.Is(Kind::kList))
    return datum.list().size() <= kMaxListItems && std::ranges::all_of(datum.list(), HasLiteral);
  return datum.Is(Kind::kInt) || datum.Is(Kind::kBool) || datum.Is(Kind::kString) ||
         datum.Is(Kind::kEnum) || (datum.Is(Kind::kDType) && datum.dtype() != DType::kUnknown) ||
         (datum.Is(Kind::kFloat) && !std::isnan(datum.as_double()));
}

class SkeletonWriter {
 public:
  SkeletonWriter(Graph& graph, std::span<const NodeId> piece) : graph_(graph), facts_(graph) {
    // From the last node up, so that each is met after all its users.
    std::set<NodeId> used_within;
    for (const NodeId node : piece) {
      for (const ValueId value : graph.Operands(node)) {
        if (value) used_within.insert(graph.value(value).producer);
      }
    }
    for (const NodeId node : std::views::reverse(piece)) {
      if (!used_within.contains(node) && !IsCaptured(node, piece)) roots_.push_back(node);
      if ((used_within.contains(node) || roots_.back() != node) && !uses_.contains(node)) continue;
      if (!CanMatch(node)) continue;
      inside_.insert(node);
      for (const ValueId value : graph.Operands(node)) {
        if (value && graph.value(value).producer) ++uses_[graph.value(value).producer];
        quantized_ |= value && graph.declared_type(value).quantization;
      }
      quantized_ |= graph.declared_type(graph.output(node, 0)).quantization.has_value();
    }
  }

  absl::StatusOr<std::string> Write(std::string_view name) {
    std::string patterns;
    std::string replacements;
    for (const NodeId root : roots_) {
      if (!inside_.contains(root)) {
        return Invalid("no rule can match ", graph_.Describe(root), ": ",
                       graph_.op(root).declared() ? "it does not mean what its declaration says"
                                                  : "no dialect declares it as it stands");
      }
      const bool first = root == roots_[0];
      earlier_.clear();
      for (const auto& entry : values_) earlier_.insert(entry.first);
      joined_ = first;
      Term term = OfNode(root, 0, /*is_root=*/true);
      if (!joined_) {
        return Invalid("one rule cannot match both ", graph_.Describe(roots_[0]), " and ",
                       graph_.Describe(root), ", which share no value");
      }
      if (!first) term.head.insert(0, "also ");
      Append(patterns, "  ", term.Wrapped(2), '\n');
      Append(replacements, "  ", first ? "" : nodes_[root] + " ", "=> ", Itself(root), '\n');
    }
    return Cat(
        "rule ", name, quantized_ ? " (quantized)" : "", " {\n", patterns,
        "  // Add `where` conditions, and say what the match becomes. This only repeats it:\n",
        replacements, "}\n");
  }

 private:
  // No pattern spans two graphs, so what only a subgraph uses stays out.
  bool IsCaptured(NodeId node, std::span<const NodeId> piece) const {
    for (const ValueId output : graph_.outputs(node)) {
      for (const UseId use : graph_.uses(output)) {
        const NodeId user = graph_.AncestorIn(graph_.node(node).region, graph_.use(use).user);
        if (std::ranges::count(piece, user) > 0) return true;
      }
    }
    return false;
  }

  bool CanMatch(NodeId node) {
    facts_.budget().Renew();
    const OpDef& op = graph_.op(node);
    return op.declared() && op.dialect->FindOp(op.name) == &op &&
           graph_.node(node).num_outputs > 0 && facts_.MeansAsDeclared(node);
  }

  size_t CountUses(NodeId node) const {
    size_t count = 0;
    for (const ValueId output : graph_.outputs(node))
      count += std::ranges::distance(graph_.uses(output));
    return count;
  }

  std::string Itself(NodeId root) {
    const std::string& name = nodes_[root];
    if (graph_.node(root).num_outputs == 1) return name + "()";
    std::vector<std::string> outputs;
    for (uint32_t i = 0; i < graph_.node(root).num_outputs; ++i) {
      const bool absent = graph_.value(graph_.output(root, i)).kind == ValueKind::kAbsent;
      outputs.push_back(absent ? "none" : Cat(name, '[', i, ']'));
    }
    return Cat('[', Join(outputs), ']');
  }

  Term OfValue(ValueId value, const ArgDef& arg) {
    if (!value) return {"none"};
    const NodeId producer = graph_.value(value).producer;
    const Tensor* constant = graph_.constant(value);
    if (inside_.contains(producer)) {
      const uint32_t output = graph_.output_index(value);
      if (!nodes_.contains(producer)) return OfNode(producer, output, /*is_root=*/false);
      joined_ |= earlier_.contains(graph_.output(producer, 0));
      return {output == 0 ? nodes_[producer] : Cat(nodes_[producer], '[', output, ']')};
    }
    if (constant != nullptr && constant->rank() == 0 && !graph_.declared_type(value).quantization) {
      const Datum number = ElementOf(*constant, 0);
      const bool single = constant->dtype() != DType::kF64;
      if (number.is_number() && HasLiteral(number))
        return {PrintParam(number, single ? ArgKind::kFloat : ArgKind::kAny, false)};
    }
    joined_ |= earlier_.contains(value);
    std::string& name = values_[value];
    if (name.empty()) {
      const bool tells = arg.name.size() > 1 && !arg.variadic;
      name = names_.Make(constant == nullptr ? "x" : tells ? arg.name : "w");
    }
    return {constant != nullptr ? "const " + name : name};
  }

  Term OfNode(NodeId node, uint32_t output, bool is_root) {
    const OpDef& op = graph_.op(node);
    Term term = {op.dialect == &graph_.dialect() ? op.name : op.QualifiedName(),
                 std::vector<Term>(), output == 0 ? "" : Cat('[', output, ']')};
    if (is_root || uses_[node] > 1) {
      values_[graph_.output(node, 0)] = nodes_[node] = names_.Make(op.name);
      term.head.insert(0, nodes_[node] + " @ ");
    }
    if (!is_root && CountUses(node) > uses_[node]) term.head.insert(0, "shared ");

    // Those at the end that are absent or compile-time values go by name.
    int positional = static_cast<int>(graph_.node(node).num_operands);
    for (; positional > 1 && !op.is_variadic(); --positional) {
      const int last = positional - 1;
      const bool named = op.args[last].kind != ArgKind::kAny && HasLiteral(facts_.Arg(node, last));
      if (graph_.operand(node, last) && !named) break;
    }
    for (int i = 0; i < positional; ++i)
      term.arguments->push_back(OfValue(graph_.operand(node, i), *op.OperandAt(i)));
    for (int i = std::min(positional, op.num_operands); i < op.args.size(); ++i) {
      const ArgDef& arg = op.args[i];
      if (arg.optional && facts_.HasDefault(node, i)) continue;
      const bool is_param = i >= op.num_operands;
      Datum datum = is_param ? graph_.params(node)[i - op.num_operands] : Datum();
      if (datum.is_none()) datum = facts_.Arg(node, i);
      const ValueId operand = is_param ? ValueId() : graph_.operand(node, i);
      const DType dtype = operand ? facts_.TypeOf(operand).dtype : DType::kUnknown;
      const ArgKind kind = !operand               ? arg.kind
                           : dtype == DType::kF64 ? ArgKind::kAny
                                                  : ArgKind::kFloat;
      term.arguments->push_back(
          {Cat(arg.name, ": ", HasLiteral(datum) ? PrintParam(datum, kind, false) : "_")});
    }
    return term;
  }

  const Graph& graph_;
  Facts facts_;
  std::vector<NodeId> roots_;
  std::set<NodeId> inside_;
  std::map<NodeId, size_t> uses_;  // By the nodes inside.
  bool quantized_ = false;

  ShortNames names_;
  std::map<NodeId, std::string> nodes_;
  std::map<ValueId, std::string> values_;
  std::set<ValueId> earlier_;  // Those that the roots before this one have named.
  bool joined_ = false;        // Whether this root uses one of them.
};

}  // namespace

absl::StatusOr<std::string> RuleSkeleton(Graph& graph, std::span<const NodeId> piece,
                                         std::string_view name) {
  if (piece.empty() || piece.size() > kMaxNodes)
    return Invalid("a rule is made of 1 to ", kMaxNodes, " nodes, and the piece has ",
                   piece.size());
  return SkeletonWriter(graph, piece).Write(name);
}

}  // namespace graft
