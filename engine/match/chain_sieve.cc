#include "engine/match/chain_sieve.h"

#include <deque>

#include "engine/eval/interpreter.h"
#include "engine/eval/whole_numbers.h"
#include "engine/match/binder.h"

namespace graft {
namespace {

// Conditions that compare the bottom with the rest of a match need a memo for each value of that
// rest, such as each shape. Beyond so many, those conditions are left to the search.
constexpr size_t kMaxContexts = 16;

// Returns on how many paths from the root the pattern can match nodes, where 2 stands for more too.
int Branches(const Pattern& pattern) {
  int sum = 0;
  int most = 0;
  for (const Pattern* child : ChildrenOf(pattern)) {
    const int branches = Branches(*child);
    sum = std::min(sum + branches, 2);
    most = std::max(most, branches);
  }
  return pattern.Visit(
      [](const AnyPattern&) { return 0; },
      [](const VariablePattern& variable) { return variable.names_node ? 2 : 0; },
      [](const LiteralPattern&) { return 0; }, [](const ListPattern&) { return 0; },
      [&](const EitherPattern&) { return most; }, [&](const ParameterPattern&) { return sum; },
      [&](const NamedPattern&) { return sum; }, [](const OutputPattern&) { return 2; },
      [&](const CallPattern&) { return std::max(sum, 1); }, [](const GroupPattern&) { return 2; },
      [&](const ChainPattern& chain) {
        const auto has_nodes = [](const Pattern* operand) { return Branches(*operand) > 0; };
        return std::ranges::any_of(ChildrenOf(WithoutNames(*chain.link)), has_nodes) ? 2 : most;
      },
      [&](const RepeatPattern&) { return 2 * std::min(sum, 1); },
      [](const AllOutputsPattern&) { return 2; });
}

// Returns the first of the clauses that follow the rule's pattern which has `part` in it.
size_t FirstClauseAfter(const Rule& rule, const Pattern& part) {
  size_t first = 0;
  for (size_t i = 0; i < rule.clauses.size(); ++i) {
    if (const auto* also = rule.clauses[i].As<AlsoClause>())
      ForEachPart(*also->pattern,
                  [&](const Pattern& one) { first = &one == &part ? i + 1 : first; });
  }
  return first;
}

bool HasSeveralUses(const Graph& graph, NodeId node, uint32_t first_new_node) {
  int count = 0;
  for (const ValueId output : graph.outputs(node)) {
    for (const NodeId user : graph.users(output)) {
      if (user.index < first_new_node && ++count > 1) return true;
    }
  }
  return false;
}

// A condition that reads none of a chain's lists.
struct EndTest {
  Excerpt excerpt;
  std::vector<int> bottom;   // The slots that it reads of the chain's bottom.
  std::vector<int> outside;  // Those that it reads of the rest of the match.
  // All that it learns from `outside`, it learns through these expressions and slots.
  std::vector<const Expr*> context_exprs;
  std::vector<int> context_slots;

  void FindContext(const Expr& expr) {
    const auto is_outside = [this](int slot) { return std::ranges::count(outside, slot) > 0; };
    const Slots reads = SlotsOf(expr);
    if (std::ranges::none_of(reads, is_outside)) return;
    if (std::ranges::all_of(reads, is_outside)) return context_exprs.push_back(&expr);
    if (const auto* test = expr.As<MatchesExpr>())
      std::ranges::copy_if(SlotsOf(*test->pattern), std::back_inserter(context_slots), is_outside);
    for (const Expr* child : ChildrenOf(expr)) FindContext(*child);
  }
};

const CallExpr* AsCall(const Expr& expr, std::string_view name) {
  const auto* call = expr.As<CallExpr>();
  return call != nullptr && call->name == name ? call : nullptr;
}

// Finds the conditions on a chain's lists that no further link can make true.
class ListConditions {
 public:
  explicit ListConditions(const ChainPattern& chain) {
    for (const auto& [inner, outer] : chain.gathered) lists_.insert(outer);
  }

