// With a plan, a rule's miss at a node is the one at the end of its last phase, or just before the
// node went. A match that another rewrite destroyed is found in the graph before that rewrite, and
// one that came too late in the graph at the end of the run.
#include "tools/explain/why.h"

#include <map>

#include "tools/describe/describe.h"
#include "tools/describe/patterns.h"
#include "tools/explain/findings.h"

namespace graft {
namespace why {
namespace {

using Transforms = std::vector<const Transform*>;

void AddRulesAndPasses(const Transform& transform, absl::flat_hash_set<const Transform*>& seen,
                       Transforms& out) {
  if (!seen.insert(&transform).second) return;
  if (transform.kind == Transform::Kind::kRule || transform.kind == Transform::Kind::kPass)
    out.push_back(&transform);
  for (const Transform::Phase& phase : transform.phases) {
    for (const Transform::Member& member : phase.members)
      AddRulesAndPasses(*member.transform, seen, out);
  }
}

bool Runs(const Plan& plan, const Transform* transform) {
  return std::ranges::any_of(plan.phases, [transform](const Plan::Phase& phase) {
    return std::ranges::count(phase.rules, transform) +
                   std::ranges::count(phase.passes, transform) >
               0 ||
           std::ranges::any_of(phase.units,
                               [transform](const Plan& unit) { return Runs(unit, transform); });
  });
}

// How many steps below its root a pattern may match a node. A chain counts as a few links.
int ReachOf(const Pattern& pattern) {
  constexpr int kLinks = 4;
  int below = 0;
  for (const Pattern* child : pattern.children) below = std::max(below, ReachOf(*child));
  return below + (pattern.kind == Pattern::Kind::kCall ? 1
                  : pattern.kind == Pattern::Kind::kGroup
                      ? static_cast<int>(pattern.children.size()) - 1
                  : pattern.kind == Pattern::Kind::kChain ? std::min(pattern.max_links, kLinks)
                                                          : 0);
}

class Inquiry {
 public:
  Inquiry(Graph& graph, const Transforms& transforms, const WhyOptions& options)
      : graph_(graph),
        options_(options),
        at_(options.at ? LineageOf(graph, options.at) : NodeId()),
        examiner_(graph, options.rewrite),
        findings_(at_),
        replay_(graph, transforms, &examiner_) {
    for (const Transform* transform : transforms) {
      if (transform->kind != Transform::Kind::kRule) continue;
      rules_.push_back(transform);
      reach_ = std::max(reach_, ReachOf(*transform->rule.pattern));
    }
  }

  absl::Status Run(Explanation& explanation) {
    if (explanation.ran) {
      GRAFT_TRY(FollowPlan());
    } else {
      for (Sighting& sighting : Survey(rules_, 0))
        sighting.fires() ? findings_.AddFiring(sighting) : findings_.AddMiss(std::move(sighting));
    }
    findings_.Finish(explanation);
    if (explanation.fired.empty() && explanation.misses.empty() && !rules_.empty()) {
      explanation.remarks.push_back(
          rules_.size() == 1 ? Cat("no node is ", NameTopOperators(*rules_[0]->rule.pattern),
                                   ", at which the pattern starts")
                             : "no node has an operator at which one of its patterns starts");
    }
    return absl::OkStatus();
  }

 private:
  Sighting Examine(const Transforms& rules, NodeId root, size_t rewrites) {
    return SightingOf(graph_, examiner_.Examine(rules, root, LineageOf(graph_, root) == at_),
                      static_cast<int64_t>(rewrites));
  }

  // Every node's attempt, but for a pattern's failures at the inner nodes of a better one.
  std::vector<Sighting> Survey(const Transforms& rules, size_t rewrites) {
    std::vector<Sighting> all;
    absl::flat_hash_map<NodeId, Progress> covered;
    for (NodeId node(0); node.index < graph_.node_limit(); ++node.index) {
      if (graph_.node(node).erased || graph_.IsExit(node)) continue;
      Sighting sighting = Examine(rules, node, rewrites);
      if (sighting.rule == nullptr) continue;
      for (const NodeId inner : sighting.matched) {
        Progress& best = covered.try_emplace(inner, sighting.progress).first->second;
        best = std::max(best, sighting.progress);
      }
      all.push_back(std::move(sighting));
    }
    std::erase_if(all, [&](const Sighting& s) {
      return s.progress.stage == Progress::kPattern && s.lineage != at_ &&
             s.progress < covered[s.root.node];
    });
    return all;
  }

