// With a plan, a rule's miss at a node is the one at the end of its last phase, or just before the
// node went. A match that another rewrite destroyed is found in the graph before that rewrite, and
// one that came too late in the graph at the end of the run.
#include "tools/explain/why.h"

#include <map>

#include "tools/describe/describe.h"
#include "tools/describe/patterns.h"
#include "tools/explain/lowering_probe.h"
#include "tools/explain/miss_collector.h"

namespace graft {
namespace explain {
namespace {

using Transforms = std::vector<const Transform*>;
using Rules = std::vector<const Rule*>;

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
  for (const Pattern* child : ChildrenOf(pattern)) below = std::max(below, ReachOf(*child));
  if (const auto* group = pattern.As<GroupPattern>())
    return below + static_cast<int>(group->operands.size()) - 1;
  if (const auto* chain = pattern.As<ChainPattern>())
    return below + std::min(chain->max_links, kLinks);
  return pattern.Is<CallPattern>() ? below + 1 : below;
}

class RuleExplainer {
 public:
  RuleExplainer(Graph& graph, const Transforms& transforms, const WhySettings& options)
      : graph_(graph),
        options_(options),
        at_(options.at ? LineageOf(graph, options.at) : NodeId()),
        examiner_(graph, options.rewrite),
        collector_(at_),
        replay_(graph, transforms, &examiner_) {
    for (const Transform* transform : transforms) {
      const auto* rule = transform->As<Rule>();
      if (rule == nullptr) continue;
      rules_.push_back(rule);
      reach_ = std::max(reach_, ReachOf(*rule->pattern));
    }
  }

  absl::Status Run(WhyReport& explanation) {
    if (explanation.ran) {
      GRAFT_TRY(FollowPlan());
    } else {
      for (TracedAttempt& traced : Survey(rules_, 0))
        traced.fires() ? collector_.AddFiring(traced) : collector_.AddMiss(std::move(traced));
    }
    collector_.Finish(explanation);
    if (explanation.fired.empty() && explanation.misses.empty() && !rules_.empty()) {
      explanation.remarks.push_back(
          rules_.size() == 1 ? Cat("no node is ", NameTopOperators(*rules_[0]->pattern),
                                   ", at which the pattern starts")
                             : "no node has an operator at which one of its patterns starts");
    }
    return absl::OkStatus();
  }

 private:
  TracedAttempt Examine(const Rules& rules, NodeId root, size_t rewrites, bool with_edits = true) {
    const ExamineOptions options = {LineageOf(graph_, root) == at_, with_edits};
    return WithLineages(graph_, examiner_.Examine(rules, root, options),
                        static_cast<int64_t>(rewrites));
  }

  // Every node's attempt, but for a pattern's failures at the inner nodes of a better one.
  std::vector<TracedAttempt> Survey(const Rules& rules, size_t rewrites) {
    std::vector<TracedAttempt> all;
    absl::flat_hash_map<NodeId, AttemptProgress> at_root;
    for (const NodeId node : graph_.Nodes()) {
      TracedAttempt traced = Examine(rules, node, rewrites);
      // Of a group's many rules, some would have their inner nodes beneath almost any node.
      if (traced.progress.stage == AttemptProgress::kOtherRoot && rules_.size() == 1) {
        if (Attempt other = examiner_.ExamineAsOtherRoot(*rules_[0], node); other.rule != nullptr)
          traced = WithLineages(graph_, std::move(other), static_cast<int64_t>(rewrites));
      }
      if (traced.rule == nullptr) continue;
      at_root[node] = traced.progress;
      all.push_back(std::move(traced));
    }
    absl::flat_hash_map<NodeId, AttemptProgress> covered;
    for (TracedAttempt& traced : all) {
      // If a better attempt's root is called extra, this is only that attempt, seen from further
      // on.
      const auto is_better = [&](NodeId node) { return at_root[node] > traced.progress; };
      if (std::ranges::any_of(traced.stand_ins, is_better))
        traced = Examine(rules, traced.root.node, rewrites, /*with_edits=*/false);
      for (const NodeId inner : traced.matched) {
        AttemptProgress& best = covered.try_emplace(inner, traced.progress).first->second;
        best = std::max(best, traced.progress);
      }
    }
    std::erase_if(all, [&](const TracedAttempt& s) {
      if (s.rule == nullptr) return true;
      const NodeId own = s.has_other_root() && s.matched.size() > 1 ? s.matched[1] : s.root.node;
      return s.progress.stage == AttemptProgress::kPattern && s.lineage != at_ &&
             s.progress < covered[own];
    });
    return all;
  }

