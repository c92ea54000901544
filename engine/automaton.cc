#include "engine/automaton.h"

#include <algorithm>
#include <map>

namespace graft {
namespace {

using Kind = Pattern::Kind;

template <typename T>
void SortUnique(std::vector<T>& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

// The one value that `pattern` matches as a named argument, if that is decided bit for bit.
std::optional<Datum> ExactLiteral(const Pattern& pattern) {
  if (pattern.kind == Kind::kLiteral && !pattern.approximate) return pattern.literal;
  if (pattern.kind != Kind::kList) return std::nullopt;
  Datum::List items;
  for (const Pattern* child : pattern.children) {
    const std::optional<Datum> item = ExactLiteral(*child);
    if (!item) return std::nullopt;
    items.push_back(*item);
  }
  return Datum::Of(std::move(items));
}

// Whether the parameter's value can be read off a node, with no inference and no rounding.
bool IsPlain(const ArgDef& arg) {
  constexpr ArgKind kExact[] = {ArgKind::kInt,  ArgKind::kInts,  ArgKind::kString,
                                ArgKind::kEnum, ArgKind::kDType, ArgKind::kBool};
  return std::ranges::count(kExact, arg.kind) > 0 && arg.axis_rank == nullptr && !arg.nonempty &&
         arg.old_default_before == 0 &&
         (arg.default_value == nullptr || arg.default_value->kind == Expr::Kind::kLiteral);
}

}  // namespace

class Automaton::Compiler {
 public:
  explicit Compiler(Automaton& out) : out_(out) {}

  void AddRule(const Rule& rule, uint32_t index) {
    for (const uint32_t item : ItemsOf(*rule.pattern).items) items_[item].rules.push_back(index);
  }

  void Finish() {
    out_.constant_sets_ = items_[kConstant].sets;
    SortUnique(out_.constant_sets_);
    out_.branches_.resize(1);
    std::map<int, std::vector<const Item*>> by_op;
    for (size_t item = kConstant + 1; item < items_.size(); ++item)
      by_op[items_[item].op].push_back(&items_[item]);
    for (auto& [op, items] : by_op) {
      out_.tables_.resize(op + 1);
      Table& table = out_.tables_[op];
      table.positions = ChoosePositions(items);
      table.root = AddBranch(table.positions, 0, items);
    }
  }

 private:
  using Tests = std::vector<std::pair<Position, uint32_t>>;
  struct Item {
    int op = 0;
    Tests tests;
    std::vector<uint32_t> sets;
    std::vector<uint32_t> rules;
  };
  // What may match at one place in a pattern.
  struct ItemSet {
    bool anything = false;
    std::vector<uint32_t> items;

    void Add(const ItemSet& other) {
      anything |= other.anything;
      items.insert(items.end(), other.items.begin(), other.items.end());
    }
  };
  static constexpr uint32_t kConstant = 0;

  // Alternatives, optional nodes and empty chains go into their parent's operand set: as items
  // of their own they would make every state larger.
  ItemSet ItemsOf(const Pattern& pattern) {
    ItemSet set;
    switch (pattern.kind) {
      case Kind::kAny:
      case Kind::kVariable:
        return {!pattern.constant || pattern.optional, {kConstant}};
      case Kind::kLiteral:
        return {pattern.literal.is_none(), {kConstant}};
      case Kind::kEither:
        for (const Pattern* child : pattern.children) set.Add(ItemsOf(*child));
        return set;
      case Kind::kNamed:
      case Kind::kBoth:
        return ItemsOf(*pattern.children[0]);
      case Kind::kCall:
        return CallItems(pattern, kNoLabel);
      case Kind::kGroup:
        for (const Pattern::Form& form : pattern.forms) set.items.push_back(Intern(*form.op, {}));
        return set;
      case Kind::kChain:
        return ChainItems(pattern);
      default:
        return {true, {}};
    }
  }

  ItemSet ChainItems(const Pattern& chain) {
    const Pattern* link = chain.children[0];
    if (link->kind == Kind::kNamed) link = link->children[0];
    ItemSet any_length = ItemsOf(*chain.children[1]);
    // Below a link of a longer chain comes the chain again, so that set contains its own users.
    const bool recursive = chain.max_links > 1 && !any_length.anything;
    const uint32_t below = recursive ? next_set_++ : Intern(any_length);
    const ItemSet links = CallItems(*link, below);
    any_length.Add(links);
    for (size_t i = 0; recursive && i < any_length.items.size(); ++i)
      items_[any_length.items[i]].sets.push_back(below);
    return chain.min_links > 0 ? links : any_length;
  }

