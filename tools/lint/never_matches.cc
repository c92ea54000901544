// The contradictions that the declarations and the literals of a rule show.
#include <cmath>
#include <map>

#include "engine/eval/interpreter.h"
#include "engine/ir/equality.h"
#include "tools/lint/lints.h"

namespace graft::lint {
namespace {

constexpr DTypeSet kAnyType = ~DTypeSet{0};

DTypeSet TypesOf(const OpDef& op, int type_var) {
  if (type_var < 0) return kAnyType;
  DTypeSet types = 0;
  for (const TypeVar::Member& member : op.type_vars[type_var].members) types |= member.types;
  return types;
}

// In any version, and for any of the call's operators.
DTypeSet TypesTaken(const CallPattern& call, int position) {
  DTypeSet types = 0;
  for (const OpPattern& form : call.ops) {
    const bool swaps = form.op->commutative && !call.ordered && position < 2;
    for (const int i : {position, swaps ? 1 - position : position}) {
      const ArgDef* arg = form.op->OperandAt(i);
      types |= arg == nullptr ? kAnyType : TypesOf(*form.op, arg->type_var);
    }
  }
  return types;
}

DTypeSet TypesGiven(const Pattern& pattern) {
  const auto* call = WithoutNames(pattern).As<CallPattern>();
  if (call == nullptr) return kAnyType;
  DTypeSet types = 0;
  for (const OpPattern& form : call->ops)
    types |= TypesOf(*form.op, form.op->ResultAt(call->output)->type_var);
  return types;
}

// What the conditions so far say of one expression.
struct Known {
  double low = -INFINITY;
  double high = INFINITY;
  const Datum* value = nullptr;
  std::vector<const Datum*> excluded;

  // Whether it can still have a value.
  bool Add(std::string_view comparator, const Datum& literal) {
    if (comparator == "!=") {
      excluded.push_back(&literal);
    } else if (literal.is_number()) {
      const double number = literal.as_double();
      if (comparator[0] != '<')
        low = std::max(low, comparator == ">" ? std::nextafter(number, INFINITY) : number);
      if (comparator[0] != '>')
        high = std::min(high, comparator == "<" ? std::nextafter(number, -INFINITY) : number);
    }
    if (comparator == "==") {
      if (value != nullptr && EqualByValue(*value, literal) == false) return false;
      value = &literal;
    }
    const auto is_value = [this](const Datum* other) { return *other == *value; };
    return low <= high && (value == nullptr || std::ranges::none_of(excluded, is_value));
  }
};

class Prover {
 public:
  Prover(const std::shared_ptr<const Program>& program, const Rule& rule)
      : program_(program), rule_(rule) {}

  std::optional<Finding> Prove() {
    for (const Pattern* root : RootsOf(rule_)) Visit(*root);
    if (versions_.until != INT_MAX) known_["opset()"].high = versions_.until;
    known_["opset()"].low = versions_.since;
    const auto asks_opset = [](const Expr& part) {
      return part.Is<CallExpr>() && part.Get<CallExpr>().name == "opset";
    };
    for (const Expr* condition : ConditionsOf(rule_)) {
      if (IsAlwaysFalse(*condition)) Report(condition->span, "this is always false");
      if (!MayHold(*condition)) {
        Report(condition->span, "this contradicts ",
               !AnyPart(*condition, asks_opset)
                   ? "an earlier condition"
                   : "an earlier condition, or the opsets that have the pattern's operators");
      }
    }
    return finding_;
  }

 private:
  template <typename... Parts>
  void Report(Span span, const Parts&... parts) {
    if (!finding_) finding_ = {span, Cat('`', rule_.name, "` can never match: ", parts...)};
  }

