#include "tools/verify/conditions.h"

#include <mutex>

#include "dsl/sema/marks.h"
#include "tools/test/run_test.h"
#include "tools/verify/choose_rules.h"
#include "tools/verify/search.h"
#include "tools/verify/threads.h"

namespace graft::verify {
namespace {

// A rule for one of its targets.
struct Subject {
  const Rule* rule;
  std::vector<const TestCase*> tests;
  std::vector<Sample> graphs;  // Those of the tests.
};

struct Job {
  std::span<const Subject> subjects;  // They have one text.
  int index;                          // Into their conditions.
  std::optional<ConditionOutcome> outcome;
};

// An expression's span leaves out the parentheses around its first and last operands.
Span WithParentheses(Span span) {
  int depth = 0;
  int lowest = 0;
  for (const char c : span.text()) {
    depth += c == '(' ? 1 : c == ')' ? -1 : 0;
    lowest = std::min(lowest, depth);
  }
  const std::string_view text = span.file->text;
  for (int i = lowest; i < 0 && span.begin > 0 && text[span.begin - 1] == '('; ++i) --span.begin;
  for (int i = lowest; i < depth && text.substr(span.end).starts_with(')'); ++i) ++span.end;
  return span;
}

// Returns what the rule does in the test's run, or fails if that run does. RunTest verifies the
// graph after each rewrite, which would be slow where the rules never end.
absl::StatusOr<RewriteReport::RuleCount> CountIn(const TestCase& test, const Rule& rule) {
  Graph graph = test.graph();
  const Phases phases = {{{test.apply.begin(), test.apply.end()}}};
  GRAFT_ASSIGN(const RewriteReport report, Rewrite(graph, MakePlan(phases, {}), {}));
  const auto found = std::ranges::find_if(
      report.rules, [&](const auto& count) { return count.rule->order == rule.order; });
  return found == report.rules.end() ? RewriteReport::RuleCount{} : *found;
}

class Examiner {
 public:
  Examiner(const Loaded& loaded, const Options& options, bool quick)
      : program_(*loaded.program),
        catalog_(CatalogOf(loaded.program)),
        options_(options),
        quick_(quick) {}

  ConditionOutcome Examine(const Job& job) const {
    const Rule& rule = *job.subjects[0].rule;
    const Expr& condition = *ConditionsOf(rule)[job.index];
    ConditionOutcome outcome = {&rule, WithParentheses(condition.span), job.index + 1,
                                MarkOf(program_, condition)};
    if (quick_ && !outcome.mark.empty()) return outcome;
    for (const Subject& subject : job.subjects) {
      if (outcome.test == nullptr) FindTest(subject, job.index, outcome);
    }
    if (quick_ && (outcome.test != nullptr || !outcome.refusal.empty())) return outcome;
    // An `approximate` rule changes results with all its conditions too.
    const auto aim = rule.approximate ? RuleUnderTest::kRefusal
                     : quick_         ? RuleUnderTest::kDifferenceOrRefusal
                                      : RuleUnderTest::kDifference;
    const Subject* fired = nullptr;
    int64_t fired_in = 0;
    for (int64_t round = 0; round * kInstancesPerRound < options_.instances; ++round) {
      for (const Subject& subject : job.subjects) {
        std::shared_ptr<RuleVariants> variants = VariantsOf(subject, job.index);
        SearchResult found = SearchOnce(subject, *variants, round, aim);
        outcome.instances += found.instances;
        if (outcome.refusal.empty()) outcome.refusal = found.refusal;
        if (found.counterexample || (found.instances > 0 && fired == nullptr)) {
          fired = &subject;
          fired_in = round;
          if (found.counterexample || outcome.test == nullptr) outcome.rule = subject.rule;
          outcome.counterexample = std::move(found.counterexample);
          outcome.kept = std::move(found.kept);
          outcome.variants = std::move(variants);
        }
        if (outcome.counterexample || (quick_ && !outcome.refusal.empty())) return outcome;
      }
    }
    if (fired != nullptr && outcome.mark.empty() && outcome.test == nullptr &&
        outcome.refusal.empty()) {
      outcome.example =
          SearchOnce(*fired, *outcome.variants, fired_in, RuleUnderTest::kFiring).counterexample;
    }
    return outcome;
  }

