#include "tools/explain/missing_assumptions.h"

#include "driver/assumptions.h"
#include "engine/analysis/input_sizes.h"

namespace graft::explain {
namespace {

// These bound the work on a large model: how many sets are tried, and how many sizes a set bounds.
constexpr size_t kMaxExaminers = 48;
constexpr size_t kMaxNotEmpty = 12;

}  // namespace

MissingAssumptions::MissingAssumptions(Graph& graph, const RewriteOptions& options)
    : graph_(graph), options_(options) {
  const InputSizes sizes(graph, /*names_hold=*/true);
  for (const InputSizes::Open& open : sizes.open()) {
    if (open.size == open.symbol && not_empty_.size() < kMaxNotEmpty)
      not_empty_.push_back(Cat(open.symbol.ToString(), " >= 1"));
  }
}

bool MissingAssumptions::Fires(const Set& assumed, const Rule& rule, NodeId root) {
  if (assumed.empty() || (examiners_.size() >= kMaxExaminers && !examiners_.contains(assumed)))
    return false;
  const auto [examiner, is_new] = examiners_.try_emplace(assumed);
  if (is_new) {
    RewriteOptions options = options_;
    const auto adds = [&](const std::string& text) {
      return AddAssumption(graph_, text, options.assumed).ok();
    };
    if (std::ranges::all_of(assumed, adds))
      examiner->second = std::make_unique<Examiner>(graph_, options);
  }
  return examiner->second != nullptr && examiner->second->Fires(rule, root);
}

std::vector<std::string> MissingAssumptions::For(const Rule& rule, NodeId root,
                                                 std::span<const std::string> comparisons) {
  for (const Set& known : found_) {
    if (Fires(known, rule, root)) return known;
  }
  // Within a set the boldest promises come first, and so are the first to be dropped.
  Set general = not_empty_;
  general.emplace_back("names");
  Set specific(comparisons.begin(), comparisons.end());
  specific.insert(specific.end(), general.begin(), general.end());
  Set all = general;
  all.insert(all.begin(), "declared");
  for (Set set : {general, specific, all}) {
    if (!Fires(set, rule, root)) continue;
    for (size_t i = 0; i < set.size();) {
      Set fewer = set;
      fewer.erase(fewer.begin() + i);
      if (Fires(fewer, rule, root)) {
        set = std::move(fewer);
      } else {
        ++i;
      }
    }
    return found_.emplace_back(std::move(set));
  }
  return {};
}

}  // namespace graft::explain
