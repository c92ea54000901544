#include "engine/match/items.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>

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

class Eraser {
 public:
  void AddRule(const Rule& rule, uint32_t index) {
    for (const uint32_t item : ItemsOf(*rule.pattern).items) items_[item].rules.push_back(index);
  }
  ItemSets Finish() { return {std::move(items_), std::move(sets_)}; }

 private:
  using Item = ItemSets::Item;
  using Tests = std::vector<ItemSets::Test>;
  // What may match at one place in a pattern.
  struct ItemSet {
    bool anything = false;
    std::vector<uint32_t> items;

    void Add(const ItemSet& other) {
      anything |= other.anything;
      items.insert(items.end(), other.items.begin(), other.items.end());
    }
  };
  static constexpr uint32_t kConstant = ItemSets::kConstant;
  static constexpr uint32_t kAnything = 0;  // A set.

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
        return CallItems(pattern, kAnything);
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
    const uint32_t below = recursive ? NewSet({}) : Intern(any_length);
    const ItemSet links = CallItems(*link, below);
    any_length.Add(links);
    if (recursive) sets_[below] = any_length.items;
    return chain.min_links > 0 ? links : any_length;
  }

  // `first` replaces the test of the first operand, unless it is kAnything.
  ItemSet CallItems(const Pattern& call, uint32_t first) {
    std::vector<uint32_t> operands;
    for (const Pattern* child : call.children) {
      if (child->kind == Kind::kRepeat || child->kind == Kind::kAllOutputs) break;
      operands.push_back(operands.empty() && first != kAnything ? first : Intern(ItemsOf(*child)));
    }
    ItemSet set;
    for (const Pattern::Form& form : call.forms) {
      const bool swaps =
          form.op->commutative && !call.ordered && !call.has_lists && operands.size() <= 2;
      for (int flip = 0; flip <= (swaps ? 1 : 0); ++flip) {
        Tests tests = LiteralTests(form);
        for (int i = 0; i < operands.size(); ++i) {
          if (operands[i] != kAnything) tests.push_back({true, i ^ flip, operands[i]});
        }
        set.items.push_back(Intern(*form.op, std::move(tests)));
      }
    }
    return set;
  }

  static Tests LiteralTests(const Pattern::Form& form) {
    Tests tests;
    for (const auto& [index, pattern] : form.named) {
      const ArgDef& arg = form.op->args[index];
      const std::optional<Datum> literal = ExactLiteral(*pattern);
      if (index < form.op->num_operands || !literal || !IsPlain(arg)) continue;
      const absl::StatusOr<Datum> stored = CoerceArg(arg, *literal);
      if (!stored.ok()) continue;
      tests.push_back({false, index - form.op->num_operands, stored->Hash()});
    }
    return tests;
  }

  uint32_t Intern(const OpDef& op, Tests tests) {
    std::ranges::sort(tests);
    std::vector<uint64_t> key = {static_cast<uint64_t>(op.id)};
    for (const auto& [is_operand, index, tested] : tests) {
      key.insert(key.end(), {index * 2U + is_operand, tested});
    }
    const auto [entry, added] = item_ids_.try_emplace(std::move(key), items_.size());
    if (added) items_.push_back({&op, std::move(tests)});
    return entry->second;
  }

  uint32_t Intern(ItemSet set) {
    if (set.anything) return kAnything;
    SortUnique(set.items);
    const auto [entry, added] = set_ids_.try_emplace(set.items, sets_.size());
    return added ? NewSet(std::move(set.items)) : entry->second;
  }

  uint32_t NewSet(std::vector<uint32_t> items) {
    sets_.push_back(std::move(items));
    return sets_.size() - 1;
  }

  std::vector<Item> items_ = std::vector<Item>(kConstant + 1);
  std::vector<std::vector<uint32_t>> sets_ = std::vector<std::vector<uint32_t>>(kAnything + 1);
  absl::flat_hash_map<std::vector<uint64_t>, uint32_t> item_ids_;
  absl::flat_hash_map<std::vector<uint32_t>, uint32_t> set_ids_;
};

}  // namespace

ItemSets ItemsOfRules(std::span<const Rule* const> rules) {
  Eraser eraser;
  for (uint32_t i = 0; i < rules.size(); ++i) eraser.AddRule(*rules[i], i);
  return eraser.Finish();
}

}  // namespace graft
