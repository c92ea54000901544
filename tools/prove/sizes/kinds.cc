#include "tools/prove/sizes/kinds.h"

#include "tools/prove/sizes/formulas.h"

namespace graft::prove::sizes {
namespace {

bool Mentions(const Expr& expr, int arg) {
  if (const auto* name = expr.As<ArgExpr>()) return name->arg == arg;
  return std::ranges::any_of(ChildrenOf(expr),
                             [arg](const Expr* part) { return Mentions(*part, arg); });
}

std::string AddressOf(const void* thing) { return Cat('@', reinterpret_cast<uintptr_t>(thing)); }

}  // namespace

Kinds::Kinds(const Rule& rule, const Graph& graph) : graph_(graph) {
  for (const Clause& clause : rule.clauses) {
    clause.Visit([this](const WhereClause& where) { Read(*where.condition); },
                 [this](const LetClause& let) { Read(*let.value); }, [](const AlsoClause&) {});
  }
  for (const Replacement& replacement : rule.replacements) Read(*replacement.expr);
}

void Kinds::Read(const Expr& expr) {
  for (const Expr* part : ChildrenOf(expr)) Read(*part);
  if (const auto* call = expr.As<ApplyExpr>(); call && read_.insert(call->function).second)
    Read(*call->function->body);
  if (const auto* call = expr.As<HookExpr>()) asks_for_types_ |= call->name == "dtype";
  if (const auto* field = expr.As<FieldExpr>()) names_.insert(field->name);
  if (const auto* build = expr.As<BuildExpr>()) built_.insert(build->op);
  if (const auto* again = expr.As<RebuildExpr>()) {
    for (const NewNodeExpr::Named& named : again->named) names_.insert(named.name);
  }
  if (const auto* test = expr.As<MatchesExpr>()) {
    ForEachPart(*test->pattern, [this](const Pattern& part) {
      if (const auto* node = part.As<NodePattern>()) tested_.push_back(node);
    });
  }
}

bool Reads(const OpDef& op, int arg) {
  if (const Formula formula = FormulaOf(op)) return formula != Elementwise;
  return op.meaning != nullptr && Mentions(*op.meaning, arg);
}

std::string Kinds::Describe(const Expr& expr, int depth) const {
  std::string text =
      expr.Visit([](const LiteralExpr& literal) { return literal.value.ToString(); },
                 [](const ArgExpr& name) { return Cat('$', name.arg); },
                 [](const HookExpr& call) { return call.name; },
                 [](const ApplyExpr& call) { return AddressOf(call.function); },
                 [&](const BuildExpr& build) {
                   std::string call = Describe(*build.op, depth + 1);
                   for (const ListItem& operand : build.operands)
                     call += operand.spread ? '*' : '.';
                   for (const NewNodeExpr::Named& named : build.named) call += named.name + ':';
                   return call;
                 },
                 [](const IfExpr&) { return std::string("if"); },
                 // The other forms are rare enough in declarations to stand for themselves.
                 [&](const VariableExpr&) { return AddressOf(&expr); },
                 [&](const HasArgExpr&) { return AddressOf(&expr); },
                 [&](const OutputCountExpr&) { return AddressOf(&expr); },
                 [&](const ListExpr&) { return AddressOf(&expr); },
                 [&](const ComprehensionExpr&) { return AddressOf(&expr); },
                 [&](const LogicExpr&) { return AddressOf(&expr); },
                 [&](const NotExpr&) { return AddressOf(&expr); },
                 [&](const OrElseExpr&) { return AddressOf(&expr); },
                 [&](const IsNoneExpr&) { return AddressOf(&expr); },
                 [&](const SameValueExpr&) { return AddressOf(&expr); },
                 [&](const MatchesExpr&) { return AddressOf(&expr); },
                 [&](const FieldExpr&) { return AddressOf(&expr); },
                 [&](const RebuildExpr&) { return AddressOf(&expr); });
  text += '(';
  for (const Expr* part : ChildrenOf(expr)) Append(text, Describe(*part, depth), ',');
  return text + ')';
}

std::string Kinds::Describe(const OpDef& op, int depth) const {
  const Formula formula = FormulaOf(op);
  const bool is_alike = formula == Elementwise || formula == Reduce || formula == AlongAxis;
  const bool is_special = built_.contains(&op) || &op == op.dialect->identity ||
                          op.name == "PRelu" || op.name == "Cast" || op.output_count != nullptr;
  constexpr int kDeepest = 4;
  if (is_special || depth == kDeepest ||
      (formula != nullptr ? !is_alike : op.meaning == nullptr || HasKernel(op)))
    return AddressOf(&op);
  std::string text =
      Cat(formula == Elementwise ? "each"
          : formula != nullptr   ? Cat("along", int{formula == Reduce})
                                 : Describe(*op.meaning, depth),
          int{op.commutative}, int{op.num_params() > 0}, op.fused_arg, op.results.size());
  for (int i = 0; i < std::ssize(op.args); ++i) {
    const ArgDef& arg = op.args[i];
    const bool is_named = names_.contains(arg.name);
    if (i >= op.num_operands && formula == Elementwise && !is_named) continue;
    Append(text, '[', is_named ? arg.name : "", ArgKindName(arg.kind), int{arg.optional},
           int{arg.variadic}, int{arg.nonempty}, int{i < op.num_operands && PlacesElements(op, i)},
           AddressOf(arg.enumeration));
    for (const Expr* part : {arg.default_value, arg.old_default, arg.axis_rank})
      Append(text, ';', part != nullptr ? Describe(*part, depth) : "");
  }
  return text;
}

std::string Kinds::Describe(const OpPattern& form) const {
  const bool is_elementwise = FormulaOf(*form.op) == Elementwise;
  std::string text =
      Cat(is_elementwise && names_.empty() ? form.unmentioned != 0 : form.unmentioned);
  for (const auto& [arg, pattern] : form.named) Append(text, ',', arg, AddressOf(pattern));
  return text;
}

const std::vector<Kinds::Kind>& Kinds::Of(const NodePattern& pattern) {
  const auto [entry, is_new] = kinds_.try_emplace(&pattern);
  std::vector<Kind>& kinds = entry->second;
  if (!is_new) return kinds;
  std::map<std::string, size_t> places;
  for (const OpPattern& form : pattern.ops) {
    if (!form.op->dialect->Declares(*form.op, graph_.VersionOf(*form.op->dialect, Graph::kMain)))
      continue;
    std::string text = asks_for_types_ ? AddressOf(form.op) : Describe(*form.op, 0);
    text += Describe(form);
    for (const NodePattern* test : tested_)
      Append(text, '|', test->Find(*form.op) != nullptr ? Describe(*test->Find(*form.op)) : "");
    const auto [place, is_first] = places.try_emplace(text, kinds.size());
    if (is_first) kinds.push_back({&form});
    kinds[place->second].has_others |= !is_first;
  }
  return kinds;
}

}  // namespace graft::prove::sizes