 private:
  std::shared_ptr<RuleVariants> VariantsOf(const Subject& subject, int index) const {
    return std::make_shared<RuleVariants>(program_, *subject.rule,
                                          *ConditionsOf(*subject.rule)[index]);
  }

  void FindTest(const Subject& subject, int index, ConditionOutcome& outcome) const {
    const std::shared_ptr<RuleVariants> variants = VariantsOf(subject, index);
    for (const TestCase* test : subject.tests) {
      const TestCase changed = variants->WithoutCondition(*test);
      const absl::StatusOr<RewriteReport::RuleCount> count = CountIn(changed, *subject.rule);
      if ((!count.ok() || (count->rewrites > 0 && !RunTest(changed).passed())) &&
          RunTest(*test).passed()) {
        outcome.rule = subject.rule;
        outcome.test = test;
        return;
      }
      if (!count.ok() || count->refusals == 0 || !outcome.refusal.empty()) continue;
      if (const auto usual = CountIn(*test, *subject.rule); usual.ok() && usual->refusals == 0)
        outcome.refusal = count->first_refusal;
    }
  }

  // The search is for the opposite rule, so that it spends nothing where the condition holds.
  SearchResult SearchOnce(const Subject& subject, const RuleVariants& variants, int64_t round,
                          RuleUnderTest::Aim aim) const {
    const RuleSummary summary(variants.opposite());
    const std::vector<Case> sites = SitesIn(summary, subject.graphs);
    return Search({.catalog = catalog_,
                   .summary = summary,
                   .tests = sites,
                   .unless = subject.rule,
                   .aim = aim,
                   .shrinks = aim != RuleUnderTest::kDifferenceOrRefusal},
                  std::min(kInstancesPerRound, options_.instances - round * kInstancesPerRound),
                  options_.keep, Key{} / options_.seed / round);
  }

  const Program& program_;
  std::shared_ptr<const Catalog> catalog_;
  const Options& options_;
  bool quick_;
};

// Returns a job for each condition. The subjects that have one text stand together.
std::vector<Job> JobsFor(std::span<const Subject> subjects) {
  std::vector<Job> jobs;
  while (!subjects.empty()) {
    const Rule& rule = *subjects[0].rule;
    const auto end = std::ranges::find_if(
        subjects, [&](const Subject& other) { return other.rule->order != rule.order; });
    const size_t count = ConditionsOf(rule).size();
    for (int index = 0; index < count; ++index) jobs.push_back({{subjects.begin(), end}, index});
    subjects = {end, subjects.end()};
  }
  return jobs;
}

}  // namespace

void VerifyConditions(const Loaded& loaded, std::span<const Rule* const> rules,
                      const Options& options, bool quick, const ConditionListener& listener) {
  std::vector<std::vector<const TestCase*>> tests = TestCasesOf(rules, loaded.tests);
  std::vector<std::vector<Sample>> graphs = TestsOf(rules, loaded.tests);
  std::vector<Subject> subjects;
  subjects.reserve(rules.size());
  for (size_t i = 0; i < rules.size(); ++i)
    subjects.push_back({rules[i], std::move(tests[i]), std::move(graphs[i])});
  std::vector<Job> jobs = JobsFor(subjects);

  const Examiner examiner(loaded, options, quick);
  std::mutex mutex;
  size_t next = 0;
  size_t reported = 0;
  OnThreads(options.threads, [&](const std::stop_token& stop) {
    std::unique_lock lock(mutex);
    while (next < jobs.size() && !stop.stop_requested()) {
      listener.progress(*jobs[reported].subjects[0].rule, jobs.size());
      Job& job = jobs[next++];
      lock.unlock();
      ConditionOutcome outcome = examiner.Examine(job);
      lock.lock();
      job.outcome = std::move(outcome);
      while (reported < jobs.size() && jobs[reported].outcome)
        listener.verdict(*std::exchange(jobs[reported++].outcome, std::nullopt));
    }
  });
}

}  // namespace graft::verify