  absl::Status FollowPlan() {
    GRAFT_ASSIGN(const RewriteReport report, replay_.Run(*options_.plan, options_.rewrite));
    const std::vector<Replay::Step>& steps = replay_.steps();
    absl::flat_hash_set<std::pair<NodeId, const Transform*>> built_once;
    for (const Replay::Step& step : steps) {
      if (step.own.rule == nullptr) continue;
      collector_.AddFiring(step.own);
      const auto* rule = step.transform->As<Rule>();
      for (size_t i = 0; rule != nullptr && rule->once && i < step.built.size(); ++i)
        built_once.insert({step.built[i], step.transform});
    }
    std::map<size_t, Rules> by_last_chance;
    for (const Rule* rule : rules_) by_last_chance[replay_.window(rule).last].push_back(rule);
    LookAfterTheRun();
    Rules live;  // Those that still had a phase ahead.
    for (size_t i = steps.size() + 1; i-- > 0;) {
      replay_.RollBackTo(i);
      if (!live.empty() && steps[i].own.rule == nullptr) LookBefore(live, steps[i], i);
      const auto ending = by_last_chance.find(i);
      if (ending == by_last_chance.end()) continue;
      for (TracedAttempt& traced : Survey(ending->second, i)) {
        if (traced.fires()) ExplainLeftOver(traced, built_once, report.stopped_early);
        collector_.AddMiss(std::move(traced));
      }
      live.insert(live.end(), ending->second.begin(), ending->second.end());
    }
    for (TracedAttempt& traced : replay_.TakeUndone()) collector_.AddMiss(std::move(traced));
    return absl::OkStatus();
  }

  void LookAfterTheRun() {
    const std::vector<Replay::Step>& steps = replay_.steps();
    Rules done = rules_;
    std::erase_if(done,
                  [&](const Rule* rule) { return replay_.window(rule).last == steps.size(); });
    if (done.empty()) return;
    for (TracedAttempt& match : Survey(done, steps.size())) {
      if (!match.fires()) continue;
      match.reason = Reason::kTooEarly;
      match.span = match.rule->span;
      match.progress = {AttemptProgress::kPrevented, -2};
      Append(match.message,
             "it matches at the end of the run, but only since rewrites that come "
             "after its last phase");
      Append(match.hint, "run the rule in a later phase too");
      collector_.AddMiss(std::move(match));
    }
  }

  // A match that is still there when the rule's last phase has ended.
  void ExplainLeftOver(TracedAttempt& match,
                       const absl::flat_hash_set<std::pair<NodeId, const Transform*>>& built_once,
                       bool stopped) {
    match.span = match.rule->span;
    match.progress = {AttemptProgress::kPrevented, -1};
    const auto own = std::ranges::find_if(
        match.matched, [&](NodeId n) { return built_once.contains({n, match.rule}); });
    if (own != match.matched.end()) {
      match.reason = Reason::kOnce;
      Append(match.message, "the rule is `once`, and ", graph_.Describe(*own),
             " is by now a node that it built");
    } else if (stopped) {
      match.reason = Reason::kSkipped;
      match.message = "it would fire, but the run was stopped first";
    } else if (replay_.window(match.rule).lowers) {
      ExplainUnusedLowering(match,
                            "it is a way to legal nodes now, but was none when it was tried");
    } else if (!replay_.window(match.rule).guarded) {
      match.reason = Reason::kTooEarly;
      match.message = "it matches at the end of its last phase, but did not when it was last tried";
      match.hint = "run the rule in a later phase too";
    } else {
      match.reason = Reason::kTakenBack;
      match.message =
          "it would fire, but rewrites of these nodes were taken back, since the cost did not fall";
    }
  }

  // A lowering matches, and would not be refused. `otherwise` is what to say if it is a way, too.
  void ExplainUnusedLowering(TracedAttempt& match, std::string otherwise) {
    if (!probe_) probe_.emplace(graph_, *options_.plan, options_.rewrite);
    Lowerer& lowerer = probe_->lowerer();
    match.span = match.rule->span;
    if (lowerer.legality().IsLegal(match.root.node)) {
      match.reason = Reason::kSkipped;
      match.progress = {AttemptProgress::kPrevented, -2};
      match.message = "it is a lowering, and the node is legal";
    } else if (const absl::Status way = lowerer.Explain(*match.rule, match.root.node); !way.ok()) {
      match.reason = Reason::kRefused;
      match.message = Cat("it is no way to legal nodes: ", way.message());
    } else {
      match.reason = Reason::kTakenFirst;
      match.message = std::move(otherwise);
    }
    match.gist = match.message;
  }

  // The nodes, and those below them whose patterns may reach them.
  std::vector<NodeId> RootsNear(std::vector<NodeId> nodes) const {
    constexpr size_t kMaxUsers = 256;
    absl::flat_hash_set<NodeId> seen(nodes.begin(), nodes.end());
    const size_t limit = nodes.size() + kMaxUsers;
    size_t next = 0;
    for (int depth = 1; depth < reach_; ++depth) {
      for (const size_t end = nodes.size(); next < end; ++next) {
        for (const ValueId output : graph_.outputs(nodes[next])) {
          for (const NodeId user : graph_.users(output)) {
            if (nodes.size() >= limit) break;
            if (!graph_.IsExit(user) && seen.insert(user).second) nodes.push_back(user);
          }
        }
      }
    }
    return nodes;
  }