  // Returns whether the condition asks something of each link by itself.
  bool IsOfEachLink(const Expr& condition) const {
    const auto* negation = condition.As<NotExpr>();
    const CallExpr* quantifier =
        negation != nullptr ? AsCall(*negation->operand, "any") : AsCall(condition, "all");
    if (quantifier == nullptr) return false;
    const Expr& items = *quantifier->args[0];
    if (const auto* call = items.As<CallExpr>(); call != nullptr && IsBinaryOperator(*call)) {
      const Datum* literal = call->args[1]->literal();
      return IsList(*call->args[0]) && literal != nullptr && literal->is_number();
    }
    const auto* loop = items.As<ComprehensionExpr>();
    if (loop == nullptr || loop->from) return false;
    const Expr* source = loop->steps[0].Get<ComprehensionExpr::For>().source;
    return IsList(*source) && std::ranges::none_of(ChildrenOf(items), [&](const Expr* part) {
             return part != source && ReadsList(*part);
           });
  }

  // Returns what the condition says that the number of links does not exceed, or null.
  const Expr* LimitIn(const Expr& condition) const {
    const auto* test = condition.As<CallExpr>();
    if (test == nullptr || !IsBinaryOperator(*test)) return nullptr;
    for (const int side : {0, 1}) {
      const CallExpr* length = AsCall(*test->args[side], "len");
      const Expr* limit = test->args[1 - side];
      if (length != nullptr && IsList(*length->args[0]) && !ReadsList(*limit) &&
          (test->name == "==" || test->name[0] == "<>"[side]))
        return limit;
    }
    return nullptr;
  }

  bool ReadsList(const Expr& expr) const {
    return std::ranges::any_of(SlotsOf(expr), [this](int slot) { return lists_.contains(slot); });
  }

 private:
  bool IsList(const Expr& expr) const {
    return expr.Is<VariableExpr>() && lists_.contains(expr.Get<VariableExpr>().slot);
  }

  Slots lists_;
};

}  // namespace

// What is known of a chain's links for one choice of tests, and one value of their context.
struct ChainSieve::Memo {
  std::vector<const EndTest*> tests;
  std::vector<Datum> context;
  absl::flat_hash_map<ValueId, bool> may_end;
};

struct ChainSieve::Chain {
  Chain(const Rule& rule, const Pattern& pattern)
      : form(pattern.Get<ChainPattern>()), slots(SlotsOf(pattern)) {
    const std::vector<const Pattern*> roots = RootsOf(rule);
    needs_lone_uses = roots.size() == 1 && Branches(*roots[0]) == 1 &&
                      !WithoutNames(*form.link).Get<CallPattern>().shared;
    const Slots of_bottom = SlotsOf(*form.bottom);
    const Conditions conditions(rule, FirstClauseAfter(rule, pattern));
    const ListConditions on_lists(form);
    for (const Expr* conjunct : conditions.conjuncts()) {
      std::optional<Excerpt> excerpt = conditions.ExcerptOf(*conjunct);
      const auto reads_list = [&](const LetClause* let) { return on_lists.ReadsList(*let->value); };
      if (excerpt && std::ranges::none_of(excerpt->lets, reads_list)) {
        if (on_lists.IsOfEachLink(*conjunct)) link_tests.push_back(*excerpt);
        if (const Expr* limit = on_lists.LimitIn(*conjunct))
          limits.push_back(*conditions.ExcerptOf(*limit));
      }
      const auto is_list = [&](int slot) {
        return slots.contains(slot) && !of_bottom.contains(slot);
      };
      if (!excerpt || std::ranges::any_of(excerpt->reads, is_list)) continue;
      EndTest& test = tests.emplace_back(*std::move(excerpt));
      for (const int slot : test.excerpt.reads)
        (of_bottom.contains(slot) ? test.bottom : test.outside).push_back(slot);
      for (const LetClause* let : test.excerpt.lets) test.FindContext(*let->value);
      test.FindContext(*conjunct);
    }
  }

