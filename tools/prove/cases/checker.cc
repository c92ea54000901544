#include "tools/prove/cases/checker.h"

#include "tools/verify/sample_evaluator.h"

namespace graft::prove {
namespace {

using verify::Sample;
using Kind = Datum::Kind;

constexpr int kMaxPaths = 256;
constexpr int64_t kSolverEffortPerCase = 200'000;
constexpr int64_t kStepsPerCase = 3'000'000;

// The rule does not fire on this path.
absl::Status Declined() { return absl::CancelledError(); }

// Returns the graph's value for each of the sample's, in the order in which ToGraph adds them.
std::vector<ValueId> LeavesOf(const Form& form) {
  std::vector<ValueId> ids(form.sample.values.size());
  uint32_t next = 0;
  for (int i = 0; i < std::ssize(ids); ++i) {
    if (form.IsLeaf(i)) ids[i] = ValueId(next++);
  }
  return ids;
}

bool IsWellTyped(Facts& facts) {
  for (const NodeId node : facts.graph().Nodes()) {
    const NodeInstance instance(facts.graph(), node);
    const OpDef& op = *instance.op;
    if (!op.dialect->Declares(op, instance.version) ||
        !CheckArity(op, instance.version, instance.operands, instance.params, instance.num_outputs)
             .ok() ||
        !CheckAttributes(facts.graph(), op, instance.version, instance.operands).ok() ||
        !facts.CheckTypes(node).ok())
      return false;
    const Datum count =
        op.output_count != nullptr ? facts.Declared(instance, *op.output_count) : Datum();
    if (count.Is(Kind::kInt) && count.as_int() != instance.num_outputs) return false;
    for (const ValueId output : facts.graph().outputs(node)) {
      const Type& type = facts.TypeOf(output);
      const std::optional<Shape> shape = type.has_rank() ? Numbers(*type.shape) : std::nullopt;
      if (shape && ElementCount(*shape).value_or(INT64_MAX) > kMaxElements) return false;
    }
  }
  return true;
}

// Returns whether the ordinary evaluator can run the form, on numbers that no kernel minds.
bool CanBeEvaluated(const Form& form) {
  Sample sample = form.sample;
  for (int i = 0; i < std::ssize(sample.values); ++i) {
    Tensor& tensor = sample.values[i].tensor;
    if (form.is_free[i]) tensor = Filled(tensor.dtype(), tensor.shape(), 1);
  }
  verify::SampleEvaluator evaluator(std::move(sample));
  return evaluator.ComputeAll().ok() &&
         std::ranges::all_of(evaluator.sample().values, [](const Sample::Value& v) {
           return v.tensor.size() <= kMaxElements;
         });
}

// Returns whether both read the same elements, and one of each leaf. An axis of size two then shows
// where an axis of any size goes.
bool ReadsAlike(Terms& terms, const Element& a, const Element& b) {
  const std::vector<Term>& unknowns = terms.UnknownsIn(a.value);
  std::set<int64_t> leaves;
  for (const Term unknown : unknowns) {
    const int64_t leaf = terms[unknown].detail / kMaxElements;
    if (leaf > 0 && !leaves.insert(leaf).second) return false;
  }
  return !leaves.empty() && unknowns == terms.UnknownsIn(b.value);
}

// Returns a likely reason for which `equality` does not follow, going by its atoms.
std::string Suspicion(const Terms& terms, Term equality) {
  std::set<Terms::Kind> kinds;
  std::set<Term> seen;
  for (std::vector<Term> rest = {equality}; !rest.empty();) {
    const Term term = rest.back();
    rest.pop_back();
    if (!seen.insert(term).second) continue;
    kinds.insert(terms[term].kind);
    std::ranges::copy(terms.PartsOf(term), std::back_inserter(rest));
  }
  return kinds.contains(Terms::Kind::kRounded)    ? ", as a Cast rounds"
         : kinds.contains(Terms::Kind::kWrapped)  ? ", as integers may wrap round"
         : kinds.contains(Terms::Kind::kFunction) ? ", as a function in them is not known"
                                                  : "";
}

// Returns the type of the result, if it is a float, and that of the form's unknown numbers too.
DType WorkingType(const Form& form, DType result) {
  DTypeSet types = 0;
  for (int i = 0; i < std::ssize(form.sample.values); ++i) {
    if (form.is_free[i]) types |= DTypeBit(form.sample.values[i].tensor.dtype());
  }
  return IsFloat(result) && (types & ~DTypeBit(DType::kBool)) == DTypeBit(result) ? result
                                                                                  : DType::kUnknown;
}

}  // namespace

struct Checker::Attempt {
  Scene& scene;
  const Frame& bindings;
  const Binder& binder;
  int version;
  Finding& finding;
  int64_t solver_limit;