  absl::Status FollowPlan() {
    GRAFT_ASSIGN(const RewriteReport report, replay_.Run(*options_.plan, options_.rewrite));
    const std::vector<Replay::Step>& steps = replay_.steps();
    absl::flat_hash_set<std::pair<NodeId, const Transform*>> built_once;
    for (const Replay::Step& step : steps) {
      if (step.own.rule == nullptr) continue;
      findings_.AddFiring(step.own);
      for (size_t i = 0; step.transform->rule.once && i < step.built.size(); ++i)
        built_once.insert({step.built[i], step.transform});
    }
    std::map<size_t, Transforms> by_last_chance;
    for (const Transform* rule : rules_) by_last_chance[replay_.chances(rule).last].push_back(rule);
    LookAfterTheRun();
    Transforms live;  // Those that still had a phase ahead.
    for (size_t i = steps.size() + 1; i-- > 0;) {
      replay_.RollBackTo(i);
      if (!live.empty() && steps[i].own.rule == nullptr) LookBefore(live, steps[i], i);
      const auto ending = by_last_chance.find(i);
      if (ending == by_last_chance.end()) continue;
      for (Sighting& sighting : Survey(ending->second, i)) {
        if (sighting.fires()) ExplainLeftOver(sighting, built_once, report.stopped_early);
        findings_.AddMiss(std::move(sighting));
      }
      live.insert(live.end(), ending->second.begin(), ending->second.end());
    }
    for (Sighting& sighting : replay_.TakeUndone()) findings_.AddMiss(std::move(sighting));
    return absl::OkStatus();
  }

  void LookAfterTheRun() {
    const std::vector<Replay::Step>& steps = replay_.steps();
    Transforms done = rules_;
    std::erase_if(
        done, [&](const Transform* rule) { return replay_.chances(rule).last == steps.size(); });
    if (done.empty()) return;
    for (Sighting& match : Survey(done, steps.size())) {
      if (!match.fires()) continue;
      match.reason = Reason::kTooEarly;
      match.span = match.rule->span;
      match.progress = {Progress::kPrevented, -2};
      Append(match.message,
             "it matches at the end of the run, but only since rewrites that come "
             "after its last phase");
      Append(match.hint, "run the rule in a later phase too");
      findings_.AddMiss(std::move(match));
    }
  }

  // A match that is still there when the rule's last phase has ended.
  void ExplainLeftOver(Sighting& match,
                       const absl::flat_hash_set<std::pair<NodeId, const Transform*>>& built_once,
                       bool stopped) const {
    match.span = match.rule->span;
    match.progress = {Progress::kPrevented, -1};
    const auto own = std::ranges::find_if(
        match.matched, [&](NodeId n) { return built_once.contains({n, match.rule}); });
    if (own != match.matched.end()) {
      match.reason = Reason::kOnce;
      Append(match.message, "the rule is `once`, and ", graph_.Describe(*own),
             " is by now a node that it built");
    } else if (stopped) {
      match.reason = Reason::kSkipped;
      match.message = "it would fire, but the run was stopped first";
    } else if (!replay_.chances(match.rule).guarded) {
      match.reason = Reason::kTooEarly;
      match.message = "it matches at the end of its last phase, but did not when it was last tried";
      match.hint = "run the rule in a later phase too";
    } else {
      match.reason = Reason::kTakenBack;
      match.message =
          "it would fire, but rewrites of these nodes were taken back, since the cost did not fall";
    }
  }

  // The nodes, and those below them whose patterns may reach them.
  std::vector<NodeId> RootsNear(std::vector<NodeId> nodes) const {
    constexpr size_t kMaxUsers = 256;
    absl::flat_hash_set<NodeId> seen(nodes.begin(), nodes.end());
    const size_t limit = nodes.size() + kMaxUsers;
    size_t next = 0;
    for (int depth = 1; depth < reach_; ++depth) {
      for (const size_t end = nodes.size(); next < end; ++next) {
        for (uint32_t i = 0; i < graph_.node(nodes[next]).num_outputs; ++i) {
          for (UseId use = graph_.value(graph_.output(nodes[next], i)).first_use;
               use && nodes.size() < limit; use = graph_.use(use).next) {
            const NodeId user = graph_.use(use).user;
            if (!graph_.IsExit(user) && seen.insert(user).second) nodes.push_back(user);
          }
        }
      }
    }
    return nodes;
  }