  // The graph is as it was before another transform's rewrite, which has this number.
  void LookBefore(const Rules& rules, const Replay::Step& step, size_t index) {
    const absl::flat_hash_set<NodeId> erased(step.erased.begin(), step.erased.end());
    for (const NodeId root : RootsNear(step.erased)) {
      TracedAttempt traced = Examine(rules, root, index);
      const auto lost =
          std::ranges::find_if(traced.matched, [&](NodeId n) { return erased.contains(n); });
      if (traced.fires() && Lowers(*step.phase) && step.matched[0] == root) {
        traced.progress = {AttemptProgress::kPrevented};
        ExplainUnusedLowering(traced, Cat("the way through `", step.transform->name,
                                          "` is cheaper, or is preferred at the same cost"));
      } else if (traced.fires() && lost != traced.matched.end()) {
        ExplainTaken(traced, step, *lost, index);
      } else if (traced.rule == nullptr || !erased.contains(root) ||
                 collector_.Has(traced.lineage)) {
        continue;
      } else if (index < replay_.window(traced.rule).first) {
        ExplainRemoved(traced, step);
      } else {
        traced.notes.push_back({Cat("later, `", step.transform->name, "` removed the node")});
      }
      collector_.AddMiss(std::move(traced));
    }
  }

  void ExplainTaken(TracedAttempt& match, const Replay::Step& step, NodeId lost,
                    size_t index) const {
    const Transform& other = *step.transform;
    const bool in_phase = std::ranges::count(step.phase->rules, match.rule) > 0;
    match.reason = Reason::kTakenFirst;
    match.progress = {AttemptProgress::kPrevented};
    match.span = SpanOfCall(*match.rule->As<Rule>()->pattern);
    match.gist = other.name;
    match.message =
        Cat("it would have fired, but `", other.name, "` took ", graph_.Describe(lost), " first");
    if (graph_.node(lost).num_outputs > 0) match.at_fault = {graph_.output(lost, 0)};
    const bool same_root = other.Is<Rule>() && step.matched[0] == match.root.node;
    match.notes = {{index < replay_.window(match.rule).first ? "that runs in an earlier phase"
                    : !in_phase                              ? "that runs between this rule's turns"
                    : same_root ? "at one node, rules are tried by priority, and then in file order"
                                : "between nodes, only phases give an order",
                    other.span}};
    match.hint = Cat(in_phase && same_root ? Cat("give this rule the option `(priority: ",
                                                 int64_t{other.As<Rule>()->priority} + 1, ")`")
                                           : "run this rule in a phase before it",
                     ", or --disable ", other.name);
  }

  static void ExplainRemoved(TracedAttempt& miss, const Replay::Step& step) {
    if (miss.progress.stage == AttemptProgress::kOtherRoot) return;
    miss.reason = Reason::kTakenFirst;
    miss.progress = {AttemptProgress::kRemoved};
    miss.gist = Cat("removed by ", step.transform->name);
    miss.notes = {{Cat("it would not have fired before that either: ", miss.message)}};
    miss.message =
        Cat('`', step.transform->name, "` removed the node before the rule's first phase");
    miss.hint.clear();
  }

  Graph& graph_;
  const WhySettings& options_;
  NodeId at_;
  Rules rules_;
  int reach_ = 0;
  Examiner examiner_;
  std::optional<LoweringProbe> probe_;  // It is made when first needed.
  MissCollector collector_;
  Replay replay_;
};

}  // namespace
}  // namespace explain

absl::StatusOr<WhyReport> Why(Graph& graph, const Transform& subject, const WhySettings& options) {
  explain::Transforms transforms = WithMembers(subject);
  std::erase_if(transforms,
                [](const Transform* one) { return one->Is<Group>() || one->Is<Pipeline>(); });
  const auto runs = [&](const Transform* transform) {
    return explain::Runs(*options.plan, transform);
  };
  WhyReport explanation = {&subject,
                           options.plan != nullptr && std::ranges::any_of(transforms, runs)};
  if (explanation.ran) {
    std::erase_if(transforms, std::not_fn(runs));
  } else if (options.plan != nullptr && !options.plan->phases.empty()) {
    explanation.remarks.push_back(
        Cat("it is not among the rules that run, so it was tried on the model as read; "
            "--enable ",
            subject.name, " runs it"));
  }
  if (subject.Is<Pass>())
    explanation.remarks.emplace_back(
        "it is a pass, which has no pattern whose misses could be shown");
  const Transaction naming(graph);
  NameTheNameless(graph);
  GRAFT_TRY(explain::RuleExplainer(graph, transforms, options).Run(explanation));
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
