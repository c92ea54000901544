// One rule pre-empts another if its pattern is at least as general, each of its conditions is one
// of the other's, and nothing in its replacement is written so as to decline.
#include <map>

#include "tools/lint/lints.h"

namespace graft::lint {
namespace {

constexpr int kMaxSteps = 10'000;  // Alternatives and commutative operators multiply the work.
// An operator that is newer than this, and than what the rule matches, is refused in some models.
constexpr int kOldestUsualVersion = 7;

bool HasPart(const Pattern& pattern, absl::FunctionRef<bool(const Pattern&)> test) {
  bool found = false;
  ForEachPart(pattern, [&](const Pattern& part) { found = found || test(part); });
  return found;
}

// Authors rely on these to fail: a fact of the graph may be unknown, and an index out of range. A
// later rule is then the fallback.
bool MayFail(const Expr& part) {
  const auto takes_graph = [](StaticType type) {
    return type.Overlaps(types::kValue | types::kNode);
  };
  if (part.Is<IndexExpr, IfExpr>()) return true;
  const auto* call = part.As<CallExpr>();
  return call != nullptr &&
         (call->function->is_extern || std::ranges::any_of(call->function->params, takes_graph));
}

// A rule that puts one node into a normal form is refused once the node has it.
bool MayChangeNothing(const Rule& rule) {
  const Expr& result = *rule.replacements[0].expr;
  if (const auto* rebuild = result.As<RebuildExpr>();
      rebuild != nullptr && rebuild->operands.empty())
    return true;
  int calls = 0;
  bool builds_same = result.Is<RebuildExpr, ApplyExpr>();
  const auto* build = result.As<BuildExpr>();
  ForEachPart(*rule.pattern, [&](const Pattern& part) {
    const auto* node = part.As<NodePattern>();
    if (node == nullptr) return;
    ++calls;
    builds_same |= build != nullptr && node->Find(*build->op) != nullptr;
  });
  return calls == 1 && builds_same;
}

// In each pair of arguments, `a` is of the general rule and `b` of the special one.
class Comparer {
 public:
  Comparer(const Rule& general, const Rule& special) : general_(general), special_(special) {}

  bool Covers() {
    if (!Operand(*general_.pattern, *special_.pattern, /*inner=*/false)) return false;
    for (const Clause& clause : general_.clauses) {
      const auto* let = clause.As<LetClause>();
      if (let != nullptr && !HasTwin(*let) && (let->target.unpacks || MayDecline(*let->value)))
        return false;
    }
    const std::vector<const Expr*> granted = ConditionsOf(special_);
    for (const Expr* condition : ConditionsOf(general_)) {
      if (std::ranges::none_of(granted, [&](const Expr* b) { return Same(*condition, *b); }))
        return false;
    }
    const Expr& result = *general_.replacements[0].expr;
    return Same(result, *special_.replacements[0].expr) ||
           (!MayDecline(result) && !MayChangeNothing(general_));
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
    return b.Is<VariablePattern, NamedPattern>() ? SlotOf(b) : kNameless;
  }

  // Whether the special rule may spell out uses of that node elsewhere.
  bool IsMentionedAgain(int slot) const {
    return special_.clauses_before_use_check > 0 ||
           HasPart(*special_.pattern,
                   [&](const Pattern& p) { return !p.Is<NamedPattern>() && SlotOf(p) == slot; });
  }

