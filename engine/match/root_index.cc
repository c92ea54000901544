#include "engine/match/root_index.h"

#include <bit>
#include <cmath>

#include "engine/ir/equality.h"
#include "engine/match/binder.h"

namespace graft {
namespace {

using Kind = Datum::Kind;

// Hashes data so that those which may be equal have one hash: it knows no nesting, and takes all
// numbers as floats.
class LooseHash {
 public:
  explicit LooseHash(const Graph& graph) : graph_(graph) {}

  // `as_value` says that a tensor counts as the value of the graph that it comes from.
  void Add(const Datum& datum, bool as_value) {
    elements_left_ = kMaxElements;
    AddElements(datum, as_value);
  }
  uint32_t hash() const { return hash_ >> 32; }

 private:
  static constexpr int kMaxElements = 64;

  void Mix(uint64_t word) {
    hash_ = (std::rotl(hash_, 23) ^ word) * 0x9e3779b97f4a7c15;
    --elements_left_;
  }

  void AddElements(const Tensor& tensor) {
    for (int64_t i = 0; i < tensor.size() && elements_left_ > 0; ++i)
      AddElements(ElementOf(tensor, i), false);
  }

  void AddElements(const Datum& datum, bool as_value) {
    const ValueId value = as_value || !datum.Is(Kind::kTensor) ? ValueIn(graph_, datum) : ValueId();
    if (value) {
      const Tensor* constant = graph_.constant(value);
      return constant != nullptr ? AddElements(*constant) : Mix(value.index);
    }
    if (datum.Is(Kind::kTensor)) return AddElements(datum.tensor());
    if (datum.is_number() || datum.Is(Kind::kBool))
      return Mix(std::bit_cast<uint64_t>(RoundTo(DType::kF32, datum.as_double()) + 0.0));
    if (!datum.Is(Kind::kList)) return Mix(datum.Hash());
    for (size_t i = 0; i < datum.list().size() && elements_left_ > 0; ++i)
      AddElements(datum.list()[i], as_value);
  }