  // The graph is as it was before another transform's rewrite, which has this number.
  void LookBefore(const Transforms& rules, const Replay::Step& step, size_t index) {
    const absl::flat_hash_set<NodeId> erased(step.erased.begin(), step.erased.end());
    for (const NodeId root : RootsNear(step.erased)) {
      Sighting sighting = Examine(rules, root, index);
      const auto lost =
          std::ranges::find_if(sighting.matched, [&](NodeId n) { return erased.contains(n); });
      if (sighting.fires() && lost != sighting.matched.end()) {
        ExplainTaken(sighting, step, *lost, index);
      } else if (sighting.rule == nullptr || !erased.contains(root) ||
                 findings_.Has(sighting.lineage)) {
        continue;
      } else if (index < replay_.chances(sighting.rule).first) {
        ExplainRemoved(sighting, step);
      } else {
        sighting.notes.push_back({Cat("later, `", step.transform->name, "` removed the node")});
      }
      findings_.AddMiss(std::move(sighting));
    }
  }

  void ExplainTaken(Sighting& match, const Replay::Step& step, NodeId lost, size_t index) const {
    const Transform& other = *step.transform;
    const bool in_phase = std::ranges::count(step.phase->rules, match.rule) > 0;
    match.reason = Reason::kTakenFirst;
    match.progress = {Progress::kPrevented};
    match.span = SpanOfCall(*match.rule->rule.pattern);
    match.gist = other.name;
    match.message =
        Cat("it would have fired, but `", other.name, "` took ", graph_.Describe(lost), " first");
    if (graph_.node(lost).num_outputs > 0) match.at_fault = {graph_.output(lost, 0)};
    const bool same_root =
        other.kind == Transform::Kind::kRule && step.matched[0] == match.root.node;
    match.notes = {{index < replay_.chances(match.rule).first ? "that runs in an earlier phase"
                    : !in_phase ? "that runs between this rule's turns"
                    : same_root ? "at one node, rules are tried by priority, and then in file order"
                                : "between nodes, only phases give an order",
                    other.span}};
    match.hint = Cat(
        in_phase && same_root
            ? Cat("give this rule the option `(priority: ", int64_t{other.rule.priority} + 1, ")`")
            : "run this rule in a phase before it",
        ", or --disable ", other.name);
  }

  static void ExplainRemoved(Sighting& miss, const Replay::Step& step) {
    if (miss.progress.stage == Progress::kOtherRoot) return;
    miss.reason = Reason::kTakenFirst;
    miss.progress = {Progress::kRemoved};
    miss.gist = Cat("removed by ", step.transform->name);
    miss.notes = {{Cat("it would not have fired before that either: ", miss.message)}};
    miss.message =
        Cat('`', step.transform->name, "` removed the node before the rule's first phase");
    miss.hint.clear();
  }

  Graph& graph_;
  const WhyOptions& options_;
  NodeId at_;
  Transforms rules_;
  int reach_ = 0;
  Examiner examiner_;
  Findings findings_;
  Replay replay_;
};

}  // namespace
}  // namespace why

absl::StatusOr<Explanation> Why(Graph& graph, const Transform& subject, const WhyOptions& options) {
  absl::flat_hash_set<const Transform*> seen;
  why::Transforms transforms;
  why::AddRulesAndPasses(subject, seen, transforms);
  const auto runs = [&](const Transform* transform) { return why::Runs(*options.plan, transform); };
  Explanation explanation = {&subject,
                             options.plan != nullptr && std::ranges::any_of(transforms, runs)};
  if (explanation.ran) {
    std::erase_if(transforms, std::not_fn(runs));
  } else if (options.plan != nullptr && !options.plan->phases.empty()) {
    explanation.remarks.push_back(
        Cat("it is not among the rules that run, so it was tried on the model as read; "
            "--enable ",
            subject.name, " runs it"));
  }
  if (subject.kind == Transform::Kind::kPass)
    explanation.remarks.emplace_back(
        "it is a pass, which has no pattern whose misses could be shown");
  const why::Trial naming(graph);
  why::NameTheNameless(graph);
  GRAFT_TRY(why::Inquiry(graph, transforms, options).Run(explanation));
  return explanation;
}

std::string_view ReasonName(Reason reason) {
  static constexpr std::string_view kNames[] = {
      "operator",    "operands",   "parameter",  "unmentioned",  "not_constant",
      "overridable", "literal",    "broadcast",  "differs",      "version",
      "undeclared",  "no_sibling", "other_use",  "other_output", "quantized",
      "false",       "range",      "unknown",    "refused",      "no_change",
      "skipped",     "once",       "taken_back", "taken_first",  "too_early"};
  static_assert(std::size(kNames) == static_cast<size_t>(Reason::kTooEarly) + 1);
  return kNames[static_cast<size_t>(reason)];
}

}  // namespace graft
