// The limit on what all the evaluations of one run may allocate and compute together.
#pragma once

#include <cstdint>

#include "engine/base/budget.h"
#include "engine/base/status.h"
#include "engine/ir/graph.h"

namespace graft {

// Work is bytes plus steps, as a Budget counts them, so it does not depend on the machine. Each
// evaluation has a little for free and takes the rest from a pool, which grows with the model's
// weights. Once the pool is empty, rules that compute little still fire.
class WorkBudget {
 public:
  static constexpr int64_t kFreeWork = int64_t{1} << 18;
  static constexpr int64_t kBaseWork = 16 * Budget::kBaseSteps;
  static constexpr int64_t kWorkPerConstantByte = 512;

  // `budget` is the one that evaluations spend from. It must outlive this.
  WorkBudget(const Graph& graph, Budget& budget);

  // Renews the budget for one evaluation, less what the pool cannot cover.
  void Begin() {
    budget_.Renew();
    if (left_ < budget_.step_limit()) Withhold();
  }
  // Takes from the pool what that evaluation has spent.
  void End() {
    const int64_t work = budget_.bytes_spent() + budget_.steps_spent() - withheld_;
    if (work > kFreeWork) left_ -= work - kFreeWork;
  }

  // Tells which limit an evaluation met, if it exhausted the budget.
  absl::Status Refusal() const;

 private:
  void Withhold();

  Budget& budget_;
  int64_t left_;
  int64_t withheld_ = 0;
};

}  // namespace graft
