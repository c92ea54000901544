#include "engine/match/automaton.h"

#include <algorithm>
#include <bit>
#include <tuple>

#include <absl/container/inlined_vector.h>

#include "engine/match/items.h"

namespace graft {
namespace {

// Guesses at how often tests pass. They decide only how fast the filter is.
constexpr double kChanceOfOperator = 0.1;
constexpr double kChanceOfConstant = 0.3;
// A path of common operators costs a lookup at every step, so its length counts for little.
constexpr double kChanceOfStep = 0.4;

}  // namespace

class Automaton::Compiler {
 public:
  Compiler(ItemSets erased, Automaton& out)
      : items_(std::move(erased.items)), sets_(std::move(erased.sets)), out_(out) {}

  void Run() {
    CountLiterals();
    ChooseAnchors();
    NameAnchors();
    AddAllEntries();
    EmitAll();
    AddGlances();
  }

 private:
  using Test = ItemSets::Test;
  // An item under one of the keys that lead to it.
  struct Entry {
    int op;
    Test key;
    uint32_t item;

    // Orders the indices: by operator, then none, the parameters and the operands.
    uint64_t index_order() const {
      return static_cast<uint64_t>(2 * op + key.is_operand) << 32 | (key.index + 1);
    }
  };

  void CountLiterals() {
    for (const ItemSets::Item& item : items_) {
      for (const Test& test : item.tests) {
        if (test.is_operand) continue;
        ++tests_of_param_[{item.op, test.index}];
        ++tests_of_literal_[{item.op, test.index, test.tested}];
      }
    }
  }

  // A value that few rules ask for is taken to be rare in graphs too.
  double ChanceOf(const OpDef* op, const Test& test) {
    if (!test.is_operand) {
      return kChanceOfOperator * tests_of_literal_[{op, test.index, test.tested}] /
             (1.0 + tests_of_param_[{op, test.index}]);
    }
    double sum = 0;
    for (const uint32_t member : sets_[test.tested]) sum += chances_[member];
    return kChanceOfStep * sum;
  }

  void ChooseAnchors() {
    chances_.assign(items_.size(), kChanceOfOperator);
    chances_[ItemSets::kConstant] = kChanceOfConstant;
    anchors_.resize(items_.size());
    for (size_t item = 0; item < items_.size(); ++item) {
      for (const Test& test : items_[item].tests) {
        const double chance = ChanceOf(items_[item].op, test);
        if (anchors_[item] != nullptr && chance >= chances_[item]) continue;
        anchors_[item] = &test;
        chances_[item] = chance;
      }
    }
  }

  Symbol OperatorOf(uint32_t item) const {
    return item == ItemSets::kConstant ? kConstant : SymbolOf(*items_[item].op);
  }

  // Gives a symbol to each item that the anchors lead to from a root.
  void NameAnchors() {
    std::vector<uint32_t> stack;
    for (uint32_t item = 0; item < items_.size(); ++item) {
      if (!items_[item].rules.empty()) stack.push_back(item);
    }
    symbols_.resize(items_.size());
    while (!stack.empty()) {
      const Test* anchor = anchors_[stack.back()];
      stack.pop_back();
      if (anchor == nullptr || !anchor->is_operand) continue;
      for (const uint32_t member : sets_[anchor->tested]) {
        if (symbols_[member] != 0) continue;
        symbols_[member] = anchors_[member] != nullptr ? kFirstItem + member : OperatorOf(member);
        stack.push_back(member);
      }
    }
  }

  // Sorts by index and then by key. An item has many entries, but all in one index.
  void AddAllEntries() {
    std::vector<Entry> anchored;
    for (uint32_t item = 0; item < items_.size(); ++item) {
      if (items_[item].rules.empty() && symbols_[item] < kFirstItem) continue;
      const Test* anchor = anchors_[item];
      anchored.push_back({items_[item].op->id, anchor != nullptr ? *anchor : kNoTest, item});
    }
    std::ranges::stable_sort(anchored, {}, &Entry::index_order);
    const auto by_key = [](const Entry& a, const Entry& b) {
      return a.key.tested != b.key.tested ? a.key.tested < b.key.tested : a.item < b.item;
    };
    for (size_t i = 0; i < anchored.size();) {
      const size_t first = entries_.size();
      const uint64_t index = anchored[i].index_order();
      for (; i < anchored.size() && anchored[i].index_order() == index; ++i)
        AddEntries(anchored[i]);
      std::ranges::sort(std::span(entries_).subspan(first), by_key);
    }
  }

  void AddEntries(const Entry& anchored) {
    const auto& [op, anchor, item] = anchored;
    if (!anchor.is_operand) return entries_.push_back(anchored);
    for (const uint32_t member : sets_[anchor.tested])
      entries_.push_back({op, {true, anchor.index, symbols_[member]}, item});
  }

  // Entries must come in their order.
  Index& IndexFor(const Entry& entry) {
    out_.tables_.resize(entry.op + 1);
    Table& table = out_.tables_.back();
    std::vector<Index>& indices = entry.key.is_operand ? table.operands : table.params;
    if (indices.empty() || indices.back().index != entry.key.index)
      indices.push_back({entry.key.index});
    return indices.back();
  }

