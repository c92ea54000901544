// One rule pre-empts another if its pattern is at least as general, each of its conditions is one
// of the other's, and nothing in its replacement is written so as to decline.
#include <map>

#include "tools/lint/lints.h"

namespace graft::lint {
namespace {

using Kind = Pattern::Kind;

constexpr int kMaxSteps = 10'000;  // Alternatives and commutative operators multiply the work.
// An operator that is newer than this, and than what the rule matches, is refused in some models.
constexpr int kOldestUsualVersion = 7;

bool AnyPattern(const Pattern& pattern, const std::function<bool(const Pattern&)>& test) {
  return test(pattern) || std::ranges::any_of(pattern.children, [&](const Pattern* child) {
           return AnyPattern(*child, test);
         });
}

bool IsLeaf(const Pattern& pattern) {
  return pattern.kind == Kind::kAny || pattern.kind == Kind::kVariable;
}

// In each pair of arguments, `a` is of the general rule and `b` of the special one.
class Comparer {
 public:
  Comparer(const Rule& general, const Rule& special) : general_(general), special_(special) {}

  bool Covers() {
    if (!Operand(*general_.pattern, *special_.pattern, /*inner=*/false)) return false;
    for (const Clause& clause : general_.clauses) {
      if (clause.kind == Clause::Kind::kAlso) return false;
      if (clause.kind == Clause::Kind::kLet && !HasTwin(clause) &&
          (clause.target.unpacks || MayDecline(*clause.expr)))
        return false;
    }
    const std::vector<const Expr*> granted = ConditionsOf(special_);
    for (const Expr* condition : ConditionsOf(general_)) {
      if (std::ranges::none_of(granted, [&](const Expr* b) { return Same(*condition, *b); }))
        return false;
    }
    if (general_.replacements.size() > 1 || general_.replacements[0].slot >= 0) return false;
    const Expr& result = *general_.replacements[0].expr;
    return Same(result, *special_.replacements[0].expr) ||
           (!MayDecline(result) && !MayChangeNothing(result));
  }

 private:
  static constexpr int kNameless = -1;

  // Undoes the bindings of an attempt that fails.
  template <typename Attempt>
  bool Try(Attempt attempt) {
    const std::map<int, int> before = slots_;
    if (attempt()) return true;
    slots_ = before;
    return false;
  }

  // A name used twice must meet one name both times.
  bool Bind(int slot, int other) {
    if (slot < 0) return true;
    const auto [entry, is_new] = slots_.try_emplace(slot, other);
    return is_new || (other != kNameless && entry->second == other);
  }

  static int NameOf(const Pattern& b) {
    return b.kind == Kind::kVariable || b.kind == Kind::kNamed ? b.slot : kNameless;
  }

  // Whether the special rule may spell out uses of that node elsewhere.
  bool IsMentionedAgain(int slot) const {
    return special_.clauses_before_use_check > 0 ||
           AnyPattern(*special_.pattern,
                      [&](const Pattern& p) { return p.kind != Kind::kNamed && p.slot == slot; });
  }

  bool EachAlternative(const Pattern& b, const std::function<bool(const Pattern&)>& covers) {
    const std::map<int, int> before = slots_;
    std::optional<std::map<int, int>> agreed;
    for (const Pattern* alternative : b.children) {
      slots_ = before;
      if (!covers(*alternative)) return false;
      if (!agreed) agreed = slots_;
      for (auto& [slot, other] : *agreed) {
        if (!slots_.contains(slot) || slots_[slot] != other) other = kNameless;
      }
    }
    slots_ = *agreed;
    return true;
  }

