// What is kept about the values with many users and the nodes with many operands.
//
// A rule may be tried at each of those users, and so must not pay for all of them each time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "engine/ir/graph.h"

namespace graft {

// Up to so many operands or uses are simply walked.
inline constexpr uint32_t kFewUses = 32;

inline bool IsWide(const Graph& graph, NodeId node) {
  return graph.node(node).num_operands > kFewUses;
}

// How far one question about each user of a value has got; see engine/eval/user_questions.h.
struct UserTally {
  const void* question = nullptr;
  Datum::List inputs;  // All that the answers depend on, but for the users.
  size_t next = 0;     // The first of ManyUsers::changes that it has not taken in.
  // These hold only the answers that bear on the result.
  absl::flat_hash_map<NodeId, int64_t> counts;
  std::map<NodeId, Datum> unknown_items;
  std::map<NodeId, Datum> failures;
  int64_t total = 0;  // The sum of `counts`.
};

// The users of one value. A use within a subgraph counts for the node that holds the subgraph.
struct ManyUsers {
  std::map<NodeId, uint32_t> uses_by_node;
  uint32_t exit_uses = 0;  // Those by the exit of the value's region.
  // Each node that has become a user or ceased to be one, or of which something else may be known.
  std::vector<NodeId> changes;
  size_t first_present = 0;  // A new tally can start at this one of `changes`.
  std::vector<UserTally> tallies;
};

class UseIndex final : private GraphListener {
 public:
  explicit UseIndex(Graph& graph) : graph_(graph) { graph_.AddListener(this); }
  ~UseIndex() override { graph_.RemoveListener(this); }
  UseIndex(const UseIndex&) = delete;
  UseIndex& operator=(const UseIndex&) = delete;

  // Returns the value's users among the nodes before `first_new`, or null if it has always had few.
  // They stay up to date until the graph next changes.
  ManyUsers* UsersOf(ValueId value, uint32_t first_new);
  // Returns those users as a list of nodes, by id. UsersOf must have just returned them.
  const Datum& ListOfUsers(ValueId value);
  // Returns a wide node's operands, which last until one of them changes.
  std::span<const ValueId> OperandsOf(NodeId node);
  // Returns them as a list, or none if one of them is absent.
  const Datum& ListOfOperands(NodeId node);

  // Hears that the facts about a node or its operands may have changed.
  void Doubt(NodeId node);

  // While a question is answered for one `user` of `value`, the index is told what else is read. It
  // counts the user as changed when any of that changes.
  struct Reader {
    ValueId value;
    NodeId user;
    bool operator==(const Reader&) const = default;
  };
  // The values of the `settled` expressions are inputs of the tally, so what those read is no news.
  void BeginReading(Reader reader, std::span<const Expr* const> settled) {
    reader_ = reader, settled_ = settled, lost_track_ = false;
  }
  // Returns whether what the expression reads is to be noted.
  bool Follows(const Expr& expr) const {
    return is_reading() && std::ranges::count(settled_, &expr) == 0;
  }
  // Returns whether all that was read can be followed.
  bool EndReading() { return reader_ = {}, !lost_track_; }
  bool is_reading() const { return static_cast<bool>(reader_.user); }
  // Notes the nodes in `datum` and those of its values, and `depth` further levels above them.
  void NoteNodes(const Datum& datum, int depth = 0);
  // Notes which uses the value has.
  void NoteUses(ValueId value, uint32_t first_new);
  // Notes that something is read whose changes the index does not hear of.
  void LoseTrack() { lost_track_ = true; }

 private:
  struct Entry {
    ManyUsers users;
    absl::flat_hash_map<UseId, NodeId> counted;  // Each use, with the node that it counts for.
    std::vector<UseId> gained;                   // These may not have been counted yet.
    Datum list;                                  // None if it is out of date.
  };

  void OperandChanged(NodeId user, ValueId before, ValueId after) override;
  void Truncated() override;
  void UseChanged(ValueId value, UseId use, bool gained) override;
  void Count(ValueId value, Entry& entry, UseId use);
  using Readers = absl::InlinedVector<Reader, 1>;
  void AddReader(Readers& readers) const;
  void Doubt(const Readers& readers);

  Graph& graph_;
  std::map<ValueId, Entry> entries_;
  absl::flat_hash_map<NodeId, absl::InlinedVector<ValueId, 2>> used_by_;  // The keys of entries_.
  std::map<NodeId, std::vector<ValueId>> operands_;
  std::map<NodeId, Datum> operand_lists_;

  Reader reader_;
  std::span<const Expr* const> settled_;
  bool lost_track_ = false;
  absl::flat_hash_map<NodeId, Readers> readers_of_nodes_;
  absl::flat_hash_map<ValueId, Readers> readers_of_uses_;
};

}  // namespace graft