  Extent& ExtentFor(const Entry& entry) {
    if (entry.key.index == kNoTest.index) {
      out_.tables_.resize(entry.op + 1);
      return out_.tables_.back().untested;
    }
    Index& index = IndexFor(entry);
    if (entry.key.is_operand) index.operators |= BitOf(entry.key.tested);
    return index.items[entry.key.tested];
  }

  static bool IsAboveItem(const Entry& entry) {
    return entry.key.is_operand && entry.key.tested >= kFirstItem;
  }

  // The items on the way from a literal to a rule's root are met one after another, so they are
  // laid out so.
  void EmitAll() {
    above_.resize(items_.size());
    for (const Entry& entry : entries_) {
      if (IsAboveItem(entry)) above_[entry.key.tested - kFirstItem].push_back(&entry);
    }
    final_symbols_.resize(items_.size());
    out_.items_.reserve(entries_.size());
    for (size_t i = 0; i < entries_.size();) {
      const Entry& first = entries_[i];
      if (IsAboveItem(first)) {
        IndexFor(entries_[i++]);
        continue;
      }
      Extent& extent = ExtentFor(first);
      extent.begin = out_.items_.size();
      const auto has_same_key = [&first](const Entry& entry) {
        return entry.index_order() == first.index_order() && entry.key.tested == first.key.tested;
      };
      for (; i < entries_.size() && has_same_key(entries_[i]); ++i) Emit(entries_[i]);
      extent.end = out_.items_.size();
      EmitItemsAbove();
    }
    for (Item& item : out_.items_) {
      if (item.symbol != 0) item.symbol = final_symbols_[item.symbol - kFirstItem];
    }
  }

  void EmitItemsAbove() {
    while (!anchors_emitted_.empty()) {
      const uint32_t anchor = anchors_emitted_.back();
      anchors_emitted_.pop_back();
      if (final_symbols_[anchor] != 0) continue;
      final_symbols_[anchor] = kFirstItem + out_.items_.size();
      for (const Entry* entry : above_[anchor]) {
        Item& item = Emit(*entry);
        item.count = above_[anchor].size();
        item.place = PlaceOf(entry->op, entry->key.index);
      }
    }
  }

  Item& Emit(const Entry& entry) {
    const ItemSets::Item& item = items_[entry.item];
    Item& added = out_.items_.emplace_back();
    added.symbol = symbols_[entry.item] >= kFirstItem ? symbols_[entry.item] : 0;
    if (added.symbol != 0) anchors_emitted_.push_back(entry.item);
    added.checks.begin = out_.checks_.size();
    for (const Test& test : item.tests) {
      if (&test == anchors_[entry.item]) continue;
      uint64_t tested = test.is_operand ? 0 : test.tested;
      for (size_t i = 0; test.is_operand && i < sets_[test.tested].size(); ++i)
        tested |= BitOf(OperatorOf(sets_[test.tested][i]));
      out_.checks_.push_back({test.is_operand, test.index, tested});
    }
    added.checks.end = out_.checks_.size();
    added.rules.begin = out_.rules_.size();
    out_.rules_.insert(out_.rules_.end(), item.rules.begin(), item.rules.end());
    added.rules.end = out_.rules_.size();
    return added;
  }

  void AddGlances() {
    for (const Table& table : out_.tables_) {
      Glance& glance = out_.glances_.emplace_back();
      glance.is_enough = table.untested.end == 0 && table.params.size() <= 1;
      glance.has_param = !table.params.empty();
      if (glance.has_param) glance.param = table.params[0].index;
      for (const Index& index : table.operands) glance.operators |= index.operators;
    }
    out_.glances_.emplace_back();

    constexpr size_t kBitsPerNumber = 64;
    const auto has_number = [](const Entry& entry) { return entry.key.number.has_value(); };
    const size_t bits =
        std::bit_ceil((std::ranges::count_if(entries_, has_number) + 64U) * kBitsPerNumber);
    out_.number_shift_ = 64 - std::countr_zero(bits);
    out_.anchored_numbers_.resize(bits / 64);
    for (const Entry& entry : entries_) {
      if (!has_number(entry)) continue;
      const uint64_t bit = out_.anchored_numbers().BitFor(entry.op, *entry.key.number);
      out_.anchored_numbers_[bit / 64] |= uint64_t{1} << bit % 64;
    }
  }

  static constexpr Test kNoTest = {false, -1, 0};

  std::vector<ItemSets::Item> items_;
  std::vector<std::vector<uint32_t>> sets_;
  Automaton& out_;

  absl::flat_hash_map<std::pair<const OpDef*, int>, int> tests_of_param_;
  absl::flat_hash_map<std::tuple<const OpDef*, int, uint64_t>, int> tests_of_literal_;
  // These five are by item.
  std::vector<double> chances_;
  std::vector<const Test*> anchors_;  // Null if it has no tests.
  std::vector<Symbol> symbols_;
  std::vector<Symbol> final_symbols_;  // They tell where the items above it were emitted.
  std::vector<absl::InlinedVector<const Entry*, 1>> above_;
  std::vector<Entry> entries_;
  std::vector<uint32_t> anchors_emitted_;  // The items above these may be yet to emit.
};

Automaton::Automaton(std::span<const Rule* const> rules) : footprints_(rules) {
  Compiler(ItemsOfRules(rules), *this).Run();
}

}  // namespace graft