  const ChainPattern& form;
  Slots slots;
  bool needs_lone_uses;  // The rule can spell out only one use of each link.
  std::vector<EndTest> tests;
  std::vector<Excerpt> link_tests;
  std::vector<Excerpt> limits;  // There are no more links than any of these says.
  std::deque<Memo> memos;
};

ChainSieve::ChainSieve(Facts& facts) : facts_(facts) {}
ChainSieve::~ChainSieve() = default;

void ChainSieve::Forget() {
  for (const auto& [pattern, chain] : chains_) chain->memos.clear();
}

ChainSieve::Chain& ChainSieve::ChainOf(const SearchState& search, const Pattern& chain) {
  std::unique_ptr<Chain>& known = chains_[&chain];
  if (known == nullptr) known = std::make_unique<Chain>(search.rule, chain);
  return *known;
}

bool ChainSieve::MayEnd(const SearchState& search, const Pattern& chain, ValueId value) {
  Chain& known = ChainOf(search, chain);
  Memo* memo = MemoFor(search, known);
  return memo != nullptr && Walk(search, known, *memo, value);
}

bool ChainSieve::MayBeSpelledOut(const SearchState& search, const Pattern& chain,
                                 std::span<const Matched> last) {
  const auto has_stray_use = [&](const Matched& match) {
    return !match.is_root() && HasSeveralUses(facts_.graph(), match.node, search.first_new_node);
  };
  return !ChainOf(search, chain).needs_lone_uses || std::ranges::none_of(last, has_stray_use);
}

bool ChainSieve::MayGrow(const SearchState& search, const Pattern& chain, int64_t links) {
  const auto value_of = [&](const Excerpt& excerpt) -> std::optional<Datum> {
    if (std::ranges::any_of(excerpt.reads, [&](int slot) { return !search.frame[slot]; }))
      return std::nullopt;
    return excerpt.Evaluate(facts_, search, search.frame);
  };
  const auto fails = [&](const Excerpt& test) {
    const std::optional<Datum> truth = value_of(test);
    return truth && !truth->is_true();
  };
  const auto is_exceeded = [&](const Excerpt& limit) {
    const std::optional<Datum> most = value_of(limit);
    return most && most->Is(Datum::Kind::kInt) && links > most->as_int();
  };
  const Chain& known = ChainOf(search, chain);
  return std::ranges::none_of(known.link_tests, fails) &&
         std::ranges::none_of(known.limits, is_exceeded);
}

// Returns null if a condition is false wherever the chain ends.
ChainSieve::Memo* ChainSieve::MemoFor(const SearchState& search, Chain& chain) {
  const auto is_bound = [&](int slot) { return search.frame[slot].has_value(); };
  Interpreter interpreter(facts_, search.frame, search.version, search.builder);
  Memo wanted;
  for (const EndTest& test : chain.tests) {
    if (std::ranges::any_of(test.bottom, is_bound) || !std::ranges::all_of(test.outside, is_bound))
      continue;
    if (test.bottom.empty()) {
      if (!test.excerpt.Evaluate(facts_, search, search.frame).is_true()) return nullptr;
      continue;
    }
    wanted.tests.push_back(&test);
    for (const Expr* expr : test.context_exprs)
      wanted.context.push_back(interpreter.Evaluate(*expr));
    for (const int slot : test.context_slots) wanted.context.push_back(*search.frame[slot]);
  }
  while (true) {
    for (Memo& memo : chain.memos) {
      if (memo.tests == wanted.tests && std::ranges::equal(memo.context, wanted.context, Identical))
        return &memo;
    }
    if (chain.memos.size() < kMaxContexts || wanted.context.empty())
      return &chain.memos.emplace_back(std::move(wanted));
    std::erase_if(wanted.tests, [](const EndTest* test) { return !test->outside.empty(); });
    wanted.context.clear();
  }
}

bool ChainSieve::Walk(const SearchState& search, const Chain& chain, Memo& memo, ValueId value) {
  if (const auto known = memo.may_end.find(value); known != memo.may_end.end())
    return known->second;
  const Graph& graph = facts_.graph();
  Frame frame = search.frame;
  for (const int slot : chain.slots) frame[slot].reset();
  Binder sifter(facts_, frame);
  const auto passes_tests = [&] {
    return std::ranges::all_of(memo.tests, [&](const EndTest* test) {
      // An alternative may leave a name for the rest of the pattern to bind.
      return std::ranges::any_of(test->bottom, [&](int slot) { return !frame[slot]; }) ||
             test->excerpt.Evaluate(facts_, search, frame).is_true();
    });
  };
  const auto is_link = [&](ValueId link) {
    return sifter.Test(*chain.form.link, link) == true &&
           !(chain.needs_lone_uses &&
             HasSeveralUses(graph, graph.value(link).producer, search.first_new_node));
  };

  std::vector<ValueId> path;
  bool may_end = false;
  for (;; value = graph.operand(graph.value(value).producer, 0)) {
    if (const auto known = memo.may_end.find(value); known != memo.may_end.end()) {
      may_end = known->second;
      break;
    }
    path.push_back(value);
    may_end = sifter.Test(*chain.form.bottom, value, passes_tests) == true;
    if (may_end || !is_link(value)) break;
  }
  sifted_ += std::ssize(path);
  if (facts_.budget().exhausted()) return true;
  for (const ValueId link : path) memo.may_end[link] = may_end;
  return may_end;
}

}  // namespace graft
