#include "engine/match/items.h"

#include <algorithm>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

namespace graft {
namespace {

void SortUnique(auto& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

// The one value that `pattern` matches as a named argument, if that is decided bit for bit.
std::optional<Datum> ExactLiteral(const Pattern& pattern) {
  if (const auto* literal = pattern.As<LiteralPattern>();
      literal != nullptr && !literal->approximate)
    return literal->value;
  const auto* list = pattern.As<ListPattern>();
  if (list == nullptr) return std::nullopt;
  Datum::List items;
  for (const Pattern* child : list->items) {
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
         (arg.default_value == nullptr || arg.default_value->Is<LiteralExpr>());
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
  using Members = absl::InlinedVector<uint32_t, 4>;
  using Key = absl::InlinedVector<uint64_t, 7>;
  // What may match at one place in a pattern.
  struct ItemSet {
    bool anything = false;
    Members items;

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
    return pattern.Visit(
        [](const LeafPattern& leaf) {
          return ItemSet{!leaf.constant || leaf.optional, {kConstant}};
        },
        [](const LiteralPattern& literal) { return ItemSet{literal.value.is_none(), {kConstant}}; },
        [&](const EitherPattern& either) {
          ItemSet set;
          for (const Pattern* one : either.alternatives) set.Add(ItemsOf(*one));
          return set;
        },
        [&](const NamedPattern& named) { return ItemsOf(*named.node); },
        [&](const ParameterPattern& use) { return ItemsOf(*use.argument); },
        [&](const CallPattern& call) { return CallItems(call, kAnything); },
        [&](const GroupPattern& group) {
          ItemSet set;
          for (const OpPattern& form : group.ops) set.items.push_back(Intern(*form.op, {}));
          return set;
        },
        [&](const ChainPattern& chain) { return ChainItems(chain); },
        [](const OutputPattern&) { return ItemSet{.anything = true}; },
        [](const RepeatPattern&) { return ItemSet{.anything = true}; },
        [](const AllOutputsPattern&) { return ItemSet{.anything = true}; },
        [](const ListPattern&) { return ItemSet{.anything = true}; });
  }

  ItemSet ChainItems(const ChainPattern& chain) {
    ItemSet any_length = ItemsOf(*chain.bottom);
    // Below a link of a longer chain comes the chain again, so that set contains its own users.
    const bool recursive = chain.max_links > 1 && !any_length.anything;
    const uint32_t below = recursive ? NewSet({}) : Intern(any_length);
    const ItemSet links = CallItems(WithoutNames(*chain.link).Get<CallPattern>(), below);
    any_length.Add(links);
    if (recursive) sets_[below].assign(any_length.items.begin(), any_length.items.end());
    return chain.min_links > 0 ? links : any_length;
  }

  // `first` replaces the test of the first operand, unless it is kAnything.
  ItemSet CallItems(const CallPattern& call, uint32_t first) {
    absl::InlinedVector<uint32_t, 4> operands;
    for (const Pattern* child : call.operands) {
      if (child->Is<RepeatPattern, AllOutputsPattern>()) break;
      operands.push_back(operands.empty() && first != kAnything ? first : Intern(ItemsOf(*child)));
    }
    ItemSet set;
    for (const OpPattern& form : call.ops) {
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

  static Tests LiteralTests(const OpPattern& form) {
    Tests tests;
    for (const auto& [index, pattern] : form.named) {
      const ArgDef& arg = form.op->args[index];
      const std::optional<Datum> literal = ExactLiteral(*pattern);
      if (index < form.op->num_operands || !literal || !IsPlain(arg)) continue;
      const absl::StatusOr<Datum> stored = CoerceArg(arg, *literal);
      if (!stored.ok()) continue;
      tests.push_back({false, index - form.op->num_operands, stored->Hash()});
      if (stored->Is(Datum::Kind::kInt)) tests.back().number = stored->as_int();
    }
    return tests;
  }

  uint32_t Intern(const OpDef& op, Tests tests) {
    std::ranges::sort(tests);
    Key key = {static_cast<uint64_t>(op.id)};
    for (const ItemSets::Test& test : tests)
      key.insert(key.end(), {test.index * 2U + test.is_operand, test.tested});
    const auto [entry, added] = item_ids_.try_emplace(std::move(key), items_.size());
    if (added) items_.push_back({&op, std::move(tests)});
    return entry->second;
  }

  uint32_t Intern(ItemSet set) {
    if (set.anything) return kAnything;
    SortUnique(set.items);
    const auto [entry, added] = set_ids_.try_emplace(set.items, sets_.size());
    return added ? NewSet({set.items.begin(), set.items.end()}) : entry->second;
  }

  uint32_t NewSet(std::vector<uint32_t> items) {
    sets_.push_back(std::move(items));
    return sets_.size() - 1;
  }

  std::vector<Item> items_ = std::vector<Item>(kConstant + 1);
  std::vector<std::vector<uint32_t>> sets_ = std::vector<std::vector<uint32_t>>(kAnything + 1);
  absl::flat_hash_map<Key, uint32_t> item_ids_;
  absl::flat_hash_map<Members, uint32_t> set_ids_;
};

}  // namespace

ItemSets ItemsOfRules(std::span<const Rule* const> rules) {
  Eraser eraser;
  for (uint32_t i = 0; i < rules.size(); ++i) eraser.AddRule(*rules[i], i);
  return eraser.Finish();
}

}  // namespace graft
