#include "engine/analysis/use_index.h"

#include <algorithm>

#include "engine/ir/equality.h"

namespace graft {
namespace {

bool HasManyUses(const Graph& graph, ValueId value) {
  uint32_t count = 0;
  for (UseId use = graph.value(value).first_use; use; use = graph.use(use).next) {
    if (++count > kFewUses) return true;
  }
  return false;
}

// Starting the tallies again costs no more than the changes that have piled up.
void DropOldChanges(ManyUsers& users) {
  if (users.changes.size() > 4 * users.uses_by_node.size() + kFewUses) {
    users.changes.clear();
    for (const auto& [node, uses] : users.uses_by_node) users.changes.push_back(node);
    users.first_present = 0;
    users.tallies.clear();
  }
  while (users.first_present < users.changes.size() &&
         !users.uses_by_node.contains(users.changes[users.first_present]))
    ++users.first_present;
}

}  // namespace

ManyUsers* UseIndex::UsersOf(ValueId value, uint32_t first_new) {
  if (!(graph_.value(value).watched && entries_.contains(value)) && !HasManyUses(graph_, value))
    return nullptr;
  const auto [place, is_new] = entries_.try_emplace(value);
  Entry& entry = place->second;
  if (is_new) {
    graph_.Watch(value);
    entry.gained = graph_.uses(value).ToVector();
    std::ranges::reverse(entry.gained);
  }
  for (const UseId use : std::exchange(entry.gained, {})) {
    // The use may have been lost again, and after a rollback its id may be another's.
    if (use.index >= graph_.use_limit() || graph_.use(use).value != value) continue;
    const NodeId user = graph_.use(use).user;
    if (graph_.node(user).erased) continue;
    if (user.index < first_new)
      Count(value, entry, use);
    else
      entry.gained.push_back(use);
  }
  if (!is_reading()) DropOldChanges(entry.users);  // A tally may be in use.
  return &entry.users;
}

void UseIndex::Count(ValueId value, Entry& entry, UseId use) {
  const NodeId user = graph_.AncestorIn(graph_.value(value).region, graph_.use(use).user);
  if (!user || !entry.counted.try_emplace(use, user).second) return;
  if (graph_.IsExit(user)) {
    ++entry.users.exit_uses;
  } else if (entry.users.uses_by_node[user]++ == 0) {
    entry.users.changes.push_back(user);
    entry.list = {};
    used_by_[user].push_back(value);
  }
}

void UseIndex::UseChanged(ValueId value, UseId use, bool gained) {
  if (const auto read = readers_of_uses_.extract(value); !read.empty()) Doubt(read.mapped());
  const auto found = entries_.find(value);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  if (gained) return entry.gained.push_back(use);
  const auto counted = entry.counted.extract(use);
  if (counted.empty()) return;
  const NodeId user = counted.mapped();
  const auto uses = entry.users.uses_by_node.find(user);
  if (uses == entry.users.uses_by_node.end()) {
    --entry.users.exit_uses;
  } else if (--uses->second == 0) {
    entry.users.uses_by_node.erase(uses);
    entry.users.changes.push_back(user);
    entry.list = {};
    auto& used = used_by_[user];
    used.erase(std::ranges::find(used, value));
  }
}

const Datum& UseIndex::ListOfUsers(ValueId value) {
  Entry& entry = entries_.at(value);
  if (entry.list.is_none()) {
    Datum::List items;
    for (const auto& [user, uses] : entry.users.uses_by_node) items.push_back(Datum::Of(user));
    entry.list = Datum::Of(std::move(items));
  }
  return entry.list;
}

std::span<const ValueId> UseIndex::OperandsOf(NodeId node) {
  std::vector<ValueId>& operands = operands_[node];
  if (operands.empty()) operands = graph_.Operands(node);
  return operands;
}

const Datum& UseIndex::ListOfOperands(NodeId node) {
  const auto [place, is_new] = operand_lists_.try_emplace(node);
  Datum& list = place->second;
  if (is_new && std::ranges::count(graph_.operands(node), ValueId()) == 0) {
    Datum::List items;
    items.reserve(graph_.node(node).num_operands);
    for (const ValueId operand : graph_.operands(node)) items.push_back(Datum::Of(operand));
    list = Datum::Of(std::move(items));
  }
  return list;
}

void UseIndex::AddReader(Readers& readers) const {
  if (readers.empty() || readers.back() != reader_) readers.push_back(reader_);
}

void UseIndex::NoteNodes(const Datum& datum, int depth) {
  if (!is_reading() || lost_track_) return;
  if (datum.Is(Datum::Kind::kList)) {
    if (datum.list().size() > kFewUses) return LoseTrack();
    for (const Datum& item : datum.list()) NoteNodes(item, depth);
    return;
  }
  const ValueId value = ValueIn(graph_, datum);
  const NodeId node = value ? graph_.value(value).producer : NodeId();
  if (!node) return;
  AddReader(readers_of_nodes_[node]);
  if (depth == 0) return;
  if (IsWide(graph_, node)) return LoseTrack();
  for (const ValueId operand : graph_.operands(node)) NoteNodes(Datum::Of(operand), depth - 1);
}

void UseIndex::NoteUses(ValueId value, uint32_t first_new) {
  if (!is_reading() || !value) return;
  // A use that this attempt has added would come to count without a further change.
  const UseId newest = graph_.value(value).first_use;
  if (newest && graph_.use(newest).user.index >= first_new) return LoseTrack();
  graph_.Watch(value);
  AddReader(readers_of_uses_[value]);
}

void UseIndex::Doubt(const Readers& readers) {
  for (const auto& [value, user] : readers) {
    if (const auto found = entries_.find(value); found != entries_.end())
      found->second.users.changes.push_back(user);
  }
}

void UseIndex::Doubt(NodeId node) {
  if (const auto read = readers_of_nodes_.extract(node); !read.empty()) Doubt(read.mapped());
  const auto used = used_by_.find(node);
  if (used == used_by_.end()) return;
  for (const ValueId value : used->second) {
    ManyUsers& users = entries_.at(value).users;
    if (!users.tallies.empty()) users.changes.push_back(node);
  }
}

void UseIndex::OperandChanged(NodeId user, ValueId /*before*/, ValueId /*after*/) {
  operands_.erase(user);
  operand_lists_.erase(user);
  Doubt(user);
}

// A value that is gone has lost all its uses by now, so `used_by_` no longer names it.
void UseIndex::Truncated() {
  entries_.erase(entries_.lower_bound(ValueId(graph_.value_limit())), entries_.end());
  const NodeId first_gone(graph_.node_limit());
  operands_.erase(operands_.lower_bound(first_gone), operands_.end());
  operand_lists_.erase(operand_lists_.lower_bound(first_gone), operand_lists_.end());
}

}  // namespace graft