  bool Operand(const Pattern& a, const Pattern& b, bool inner, bool b_has_more_uses = false) {
    if (++steps_ > kMaxSteps) return false;
    const auto with = [&](const Pattern& x, const Pattern& y) {
      return Operand(x, y, inner, b_has_more_uses);
    };
    if (b.kind == Kind::kEither)
      return EachAlternative(b, [&](const Pattern& one) { return with(a, one); });
    if (a.kind == Kind::kEither) {
      return std::ranges::any_of(
          a.children, [&](const Pattern* one) { return Try([&] { return with(*one, b); }); });
    }
    if (a.kind == Kind::kNamed) return Bind(a.slot, NameOf(b)) && with(*a.children[0], b);
    if (IsLeaf(a)) return Leaf(a, b);
    if (b.kind == Kind::kNamed)
      return Operand(a, *b.children[0], inner, b_has_more_uses || IsMentionedAgain(b.slot));
    if (a.kind != b.kind) return false;
    switch (a.kind) {
      case Kind::kLiteral:
        return Literal(a, b);
      case Kind::kCall:
      case Kind::kGroup:
        return (!inner || a.shared || (!b.shared && !b_has_more_uses)) && Call(a, b);
      case Kind::kChain:
        return a.min_links <= b.min_links && a.max_links >= b.max_links && Repetition(a, b);
      case Kind::kRepeat:
      case Kind::kAllOutputs:
        return Repetition(a, b);
      default:
        return false;
    }
  }

  static bool Literal(const Pattern& a, const Pattern& b) {
    return b.kind == Kind::kLiteral && a.literal == b.literal && (a.approximate || !b.approximate);
  }

  bool Leaf(const Pattern& a, const Pattern& b) {
    if (b.kind == Kind::kRepeat || b.kind == Kind::kAllOutputs) return false;
    const bool may_be_absent = b.optional || (b.kind == Kind::kLiteral && b.literal.is_none());
    const bool is_constant = b.constant || b.kind == Kind::kLiteral;
    return (a.optional || !may_be_absent) && (!a.constant || is_constant) &&
           Bind(a.slot, NameOf(b));
  }

  bool InOrder(const Pattern& a, const Pattern& b, size_t swap = 0) {
    for (size_t i = 0; i < a.children.size(); ++i) {
      const Pattern& child = *a.children[i];
      const bool covered =
          i < b.children.size()
              ? Operand(child, *b.children[i ^ swap], /*inner=*/true)
              : IsLeaf(child) && child.optional && !child.constant && Bind(child.slot, kNameless);
      if (!covered) return false;
    }
    return true;
  }

  // A list stands for the other's if its items do.
  bool Repetition(const Pattern& a, const Pattern& b) {
    if (!InOrder(a, b)) return false;
    return std::ranges::all_of(a.gathered, [&](const Pattern::Gathered& list) {
      const auto item = slots_.find(list.inner);
      const auto twin = std::ranges::find(
          b.gathered, item == slots_.end() ? kNameless : item->second, &Pattern::Gathered::inner);
      return Bind(list.outer, twin == b.gathered.end() ? kNameless : twin->outer);
    });
  }

  bool Call(const Pattern& a, const Pattern& b) {
    if (a.output != b.output || a.has_lists != b.has_lists) return false;
    const bool same_count = a.children.size() == b.children.size();
    if ((a.has_lists || a.kind == Kind::kGroup) && !same_count) return false;
    bool swaps = same_count && a.children.size() == 2 && !a.ordered && !a.has_lists;
    std::map<int, int> bound = slots_;
    for (const Pattern::Form& form : b.forms) {
      const Pattern::Form* own = a.FormOf(*form.op);
      if (own == nullptr || (own->unmentioned & ~form.unmentioned) != 0) return false;
      if (form.op->is_variadic() && !a.open && (b.open || !same_count)) return false;
      swaps &= form.op->commutative;
      // The operators of a set share their named arguments, which each binds anew.
      const std::map<int, int> before = slots_;
      if (!Arguments(*own, form)) return false;
      bound = std::exchange(slots_, before);
    }
    slots_ = bound;
    return Try([&] { return InOrder(a, b); }) || (swaps && InOrder(a, b, 1));
  }

  bool Arguments(const Pattern::Form& a, const Pattern::Form& b) {
    return std::ranges::all_of(a.named, [&](const Pattern::Form::Named& named) {
      if (named.pattern->kind == Kind::kAny) return true;
      const auto twin = std::ranges::find(b.named, named.arg, &Pattern::Form::Named::arg);
      // A name needs a value that is known, and `_` does not.
      if (twin != b.named.end())
        return twin->pattern->kind != Kind::kAny && Argument(*named.pattern, *twin->pattern);
      return (b.unmentioned >> named.arg & 1) != 0 && named.pattern->kind == Kind::kVariable &&
             Bind(named.pattern->slot, kNameless);
    });
  }

