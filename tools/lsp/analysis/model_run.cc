#include "tools/lsp/analysis/model_run.h"

#include <filesystem>

#include "driver/needs.h"
#include "dsl/sema/library.h"
#include "dsl/syntax/excerpt.h"
#include "engine/run/session.h"
#include "tools/describe/describe.h"
#include "tools/explain/replay.h"
#include "tools/explain/text.h"

namespace graft::lsp {
namespace {

void AddRules(const Plan& plan, absl::flat_hash_set<const Rule*>& rules) {
  for (const Plan::Phase& phase : plan.phases) {
    rules.insert(phase.rules.begin(), phase.rules.end());
    for (const Plan& unit : phase.units) AddRules(unit, rules);
  }
}

bool Holds(Span outer, Span inner) {
  return inner.file == outer.file && outer.begin <= inner.begin && inner.end <= outer.end;
}

const Syntax* ItemWith(const Program& program, Span span) {
  for (const Unit& unit : program.parsed->units) {
    for (const Syntax& item : unit.items()) {
      if (Holds(item.span, span)) return &item;
    }
  }
  return nullptr;
}

const Syntax* FindName(const Syntax& syntax, std::string_view name) {
  if (syntax.tag == Tag::kName && syntax.text() == name) return &syntax;
  for (const Syntax& child : syntax.children) {
    if (const Syntax* found = FindName(child, name)) return found;
  }
  return nullptr;
}

// Returns the part that failed if it is in the rule's file. Otherwise it returns where the rule
// names the definition that has that part, or else the rule's name.
Span PartToUnderline(const Program& program, const Rule& rule, Span failed) {
  if (failed.file == rule.span.file) return failed;
  const Syntax* definition = ItemWith(program, failed);
  const Syntax* use = definition != nullptr
                          ? FindName(*ItemWith(program, rule.span), (*definition)[0].text())
                          : nullptr;
  return use != nullptr ? use->span : rule.span;
}

std::string TypeText(Facts& facts, const Datum& datum) {
  constexpr size_t kShown = 4;
  const Graph& graph = facts.graph();
  if (datum.Is(Datum::Kind::kValue)) return facts.TypeOf(datum.value()).ToString();
  if (datum.Is(Datum::Kind::kTensor)) return datum.tensor().type().ToString();
  if (datum.Is(Datum::Kind::kNode) && graph.node(datum.node()).num_outputs > 0)
    return facts.TypeOf(graph.output(datum.node(), 0)).ToString();
  if (!datum.Is(Datum::Kind::kList) || datum.list().empty()) return "";
  std::vector<std::string> items;
  for (const Datum& item : std::span(datum.list()).first(std::min(kShown, datum.list().size())))
    items.push_back(TypeText(facts, item));
  if (items[0].empty()) return "";
  return Cat('[', Join(items), datum.list().size() > kShown ? ", …]" : "]");
}

}  // namespace

absl::StatusOr<std::unique_ptr<ModelRun>> ModelRun::Open(const Workspace& workspace,
                                                         const std::string& path) {
  const Settings& settings = workspace.settings;
  std::error_code ignored;
  if (std::filesystem::is_other(std::filesystem::status(settings.model, ignored)))
    return Invalid(settings.model, ": this is not a regular file");
  const RunRequest request = {.selection = {.has_own_files = true}, .assume = settings.assume};
  GRAFT_ASSIGN(LoadedDocument document,
               LoadDocument(workspace, path, DialectsNeeded(settings.model, request.selection)));
  GRAFT_ASSIGN(LoadedModel model, ReadModel(settings.model, document.program));
  const auto is_for_model = [&](const Rule* rule) {
    return rule->target == nullptr || rule->target == &model.graph.dialect();
  };
  RunSetup setup;
  if (std::ranges::any_of(RulesOf(document, path), is_for_model)) {
    GRAFT_ASSIGN(setup, OpenRun(*document.program, model.graph, request));
  }
  return std::make_unique<ModelRun>(std::move(document), path, std::move(model), std::move(setup));
}

ModelRun::ModelRun(LoadedDocument document, const std::string& path, LoadedModel model,
                   RunSetup setup)
    : document_(std::move(document)),
      path_(path),
      file_(*std::ranges::find(document_.program->files, path, &SourceFile::path)),
      lines_(file_.text),
      model_(std::move(model)),
      setup_(std::move(setup)),
      rules_(RulesOf(document_, path)) {
  std::erase_if(rules_, [&](const Rule* rule) {
    return rule->target != nullptr && rule->target != &model_.graph.dialect();
  });
}

const Rule* ModelRun::FindRule(std::string_view name) const {
  const auto found = std::ranges::find(rules_, name, &Rule::name);
  return found == rules_.end() ? nullptr : *found;
}

absl::StatusOr<WhyReport> ModelRun::Examine(const Rule& rule) {
  if (!run_fails_) {
    absl::StatusOr<WhyReport> report = Why(model_.graph, rule, {&setup_.plan, setup_.options});
    if (report.ok()) return report;
    run_fails_ = true;
  }
  return Why(model_.graph, rule, {.rewrite = setup_.options});
}

ModelRun::Summary ModelRun::Summarize() {
  Summary summary;
  absl::flat_hash_set<const Rule*> running;
  absl::flat_hash_map<const Transform*, RewriteReport::RuleCount> counts;
  {
    const Transaction undone(model_.graph);
    const absl::StatusOr<RewriteReport> report = Rewrite(model_.graph, setup_.plan, setup_.options);
    run_fails_ = !report.ok();
    if (run_fails_) {
      const Span line = {&file_, 0, 0};
      summary.problems = {{.range = lines_.RangeOf(0, line.LineText().size()),
                           .severity = Problem::kWarning,
                           .code = "run-fails",
                           .message = Cat("on the model, ", report.status().message())}};
    } else {
      AddRules(setup_.plan, running);
      for (const RewriteReport::RuleCount& count : report->rules) counts[count.rule] = count;
    }
  }

  for (const Rule* rule : RulesOf(document_, path_)) {
    if (rule->target != nullptr && rule->target != &model_.graph.dialect() &&
        FindRule(rule->name) == nullptr)
      summary.titles.emplace_back(rule->name, Cat("the model is ", model_.graph.dialect().name));
  }
  for (const Rule* rule : rules_) {
    std::string title;
    if (running.contains(rule)) {
      const RewriteReport::RuleCount& count = counts[rule];
      title =
          Cat("fires ", Plural(count.rewrites, "time"),
              count.refusals > 0 ? Cat(", is refused at ", Plural(count.refusals, "node")) : "");
    } else {
      const absl::StatusOr<WhyReport> alone = Why(model_.graph, *rule, {.rewrite = setup_.options});
      title = Cat("would fire ", Plural(alone.ok() ? alone->fired.size() : 0, "time"),
                  run_fails_ ? ", but the run fails" : ", but is not in the pipeline");
    }
    summary.titles.emplace_back(rule->name, std::move(title));
  }
  return summary;
}

Problem::Note ModelRun::NoteAt(Span span, std::string text) const {
  return {span.file->path,
          span.file == &file_ ? lines_.RangeOf(span.begin, span.end)
                              : Lines(span.file->text).RangeOf(span.begin, span.end),
          std::move(text)};
}

absl::StatusOr<std::optional<Problem>> ModelRun::NearestMiss(const Rule& rule) {
  GRAFT_ASSIGN(const WhyReport report, Examine(rule));
  const bool fires = !report.fired.empty();
  Problem problem = {.severity = fires ? Problem::kHint : Problem::kInformation};
  if (report.misses.empty()) {
    if (fires || report.remarks.empty()) return std::nullopt;
    problem.range = lines_.RangeOf(rule.span.begin, rule.span.end);
    problem.code = "operator";
    problem.message = Printable(report.remarks.back());
    return problem;
  }
  const auto& [miss, roots] = report.misses[0];
  if (fires && miss.reason == Reason::kOperator && miss.matched.size() <= 1) return std::nullopt;

  const Span span = PartToUnderline(*document_.program, rule, miss.span);
  problem.range = lines_.RangeOf(span.begin, span.end);
  problem.code = ReasonName(miss.reason);
  problem.message =
      Printable(Cat(Holds(rule.source, span) ? "" : Cat('`', rule.name, "` "), "missed at ",
                    miss.root.op.empty() ? "the graph as a whole" : miss.root.ToString(),
                    roots.size() > 1 ? Cat(" and ", Plural(roots.size() - 1, "more node")) : "",
                    ": ", miss.message));
  if (miss.span.file != nullptr && miss.span.file != &file_)
    problem.notes.push_back(NoteAt(miss.span, Printable(miss.message)));
  for (const Miss::Note& note : miss.notes) {
    Append(problem.message, note.is_detail ? "\n    " : "\nnote: ", Printable(note.text));
    if (note.span.file != nullptr && !Holds(rule.source, note.span))
      problem.notes.push_back(NoteAt(note.span, Printable(note.text)));
  }
  if (!miss.hint.empty()) Append(problem.message, "\nhint: ", Printable(miss.hint));
  return problem;
}

absl::StatusOr<std::string> ModelRun::Explanation(const Rule& rule) {
  GRAFT_ASSIGN(const WhyReport report, Examine(rule));
  return ExplanationText(report);
}

std::optional<std::string> ModelRun::DescribeAt(const Rule& rule, NodeId root,
                                                const RuleVariable& variable) {
  Graph& graph = model_.graph;
  Facts facts(graph, setup_.options.assumed);
  Frame frame;
  Builder builder(facts);
  Binder binder(facts, frame, &builder);
  const Transaction attempt(graph);
  builder.Start(graph.node(root).region, graph.node(root).level);
  const int version = graph.VersionOf(graph.dialect(), graph.node(root).region);
  if (!binder.Search(rule, root, version, [] { return true; })) return std::nullopt;
  if (!frame[variable.slot]) return "";
  const Datum value = *frame[variable.slot];
  const std::string type = TypeText(facts, value);
  return Printable(type.empty()
                       ? Cat(variable.name(), " = ", Describe(graph, value))
                       : Cat(variable.name(), ": ", type, "  // ", Describe(graph, value)));
}

absl::StatusOr<std::string> ModelRun::DescribeVariable(const Rule& rule, size_t offset) {
  const auto variable = std::ranges::find(rule.variables, offset,
                                          [](const RuleVariable& each) { return each.span.begin; });
  if (variable == rule.variables.end()) return "";
  GRAFT_ASSIGN(const WhyReport report, Examine(rule));
  const bool fires = !report.fired.empty();
  if (!fires && report.misses.empty()) return "// The pattern matches nowhere in the model.\n";
  const Place root = fires ? report.fired[0].root : report.misses[0].first.root;
  const int64_t rewrites = fires ? report.fired[0].rewrites : report.misses[0].first.rewrites;

  const Transaction naming(model_.graph);
  NameTheNameless(model_.graph);
  explain::Replay replay(model_.graph, {}, nullptr);
  if (rewrites > 0) {
    GRAFT_TRY(replay.Run(setup_.plan, setup_.options).status());
    replay.RollBackTo(rewrites);
  }
  // At a miss, the names above the clause that fails have values all the same.
  Rule start = rule;
  for (size_t clauses = rule.clauses.size() + 1; root.node && clauses-- > 0;) {
    start.clauses.erase(start.clauses.begin() + clauses, start.clauses.end());
    start.clauses_before_use_check = std::min(start.clauses_before_use_check, clauses);
    const std::optional<std::string> text = DescribeAt(start, root.node, *variable);
    if (!text) continue;
    if (text->empty()) break;
    return Cat(fires ? "// At the first match, " : "// At the nearest miss, ",
               Printable(root.ToString()), ":\n", *text, '\n');
  }
  return "// No match in the model gets as far as this name.\n";
}

}  // namespace graft::lsp
