#include "graft/query.h"

#include "api/bridge.h"
#include "api/host_observer.h"
#include "api/run.h"
#include "api/sources.h"
#include "dsl/sema/marks.h"
#include "tools/draw/picture.h"
#include "tools/explain/picture.h"
#include "tools/explain/text.h"
#include "tools/query/match.h"

namespace graft_v1 {
namespace {

// Returns `work()`, during which the model is busy. `subject` is what the error of a hook is said
// to be in.
template <typename Work>
auto Inquire(Context& context, std::string_view subject, Work work) -> decltype(work()) {
  const Context::Run busy(context);
  try {
    return work();
  } catch (const graft::HookFailure& failure) {
    return absl::InternalError(Cat("in ", subject, ": ", failure.what()));
  }
}

Match Public(Context& context, const graft::QueryMatch& found) {
  Match match = {Bridge::PublicAll(&context, found.nodes)};
  for (const graft::QueryMatch::Variable& binding : found.bindings)
    match.bindings.push_back({binding.name, Bridge::Public(&context, binding.value), binding.text});
  return match;
}

Explanation::Place Public(const graft::Place& place) { return {place.op, place.name}; }

Explanation::Miss Public(const graft::MissGroup& group) {
  const graft::Miss& first = group.first;
  Explanation::Miss miss = {.rule = first.rule->name,
                            .reason = std::string(graft::ReasonName(first.reason)),
                            .source = SourceOf(first.span),
                            .message = first.message,
                            .hint = first.hint};
  for (const graft::Miss::Note& note : first.notes) {
    miss.notes.push_back({note.text});
    if (note.span.file != nullptr) miss.notes.back().source = SourceOf(note.span);
  }
  for (const graft::Place& root : group.roots) miss.roots.push_back(Public(root));
  return miss;
}

Explanation Public(const graft::WhyReport& found) {
  Explanation explanation = {.ran = found.ran, .notes = found.remarks};
  for (const graft::Firing& firing : found.fired)
    explanation.fired.push_back({firing.rule->name, Public(firing.root)});
  for (const graft::MissGroup& group : found.misses) explanation.misses.push_back(Public(group));
  return explanation;
}

}  // namespace

absl::StatusOr<std::vector<Match>> FindMatches(Model& model, std::string_view pattern,
                                               const MatchOptions& options, std::string* why_none) {
  GRAFT_TRY(Bridge::Idle(model).status());
  auto& rep = Bridge::Private(model);
  graft::Graph& graph = rep.model.graph;
  GRAFT_ASSIGN(const graft::Query query,
               graft::CompileQuery(*Bridge::Private(rep.rules).program, graph.dialect(), pattern,
                                   {options.source_name, options.shared}));
  const ApplyOptions asked = {.pipeline = "none",
                              .skip_nodes = options.skip_nodes,
                              .assumptions = options.assumptions,
                              .assume = options.assume,
                              .only_nodes = options.only_nodes};
  GRAFT_ASSIGN(const graft::RunSetup run, SetUpRun(model, asked));
  return Inquire(rep.context, "the pattern", [&]() -> absl::StatusOr<std::vector<Match>> {
    GRAFT_ASSIGN(const auto found, graft::FindMatches(graph, query, run.options));
    std::vector<Match> matches;
    for (const graft::QueryMatch& match : found) matches.push_back(Public(rep.context, match));
    if (matches.empty() && why_none != nullptr) {
      GRAFT_ASSIGN(const auto why, graft::Why(graph, *query.rule, {.rewrite = run.options}));
      *why_none = why.misses.empty() ? Cat("No match: ", graft::Join(why.remarks), ".\n")
                                     : Cat("No match.\n\n", MissText(why.misses[0], query.rule));
    }
    return matches;
  });
}

absl::StatusOr<std::string> DrawMatches(Model& model, const std::vector<Match>& matches,
                                        int64_t radius) {
  GRAFT_ASSIGN(auto* rep, Bridge::Idle(model));
  if (radius < 0) return Invalid("`radius` cannot be negative");
  graft::Picture picture = {
      .title = Cat(matches.size(), matches.size() == 1 ? " match" : " matches"), .radius = radius};
  for (const Match& match : matches) {
    for (const Node node : match.nodes) {
      if (Bridge::ContextOf(node) != &rep->context || node.removed())
        return Invalid("a node of a match is not in this model");
      picture.nodes.push_back({Bridge::Private(node), graft::Highlight::kMatched});
    }
  }
  return Inquire(rep->context, "the picture", [&]() -> absl::StatusOr<std::string> {
    return graft::DrawPicture(rep->model.graph, picture);
  });
}

absl::StatusOr<Explanation> Why(Model& model, std::string_view rule, const WhyOptions& options) {
  GRAFT_TRY(Bridge::Idle(model).status());
  auto& rep = Bridge::Private(model);
  graft::Graph& graph = rep.model.graph;
  if (options.at && (Bridge::ContextOf(options.at) != &rep.context || options.at.removed()))
    return Invalid("the node `at` is not in this model");
  if (options.limit < 0 || options.picture_radius.value_or(0) < 0)
    return Invalid("`limit` and `picture_radius` cannot be negative");
  GRAFT_ASSIGN(const graft::Transform* transform,
               graft::FindTransform(*Bridge::Private(rep.rules).program, graph.dialect(),
                                    std::string(rule)));
  GRAFT_ASSIGN(graft::RunSetup run, SetUpRun(model, options.run));
  const ApplyOptions cancelling = {.cancel = options.run.cancel};
  HostObserver canceller(rep.context, cancelling);
  if (cancelling.cancel != nullptr) run.options.observers.push_back(&canceller);
  const graft::WhySettings asked = {&run.plan, run.options, Bridge::Private(options.at)};
  return Inquire(rep.context, Cat('`', rule, '`'), [&]() -> absl::StatusOr<Explanation> {
    GRAFT_ASSIGN(graft::WhyReport found, graft::Why(graph, *transform, asked));
    for (graft::MissGroup& group : found.misses) {
      const std::string_view mark =
          graft::MarkAround(*Bridge::Private(rep.rules).program, group.first.span);
      if (!mark.empty())
        group.first.notes.push_back({Cat("this condition is there for ", mark, " alone")});
    }
    Explanation explanation = Public(found);
    explanation.text = ExplanationText(found, options.limit);
    if (options.picture_radius) {
      GRAFT_ASSIGN(explanation.picture,
                   DrawExplanation(graph, asked, found, *options.picture_radius));
    }
    return explanation;
  });
}

}  // namespace graft_v1