  bool Argument(const Pattern& a, const Pattern& b) {
    if (IsLeaf(a)) return Bind(a.slot, NameOf(b));
    if (b.kind == Kind::kEither)
      return EachAlternative(b, [&](const Pattern& one) { return Argument(a, one); });
    if (a.kind == Kind::kEither)
      return std::ranges::any_of(a.children, [&](const Pattern* one) { return Argument(*one, b); });
    if (a.kind == Kind::kLiteral) return Literal(a, b);
    return b.kind == Kind::kList &&
           std::ranges::equal(a.children, b.children,
                              [&](const Pattern* x, const Pattern* y) { return Argument(*x, *y); });
  }

  bool HasTwin(const Clause& let) {
    return std::ranges::any_of(special_.clauses, [&](const Clause& other) {
      return other.kind == Clause::Kind::kLet &&
             Try([&] { return Same(*let.expr, *other.expr) && Same(let.target, other.target); });
    });
  }

  bool Same(const Target& a, const Target& b) {
    if (a.slot >= 0) slots_[a.slot] = b.slot;
    return a.unpacks == b.unpacks &&
           std::ranges::equal(a.items, b.items,
                              [&](const Target& x, const Target& y) { return Same(x, y); });
  }

  bool Same(const Expr& a, const Expr& b) {
    if (a.kind != b.kind || a.kind == Expr::Kind::kIs) return false;
    if (a.kind == Expr::Kind::kVariable)
      return slots_.contains(a.index) && slots_[a.index] == b.index;
    if (std::tie(a.literal, a.name, a.function, a.defined, a.op) !=
            std::tie(b.literal, b.name, b.function, b.defined, b.op) ||
        a.children.size() != b.children.size() || !Same(a.target, b.target))
      return false;
    // A comprehension's item comes first, but uses the names that follow it.
    for (size_t i = 1; i <= a.children.size(); ++i) {
      const size_t at = i % a.children.size();
      if (!Same(*a.children[at], *b.children[at])) return false;
    }
    return std::ranges::equal(a.named, b.named, [&](const Expr::Named& x, const Expr::Named& y) {
      return x.name == y.name && Same(*x.value, *y.value);
    });
  }

  // Authors rely on these to fail: a fact of the graph may be unknown, an index out of range, and
  // an operator too new for the model. A later rule is then the fallback.
  bool MayDecline(const Expr& expr) const {
    const auto takes_graph = [](StaticType type) {
      return type.Overlaps(types::kValue | types::kNode);
    };
    return AnyPart(expr, [&](const Expr& part) {
      if (part.kind == Expr::Kind::kIndex || part.kind == Expr::Kind::kIf) return true;
      if (part.op != nullptr) return IsNewerThanMatch(*part.op);
      return part.function != nullptr &&
             (part.function->is_extern || std::ranges::any_of(part.function->params, takes_graph));
    });
  }

  bool IsNewerThanMatch(const OpDef& op) const {
    const auto as_new = [&](const Pattern::Form& form) {
      return form.op->versions.since >= op.versions.since;
    };
    return op.versions.since > kOldestUsualVersion &&
           !AnyPattern(*special_.pattern, [&](const Pattern& part) {
             return !part.forms.empty() && std::ranges::all_of(part.forms, as_new);
           });
  }

  // A rule that puts one node into a normal form is refused once the node has it.
  bool MayChangeNothing(const Expr& result) const {
    if (result.kind == Expr::Kind::kRebuild && result.children.size() == 1) return true;
    int calls = 0;
    bool builds_same = result.kind == Expr::Kind::kRebuild || result.kind == Expr::Kind::kApply;
    AnyPattern(*general_.pattern, [&](const Pattern& part) {
      calls += !part.forms.empty();
      builds_same |= result.op != nullptr && part.FormOf(*result.op) != nullptr;
      return false;
    });
    return calls == 1 && builds_same;
  }

  const Rule& general_;
  const Rule& special_;
  std::map<int, int> slots_;  // The general rule's, to the special one's or kNameless.
  int steps_ = 0;
};

}  // namespace

bool PreEmpts(const Rule& first, const Rule& second) {
  return !first.once && (first.quantized || !second.quantized) && Comparer(first, second).Covers();
}

}  // namespace graft::lint
