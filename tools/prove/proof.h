// The proof of one rule: which cases are made, and which bound they add up to.
//
// Every case that is made must be proved. What is left to choose is how many are made, so the work
// goes on for a fixed effort, and the bound names the sets of cases that were finished by then.
#pragma once

#include <absl/functional/function_ref.h>

#include "tools/prove/bound.h"
#include "tools/prove/cases.h"
#include "tools/prove/prove.h"

namespace graft::prove {

class Proof {
 public:
  // `pulse` is called every few milliseconds.
  Proof(const std::shared_ptr<const Catalog>& catalog, const Rule& rule,
        std::span<const verify::Sample> tests, const Options& options,
        absl::FunctionRef<void()> pulse);

  Outcome Run();

 private:
  // Each step returns false if the rule is not proved, and then leaves a reason or a failed case.
  bool Open(std::string reason);
  int64_t Deadline(int64_t effort) const;
  // The search refutes most wrong rules, and finds graphs on which the others fire.
  bool Search();

  // ---- Near the search's instances, in proof_bases.cc.
  bool CheckSeeds();
  std::vector<Form> Freed(const Form& seed);
  void Learn(const Form& seed);
  bool VaryBases();
  // Takes sizes and integers to both sides of each literal that may be compared with one.
  bool PassLiterals();
  // Returns the form with its sizes as small as lets the rule fire, but none below `least`.
  Form Shrunk(Form form, int64_t least);
  // Returns whether each axis of a graph could be made longer than the literal, or nothing if a
  // case failed.
  std::optional<bool> Pass(int64_t literal);

  // ---- All that the patterns match, in proof_boxes.cc.
  bool ListBoxes();
  // Adds to the bound if small cases stand for large ones.
  void TryEverySize(const Box& usual);
  // Adds to the bound if the rule only moves elements, and can be proved with sizes as unknowns.
  void TryUnknownSizes(const Box& usual);
  // Returns whether every form of the box was proved by the deadline.
  bool Covers(const Box& box, const Stance& stance, int64_t deadline);
  static bool HasIntegers(const Form& form);
  // The types and the opset of the first base, and all opsets.
  Box UsualBox() const;
  // Returns the box with all element types, and with all opsets if there are any.
  std::vector<Box> Widened(const Box& usual) const;

  const Options& options_;
  const absl::FunctionRef<void()> pulse_;
  const verify::RuleSummary summary_;
  const std::vector<verify::Case> sites_;
  verify::RuleUnderTest under_test_;
  const Literals literals_;
  Cases cases_;
  Outcome outcome_;

  std::vector<Form> seeds_;
  std::vector<Form> bases_;  // The seeds on which the rule fires once their constants are free.
  std::vector<Form> small_bases_;
  std::string unreached_;  // A branch of a `|` that no instance took.
  std::vector<int64_t> sizes_, numbers_;
  std::set<int64_t> passed_sizes_, passed_numbers_;
  std::set<int64_t> blurred_;  // The literals that a size was taken to lie on either side of.
  Seen seen_;
  bool has_several_leaves_ = false;
};

}  // namespace graft::prove
