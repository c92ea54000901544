// What the dialect tables do not list, found by reading declarations and by trying operators.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/verify/sample_evaluator.h"

namespace graft::verify {

inline constexpr char kNoSuchString[] = "?";

class OpKnowledge {
 public:
  // Returns the strings that `op.args[index]` is known to take. The list only grows.
  const std::vector<std::string>& Strings(const OpDef& op, int index) {
    return Known(op, index).strings;
  }
  // Learns more strings from the parameters of a graph that someone wrote.
  void LearnStrings(const Sample& test);
  // Learns more strings from `status`, which the node's evaluation gave, and asks the operator's
  // type hook by showing it the node with kNoSuchString.
  void AskForStrings(SampleEvaluator& evaluator, const Sample::Node& node,
                     const absl::Status& status);

  // Returns the operators that make a tensor of floats into another of its type, and need nothing
  // else. With `bounded`, only those whose result has a known bound.
  const std::vector<const OpDef*>& Unaries(const Sample& setting, bool bounded);

 private:
  struct Vocabulary {
    std::vector<std::string> strings;
    bool asked = false;
  };
  Vocabulary& Known(const OpDef& op, int index);

  std::map<std::pair<const OpDef*, int>, Vocabulary> vocabularies_;
  std::map<std::pair<const Dialect*, bool>, std::vector<const OpDef*>> unaries_;
};

}  // namespace graft::verify