  // Returns a matched value as the rule sees it. The engine puts back the activation that it hides.
  ValueId Seen(NodeId node, uint32_t output) const {
    const auto found = std::ranges::find(binder.matched(), node, &Matched::node);
    return scene.graph().output(found->bare ? found->bare : node, output);
  }
};

Checker::Checker(const Rule& rule, const Literals& literals)
    : rule_(rule),
      literals_(literals),
      patterns_(rule),
      // A `~` stands for any number that is so near.
      terms_(literals.has_approximate ? 2e-5L : 1e-13L),
      context_(terms_),
      solver_(terms_) {
  patterns_.clauses.erase(patterns_.clauses.begin() + rule.clauses_before_use_check,
                          patterns_.clauses.end());
  std::erase_if(patterns_.clauses, [](const Clause& clause) { return clause.Is<WhereClause>(); });
  patterns_.clauses_before_use_check = patterns_.clauses.size();
}

int64_t Checker::effort() const {
  return effort_ + terms_.steps_taken() / 50 + context_.effort + solver_.effort();
}

int Checker::CountMatches(const Form& form) {
  Graph graph = verify::ToGraph(form.sample);
  Facts facts(graph);
  Builder builder(facts);
  Frame frame;
  const Transaction search(graph);
  builder.Start(Graph::kMain, form.root);
  int count = 0;
  effort_ += std::ssize(form.sample.nodes);
  Binder(facts, frame, &builder)
      .Search(patterns_, NodeId(form.root), graph.VersionOf(graph.dialect(), Graph::kMain),
              [&] { return ++count == kMaxPaths; });
  return count;
}

absl::Status Checker::SetLeaves(const Form& form, Scene& scene) {
  for (const double literal : literals_.matched) {
    for (const DType dtype : {DType::kF16, DType::kBF16, DType::kF32})
      context_.AddExact(literal, dtype);
  }
  for (const Sample::Node& node : form.sample.nodes) {
    for (const Datum& param : node.params) {
      if (!form.IsTag(param)) continue;
      const Term unknown = terms_.Unknown(NameOfParameter(param.as_double()), DType::kF32);
      context_.AddTag(param.as_double(), false, Share({DType::kF32, {}, {{&terms_, unknown}}}));
    }
  }
  const std::vector<ValueId> ids = LeavesOf(form);
  for (int i = 0; i < std::ssize(ids); ++i) {
    const Tensor& tensor = form.sample.values[i].tensor;
    if (!ids[i]) continue;
    if (!form.is_free[i]) {
      GRAFT_ASSIGN(Array array, context_.Constants(tensor));
      scene.Set(ids[i], Share(std::move(array)));
      continue;
    }
    Array array = {tensor.dtype(), tensor.shape()};
    for (int64_t k = 0; k < tensor.size(); ++k)
      array.elements.push_back({&terms_, terms_.Unknown(NameOfElement(i, k), array.dtype)});
    const ArrayRef shared = Share(std::move(array));
    scene.Set(ids[i], shared);
    if (scene.graph().constant(ids[i]) != nullptr && tensor.size() > 0 &&
        tensor.dtype() != DType::kBool)
      context_.AddTag(tensor.GetDouble(0), !IsFloat(tensor.dtype()),
                      tensor.size() == 1 ? shared : nullptr);
  }
  return absl::OkStatus();
}

Finding Checker::Check(const Form& form, const Stance& stance) {
  effort_ += std::ssize(form.sample.nodes);
  Graph graph = verify::ToGraph(form.sample);
  Scene scene(context_, graph, Builder::kStorable);
  if (!IsWellTyped(scene.facts())) return {Finding::kNoGraph};
  terms_.Restart(kStepsPerCase);
  context_.Reset();
  context_.stance = stance;
  const NodeId root(form.root);
  // The input's declaration may hide the type, but never the element type.
  context_.working_type = WorkingType(form, scene.facts().TypeOf(graph.output(root, 0)).dtype);

  Finding finding;
  Frame bindings;
  Binder binder(scene.facts(), bindings, &scene.builder());
  const int version =
      graph.VersionOf(rule_.target != nullptr ? *rule_.target : graph.dialect(), Graph::kMain);
  Attempt attempt = {scene,   bindings, binder,
                     version, finding,  solver_.effort() + kSolverEffortPerCase};
  const ValueId first_new(graph.value_limit());
  const Transaction search(graph);
  scene.builder().Start(Graph::kMain, form.root);
  std::optional<absl::Status> leaves;
  int paths = 0;
  binder.Search(patterns_, root, version, [&] {
    if (!leaves) leaves = SetLeaves(form, scene);
    Path path(terms_);
    for (bool has_more = leaves->ok(); has_more; has_more = path.Advance()) {
      const Transaction rewrite(graph);
      FollowPath(attempt, path);
      scene.Forget(first_new);
      if (finding.kind == Finding::kFailed) return true;
      if (++paths == kMaxPaths) leaves = Unsupported("it branches in too many ways");
      if (!leaves->ok()) break;
    }
    if (!leaves->ok()) finding = {Finding::kFailed, std::string(leaves->message())};
    return !leaves->ok();
  });
  if (finding.kind == Finding::kFailed && !CanBeEvaluated(form)) return {Finding::kNoGraph};
  const std::vector<ValueId> ids = LeavesOf(form);
  for (const ValueId input : finding.curiosity.about_constness)
    finding.wanted_constants.push_back(std::ranges::find(ids, input) - ids.begin());
  return finding;
}

void Checker::FollowPath(Attempt& attempt, Path& path) {
  Scene& scene = attempt.scene;
  Finding& finding = attempt.finding;
  effort_ += 2;
  Expressions expressions(scene, path, attempt.version, finding.curiosity);
  Frame frame = attempt.bindings;
  for (std::optional<Datum>& slot : frame) {
    if (slot) slot = expressions.Untagged(*slot);
  }
  std::map<ValueId, ValueId> swaps;
  absl::Status status = Replace(attempt, expressions, frame, swaps);

  // Inner nodes have no other users, so only the roots' results can be seen to change.
  for (const Matched& match : attempt.binder.matched()) {
    if (!match.is_root()) continue;
    std::vector<ValueId> results;
    for (uint32_t i = 0; i < scene.graph().node(match.node).num_outputs; ++i)
      results.push_back(attempt.Seen(match.node, i));
    if (std::ranges::any_of(results, [&](ValueId v) { return swaps.contains(v); }))
      std::erase_if(results, [&](ValueId v) { return !swaps.contains(v); });
    for (size_t i = 0; status.ok() && i < results.size(); ++i) {
      status = [&]() -> absl::Status {
        GRAFT_ASSIGN(const ArrayRef before, scene.ArrayOf(results[i]));
        const absl::StatusOr<ArrayRef> after = scene.ArrayAfter(results[i], swaps);
        if (absl::IsOutOfRange(after.status())) {
          finding.skips_empty_tensors = true;
          return Declined();
        }
        GRAFT_TRY(after.status());
        return Compare(attempt, path, *before, **after);
      }();
    }
  }
  if (!terms_.failure().empty()) status = Unsupported(terms_.failure());
  if (status.ok() && context_.stance.any_size && context_.has_mixed_places)
    status = Unsupported("it has an operator that is not elementwise");
  if (absl::IsResourceExhausted(status)) finding.kind = Finding::kNoGraph;
  if (absl::IsResourceExhausted(status) || absl::IsCancelled(status) || absl::IsAborted(status))
    return;
  if (status.ok()) {
    finding.kind = Finding::kProved;
    return;
  }
  // What cannot happen needs no proof. But a condition on all elements holds of an empty tensor.
  if (terms_.failure().empty() && finding.suspects.empty() && !context_.stance.any_size &&
      solver_.Follows(path.given(), Terms::kFalse).value_or(false))
    return;
  finding.kind = Finding::kFailed;
  finding.is_overwhelmed = !terms_.failure().empty() || solver_.effort() > attempt.solver_limit;
  finding.reason = std::string(status.message());
  if (terms_.failure().empty()) finding.suspects.push_back(path.given());
}

absl::Status Checker::Replace(Attempt& attempt, Expressions& expressions, Frame& frame,
                              std::map<ValueId, ValueId>& swaps) {
  Scene& scene = attempt.scene;
  for (const Clause& clause : rule_.clauses) {
    if (const auto* where = clause.As<WhereClause>()) {
      if (!expressions.Require(*where->condition, frame)) return Declined();
    } else if (const auto* let = clause.As<LetClause>()) {
      const Datum value = expressions.Evaluate(*let->value, frame);
      if (value.is_unknown() || !expressions.Bind(let->target, value, frame)) return Declined();
    }
  }
  for (const Replacement& replacement : rule_.replacements) {
    const std::vector<Matched>& matched = attempt.binder.matched();
    const NodeId named = replacement.slot < 0 ? matched[0].node : frame[replacement.slot]->node();
    const auto target = std::ranges::find_if(
        matched, [named](const Matched& m) { return m.node == named || m.bare == named; });
    if (target == matched.end()) return Declined();
    const int outputs = scene.graph().node(target->node).num_outputs;
    const int own = replacement.slot < 0 ? scene.graph().output_index(target->value)
                                         : std::max(replacement.output, 0);
    if (own >= outputs) return Declined();
    const auto type_of = [&](int i) { return scene.facts().TypeOf(attempt.Seen(target->node, i)); };
    const Datum result = expressions.Evaluate(*replacement.expr, frame, type_of(own).dtype);
    if (result.is_unknown()) return Declined();
    const std::vector<Datum> results = expressions.Results(result);
    const bool is_all =
        result.Is(Kind::kList) && !results[0].Is(Kind::kList) && replacement.output < 0;
    if (!is_all && results.size() > 1) return Declined();
    for (int i = 0; i < std::min<int>(results.size(), outputs); ++i) {
      if (is_all && results[i].is_none()) continue;
      const Type type = type_of(is_all ? i : own);
      const absl::StatusOr<ValueId> after = expressions.Materialize(results[i], type.dtype);
      if (!after.ok()) return absl::IsUnknown(after.status()) ? after.status() : Declined();
      const Type& new_type = scene.facts().TypeOf(*after);
      if (ProvablyDiffer(type, new_type)) {
        // With less known of the shapes, or with other sizes, the engine might let this through.
        attempt.finding.curiosity.about_sizes = true;
        if (!context_.stance.any_size || type.dtype != new_type.dtype) return Declined();
      }
      const ValueId before = attempt.Seen(target->node, is_all ? i : own);
      if (before != *after) swaps[before] = *after;
    }
  }
  return swaps.empty() ? Declined() : absl::OkStatus();
}

absl::Status Checker::Compare(Attempt& attempt, const Path& path, const Array& before,
                              const Array& after) {
  if (before.dtype != after.dtype || before.shape != after.shape) {
    return Invalid("the result would be ", DTypeName(after.dtype), '[', Join(after.shape),
                   "] instead of ", DTypeName(before.dtype), '[', Join(before.shape), ']');
  }
  Terms::Substitution constants = terms_.ConstantsIn(path.given());
  const bool has_constants = !constants.empty();
  const auto narrowed = [&](const Element& e) {
    return Element{&terms_, terms_.Substituted(e.value, constants),
                   terms_.Substituted(e.defined, constants)};
  };
  for (int64_t i = 0; i < before.size(); ++i) {
    const bool narrows = has_constants && before.elements[i].value != after.elements[i].value;
    const Element was = narrows ? narrowed(before.elements[i]) : before.elements[i];
    const Element is = narrows ? narrowed(after.elements[i]) : after.elements[i];
    if (context_.stance.keeps_rank && !ReadsAlike(terms_, was, is))
      return Unsupported("its elements are read from several places");
    if (was.value == is.value && (is.defined == was.defined || is.defined == Terms::kTrue))
      continue;
    const Term given = terms_.And(path.given(), was.defined);
    const bool cancels = IsFloat(before.dtype) && !terms_[was.value].may_be_infinite &&
                         !terms_[is.value].may_be_infinite &&
                         terms_.ValueOf(terms_.WithoutDenominators((was - is).value)) == 0;
    const Term is_same = cancels ? Terms::kTrue : Equal(was, is).value;
    if (!terms_.failure().empty()) break;
    if (solver_.effort() > attempt.solver_limit) return Unsupported("it needs too much of Z3");
    GRAFT_ASSIGN(const bool keeps_value, solver_.Follows(terms_.And(given, is.defined), is_same));
    GRAFT_ASSIGN(const bool stays_defined, solver_.Follows(given, is.defined));
    if (keeps_value && stays_defined) continue;
    std::vector<Term>& suspects = attempt.finding.suspects;
    if (!keeps_value && !terms_[was.value].may_be_infinite && !terms_[is.value].may_be_infinite) {
      // A difference that no rounding explains is the best to show.
      const Element gap = Abs(AsNumber(was) - AsNumber(is));
      suspects.push_back(terms_.And(given, (Abs(AsNumber(was)) / 8 + 0.25L < gap).value));
    }
    suspects.push_back(terms_.And(given, terms_.Not(terms_.And(is.defined, is_same))));
    return keeps_value
               ? Invalid(
                     "the replacement may divide by zero, or take a root or a logarithm "
                     "that does not exist, where the original does not")
               : Invalid("the two sides were not shown to be equal", Suspicion(terms_, is_same));
  }
  return absl::OkStatus();
}

}  // namespace graft::prove
