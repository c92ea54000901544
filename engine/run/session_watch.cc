// Telling the observers. A run without any comes here only for the turn of a pass.
#include "engine/run/session.h"

namespace graft {

void Session::Stop(absl::Status status) {
  if (!stop_) stop_ = std::move(status);
  limit_ = 0;
  watched_ = true;
}

bool Session::TryWatched(const Rule& rule, NodeId root) {
  if (stop_) return false;
  matches_ = 0;
  for (Observer* observer : options_.observers) observer->TryBegins(rule);
  const bool fired = Attempt(rule, root);
  for (Observer* observer : options_.observers) observer->TryEnds(*this, rule, matches_);
  return fired;
}

void Session::RunPass(const Pass& pass) {
  matches_ = 0;
  for (Observer* observer : options_.observers) observer->TryBegins(pass);
  UnlessHookFails(pass, [&] { return pass.hook->run(*this, pass), true; });
  for (Observer* observer : options_.observers) observer->TryEnds(*this, pass, matches_);
  for (Observer* observer : options_.observers) observer->PassRan(*this, pass);
}

void Session::Announce(const Transform& transform) {
  std::vector<NodeId>& built = event_.built;
  std::vector<NodeId>& gone = event_.erased;
  // Fills `list` with the old nodes among `first` and `second` that are `wanted`, each once.
  const auto fill = [this](std::vector<NodeId>& list, std::span<const NodeId> first,
                           std::span<const NodeId> second, auto wanted) {
    list.clear();
    if (event_.is_listed.size() < start_.nodes) event_.is_listed.resize(2 * start_.nodes);
    for (const std::span<const NodeId> nodes : {first, second}) {
      for (const NodeId node : nodes) {
        if (node.index >= start_.nodes || graph_.IsExit(node) || !wanted(node)) continue;
        if (!event_.is_listed[node.index]) list.push_back(node);
        event_.is_listed[node.index] = true;
      }
    }
    for (const NodeId node : list) event_.is_listed[node.index] = false;
  };
  // Most rules match a few old nodes, each once, and their list will do as it is.
  constexpr size_t kFew = 8;
  bool is_tidy = transform.Is<Rule>() && involved_.size() <= kFew;
  for (size_t i = 0; is_tidy && i < involved_.size(); ++i) {
    is_tidy = involved_[i].index < start_.nodes;
    for (size_t j = 0; j < i; ++j) is_tidy &= involved_[i] != involved_[j];
  }
  if (!is_tidy) fill(event_.matched, involved_, {}, [](NodeId) { return true; });
  const std::span<const NodeId> matched = is_tidy ? involved_ : event_.matched;
  if (needs_details_) {
    // A pass may erase the nodes that it names without the replacer.
    fill(gone, erased(), matched, [this](NodeId node) -> bool { return graph_.node(node).erased; });
    built.clear();
    for (const NodeId node : graph_.Nodes(NodeId(start_.nodes))) built.push_back(node);
  }
  // A node that is merely erased has all its results replaced by none.
  std::span<const Swap> swaps = replacer_.swaps();
  if (!swaps.empty() && !swaps[0].after) swaps = {};
  const RewriteEvent event = {
      .transform = transform,
      .index = history_.size(),
      .root = matched.empty() ? NodeId() : matched[0],
      .bindings = transform.Is<Rule>() && needs_details_ ? &frame_ : nullptr,
      .first_new_node = start_.nodes,
      .matched = matched,
      .built = built,
      .erased = gone,
      .swaps = swaps};
  for (Observer* observer : options_.observers) observer->Rewrote(*this, event);
}

}  // namespace graft
