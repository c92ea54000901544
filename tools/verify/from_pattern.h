// Builds a sample bottom-up from a rule's patterns. Private to from_pattern*.cc.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "tools/verify/generate.h"
#include "tools/verify/sampler.h"

namespace graft::verify {

class PatternSampler {
 public:
  PatternSampler(Sample setting, const RuleSummary& summary, int goal, OpKnowledge& knowledge,
                 Choices& choices)
      : sampler_(std::move(setting), summary, knowledge, choices),
        evaluator_(sampler_.evaluator()),
        summary_(summary),
        goal_(goal),
        choices_(choices) {}

  Generated Generate();

 private:
  using Node = Sample::Node;

  // What one name stands for, in one round of a repetition.
  struct Cell {
    int slot;  // -1 where it is not one of the rule's own.
    std::optional<int> value;
    int node = -1;
    std::optional<Datum> datum;  // A parameter.
    std::vector<int> rounds;     // The cells of a repetition's list.
    bool is_list = false;
  };
  // An operand. A leaf is only drawn with the node that takes it, so that it can be made to fit.
  struct Operand {
    int value = kAbsent;
    const Pattern* leaf = nullptr;
    std::vector<int> cells;  // The cells that the leaf binds.
    Key key;
  };
  using Built = std::optional<Operand>;

  // The structure: from_pattern.cc. `given` takes the place of a call's operands from the first on.
  Built Build(const Pattern& pattern, Key key, std::span<const Operand> given = {});
  Built BuildParameter(const ParameterPattern& use, Key key);
  Built BuildOutput(const OutputPattern& output, Key key);
  Built BuildNamed(const NamedPattern& pattern, Key key, std::span<const Operand> given);
  Built BuildLeaf(const Pattern& pattern, Key key);
  bool IsProduced(Key key);
  Built BuildProducer(Key key);
  Built BuildChain(const ChainPattern& chain, Key key);
  Built BuildGroup(const Pattern& group, Key key);
  Built BuildCall(const Pattern& call, Key key, std::span<const Operand> given);
  bool AppendChildren(const CallPattern& call, const OpPattern& form, Key key,
                      std::vector<Operand>& operands);
  bool AppendOperands(const Pattern& pattern, Key key, std::vector<Operand>& operands);
  // Calls `round` as often as an earlier list of the same name is long, or else `count` times.
  bool Repeat(const RepetitionPattern& pattern, int count, absl::FunctionRef<bool(int)> round);
  bool Define(int slot, Key key);
  int CellOf(int slot);
  int ProducerOf(int value) const;
  const Pattern& ChooseBranch(const Pattern& either, Key key);
  const OpPattern& ChooseForm(const Pattern& call, Key key);
  bool IsGoal(const Pattern& pattern, const OpDef* op) const;
  bool HoldsGoal(const Pattern& pattern) const;
  void Take(const Pattern& pattern, const OpDef* op);

  // One node's leaves and arguments: from_pattern_args.cc.
  bool Fill(const Pattern& call, const OpPattern& form, std::span<const Operand> operands,
            bool is_root, Key key, Node& node);
  bool FillLeaf(const Operand& operand, Node& node, int position);
  bool FillNamed(const Pattern& pattern, Key key, Node& node, int index);
  bool FillFree(Key key, Node& node, int position, const ArgRequest& request);
  Datum Spell(const Pattern& pattern, Key key, const Node& node, int index);
  ArgRequest RequestFor(std::span<const int> cells, std::string_view field);
  Frame CurrentFrame();

  Sampler sampler_;
  SampleEvaluator& evaluator_;
  const RuleSummary& summary_;
  int goal_;
  Choices& choices_;

  std::vector<Cell> cells_;
  std::map<int, int> scope_;  // Cells, by slot.
  std::set<int> defining_;    // The slots of the named nodes under construction.
  int depth_ = 0;             // Counts the calls around the one being built.
  bool in_producer_ = false;
  std::vector<int> alternatives_;
  std::vector<int> outputs_;
};

}  // namespace graft::verify