  const Graph& graph_;
  uint64_t hash_ = 1;
  int elements_left_ = 0;
};

const CallExpr* AsOperator(const Expr& expr, std::string_view symbol) {
  const auto* call = expr.As<CallExpr>();
  return call != nullptr && call->name == symbol && call->args.size() == 2 ? call : nullptr;
}

const CallExpr* AsEither(const Expr& expr, std::string_view symbol, std::string_view other) {
  const CallExpr* call = AsOperator(expr, symbol);
  return call != nullptr ? call : AsOperator(expr, other);
}

// Returns a number that compares with others as the datum does, or NaN if there is none.
double MeasureOf(const Datum& datum) {
  constexpr double kLargestExact = 0x1p53;
  if (!datum.is_number() || datum.unresolved()) return NAN;
  const double number = datum.as_double();
  return datum.Is(Kind::kFloat) || std::abs(number) < kLargestExact ? number : NAN;
}

}  // namespace

Anchor AnchorOf(const Graph& graph, const SearchState& search, size_t clause) {
  const auto& also = search.rule.clauses[clause].Get<AlsoClause>();
  const Datum& held = *search.frame[also.anchor];
  const Datum* anchor = &held;
  while (anchor->Is(Kind::kList) && !anchor->list().empty()) anchor = anchor->list().data();
  const ValueId value = ValueIn(graph, *anchor);
  const NodeId named = value ? graph.value(value).producer : NodeId();
  return {value,
          named && named.index < search.first_new_node &&
              (anchor->Is(Kind::kNode) || also.anchor_names_node),
          held.Is(Kind::kValue)};
}

bool FindFurtherRoots(const Graph& graph, const SearchState& search, size_t clause, size_t max_uses,
                      std::vector<ValueId>& found) {
  const auto& also = search.rule.clauses[clause].Get<AlsoClause>();
  const Anchor anchor = AnchorOf(graph, search, clause);
  if (!anchor.value) return true;

  const auto first = std::ssize(found);
  bool complete = true;
  absl::flat_hash_set<NodeId> seen;
  const auto add_outputs = [&](NodeId node) {
    for (const ValueId output : graph.outputs(node)) found.push_back(output);
  };
  const auto add_users = [&](ValueId value) {
    UseId use = graph.value(value).first_use;
    for (size_t left = max_uses; use && left > 0; use = graph.use(use).next, --left) {
      const NodeId user = graph.use(use).user;
      if (user.index >= search.first_new_node || graph.node(user).region != search.region) continue;
      // Only a search that goes on to their users must not meet a node twice.
      if (std::ranges::count(also.ops, &graph.op(user)) > 0 &&
          (also.depth <= 1 || seen.insert(user).second))
        add_outputs(user);
    }
    complete &= !use;
  };
  // A node's name joins patterns through any of its outputs, or as the further root itself.
  if (anchor.by_node)
    add_outputs(graph.value(anchor.value).producer);
  else
    add_users(anchor.value);
  size_t level = first;
  for (int depth = anchor.by_node ? 0 : 1; depth < also.depth && level < found.size(); ++depth) {
    for (const size_t end = found.size(); level < end; ++level) add_users(found[level]);
  }
  std::sort(found.begin() + first, found.end());
  found.erase(std::unique(found.begin() + first, found.end()), found.end());
  return complete;
}

RootIndex::RootIndex(Facts& facts, const SearchState& search, size_t clause, bool sifts)
    : facts_(facts) {
  const Graph& graph = facts.graph();
  std::vector<ValueId> roots;
  FindFurtherRoots(graph, search, clause, SIZE_MAX, roots);
  size_ = std::ssize(roots);

  const auto& also = search.rule.clauses[clause].Get<AlsoClause>();
  Frame frame(search.frame.size());
  if (AnchorOf(graph, search, clause).is_plain) frame[also.anchor] = search.frame[also.anchor];
  if (sifts) FindTies(search, clause, frame[also.anchor].has_value());
  Binder sifter(facts, frame);
  const std::vector<double> unmeasured(inequalities_.size(), NAN);
  std::vector<double> measures;
  for (const ValueId root : roots) {
    const auto enter_match = [&] {
      const auto holds = [&](const Excerpt& test) {
        return test.Evaluate(facts, search, frame).is_true();
      };
      if (!std::ranges::all_of(filters_, holds)) return false;
      measures.clear();
      for (const Inequality& one : inequalities_)
        measures.push_back(MeasureOf(SideOf(one.tie, search, frame, kFurther)));
      Enter(root, KeyOf(search, frame, kFurther), measures);
      return false;
    };
    // Only a rule's own search sees past an activation, or past what a root requires.
    const NodeId node = graph.value(root).producer;
    const bool is_plain = sifts && facts.FusedActivation(node) == nullptr &&
                          (!search.rule.as_written || facts.MeansAsDeclared(node));
    if (is_plain) sifter.Test(*also.pattern, root, enter_match);
    if (!is_plain || facts.budget().exhausted()) Enter(root, kAny, unmeasured);
  }
}

void RootIndex::Enter(ValueId root, Key key, std::span<const double> measures) {
  if (key == kNothing) return;
  by_key_[key].Add(root, measures);
  all_.Add(root, measures);
}

void RootIndex::FindTies(const SearchState& search, size_t clause, bool binds_anchor) {
  const auto& also = search.rule.clauses[clause].Get<AlsoClause>();
  const Conditions conditions(search.rule, clause + 1);
  Slots further = SlotsOf(*also.pattern);
  for (const RuleVariable& variable : search.rule.variables) {
    if (search.frame[variable.slot] && further.erase(variable.slot) > 0)
      shared_slots_.push_back(variable.slot);
  }
  const auto reads_only = [&](const Excerpt& excerpt, Side side) {
    return std::ranges::all_of(excerpt.reads, [&](int slot) {
      return (slot == also.anchor && binds_anchor) || further.contains(slot) == (side == kFurther);
    });
  };

  // Adds `expr`, which stands on the left of the comparison or on the right, to the tie.
  const auto add = [&](const auto& self, Tie& tie, const Expr& expr, bool is_left) -> bool {
    std::optional<Excerpt> excerpt = conditions.ExcerptOf(expr);
    if (!excerpt) return false;
    for (const Side side : {kEarlier, kFurther}) {
      if (!reads_only(*excerpt, side)) continue;
      tie.sides[side].push_back({*std::move(excerpt), is_left != (side == kFurther)});
      return true;
    }
    const CallExpr* sum = AsEither(expr, "+", "-");
    return sum != nullptr && self(self, tie, *sum->args[0], is_left) &&
           self(self, tie, *sum->args[1], is_left == (sum->name == "+"));
  };
  for (const Expr* conjunct : conditions.conjuncts()) {
    if (std::optional<Excerpt> whole = conditions.ExcerptOf(*conjunct);
        whole && reads_only(*whole, kFurther)) {
      filters_.push_back(*std::move(whole));
      continue;
    }
    Tie tie = {.is_of_values = conjunct->Is<SameValueExpr>()};
    const CallExpr* less = AsEither(*conjunct, "<", "<=");
    const CallExpr* order = less != nullptr ? less : AsEither(*conjunct, ">", ">=");
    if (!tie.is_of_values && order == nullptr && AsOperator(*conjunct, "==") == nullptr) continue;
    const auto operands = ChildrenOf(*conjunct);
    if (!add(add, tie, *operands[0], true) || !add(add, tie, *operands[1], false) ||
        tie.sides[kEarlier].empty() || tie.sides[kFurther].empty())
      continue;
    if (order == nullptr) {
      equalities_.push_back(std::move(tie));
      continue;
    }
    // The further side counts as the left one. Lone terms change sides without changing sign.
    const bool is_turned = !tie.has_sums() && tie.sides[kFurther][0].negated;
    inequalities_.push_back({.tie = std::move(tie),
                             .is_upper = (less != nullptr) != is_turned,
                             .is_strict = order->name.size() == 1});
  }
}

// Returns none for a sum that cannot be told.
Datum RootIndex::SideOf(const Tie& tie, const SearchState& search, Frame& frame, Side side) const {
  Dim sum = 0;
  for (const auto& [excerpt, negated] : tie.sides[side]) {
    Datum term = excerpt.Evaluate(facts_, search, frame);
    if (term.is_unknown() || !tie.has_sums()) return term;
    // Only whole numbers can change sides without being rounded.
    if (!term.Is(Kind::kInt) && !term.Is(Kind::kDim)) return {};
    sum = negated ? sum - term.dim() : sum + term.dim();
  }
  return sum.is_unknown() ? Datum() : Datum::Of(sum);
}

RootIndex::Key RootIndex::KeyOf(const SearchState& search, Frame& frame, Side side) const {
  if (shared_slots_.empty() && equalities_.empty()) return kAny;
  LooseHash hash(facts_.graph());
  for (const int slot : shared_slots_) {
    if (!frame[slot]) return kAny;
    hash.Add(*frame[slot], /*as_value=*/true);
  }
  for (const Tie& tie : equalities_) {
    const Datum own = SideOf(tie, search, frame, side);
    if (own.is_unknown()) return kNothing;
    if (own.is_none() && tie.has_sums()) return kAny;
    hash.Add(own, tie.is_of_values);
  }
  return std::max(hash.hash(), kNothing + 1);
}

RootIndex::Bounds RootIndex::BoundsWanted(const SearchState& search) const {
  Bounds bounds;
  for (const auto& [tie, is_upper, is_strict] : inequalities_)
    bounds.push_back({MeasureOf(SideOf(tie, search, search.frame, kEarlier)), is_upper, is_strict});
  return bounds;
}

ValueId RootIndex::Next(Key key, const Bounds& bounds, ValueId last) {
  if (key == kNothing) return {};
  if (key == kAny) return all_.Next(facts_.graph(), bounds, last);
  ValueId first;  // None comes after every value.
  for (const Key each : {key, kAny}) {
    if (const auto found = by_key_.find(each); found != by_key_.end())
      first = std::min(first, found->second.Next(facts_.graph(), bounds, last));
  }
  return first;
}

}  // namespace graft
