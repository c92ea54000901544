// Sorts the operators of a pattern into kinds, so that a proof for one stands for all of its kind.
//
// Two operators are of a kind if they differ only in what they do to elements, and if the rule does
// not tell them apart.
#pragma once

#include <map>
#include <set>

#include "engine/ir/graph.h"
#include "engine/program/program.h"

namespace graft::prove::sizes {

// Returns whether the operator's formula or `means` clause depends on more of an argument than
// whether two nodes have the same.
bool Reads(const OpDef& op, int arg);

class Kinds {
 public:
  // `graph` tells the versions.
  Kinds(const Rule& rule, const Graph& graph);

  struct Kind {
    const OpPattern* first;
    bool has_others = false;
  };
  const std::vector<Kind>& Of(const NodePattern& pattern);

 private:
  void Read(const Expr& expr);
  // Each returns text that is the same for two things that a sketch treats alike.
  std::string Describe(const OpDef& op, int depth) const;
  std::string Describe(const Expr& expr, int depth) const;
  std::string Describe(const OpPattern& form) const;

  const Graph& graph_;
  std::set<const DefinedFunction*> read_;
  std::vector<const NodePattern*> tested_;  // Those after an `is`.
  std::set<const OpDef*> built_;
  std::set<std::string> names_;  // Of the arguments that the rule's expressions name.
  bool asks_for_types_ = false;
  std::map<const NodePattern*, std::vector<Kind>> kinds_;
};

}  // namespace graft::prove::sizes
