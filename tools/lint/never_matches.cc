// The contradictions that the declarations and the literals of a rule show.
#include <cmath>
#include <map>

#include "engine/eval/interpreter.h"
#include "engine/ir/equality.h"
#include "tools/lint/lints.h"

namespace graft::lint {
namespace {

using Kind = Pattern::Kind;

constexpr DTypeSet kAnyType = ~DTypeSet{0};

DTypeSet TypesOf(const OpDef& op, int type_var) {
  if (type_var < 0) return kAnyType;
  DTypeSet types = 0;
  for (const TypeVar::Member& member : op.type_vars[type_var].members) types |= member.types;
  return types;
}

// In any version, and for any of the call's operators.
DTypeSet TypesTaken(const Pattern& call, int position) {
  DTypeSet types = 0;
  for (const Pattern::Form& form : call.forms) {
    const bool swaps = form.op->commutative && !call.ordered && position < 2;
    for (const int i : {position, swaps ? 1 - position : position}) {
      const ArgDef* arg = form.op->OperandAt(i);
      types |= arg == nullptr ? kAnyType : TypesOf(*form.op, arg->type_var);
    }
  }
  return types;
}

DTypeSet TypesGiven(const Pattern& pattern) {
  if (pattern.kind == Kind::kNamed) return TypesGiven(*pattern.children[0]);
  if (pattern.kind != Kind::kCall) return kAnyType;
  DTypeSet types = 0;
  for (const Pattern::Form& form : pattern.forms)
    types |= TypesOf(*form.op, form.op->ResultAt(pattern.output)->type_var);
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
  Prover(const std::shared_ptr<const Program>& program, const Transform& transform)
      : program_(program), transform_(transform) {}

  std::optional<Finding> Prove() {
    Visit(*transform_.rule.pattern);
    for (const Clause& clause : transform_.rule.clauses) {
      if (clause.kind == Clause::Kind::kAlso) Visit(*clause.pattern);
    }
    if (versions_.until != INT_MAX) known_["opset()"].high = versions_.until;
    known_["opset()"].low = versions_.since;
    for (const Expr* condition : ConditionsOf(transform_.rule)) {
      if (IsAlwaysFalse(*condition)) Report(condition->span, "this is always false");
      if (!MayHold(*condition)) {
        Report(condition->span, "this contradicts ",
               condition->span.text().find("opset()") == std::string_view::npos
                   ? "an earlier condition"
                   : "an earlier condition, or the opsets that have the pattern's operators");
      }
    }
    return finding_;
  }

 private:
  template <typename... Parts>
  void Report(Span span, const Parts&... parts) {
    if (!finding_) finding_ = {span, Cat('`', transform_.name, "` can never match: ", parts...)};
  }

  // Only the parts that every match has.
  void Visit(const Pattern& pattern) {
    if (pattern.kind == Kind::kEither || pattern.kind == Kind::kRepeat) return;
    if (pattern.kind == Kind::kChain && pattern.min_links == 0) return Visit(*pattern.children[1]);
    CheckName(pattern);
    if (!pattern.forms.empty()) CheckVersions(pattern);
    if (pattern.kind == Kind::kNamed) above_.push_back(pattern.slot);
    for (int i = 0; i < pattern.children.size(); ++i) {
      const Pattern& child = *pattern.children[i];
      if (pattern.kind == Kind::kCall && !pattern.has_lists &&
          (TypesTaken(pattern, i) & TypesGiven(child)) == 0) {
        Report(child.span, "this gives no element type that ", pattern.forms[0].op->name,
               " takes here");
      }
      Visit(child);
    }
    if (pattern.kind == Kind::kNamed) above_.pop_back();
  }

  void CheckName(const Pattern& pattern) {
    const bool is_node = pattern.kind == Kind::kNamed;
    if (pattern.slot < 0 || pattern.optional) return;
    if (std::ranges::count(above_, pattern.slot) > 0)
      Report(pattern.span, "a node cannot be computed from itself");
    if ((is_node || pattern.constant) &&
        is_node_.try_emplace(pattern.slot, is_node).first->second != is_node)
      Report(pattern.span, "one name stands for both a constant and a node");
  }

  void CheckVersions(const Pattern& call) {
    Versions any = {INT_MAX, 0};
    for (const Pattern::Form& form : call.forms) {
      if (form.op->dialect != transform_.target) return;
      any = {std::min(any.since, form.op->versions.since),
             std::max(any.until, form.op->versions.until)};
    }
    versions_ = {std::max(versions_.since, any.since), std::min(versions_.until, any.until)};
    if (versions_.since > versions_.until)
      Report(call.span, "no opset has both this operator and the ones before it");
  }

  bool IsAlwaysFalse(const Expr& condition) const {
    const auto varies = [](const Expr& part) {
      return part.kind == Expr::Kind::kVariable || part.op != nullptr ||
             (part.function != nullptr && (part.function->is_extern || part.children.empty()));
    };
    if (AnyPart(condition, varies)) return false;
    Graph empty(CatalogOf(program_), &program_->catalog.dialects().front());
    Facts facts(empty);
    facts.budget().Renew();
    Frame frame(transform_.rule.frame_size);
    return Interpreter(facts, frame, 0, nullptr).Evaluate(condition).is_false();
  }

  // Within a rule a name has one meaning, so expressions that read the same are the same.
  bool MayHold(const Expr& condition) {
    constexpr std::pair<const char*, const char*> kMirrored[] = {
        {"==", "=="}, {"!=", "!="}, {"<", ">"}, {">", "<"}, {"<=", ">="}, {">=", "<="}};
    for (const auto& [comparator, mirrored] : kMirrored) {
      if (condition.function != program_->registry->FindFunction(comparator)) continue;
      const Expr& left = *condition.children[0];
      const Expr& right = *condition.children[1];
      if (right.kind == Expr::Kind::kLiteral)
        return known_[left.span.text()].Add(comparator, right.literal);
      if (left.kind == Expr::Kind::kLiteral)
        return known_[right.span.text()].Add(mirrored, left.literal);
    }
    // In `a != none` and `a not in b`, the negation and what it negates have one text.
    const bool negated = condition.kind == Expr::Kind::kNot &&
                         condition.span.text() != condition.children[0]->span.text();
    const std::string_view text = (negated ? *condition.children[0] : condition).span.text();
    return truths_.try_emplace(text, !negated).first->second != negated;
  }

  const std::shared_ptr<const Program>& program_;
  const Transform& transform_;
  std::optional<Finding> finding_;
  std::vector<int> above_;  // The slots of the named nodes around the part being visited.
  std::map<int, bool> is_node_;
  Versions versions_;
  std::map<std::string_view, Known> known_;
  std::map<std::string_view, bool> truths_;
};

}  // namespace

std::optional<Finding> WhyNeverMatches(const std::shared_ptr<const Program>& program,
                                       const Transform& rule) {
  return Prover(program, rule).Prove();
}

}  // namespace graft::lint
