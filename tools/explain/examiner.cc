// A rule is first searched exactly as a run would. If that ends in a pattern, the first mismatch
// of each operand order says little: with Add(Relu(x), Conv(..)) on Add(Conv, Tanh), it is the Tanh
// that is wrong, not the Conv. So the pattern is searched again, overlooking a few mismatches, and
// the way that fits best is the one reported. A wrong operator hides all of the pattern beneath it,
// so where the aligner finds more there, the pattern as the aligner changed it is searched too.
#include "tools/explain/examiner.h"

#include "engine/run/session.h"
#include "tools/describe/describe.h"
#include "tools/describe/patterns.h"
#include "tools/explain/missing_assumptions.h"

namespace graft::explain {
namespace {

// Each mismatch that is overlooked widens the search.
constexpr size_t kMaxOverlooked = 12;
constexpr int kMaxWrongOperators = 2;
constexpr size_t kMaxFaultsShown = 3;

int StageOfClause(size_t clause) { return 2 * static_cast<int>(clause) + 2; }

// How unlike the pattern the graph is there, against kNodeFit for a node.
int Distance(const Graph& graph, const Mismatch& mismatch) {
  GRAFT_ASSERT(mismatch.is_in_pattern());
  switch (mismatch.kind) {
    case Mismatch::Kind::kOperator:
      return CostOfCut(*mismatch.pattern);
    case Mismatch::Kind::kNoOperandFits:
    case Mismatch::Kind::kAllOutputs:
      return kNodeFit;
    case Mismatch::Kind::kLiteral:
    case Mismatch::Kind::kNotConstant:
      return graph.constant(mismatch.value) != nullptr        ? 1
             : graph.input_default(mismatch.value) != nullptr ? 2
                                                              : 3;
    case Mismatch::Kind::kAbsent:
    case Mismatch::Kind::kDiffers:
      return 3;
    default:
      return 1;
  }
}

// The slot of the name that did not agree, or -1.
int SlotAtFault(const Graph& graph, const Mismatch& mismatch) {
  if (mismatch.kind == Mismatch::Kind::kDiffers) return mismatch.index;
  if (mismatch.kind != Mismatch::Kind::kArgument) return -1;
  const OpPattern& form =
      *mismatch.pattern->Get<NodePattern>().Find(graph.op(graph.value(mismatch.value).producer));
  return SlotOf(*form.NamedFor(mismatch.index));
}

Diagnosis Plain(Reason reason, Span span, std::string_view message) {
  Diagnosis diagnosis;
  diagnosis.reason = reason;
  diagnosis.span = span;
  diagnosis.message = message;
  return diagnosis;
}

}  // namespace

Examiner::Examiner(Graph& graph, const RewriteOptions& options)
    : graph_(graph),
      options_(options),
      facts_(graph, options.assumed),
      builder_(facts_),
      binder_(facts_, frame_, &builder_),
      replacer_(facts_, builder_),
      tracer_(facts_),
      aligner_(graph),
      work_(graph, facts_.budget()) {
  binder_.set_probe(this);
  replacer_.set_probe(this);
}

Examiner::~Examiner() = default;

Attempt Examiner::Examine(std::span<const Rule* const> rules, NodeId root, ExamineOptions options) {
  best_.reset();
  asked_ = options;
  for (const Rule* rule : rules) {
    if (!best_ || !best_->fires()) Try(*rule, root);
  }
  return TakeBest(root);
}

Attempt Examiner::ExamineAsOtherRoot(const Rule& rule, NodeId root) {
  std::optional<Alignment> alignment = aligner_.Align(*rule.pattern, root, /*other_root=*/true);
  if (!alignment || alignment->is_cut) return {};
  best_.reset();
  asked_ = {};
  rule_ = &rule;
  version_ = VersionFor(rule, root);
  pattern_stage_ = AttemptProgress::kPattern;
  Fit(rule, root, std::move(alignment));
  return TakeBest(root);
}

Attempt Examiner::TakeBest(NodeId root) {
  if (!best_) return {};
  best_->root = PlaceOf(graph_, root);
  if (best_->matched.empty()) best_->matched = {root};
  SuggestAssumptions(*best_, root);
  return *std::move(best_);
}

bool Examiner::Fires(const Rule& rule, NodeId root) {
  version_ = VersionFor(rule, root);
  binder_.set_probe(nullptr);
  replacer_.set_probe(nullptr);
  bool fires = false;
  Search(rule, root, [&] {
    return fires = rule.replacements.empty() ||
                   replacer_.Replace(rule, binder_.matched(), frame_, version_);
  });
  binder_.set_probe(this);
  replacer_.set_probe(this);
  return fires;
}

void Examiner::SuggestAssumptions(Attempt& attempt, NodeId root) {
  // No promise about sizes changes a graph's operators, uses or constants.
  constexpr Reason kAboutSizes[] = {Reason::kUnknown, Reason::kFalse,       Reason::kBroadcast,
                                    Reason::kRefused, Reason::kUnmentioned, Reason::kParameter};
  if (attempt.fires() || std::ranges::count(kAboutSizes, attempt.reason) == 0) return;
  if (missing_ == nullptr) missing_ = std::make_unique<MissingAssumptions>(graph_, options_);
  const std::vector<std::string> facts =
      missing_->For(*attempt.rule->As<Rule>(), root, attempt.comparisons);
  if (facts.empty()) return;
  const auto flag = [](const std::string& fact) { return Cat("--assume ", ShellWord(fact)); };
  attempt.hint = Cat("it fires with ", Join(facts, " ", flag), ", if you can promise that");
}

int Examiner::VersionFor(const Rule& rule, NodeId root) const {
  return graph_.VersionOf(rule.target != nullptr ? *rule.target : graph_.dialect(),
                          graph_.node(root).region);
}

void Examiner::Try(const Rule& rule, NodeId root) {
  rule_ = &rule;
  version_ = VersionFor(rule, root);
  pattern_stage_.reset();
  fitting_ = false;
  Search(rule, root, [this] { return Accept(); });
  if (facts_.budget().exhausted()) {
    return Offer({AttemptProgress::kReplacement, 2}, [&](const AttemptState&) {
      return Plain(Reason::kRefused, rule.span, Cat("the rewrite is refused: ", kOverBudget));
    });
  }
  if (!pattern_stage_ || (best_ && best_->progress.stage > *pattern_stage_)) return;
  if (pattern_stage_ == AttemptProgress::kPattern && asked_.with_edits) {
    if (auto alignment = aligner_.Align(*rule.pattern, root, /*other_root=*/false))
      Fit(rule, root, std::move(alignment));
  }
  Fit(rule, root, std::nullopt);
}

void Examiner::Fit(const Rule& rule, NodeId root, std::optional<Alignment> alignment) {
  // Nothing may follow a pattern whose names may be unbound.
  Rule cut;
  cut.as_written = rule.as_written;
  cut.frame_size = rule.frame_size;
  cut.pattern = alignment ? alignment->pattern : rule.pattern;
  cut.clauses.assign(rule.clauses.begin(), rule.clauses.begin() + *pattern_stage_ / 2);
  alignment_ = std::move(alignment);
  cut.clauses_before_use_check = SIZE_MAX;
  fitting_ = true;
  Search(cut, root, [this] { return OfferFaults(), false; });
}

void Examiner::Search(const Rule& rule, NodeId root, absl::FunctionRef<bool()> accept) {
  const Transaction changes(graph_);
  start_ = changes.start();
  work_.Begin();
  builder_.Start(graph_.node(root).region, graph_.node(root).level);
  replacer_.Start();
  overlooked_.clear();
  binder_.Search(rule, root, version_, accept);
  work_.End();
}

bool Examiner::Accept() {
  const Rule& rule = *rule_;
  for (const Matched& match : binder_.matched()) {
    if (options_.gate == nullptr || options_.gate->Allows(match.node)) continue;
    Offer({AttemptProgress::kPrevented}, [&](const AttemptState&) {
      return Plain(
          Reason::kSkipped, SpanOfCall(*rule.pattern),
          Cat("the pattern matches, but --skip-node spares ", graph_.Describe(match.node)));
    });
    return false;
  }
  declined_ = false;
  // A pattern that is only searched for has no replacement.
  if (rule.replacements.empty() || replacer_.Replace(rule, binder_.matched(), frame_, version_)) {
    Offer({AttemptProgress::kFires}, [](const AttemptState&) { return Diagnosis(); });
    return true;
  }
  if (declined_) return false;
  Offer({AttemptProgress::kReplacement, 1}, [&](const AttemptState&) {
    return Plain(Reason::kRefused, rule.replacements[0].expr->span,
                 Cat("the rewrite is refused: ", replacer_.refusal().message()));
  });
  return false;
}

int Examiner::StageOf(const Mismatch& mismatch) const {
  const Rule& rule = *rule_;
  switch (mismatch.kind) {
    case Mismatch::Kind::kNoFurtherRoot:
    case Mismatch::Kind::kClause:
      return StageOfClause(mismatch.index);
    case Mismatch::Kind::kStrayUse:
    case Mismatch::Kind::kQuantized:
      return StageOfClause(rule.clauses_before_use_check) - 1;
    default:
      if (!mismatch.is_in_pattern()) return AttemptProgress::kReplacement;
  }
  int stage = AttemptProgress::kPattern;
  for (size_t i = 0; i < rule.clauses_before_use_check; ++i) {
    const auto* also = rule.clauses[i].As<AlsoClause>();
    if (also == nullptr) continue;
    ForEachPart(*also->pattern, [&](const Pattern& part) {
      if (&part == mismatch.pattern) stage = StageOfClause(i);
    });
  }
  return stage;
}

bool Examiner::Missed(const Mismatch& mismatch) {
  // Its node need not mean anything, but within a group the binder also tries it on other nodes.
  if (mismatch.is_in_pattern() && IsStandIn(*mismatch.pattern))
    return mismatch.kind == Mismatch::Kind::kRequirement;
  const int stage = StageOf(mismatch);
  if (!mismatch.is_in_pattern()) {
    declined_ = true;
    const int fit = mismatch.kind == Mismatch::Kind::kNoChange ? -1
                    : mismatch.kind == Mismatch::Kind::kClause
                        ? static_cast<int>(binder_.matched().size())
                        : 0;
    if (!fitting_)
      Offer({stage, fit}, [&](const AttemptState& s) { return ExplainMatch(s, mismatch); });
    return false;
  }
  if (mismatch.kind == Mismatch::Kind::kOperator && mismatch.value && !mismatch.use) {
    const auto explain = [&](const AttemptState& s) { return ExplainPattern(s, {mismatch}); };
    // An undeclared node of the right name is as near a miss as a root with one fault.
    const NodeId node = graph_.value(mismatch.value).producer;
    if (node && IsUndeclaredNamesake(*mismatch.pattern, graph_.op(node))) {
      Offer({stage, kNodeFit - 1}, explain);
      return false;
    }
    // A further root of another operator is only on the way to the right one.
    const Mismatch none = {.kind = Mismatch::Kind::kNoFurtherRoot, .index = stage / 2 - 1};
    if (stage > AttemptProgress::kPattern) return Missed(none);
    if (asked_.any_root) Offer({}, explain);
    return false;
  }
  if (!fitting_) pattern_stage_ = std::max(stage, pattern_stage_.value_or(stage));
  if (!fitting_ || stage != pattern_stage_) return false;

  const int slot = SlotAtFault(graph_, mismatch);
  overlooked_.push_back(
      {{mismatch, slot >= 0 ? frame_[slot] : std::nullopt}, binder_.open_choices()});
  const auto is_far = [this](const Overlooked& one) {
    return Distance(graph_, one.fault.mismatch) == kNodeFit;
  };
  if (overlooked_.size() <= kMaxOverlooked &&
      std::ranges::count_if(overlooked_, is_far) <= kMaxWrongOperators)
    return true;
  OfferFaults();
  overlooked_.pop_back();
  return false;
}

void Examiner::Backtracked(size_t open_choices) {
  while (!overlooked_.empty() && overlooked_.back().open_choices > open_choices)
    overlooked_.pop_back();
}

void Examiner::OfferFaults() {
  const auto edits =
      alignment_ ? std::span<const Edit* const>(alignment_->edits) : std::span<const Edit* const>();
  if (overlooked_.empty() && edits.empty()) return;
  // Beneath another root, a part of the pattern is no news unless it is whole.
  if (!edits.empty() && !edits[0]->use && !overlooked_.empty()) return;
  int fit = 0;
  for (const Matched& match : binder_.matched())
    fit += match.is_root() ? kNodeFit : aligner_.FitOf(match.node);
  for (const Edit* edit : edits) {
    // The binder may have stopped short of the edit, or gone another way within a group.
    if (std::ranges::count(binder_.matched(), edit->value, &Matched::value) == 0) return;
    fit -= edit->Cost(graph_);
    // Another root is a longer shot than any one edit beneath the right root.
    for (const NodeId node : edit->StandIns(graph_))
      fit -= edit->use ? aligner_.FitOf(node) : 2 * kNodeFit;
  }
  for (const Overlooked& one : overlooked_) fit -= Distance(graph_, one.fault.mismatch);
  // An `also` that has found a node to look at is nearer than one that has not.
  if (pattern_stage_ > AttemptProgress::kPattern) fit = std::max(fit, 1);
  Offer({*pattern_stage_, fit}, [&](const AttemptState& state) {
    const auto explain = [&](size_t i) {
      return i < edits.size() ? ExplainEdit(state, *edits[i])
                              : ExplainPattern(state, overlooked_[i - edits.size()].fault);
    };
    Diagnosis first = explain(0);
    const size_t faults = edits.size() + overlooked_.size();
    for (size_t i = 1; i < std::min(faults, kMaxFaultsShown); ++i)
      first.notes.push_back({Cat("besides, ", explain(i).message)});
    if (faults > kMaxFaultsShown)
      first.notes.push_back(
          {Cat("and the pattern differs in ", Plural(faults - kMaxFaultsShown, "more place"))});
    if (faults == 1 && !edits.empty() && !alignment_->is_cut) {
      first.notes.push_back({"all the rest of the pattern is there"});
      first.gist += ", all else there";
    }
    for (const Edit* edit : edits)
      std::ranges::copy(edit->StandIns(graph_), std::back_inserter(first.stand_ins));
    return first;
  });
}

void Examiner::Offer(AttemptProgress progress,
                     absl::FunctionRef<Diagnosis(const AttemptState&)> explain) {
  if (best_ && best_->progress >= progress) return;
  // Explaining must not change how the search goes on.
  const Budget budget = facts_.budget();
  const Graph::Mark mark = graph_.Here();
  facts_.budget().Renew();
  best_ = {explain({*rule_, facts_, builder_, tracer_, frame_, binder_.matched(), version_}),
           progress};
  graph_.RollBack(mark);
  facts_.budget() = budget;

  best_->rule = rule_;
  std::erase_if(best_->at_fault, [this](ValueId value) { return value.index >= start_.values; });
  absl::flat_hash_set<NodeId> seen;
  for (const Matched& match : binder_.matched()) {
    if (seen.insert(match.node).second) best_->matched.push_back(match.node);
  }
}

}  // namespace graft::explain