  // `first` replaces the test of the first operand, if it is a label.
  ItemSet CallItems(const Pattern& call, uint32_t first) {
    std::vector<uint32_t> operands;
    for (const Pattern* child : call.children) {
      if (child->kind == Kind::kRepeat || child->kind == Kind::kAllOutputs) break;
      operands.push_back(operands.empty() && first != kNoLabel ? first : Intern(ItemsOf(*child)));
    }
    ItemSet set;
    for (const Pattern::Form& form : call.forms) {
      const bool swaps =
          form.op->commutative && !call.ordered && !call.has_lists && operands.size() <= 2;
      for (int flip = 0; flip <= (swaps ? 1 : 0); ++flip) {
        Tests tests = ParamTests(form);
        for (int i = 0; i < operands.size(); ++i) {
          if (operands[i] != kNoLabel) tests.push_back({{true, i ^ flip}, operands[i]});
        }
        set.items.push_back(Intern(*form.op, std::move(tests)));
      }
    }
    return set;
  }

  Tests ParamTests(const Pattern::Form& form) {
    Tests tests;
    for (const auto& [index, pattern] : form.named) {
      const ArgDef& arg = form.op->args[index];
      const std::optional<Datum> literal = ExactLiteral(*pattern);
      if (index < form.op->num_operands || !literal || !IsPlain(arg)) continue;
      const absl::StatusOr<Datum> stored = CoerceArg(arg, *literal);
      if (!stored.ok()) continue;
      const uint32_t label =
          out_.labels_.try_emplace(stored->Hash(), out_.labels_.size() + 1).first->second;
      tests.push_back({{false, index - form.op->num_operands}, label});
    }
    return tests;
  }

  uint32_t Intern(const OpDef& op, Tests tests) {
    std::ranges::sort(tests);
    std::vector<uint32_t> key = {static_cast<uint32_t>(op.id)};
    for (const auto& [position, label] : tests)
      key.insert(key.end(), {position.index * 2U + position.is_operand, label});
    const auto [entry, added] = item_ids_.try_emplace(std::move(key), items_.size());
    if (added) items_.push_back({op.id, std::move(tests)});
    return entry->second;
  }

  uint32_t Intern(ItemSet set) {
    if (set.anything) return kNoLabel;
    SortUnique(set.items);
    const auto [entry, added] = set_ids_.try_emplace(set.items, next_set_);
    if (!added) return entry->second;
    for (const uint32_t item : set.items) items_[item].sets.push_back(next_set_);
    return next_set_++;
  }

  // Those that most of the items test. Parameters come first: a node has just one label for each.
  static std::vector<Position> ChoosePositions(std::span<const Item*> items) {
    std::map<Position, int> counts;
    for (const Item* item : items) {
      for (const auto& test : item->tests) ++counts[test.first];
    }
    std::vector<std::pair<int, Position>> ranked;
    for (const auto& [position, count] : counts) ranked.emplace_back(-count, position);
    std::sort(ranked.begin(), ranked.end());
    std::vector<Position> positions;
    for (size_t i = 0; i < std::min<size_t>(ranked.size(), kMaxPositions); ++i)
      positions.push_back(ranked[i].second);
    std::sort(positions.begin(), positions.end());
    return positions;
  }

  uint32_t AddLeaf(uint32_t level, std::span<const Item*> items) {
    const auto begin = static_cast<uint32_t>(out_.results_.size());
    for (const Item* item : items) {
      out_.results_.insert(out_.results_.end(), item->sets.begin(), item->sets.end());
      for (const uint32_t rule : item->rules) out_.results_.push_back(rule | kRuleBit);
    }
    out_.branches_.push_back({.level = level,
                              .begin = begin,
                              .size = static_cast<uint32_t>(out_.results_.size()) - begin});
    return out_.branches_.size() - 1;
  }

  // The trie of `items`, which agree at the positions before `level`.
  uint32_t AddBranch(const std::vector<Position>& positions, uint32_t level,
                     std::span<const Item*> items) {
    if (level == positions.size()) return AddLeaf(level, items);
    std::map<uint32_t, std::vector<const Item*>> by_label;
    for (const Item* item : items) {
      const auto test = std::ranges::find(item->tests, positions[level], &Tests::value_type::first);
      by_label[test == item->tests.end() ? kNoLabel : test->second].push_back(item);
    }
    auto untested = by_label.extract(kNoLabel);
    Branch branch = {.level = level,
                     .untested = untested ? AddBranch(positions, level + 1, untested.mapped()) : 0};
    if (by_label.empty()) return branch.untested;
    branch.begin = out_.edges_.size();
    out_.edges_.resize(out_.edges_.size() + by_label.size());
    for (auto& [label, tested] : by_label) {
      const uint32_t next = AddBranch(positions, level + 1, tested);
      out_.edges_[branch.begin + branch.size++] = {label, next};
      branch.signature |= SignatureOf(label);
    }
    out_.branches_.push_back(branch);
    return out_.branches_.size() - 1;
  }

  Automaton& out_;
  std::vector<Item> items_ = std::vector<Item>(1);
  absl::flat_hash_map<std::vector<uint32_t>, uint32_t> item_ids_;
  absl::flat_hash_map<std::vector<uint32_t>, uint32_t> set_ids_;
  uint32_t next_set_ = kNoLabel + 1;
};

Automaton::Automaton(std::span<const Rule* const> rules) {
  Compiler compiler(*this);
  for (uint32_t i = 0; i < rules.size(); ++i) compiler.AddRule(*rules[i], i);
  compiler.Finish();
}

}  // namespace graft
