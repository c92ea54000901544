// What the dialect tables do not list, found by reading declarations and by trying operators.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "debug/verify/bench.h"
#include "engine/registry.h"

namespace graft::verify {

class Lore {
 public:
  explicit Lore(const Registry& registry) : registry_(registry) {}

  // The strings that `op.args[index]` is known to take. The list only grows.
  const std::vector<std::string>& Strings(const OpDef& op, int index) {
    return Known(op, index).strings;
  }
  // Asks the operator's type hook for more, by showing it `node` with strings that mean nothing.
  void AskForStrings(Bench& bench, const Sample::Node& node, bool is_valid);

  // The operators that make a tensor of floats into another of its type, and need nothing else.
  // With `bounded`, only those whose result has a known bound.
  const std::vector<const OpDef*>& Unaries(const Sample& setting, bool bounded);

 private:
  struct Vocabulary {
    std::vector<std::string> strings;
    bool asked = false;
  };
  Vocabulary& Known(const OpDef& op, int index);

  const Registry& registry_;
  std::map<std::pair<const OpDef*, int>, Vocabulary> vocabularies_;
  std::map<std::pair<const Dialect*, bool>, std::vector<const OpDef*>> unaries_;
};

}  // namespace graft::verify
