#include "tools/prove/proof.h"

#include "tools/prove/seeds.h"
#include "tools/verify/fire.h"
#include "tools/verify/search.h"

namespace graft::prove {

Proof::Proof(const std::shared_ptr<const Catalog>& catalog, const Rule& rule,
             std::span<const verify::Sample> tests, const Options& options,
             absl::FunctionRef<void()> pulse)
    : options_(options),
      pulse_(pulse),
      summary_(rule),
      sites_(verify::SitesIn(summary_, tests)),
      under_test_{catalog, summary_, sites_},
      literals_(rule),
      cases_(rule, literals_, pulse),
      outcome_{&rule} {}

Outcome Proof::Run() {
  const Rule& rule = summary_.rule;
  if (rule.approximate && std::ranges::count(options_.even_if_approximate, rule.name) == 0)
    return {.rule = &rule, .reason = "it is `approximate`, so it may change results"};
  if (Search() && CheckSeeds() && VaryBases() && PassLiterals() && ListBoxes()) {
    outcome_.kind = Outcome::kProved;
    outcome_.bound.parts.push_back(
        DescribeVariations(outcome_.bound.bases.size(), sizes_, numbers_));
    if (cases_.skips_empty_tensors)
      outcome_.bound.parts.emplace_back(
          "but not where runtimes disagree on a new node of an empty tensor");
  } else if (cases_.failure) {
    const auto& [form, finding] = *cases_.failure;
    outcome_.counterexample = cases_.checker().Refute(form, finding, under_test_);
    if (!outcome_.counterexample) outcome_.reason = finding.reason;
    if (!outcome_.counterexample) outcome_.place = form.ToString();
  }
  if (outcome_.counterexample) outcome_.kind = Outcome::kRefuted;
  if (outcome_.kind != Outcome::kProved) outcome_.bound = {};
  outcome_.cases += cases_.proved();
  return std::move(outcome_);
}

bool Proof::Open(std::string reason) {
  outcome_.reason = std::move(reason);
  return false;
}

int64_t Proof::Deadline(int64_t effort) const { return cases_.effort() + options_.effort * effort; }

bool Proof::Search() {
  Seeds seeds(summary_.rule);
  verify::RuleUnderTest searching = under_test_;
  searching.on_instance = [&](const verify::Case& instance) { seeds.Offer(instance); };
  verify::SearchResult found = verify::Search(searching, options_.instances, options_.keep,
                                              verify::Key{} / options_.seed / 0);
  outcome_.kept = std::move(found.kept);
  outcome_.counterexample = std::move(found.counterexample);
  if (outcome_.counterexample) return false;
  if (found.instances == 0) return Open(found.nearest.reason);
  seeds_ = seeds.Take();
  if (seeds_.empty()) return Open(seeds.obstacle());
  for (size_t i = 0; i < found.reached.size(); ++i) {
    if (!found.reached[i] && summary_.alternatives[i].dialect == nullptr)
      unreached_ = summary_.alternatives[i].text;
  }
  return true;
}

}  // namespace graft::prove
