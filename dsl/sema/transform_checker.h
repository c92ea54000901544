// Checks and compiles rules, passes, groups, pipelines, back ends and queries.
#pragma once

#include <vector>

#include "dsl/sema/library.h"

namespace graft {

class TransformChecker {
 public:
  explicit TransformChecker(Library& library) : library_(library) {}

  // Returns the transform as compiled for `target`, compiling it only once, or null if it refers
  // to itself. `use` is the syntax that names it.
  const Transform* Check(const Definition& definition, const Dialect* target, const Syntax& use);
  // Returns the transforms that a kPhase names.
  std::vector<Group::Member> CheckMembers(const Syntax& phase, Context context);

  // Returns the transforms that have an error, or use what has.
  const absl::flat_hash_set<const Transform*>& faulty() const { return faulty_; }

 private:
  const Transform* Compile(const Definition& definition, Context context);
  template <typename T>
  T& Add(T& transform, const Definition& definition, Context context);
  void CheckPass(const Syntax& syntax, Context context, Pass& pass);

  Library& library_;
  absl::flat_hash_map<std::pair<const Definition*, const Dialect*>, const Transform*> done_;
  absl::flat_hash_set<const Transform*> faulty_;
};

// Compiles a kQuery into `rule`. With `all_shared`, inner nodes may have other uses.
void CheckQuery(Library& library, const Syntax& query, Context context, bool all_shared,
                Rule& rule);

// Compiles one pattern of an `allow` and its clauses into `rule`. Returns the cost, or null.
const Expr* CheckAllowance(Library& library, std::span<const Syntax> parts, Context context,
                           Rule& rule);

}  // namespace graft