  bool EachAlternative(const EitherPattern& b, const std::function<bool(const Pattern&)>& covers) {
    const std::map<int, int> before = slots_;
    std::optional<std::map<int, int>> agreed;
    for (const Pattern* alternative : b.alternatives) {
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
    if (const auto* either = b.As<EitherPattern>())
      return EachAlternative(*either, [&](const Pattern& one) { return with(a, one); });
    if (const auto* named = b.As<NamedPattern>();
        named != nullptr && !a.Is<EitherPattern, NamedPattern, LeafPattern>())
      return Operand(a, *named->node, inner, b_has_more_uses || IsMentionedAgain(named->slot));
    return a.Visit(
        [&](const EitherPattern& either) {
          return std::ranges::any_of(either.alternatives, [&](const Pattern* one) {
            return Try([&] { return with(*one, b); });
          });
        },
        [&](const NamedPattern& named) {
          return Bind(named.slot, NameOf(b)) && with(*named.node, b);
        },
        [&](const LeafPattern& leaf) { return Leaf(leaf, b) && Bind(SlotOf(a), NameOf(b)); },
        [&](const LiteralPattern& literal) { return Literal(literal, b); },
        [&](const NodePattern& node) {
          return a.HasFormOf(b) &&
                 (!inner || node.shared || (!b.Get<NodePattern>().shared && !b_has_more_uses)) &&
                 Node(a, b);
        },
        [&](const ChainPattern& chain) {
          const auto* other = b.As<ChainPattern>();
          return other != nullptr && chain.min_links <= other->min_links &&
                 chain.max_links >= other->max_links && InOrder(a, b) && Lists(chain, *other);
        },
        [&](const RepeatPattern& repeat) {
          return a.HasFormOf(b) && InOrder(a, b) && Lists(repeat, b.Get<RepeatPattern>());
        },
        [&](const AllOutputsPattern&) { return a.HasFormOf(b) && InOrder(a, b); },
        // The lint keeps silent about these.
        [](const OutputPattern&) { return false; }, [](const ParameterPattern&) { return false; },
        [](const ListPattern&) { return false; });
  }

  static bool Literal(const LiteralPattern& a, const Pattern& b) {
    const auto* other = b.As<LiteralPattern>();
    return other != nullptr && a.value == other->value && (a.approximate || !other->approximate);
  }

  static bool Leaf(const LeafPattern& a, const Pattern& b) {
    if (b.Is<RepeatPattern, AllOutputsPattern>()) return false;
    LeafPattern other;
    if (const auto* leaf = b.As<LeafPattern>()) other = *leaf;
    if (const auto* literal = b.As<LiteralPattern>())
      other = {.constant = true, .optional = literal->value.is_none()};
    return (a.optional || !other.optional) && (!a.constant || other.constant);
  }

  bool InOrder(const Pattern& a, const Pattern& b, size_t swap = 0) {
    const auto own = ChildrenOf(a);
    const auto others = ChildrenOf(b);
    for (size_t i = 0; i < own.size(); ++i) {
      const auto* leaf = own[i]->As<LeafPattern>();
      const bool covered = i < others.size()
                               ? Operand(*own[i], *others[i ^ swap], /*inner=*/true)
                               : leaf != nullptr && leaf->optional && !leaf->constant &&
                                     Bind(SlotOf(*own[i]), kNameless);
      if (!covered) return false;
    }
    return true;
  }

  // A list stands for the other's if its items do.
  bool Lists(const RepetitionPattern& a, const RepetitionPattern& b) {
    return std::ranges::all_of(a.gathered, [&](const RepetitionPattern::Gathered& list) {
      const auto item = slots_.find(list.inner);
      const auto twin =
          std::ranges::find(b.gathered, item == slots_.end() ? kNameless : item->second,
                            &RepetitionPattern::Gathered::inner);
      return Bind(list.outer, twin == b.gathered.end() ? kNameless : twin->outer);
    });
  }

  // Both are calls, or both are groups.
  bool Node(const Pattern& general, const Pattern& special) {
    const auto& a = general.Get<NodePattern>();
    const auto& b = special.Get<NodePattern>();
    const auto* call = general.As<CallPattern>();
    const bool has_lists = call != nullptr && call->has_lists;
    if (a.output != b.output ||
        (call != nullptr && has_lists != special.Get<CallPattern>().has_lists))
      return false;
    const bool same_count = a.operands.size() == b.operands.size();
    if ((has_lists || call == nullptr) && !same_count) return false;
    bool swaps =
        same_count && a.operands.size() == 2 && !has_lists && (call == nullptr || !call->ordered);
    std::map<int, int> bound = slots_;
    for (const OpPattern& form : b.ops) {
      const OpPattern* own = a.Find(*form.op);
      if (own == nullptr || (own->unmentioned & ~form.unmentioned) != 0) return false;
      if (form.op->is_variadic() && !a.open && (b.open || !same_count)) return false;
      swaps &= form.op->commutative;
      // The operators of a set share their named arguments, which each binds anew.
      const std::map<int, int> before = slots_;
      if (!Arguments(*own, form)) return false;
      bound = std::exchange(slots_, before);
    }
    slots_ = bound;
    return Try([&] { return InOrder(general, special); }) ||
           (swaps && InOrder(general, special, 1));
  }

  bool Arguments(const OpPattern& a, const OpPattern& b) {
    return std::ranges::all_of(a.named, [&](const OpPattern::Named& named) {
      if (named.pattern->Is<AnyPattern>()) return true;
      // A name needs a value that is known, and `_` does not.
      if (const Pattern* twin = b.NamedFor(named.arg))
        return !twin->Is<AnyPattern>() && Argument(*named.pattern, *twin);
      return (b.unmentioned >> named.arg & 1) != 0 && named.pattern->Is<VariablePattern>() &&
             Bind(SlotOf(*named.pattern), kNameless);
    });
  }

  bool Argument(const Pattern& a, const Pattern& b) {
    if (a.Is<LeafPattern>()) return Bind(SlotOf(a), NameOf(b));
    if (const auto* either = b.As<EitherPattern>())
      return EachAlternative(*either, [&](const Pattern& one) { return Argument(a, one); });
    if (const auto* either = a.As<EitherPattern>())
      return std::ranges::any_of(either->alternatives,
                                 [&](const Pattern* one) { return Argument(*one, b); });
    if (const auto* literal = a.As<LiteralPattern>()) return Literal(*literal, b);
    return b.Is<ListPattern>() &&
           std::ranges::equal(ChildrenOf(a), ChildrenOf(b),
                              [&](const Pattern* x, const Pattern* y) { return Argument(*x, *y); });
  }

  bool HasTwin(const LetClause& let) {
    return std::ranges::any_of(special_.clauses, [&](const Clause& clause) {
      const auto* other = clause.As<LetClause>();
      return other != nullptr && Try([&] {
               return Same(*let.value, *other->value) && Same(let.target, other->target);
             });
    });
  }

  bool Same(const BindTarget& a, const BindTarget& b) {
    if (a.slot >= 0) slots_[a.slot] = b.slot;
    return a.unpacks == b.unpacks &&
           std::ranges::equal(a.items, b.items,
                              [&](const BindTarget& x, const BindTarget& y) { return Same(x, y); });
  }

  bool Same(const Expr& a, const Expr& b) {
    return a.HasFormOf(b) && SameApartFromChildren(a, b) &&
           std::ranges::equal(ChildrenOf(a), ChildrenOf(b),
                              [&](const Expr* x, const Expr* y) { return Same(*x, *y); });
  }

  // Both have one form. A comprehension's names are paired here, ahead of the parts that use them.
  bool SameApartFromChildren(const Expr& a, const Expr& b) {
    using For = ComprehensionExpr::For;
    const auto same_items = [](const std::vector<ListItem>& x, const std::vector<ListItem>& y) {
      return std::ranges::equal(x, y, {}, &ListItem::spread, &ListItem::spread);
    };
    const auto same_arguments = [&](const NewNodeExpr& node) {
      const auto& other = b.Get<NewNodeExpr>();
      return same_items(node.operands, other.operands) &&
             std::ranges::equal(node.named, other.named, {}, &NewNodeExpr::Named::name,
                                &NewNodeExpr::Named::name);
    };
    const auto same_step = [&](const ComprehensionExpr::Step& x, const ComprehensionExpr::Step& y) {
      return x.HasFormOf(y) && (!x.Is<For>() || Same(x.Get<For>().target, y.Get<For>().target));
    };
    return a.Visit(
        [&](const LiteralExpr& literal) { return literal.value == *b.literal(); },
        [&](const VariableExpr& variable) {
          return slots_.contains(variable.slot) &&
                 slots_[variable.slot] == b.Get<VariableExpr>().slot;
        },
        [&](const ListExpr& list) { return same_items(list.items, b.Get<ListExpr>().items); },
        [&](const ComprehensionExpr& list) {
          const auto& other = b.Get<ComprehensionExpr>();
          return list.item.spread == other.item.spread &&
                 list.from.has_value() == other.from.has_value() &&
                 (!list.from || Same(list.from->target, other.from->target)) &&
                 std::ranges::equal(list.steps, other.steps, same_step);
        },
        [&](const FieldExpr& field) { return field.name == b.Get<FieldExpr>().name; },
        [&](const HookExpr& call) { return call.function == b.Get<HookExpr>().function; },
        [&](const ApplyExpr& call) { return call.function == b.Get<ApplyExpr>().function; },
        [&](const BuildExpr& build) {
          return build.op == b.Get<BuildExpr>().op && same_arguments(build);
        },
        [&](const RebuildExpr& rebuild) { return same_arguments(rebuild); },
        // These have nothing but children.
        [](const IfExpr&) { return true; }, [](const LogicExpr&) { return true; },
        [](const NotExpr&) { return true; }, [](const OrElseExpr&) { return true; },
        [](const IsNoneExpr&) { return true; }, [](const SameValueExpr&) { return true; },
        // Patterns are not compared, and no rule has the other three.
        [](const MatchesExpr&) { return false; }, [](const ArgExpr&) { return false; },
        [](const HasArgExpr&) { return false; }, [](const OutputCountExpr&) { return false; });
  }

  // An operator may also be too new for the model.
  bool MayDecline(const Expr& expr) const {
    return AnyPart(expr, [&](const Expr& part) {
      const auto* build = part.As<BuildExpr>();
      return build != nullptr ? IsNewerThanMatch(*build->op) : MayFail(part);
    });
  }

  bool IsNewerThanMatch(const OpDef& op) const {
    const auto as_new = [&](const OpPattern& form) {
      return form.op->versions.since >= op.versions.since;
    };
    return op.versions.since > kOldestUsualVersion &&
           !HasPart(*special_.pattern, [&](const Pattern& part) {
             return part.Is<NodePattern>() &&
                    std::ranges::all_of(part.Get<NodePattern>().ops, as_new);
           });
  }

  const Rule& general_;
  const Rule& special_;
  std::map<int, int> slots_;  // The general rule's, to the special one's or kNameless.
  int steps_ = 0;
};

}  // namespace

bool MayPreEmpt(const Rule& rule) {
  return !rule.once && rule.clauses_before_use_check == 0 && rule.replacements.size() == 1 &&
         rule.replacements[0].slot < 0;
}

std::vector<const Expr*> InsistedExpressions(const Rule& rule) {
  std::vector<const Expr*> insisted = ConditionsOf(rule);
  for (const Clause& clause : rule.clauses) {
    const auto* let = clause.As<LetClause>();
    if (let != nullptr && (let->target.unpacks || AnyPart(*let->value, MayFail)))
      insisted.push_back(let->value);
  }
  const Expr& result = *rule.replacements[0].expr;
  if (AnyPart(result, MayFail) || MayChangeNothing(rule)) insisted.push_back(&result);
  return insisted;
}

bool PreEmpts(const Rule& first, const Rule& second) {
  return MayPreEmpt(first) && (first.quantized || !second.quantized) &&
         Comparer(first, second).Covers();
}

}  // namespace graft::lint
