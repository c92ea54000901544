#include "engine/program/program.h"

#include <absl/container/flat_hash_set.h>

namespace graft {

std::vector<const Pattern*> RootsOf(const Rule& rule) {
  std::vector<const Pattern*> roots = {rule.pattern};
  for (const Clause& clause : rule.clauses) {
    if (const auto* also = clause.As<AlsoClause>()) roots.push_back(also->pattern);
  }
  return roots;
}

std::vector<Pipeline::Phase> PhasesOf(const Transform& transform) {
  if (const auto* pipeline = transform.As<Pipeline>()) return pipeline->phases;
  if (const auto* group = transform.As<Group>()) return {Pipeline::Phase{group->members}};
  return {};
}

std::vector<const Transform*> WithMembers(const Transform& transform, bool into_pipelines) {
  std::vector<const Transform*> all;
  absl::flat_hash_set<const Transform*> seen;
  const auto add = [&](const auto& self, const Transform& one) -> void {
    if (!seen.insert(&one).second) return;
    all.push_back(&one);
    if (one.Is<Pipeline>() && !into_pipelines) return;
    for (const Pipeline::Phase& phase : PhasesOf(one)) {
      for (const Group::Member& member : phase.members) self(self, *member.transform);
    }
  };
  add(add, transform);
  return all;
}

}  // namespace graft
