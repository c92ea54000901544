// From the syntax of rules, groups and pipelines to transforms.
#pragma once

#include <vector>

#include "dsl/sema/library.h"

namespace graft {

class TransformChecker {
 public:
  explicit TransformChecker(Library& library) : library_(library) {}

  // The transform as compiled for `target`, once; null after an error. `use` is what names it.
  const Transform* Check(const Definition& definition, const Dialect* target, const Syntax& use);
  // The transforms that a kPhase names.
  std::vector<Transform::Member> CheckMembers(const Syntax& phase, Context context);

 private:
  void CheckPass(const Syntax& syntax, Context context, Transform& transform);

  Library& library_;
  absl::flat_hash_map<std::pair<const Definition*, const Dialect*>, const Transform*> done_;
};

}  // namespace graft
