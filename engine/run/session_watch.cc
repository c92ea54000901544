// Telling the observers. A run without any comes here only for the turn of a pass.
#include "engine/run/session.h"

namespace graft {

void Session::Stop(absl::Status status) {
  if (!stop_) stop_ = std::move(status);
  limit_ = 0;
  watched_ = true;
}

bool Session::TryWatched(const Rule& rule, NodeId root, const Shortcut* shortcut) {
  if (stop_) return false;
  matches_ = 0;
  for (Observer* observer : options_.observers) observer->TryBegins(rule);
  const bool fired = Attempt(rule, root, needs_details_ ? nullptr : shortcut);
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
  auto& [matched, built, gone, swaps, is_listed] = event_;
  if (is_listed.size() < start_.nodes) is_listed.resize(2 * start_.nodes);
  // Fills `list` with the old nodes among `first` and `second` that are `wanted`, each once.
  const auto fill = [this](std::vector<NodeId>& list, std::span<const NodeId> first,
                           std::span<const NodeId> second, auto wanted) {
    list.clear();
    for (const std::span<const NodeId> nodes : {first, second}) {
      for (const NodeId node : nodes) {
        if (node.index >= start_.nodes || graph_.IsExit(node) || !wanted(node)) continue;
        if (!event_.is_listed[node.index]) list.push_back(node);
        event_.is_listed[node.index] = true;
      }
    }
    for (const NodeId node : list) event_.is_listed[node.index] = false;
  };
  fill(matched, involved_, {}, [](NodeId) { return true; });
  if (needs_details_) {
    // A pass may erase the nodes that it names without the replacer.
    fill(gone, erased(), matched, [this](NodeId node) -> bool { return graph_.node(node).erased; });
    built.clear();
    for (const NodeId node : graph_.Nodes(NodeId(start_.nodes))) built.push_back(node);
  }
  swaps = replacer_.swaps();
  std::erase_if(swaps, [](const Swap& swap) { return !swap.after; });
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