  // Only the parts that every match has.
  void Visit(const Pattern& pattern) {
    if (pattern.Is<EitherPattern, RepeatPattern>()) return;
    const auto* chain = pattern.As<ChainPattern>();
    if (chain != nullptr && chain->min_links == 0) return Visit(*chain->bottom);
    CheckName(pattern);
    if (const auto* node = pattern.As<NodePattern>()) CheckVersions(*node, pattern.span);
    if (pattern.Is<NamedPattern>()) above_.push_back(SlotOf(pattern));
    const auto* call = pattern.As<CallPattern>();
    int position = 0;
    for (const Pattern* child : ChildrenOf(pattern)) {
      if (call != nullptr && !call->has_lists &&
          (TypesTaken(*call, position++) & TypesGiven(*child)) == 0)
        Report(child->span, "this gives no element type that ", call->ops[0].op->name,
               " takes here");
      Visit(*child);
    }
    if (pattern.Is<NamedPattern>()) above_.pop_back();
  }

  void CheckName(const Pattern& pattern) {
    const int slot = SlotOf(pattern);
    const auto* leaf = pattern.As<LeafPattern>();
    if (slot < 0 || (leaf != nullptr && leaf->optional)) return;
    if (std::ranges::count(above_, slot) > 0)
      Report(pattern.span, "a node cannot be computed from itself");
    const bool is_node = pattern.Is<NamedPattern>();
    if ((is_node || (leaf != nullptr && leaf->constant)) &&
        is_node_.try_emplace(slot, is_node).first->second != is_node)
      Report(pattern.span, "one name stands for both a constant and a node");
  }

  void CheckVersions(const NodePattern& call, Span span) {
    Versions any = {INT_MAX, 0};
    for (const OpPattern& form : call.ops) {
      if (form.op->dialect != rule_.target) return;
      any = {std::min(any.since, form.op->versions.since),
             std::max(any.until, form.op->versions.until)};
    }
    versions_ = {std::max(versions_.since, any.since), std::min(versions_.until, any.until)};
    if (versions_.since > versions_.until)
      Report(span, "no opset has both this operator and the ones before it");
  }

  bool IsAlwaysFalse(const Expr& condition) const {
    const auto varies = [](const Expr& part) {
      const auto* call = part.As<HookExpr>();
      return part.Is<VariableExpr, BuildExpr>() ||
             (call != nullptr && (call->function->is_extern || call->args.empty()));
    };
    if (AnyPart(condition, varies)) return false;
    Graph empty(CatalogOf(program_), &program_->catalog.dialects().front());
    Facts facts(empty);
    facts.budget().Renew();
    Frame frame(rule_.frame_size);
    return Interpreter(facts, frame, 0, nullptr).Evaluate(condition).is_false();
  }

  // Within a rule a name has one meaning, so expressions that read the same are the same.
  bool MayHold(const Expr& condition) {
    constexpr std::pair<const char*, const char*> kMirrored[] = {
        {"==", "=="}, {"!=", "!="}, {"<", ">"}, {">", "<"}, {"<=", ">="}, {">=", "<="}};
    const auto* call = condition.As<CallExpr>();
    for (const auto& [comparator, mirrored] : kMirrored) {
      if (call == nullptr || call->name != comparator) continue;
      const Expr& left = *call->args[0];
      const Expr& right = *call->args[1];
      if (const Datum* literal = right.literal())
        return known_[left.span.text()].Add(comparator, *literal);
      if (const Datum* literal = left.literal())
        return known_[right.span.text()].Add(mirrored, *literal);
    }
    const auto* negation = condition.As<NotExpr>();
    const bool negated = negation != nullptr && !negation->infix;
    const std::string_view text = (negated ? *negation->operand : condition).span.text();
    return truths_.try_emplace(text, !negated).first->second != negated;
  }

  const std::shared_ptr<const Program>& program_;
  const Rule& rule_;
  std::optional<Finding> finding_;
  std::vector<int> above_;  // The slots of the named nodes around the part being visited.
  std::map<int, bool> is_node_;
  Versions versions_;
  std::map<std::string_view, Known> known_;
  std::map<std::string_view, bool> truths_;
};

}  // namespace

std::optional<Finding> WhyNeverMatches(const std::shared_ptr<const Program>& program,
                                       const Rule& rule) {
  return Prover(program, rule).Prove();
}

}  // namespace graft::lint
