#include "tools/prove/cases.h"

#include "tools/prove/cases/variations.h"

namespace graft::prove {

// Returns null if the form fails.
const Finding* Cases::Find(const Form& form, const Stance& stance) {
  constexpr int64_t kEffortPerPulse = 1000;
  if (effort() >= next_pulse_) {
    next_pulse_ = effort() + kEffortPerPulse;
    pulse_();
  }
  // A boolean has no tag, so a named argument sees its witness. Hence it is given each value.
  for (const verify::Sample::Node& node : form.sample.nodes) {
    for (int i = 0; i < std::ssize(node.operands); ++i) {
      const int leaf = node.operands[i];
      if (leaf == verify::kAbsent || !form.is_free[leaf] ||
          node.op->OperandAt(i)->kind == ArgKind::kAny)
        continue;
      const verify::Sample::Value& value = form.sample.values[leaf];
      if (value.kind != ValueKind::kConstant || value.tensor.dtype() != DType::kBool) continue;
      Form fixed = form;
      fixed.is_free[leaf] = false;
      fixed.sample.values[leaf].tensor = Filled(DType::kBool, value.tensor.shape(), 0);
      if (Find(fixed, stance) == nullptr) return nullptr;
      fixed.sample.values[leaf].tensor = Filled(DType::kBool, value.tensor.shape(), 1);
      return Find(fixed, stance);
    }
  }
  const auto [entry, is_new] = findings_.try_emplace(
      Cat(int{stance.any_size}, int{stance.keeps_rank}, stance.blurred.size(), form.Identity()));
  Finding& finding = entry->second;
  if (is_new) finding = checker_.Check(form, stance);
  if (finding.kind == Finding::kFailed) {
    failure = {form, finding};
    return nullptr;
  }
  skips_empty_tensors |= finding.skips_empty_tensors;
  proved_ += is_new && finding.kind == Finding::kProved;
  tally.graphs += finding.kind != Finding::kNoGraph;
  tally.fired += finding.kind == Finding::kProved;
  tally.curiosity.about_sizes |= finding.curiosity.about_sizes;
  tally.curiosity.compared.insert(finding.curiosity.compared.begin(),
                                  finding.curiosity.compared.end());
  tally.curiosity.placed.insert(finding.curiosity.placed.begin(), finding.curiosity.placed.end());
  return &finding;
}

bool Cases::Check(const Form& form, const Stance& stance) { return Find(form, stance) != nullptr; }

bool Cases::CheckWithKin(const Form& form, const Stance& stance) {
  const Finding* finding = Find(form, stance);
  if (finding == nullptr) return false;
  std::set<int> wanted(finding->wanted_constants.begin(), finding->wanted_constants.end());
  for (const Declared how :
       {Declared::kByEqualNames, Declared::kByOwnNames, Declared::kWithoutRank}) {
    if (!finding->curiosity.about_sizes || stance.any_size) break;
    const Finding* vaguer = Find(WithInputsDeclared(form, how), stance);
    if (vaguer == nullptr) return false;
    wanted.insert(vaguer->wanted_constants.begin(), vaguer->wanted_constants.end());
  }
  // The subsets of more would be too many. A box is not named if that has left any out.
  constexpr size_t kMostConstants = 4;
  tally.is_partial |= wanted.size() > kMostConstants;
  if (wanted.size() > kMostConstants)
    wanted.erase(std::next(wanted.begin(), kMostConstants), wanted.end());
  for (const int input : wanted) {
    Form other = form;
    verify::Sample::Value& leaf = other.sample.values[input];
    const std::optional<double> tag = other.TakeTag(literals_.tags);
    if (!tag) break;
    leaf.kind = ValueKind::kConstant;
    leaf.type = {};
    // Every witness of a boolean is one that a pattern could ask for.
    const bool is_listed = literals_.has_boolean && leaf.tensor.dtype() == DType::kBool;
    if (other.is_free[input]) leaf.tensor = Filled(leaf.tensor.dtype(), leaf.tensor.shape(), *tag);
    if (!is_listed && !CheckWithKin(other, stance)) return false;
    const std::vector<double> fills = is_listed ? std::vector{0.0, 1.0} : literals_.tested;
    for (size_t i = 0; form.is_free[input] && i < fills.size(); ++i) {
      leaf.tensor = Filled(leaf.tensor.dtype(), leaf.tensor.shape(), fills[i]);
      other.is_free[input] = false;
      if (!Check(other, stance)) return false;
    }
  }
  return true;
}

}  // namespace graft::prove
