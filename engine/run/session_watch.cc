// Telling observers, the profile and the log of origins. A plain run comes here once a phase.
#include "engine/ir/origins.h"
#include "engine/run/hook_guard.h"
#include "engine/run/profile.h"
#include "engine/run/session.h"

namespace graft {

void Session::Stop(absl::Status status) {
  if (!stop_) stop_ = std::move(status);
  limit_ = 0;
  watched_ = true;
}

bool Session::TryWatched(const Transform& rule, NodeId root, const Shortcut* shortcut) {
  if (stop_) return false;
  if (!options_.observers.empty()) shortcut = nullptr;  // They are told the bindings.
  Profile* profile = options_.profile;
  if (profile == nullptr) return Attempt(rule, root, shortcut);
  const bool fired = profile->Measure(rule, [&] { return Attempt(rule, root, shortcut); });
  if (std::exchange(matched_, false)) profile->CountMatch(rule);
  return fired;
}

void Session::RunPass(const Transform& pass) {
  const auto run = [&] {
    return UnlessHookFails(*this, pass, [&] { return pass.pass->run(*this, pass), true; });
  };
  options_.profile != nullptr ? options_.profile->Measure(pass, run) : run();
  for (Observer* observer : options_.observers) observer->PassRan(*this, pass);
}

// Runs before the commit, which frees the constants that the rewrite erased.
bool Session::CloseWatched(const Transform& transform, bool fired) {
  if (transform.kind == Transform::Kind::kPass && options_.profile != nullptr)
    options_.profile->CountMatch(transform);
  if (!fired || stop_) return false;
  if (options_.origins != nullptr) {
    const std::vector<Swap>& swaps = replacer_.swaps();
    const bool replaces = !swaps.empty() && swaps[0].after;
    options_.origins->Add(involved_, start_.nodes, graph_.node_limit(),
                          replaces ? graph_.value(swaps[0].after).producer : NodeId());
  }
  if (!options_.observers.empty()) Announce(transform);
  return true;
}

void Session::Announce(const Transform& transform) {
  const auto is_old = [this](NodeId node) {
    return node.index < start_.nodes && !graph_.IsExit(node);
  };
  absl::flat_hash_set<NodeId> seen;
  std::vector<NodeId> matched, built, gone;
  for (const NodeId node : involved_) {
    if (is_old(node) && seen.insert(node).second) matched.push_back(node);
  }
  for (NodeId node(start_.nodes); node.index < graph_.node_limit(); ++node.index) {
    if (!graph_.node(node).erased && !graph_.IsExit(node)) built.push_back(node);
  }
  seen.clear();
  // A pass may erase the nodes that it names without the replacer.
  for (const std::vector<NodeId>* nodes : {&erased(), &std::as_const(matched)}) {
    for (const NodeId node : *nodes) {
      if (is_old(node) && graph_.node(node).erased && seen.insert(node).second)
        gone.push_back(node);
    }
  }
  std::vector<Swap> swaps = replacer_.swaps();
  std::erase_if(swaps, [](const Swap& swap) { return !swap.after; });
  const RewriteEvent event = {
      .transform = transform,
      .index = history_.size(),
      .root = matched.empty() ? NodeId() : matched[0],
      .bindings = transform.kind == Transform::Kind::kRule ? &frame_ : nullptr,
      .matched = matched,
      .built = built,
      .erased = gone,
      .swaps = swaps};
  for (Observer* observer : options_.observers) observer->Rewrote(*this, event);
}

void Session::TakeBackWatched(size_t kept, TakenBack why) {
  for (size_t i = kept; options_.profile != nullptr && i < history_.size(); ++i)
    options_.profile->CountTakenBack(*history_[i]);
  if (options_.origins != nullptr) options_.origins->Truncate(kept);
  history_.resize(kept);
  for (Observer* observer : options_.observers) observer->TookBack(*this, kept, why);
}

}  // namespace graft
