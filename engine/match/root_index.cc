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
      Enter(root, KeysOf(search, frame, kFurther), measures);
      return false;
    };
    // Only a rule's own search sees past an activation, or past what a root requires.
    const NodeId node = graph.value(root).producer;
    const bool is_plain = sifts && facts.FusedActivation(node) == nullptr &&
                          (!search.rule.as_written || facts.MeansAsDeclared(node));
    if (is_plain) sifter.Test(*also.pattern, root, enter_match);
    if (!is_plain || facts.budget().exhausted()) Enter(root, {kAny}, unmeasured);
  }
}

void RootIndex::Enter(ValueId root, const Keys& keys, std::span<const double> measures) {
  for (const Key key : keys) by_key_[key].Add(root, measures);
  if (!keys.empty()) all_.Add(root, measures);
}

// Takes comparisons apart into what each side reads.
class RootIndex::TieReader {
 public:
  // Both sides can read the slot `of_both`, unless it is negative.
  TieReader(const Conditions& conditions, Slots further, int of_both)
      : conditions_(conditions), further_(std::move(further)), of_both_(of_both) {}

  std::optional<Excerpt> ExcerptOn(Side side, const Expr& expr) const {
    std::optional<Excerpt> excerpt = conditions_.ExcerptOf(expr);
    const auto is_on_side = [&](int slot) {
      return slot == of_both_ || further_.contains(slot) == (side == kFurther);
    };
    return excerpt && std::ranges::all_of(excerpt->reads, is_on_side) ? excerpt : std::nullopt;
  }

  std::optional<Tie> AsEquality(const Expr& expr) const {
    return expr.Is<SameValueExpr>() || AsOperator(expr, "==") != nullptr ? TieOf(expr)
                                                                         : std::nullopt;
  }

  std::optional<Inequality> AsInequality(const Expr& expr) const {
    const CallExpr* less = AsEither(expr, "<", "<=");
    const CallExpr* order = less != nullptr ? less : AsEither(expr, ">", ">=");
    if (order == nullptr) return std::nullopt;
    std::optional<Tie> tie = TieOf(expr);
    if (!tie) return std::nullopt;
    // The further side counts as the left one. Lone terms change sides without changing sign.
    const bool is_turned = !tie->has_sums() && tie->sides[kFurther][0].negated;
    return Inequality{.tie = *std::move(tie),
                      .is_upper = (less != nullptr) != is_turned,
                      .is_strict = order->name.size() == 1};
  }

  // Returns the operands of an `or`, if each is an equality that ties the two sides.
  std::vector<Tie> AsAlternatives(const Expr& expr) const {
    std::vector<Tie> ties;
    if (!expr.Is<OrExpr>()) return ties;
    for (const Expr* operand : ChildrenOf(expr)) {
      std::optional<Tie> tie = AsEquality(*operand);
      if (!tie) return {};
      ties.push_back(*std::move(tie));
    }
    return ties;
  }

 private:
  std::optional<Tie> TieOf(const Expr& comparison) const {
    Tie tie = {.is_of_values = comparison.Is<SameValueExpr>()};
    const auto operands = ChildrenOf(comparison);
    if (!Add(tie, *operands[0], true) || !Add(tie, *operands[1], false) ||
        tie.sides[kEarlier].empty() || tie.sides[kFurther].empty())
      return std::nullopt;
    return tie;
  }

  // Adds `expr`, which stands on the left of the comparison or on the right, to the tie.
  bool Add(Tie& tie, const Expr& expr, bool is_left) const {
    for (const Side side : {kEarlier, kFurther}) {
      if (std::optional<Excerpt> excerpt = ExcerptOn(side, expr)) {
        tie.sides[side].push_back({*std::move(excerpt), is_left != (side == kFurther)});
        return true;
      }
    }
    const CallExpr* sum = AsEither(expr, "+", "-");
    return sum != nullptr && Add(tie, *sum->args[0], is_left) &&
           Add(tie, *sum->args[1], is_left == (sum->name == "+"));
  }

  const Conditions& conditions_;
  Slots further_;
  int of_both_;
};

void RootIndex::FindTies(const SearchState& search, size_t clause, bool binds_anchor) {
  const auto& also = search.rule.clauses[clause].Get<AlsoClause>();
  const Conditions conditions(search.rule, clause + 1);
  Slots further = SlotsOf(*also.pattern);
  for (const RuleVariable& variable : search.rule.variables) {
    if (search.frame[variable.slot] && further.erase(variable.slot) > 0)
      shared_slots_.push_back(variable.slot);
  }
  const TieReader reader(conditions, std::move(further), binds_anchor ? also.anchor : -1);
  for (const Expr* conjunct : conditions.conjuncts()) {
    if (std::optional<Excerpt> filter = reader.ExcerptOn(kFurther, *conjunct)) {
      filters_.push_back(*std::move(filter));
    } else if (std::optional<Tie> equality = reader.AsEquality(*conjunct)) {
      equalities_.push_back(*std::move(equality));
    } else if (std::optional<Inequality> inequality = reader.AsInequality(*conjunct)) {
      inequalities_.push_back(*std::move(inequality));
    } else if (alternatives_.empty()) {
      alternatives_ = reader.AsAlternatives(*conjunct);
    }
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

// Returns no key if the ties cannot hold.
RootIndex::Keys RootIndex::KeysOf(const SearchState& search, Frame& frame, Side side) const {
  if (shared_slots_.empty() && equalities_.empty() && alternatives_.empty()) return {kAny};
  LooseHash common(facts_.graph());
  for (const int slot : shared_slots_) {
    if (!frame[slot]) return {kAny};
    common.Add(*frame[slot], /*as_value=*/true);
  }
  for (const Tie& tie : equalities_) {
    const Datum own = SideOf(tie, search, frame, side);
    if (own.is_unknown()) return {};
    if (own.is_none() && tie.has_sums()) return {kAny};
    common.Add(own, tie.is_of_values);
  }
  const auto key_of = [](const LooseHash& hash) { return std::max(hash.hash(), kAny + 1); };
  if (alternatives_.empty()) return {key_of(common)};
  Keys keys;
  for (const Tie& tie : alternatives_) {
    const Datum own = SideOf(tie, search, frame, side);
    if (own.is_unknown()) continue;
    if (own.is_none() && tie.has_sums()) return {kAny};
    LooseHash hash = common;
    hash.Add(Datum::Int(&tie - alternatives_.data()), /*as_value=*/false);
    hash.Add(own, tie.is_of_values);
    keys.push_back(key_of(hash));
  }
  return keys;
}

RootIndex::Wanted RootIndex::WantedBy(const SearchState& search) const {
  Wanted wanted = {.keys = KeysOf(search, search.frame, kEarlier)};
  for (const auto& [tie, is_upper, is_strict] : inequalities_) {
    wanted.bounds.push_back(
        {MeasureOf(SideOf(tie, search, search.frame, kEarlier)), is_upper, is_strict});
  }
  return wanted;
}

ValueId RootIndex::Next(const Wanted& wanted, ValueId last) {
  if (wanted.keys.empty()) return {};
  if (wanted.keys[0] == kAny) return all_.Next(facts_.graph(), wanted.bounds, last);
  const auto next_with = [&](Key key) {
    const auto found = by_key_.find(key);
    return found != by_key_.end() ? found->second.Next(facts_.graph(), wanted.bounds, last)
                                  : ValueId();
  };
  ValueId first = next_with(kAny);  // None comes after every value.
  for (const Key key : wanted.keys) first = std::min(first, next_with(key));
  return first;
}

}  // namespace graft
