// Finds what a user would have to promise about sizes for a rule to fire where it does not.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "tools/explain/examiner.h"

namespace graft::explain {

// Tries the rule again under more assumptions, so what it suggests is known to work.
class MissingAssumptions {
 public:
  MissingAssumptions(Graph& graph, const RewriteOptions& options);

  // Returns values for `--assume`, none of which can be left out, or none if it finds no such set.
  // `comparisons` are facts about sizes that the failed attempt could not decide.
  std::vector<std::string> For(const Rule& rule, NodeId root,
                               std::span<const std::string> comparisons);

 private:
  using Set = std::vector<std::string>;

  bool Fires(const Set& assumed, const Rule& rule, NodeId root);

  Graph& graph_;
  RewriteOptions options_;
  Set not_empty_;           // For each open size, that it is at least 1.
  std::vector<Set> found_;  // These are tried first, since a model repeats itself.
  // Each infers the graph's types anew. It is null if the assumptions contradict each other.
  std::map<Set, std::unique_ptr<Examiner>> examiners_;
};

}  // namespace graft::explain
