// What the dialect tables do not list, found by reading declarations and by trying operators.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/program/registry.h"
#include "tools/verify/bench.h"

namespace graft::verify {

inline constexpr char kNoSuchString[] = "?";

class Lore {
 public:
  explicit Lore(const Registry& registry) : registry_(registry) {}

  // The strings that `op.args[index]` is known to take. The list only grows.
  const std::vector<std::string>& Strings(const OpDef& op, int index) {
    return Known(op, index).strings;
  }
  // Takes more from the parameters of a graph that someone wrote.
  void LearnStrings(const Sample& test);
  // Takes more from `status`, which the node's evaluation gave, and asks the operator's type hook
  // by showing it the node with kNoSuchString.
  void AskForStrings(Bench& bench, const Sample::Node& node, const absl::Status& status);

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
