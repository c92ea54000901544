#include "tools/prove/seeds.h"

#include "tools/prove/cases/generalize.h"
#include "tools/verify/cut.h"

namespace graft::prove {
namespace {

// The best instance is small and of floats, but has axes along which a wrong rule can show.
int64_t CostOf(const Form& form) {
  int64_t cost = 0;
  for (size_t i = 0; i < form.is_free.size(); ++i) {
    const verify::Sample::Value& value = form.sample.values[i];
    const Tensor& tensor = value.tensor;
    cost += tensor.size() == 0 ? 500 : tensor.size();
    if (!form.is_free[i]) continue;
    const auto long_axes = std::ranges::count_if(tensor.shape(), [](int64_t n) { return n > 1; });
    cost += 40 * std::max<int64_t>(2 - long_axes, 0);
    cost += tensor.dtype() == DType::kF32 ? 0 : 100;
    cost += value.type.shape == tensor.type().shape ? 0 : 30;
  }
  return cost + 20 * std::ssize(form.sample.versions);
}

std::string KindOf(const Form& form) {
  std::string text;
  for (const verify::Sample::Value& value : form.sample.values) {
    Append(text, static_cast<int>(value.tensor.dtype()), ':', value.tensor.rank(),
           value.kind == ValueKind::kInput && value.type.shape != value.tensor.type().shape ? '?'
                                                                                            : ',');
  }
  for (const verify::Sample::Node& node : form.sample.nodes) {
    for (const Datum& param : node.params) text += param.is_none() ? '-' : '+';
  }
  return text;
}

}  // namespace

void Seeds::Offer(const verify::Case& instance) {
  // Further roots lie outside of what the first one needs.
  const verify::Case part = rule_.clauses_before_use_check > 0
                                ? instance
                                : *verify::WithOutputs(instance, verify::RootResults(instance));
  if (std::optional<std::string> obstacle = Obstacle(part.sample)) {
    if (obstacle_.empty()) obstacle_ = *std::move(obstacle);
    return;
  }
  Kept offered = {WithFreeInputs(part)};
  offered.cost = CostOf(offered.form);
  Structure& structure = structures_[offered.form.Structure()];
  ++structure.count;
  const auto [entry, is_new] = structure.kinds.try_emplace(KindOf(offered.form), offered);
  if (offered.cost < entry->second.cost) entry->second = std::move(offered);
}

std::vector<Form> Seeds::Take() {
  // The place among the kinds of its structure, and then how rare that structure is.
  std::multimap<std::pair<size_t, int64_t>, Form> ordered;
  for (auto& [key, structure] : structures_) {
    std::multimap<int64_t, Form*> by_cost;
    for (auto& [kind, kept] : structure.kinds) by_cost.emplace(kept.cost, &kept.form);
    size_t place = 0;
    for (const auto& [cost, form] : by_cost)
      ordered.emplace(std::pair(place++, -structure.count), std::move(*form));
  }
  std::vector<Form> forms;
  for (auto& [order, form] : ordered) forms.push_back(std::move(form));
  return forms;
}

}  // namespace graft::prove
