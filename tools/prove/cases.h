// Goes through the cases of one rule, each once, up to the first that fails.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "tools/prove/cases/checker.h"

namespace graft::prove {

class Cases {
 public:
  Cases(const Rule& rule, const Literals& literals, absl::FunctionRef<void()> pulse)
      : literals_(literals), checker_(rule, literals), pulse_(pulse) {}

  // Checks the form, unless that has been done. Returns false if it fails.
  bool Check(const Form& form, const Stance& stance = {});
  // Also checks those forms on which the rule could do otherwise, going by what it asked: with a
  // constant in place of an input, and with less known of the inputs' shapes.
  bool CheckWithKin(const Form& form, const Stance& stance = {});

  Checker& checker() { return checker_; }
  int64_t effort() const { return checker_.effort(); }

  struct Tally {
    int64_t graphs = 0;       // Counts the forms that were well-formed, repeats included.
    int64_t fired = 0;        // Counts those of them on which the rule can fire.
    bool is_partial = false;  // Some forms that are kin to these were left out.
    Curiosity curiosity;
  };
  // It may be reset at any time.
  Tally tally;
  // Counts the different forms on which the rule can fire.
  int64_t proved() const { return proved_; }

  bool skips_empty_tensors = false;  // See Finding.

  struct Failure {
    Form form;
    Finding finding;
  };
  std::optional<Failure> failure;  // It is that of the last check that returned false.

 private:
  const Finding* Find(const Form& form, const Stance& stance);

  const Literals& literals_;
  Checker checker_;
  absl::FunctionRef<void()> pulse_;
  int64_t next_pulse_ = 0;
  absl::node_hash_map<std::string, Finding> findings_;
  int64_t proved_ = 0;
};

}  // namespace graft::prove
