#include "engine/run/work_budget.h"

#include "engine/ir/regions.h"

namespace graft {

WorkBudget::WorkBudget(const Graph& graph, Budget& budget)
    : budget_(budget), left_(kBaseWork + kWorkPerConstantByte * ConstantBytes(graph)) {}

void WorkBudget::Withhold() {
  const int64_t granted = kFreeWork + std::max<int64_t>(left_, 0);
  budget_.Spend(std::max<int64_t>(budget_.byte_limit() - granted, 0),
                std::max<int64_t>(budget_.step_limit() - granted, 0));
  withheld_ = budget_.bytes_spent() + budget_.steps_spent();
}

absl::Status WorkBudget::Refusal() const {
  if (!budget_.exhausted()) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      withheld_ > 0 ? "the run has used up its budget for evaluating" : kOverBudget);
}

}  // namespace graft
