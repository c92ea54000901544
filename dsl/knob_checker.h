// From the syntax of rules, groups and pipelines to knobs.
#pragma once

#include <vector>

#include "dsl/library.h"

namespace graft {

class KnobChecker {
 public:
  explicit KnobChecker(Library& library) : library_(library) {}

  // The knob as compiled for `target`, once; null after an error. `use` is what names it.
  const Knob* Check(const Definition& definition, const Dialect* target, const Syntax& use);
  // The knobs that a kPhase names.
  std::vector<Knob::Member> CheckMembers(const Syntax& phase, Context context);

 private:
  void CheckPass(const Syntax& syntax, Context context, Knob& knob);

  Library& library_;
  absl::flat_hash_map<std::pair<const Definition*, const Dialect*>, const Knob*> done_;
};

}  // namespace graft
