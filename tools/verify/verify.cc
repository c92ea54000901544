// A rule's instances are sought in rounds that share nothing, so that threads can take them in any
// order. Their findings are merged in order, up to the first counterexample.
#include "tools/verify/verify.h"

#include <map>
#include <mutex>

#include "tools/verify/choose_rules.h"
#include "tools/verify/search.h"
#include "tools/verify/threads.h"

namespace graft::verify {
namespace {

struct Job {
  RuleSummary summary;
  std::vector<Sample> tests;
  int64_t rounds;  // It ends early at a counterexample.
  int64_t started = 0;
  int64_t merged = 0;
  std::map<int64_t, SearchResult> waiting;
  SearchResult total;

  void Merge(SearchResult findings) {
    total.instances += findings.instances;
    total.attempts += findings.attempts;
    total.reached_quantized |= findings.reached_quantized;
    total.reached.resize(findings.reached.size());
    for (size_t i = 0; i < total.reached.size(); ++i)
      total.reached[i] = total.reached[i] || findings.reached[i];
    total.counterexample = std::move(findings.counterexample);
    if (findings.nearest.progress > total.nearest.progress) total.nearest = findings.nearest;
    if (merged++ == 0) total.kept = std::move(findings.kept);
  }

  RuleOutcome Conclude() {
    RuleOutcome verdict = {.rule = &summary.rule,
                           .instances = total.instances,
                           .attempts = total.attempts,
                           .counterexample = std::move(total.counterexample),
                           .kept = std::move(total.kept)};
    if (verdict.counterexample) {
      verdict.kind = RuleOutcome::kRefuted;
    } else if (verdict.instances == 0) {
      verdict.reason = total.nearest.reason;
    } else {
      verdict.kind = RuleOutcome::kPassed;
      for (size_t i = 0; i < total.reached.size(); ++i) {
        if (!total.reached[i]) verdict.unreached.push_back(summary.alternatives[i]);
      }
      const Rule& rule = summary.rule;
      if (rule.quantized && !total.reached_quantized && rule.target != nullptr &&
          HasQuantization(*rule.target))
        verdict.unreached.insert(verdict.unreached.begin(), {.text = "(quantized)"});
    }
    return verdict;
  }
};

class JobQueue {
 public:
  JobQueue(const Loaded& loaded, std::span<const Rule* const> rules, const Options& options,
           const Listener& listener)
      : catalog_(CatalogOf(loaded.program)), options_(options), listener_(listener) {
    const int64_t rounds = (std::max<int64_t>(options.instances, 1) - 1) / kInstancesPerRound + 1;
    std::vector<std::vector<Sample>> tests = TestsOf(rules, loaded.tests);
    for (size_t i = 0; i < rules.size(); ++i) {
      const Rule& rule = *rules[i];
      jobs_.push_back({RuleSummary(rule), std::move(tests[i]), rounds});
      if (rule.approximate && std::ranges::count(options.even_if_approximate, rule.name) == 0) {
        jobs_.back().rounds = 0;
        jobs_.back().total.nearest.reason = "it is `approximate`, so it may change results";
      }
    }
    Report();
  }

  void TakeRounds(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (next_ < jobs_.size() && !stop.stop_requested()) {
      Job& job = jobs_[next_];
      if (job.started >= job.rounds) {
        ++next_;
        continue;
      }
      const int64_t round = job.started++;
      lock.unlock();
      const int64_t instances =
          std::min(kInstancesPerRound, options_.instances - round * kInstancesPerRound);
      const std::vector<Case> sites = SitesIn(job.summary, job.tests);
      SearchResult findings = Search({catalog_, job.summary, sites}, instances,
                                     round == 0 ? options_.keep : 0, Key{} / options_.seed / round);
      lock.lock();
      if (findings.counterexample) job.rounds = std::min(job.rounds, round + 1);
      job.waiting[round] = std::move(findings);
      while (job.merged < job.rounds && job.waiting.contains(job.merged))
        job.Merge(std::move(job.waiting.extract(job.merged).mapped()));
      Report();
    }
  }

 private:
  void Report() {
    for (; reported_ < jobs_.size() && jobs_[reported_].merged == jobs_[reported_].rounds;
         ++reported_)
      listener_.verdict(jobs_[reported_].Conclude());
    if (listener_.progress && reported_ < jobs_.size())
      listener_.progress(jobs_[reported_].summary.rule, jobs_[reported_].total.instances);
  }

  std::shared_ptr<const Catalog> catalog_;
  const Options& options_;
  const Listener& listener_;
  std::deque<Job> jobs_;
  std::mutex mutex_;
  size_t next_ = 0;      // The first job that may have rounds to start.
  size_t reported_ = 0;  // The first that the listener has not heard of.
};

}  // namespace

void Verify(const Loaded& loaded, std::span<const Rule* const> rules, const Options& options,
            const Listener& listener) {
  JobQueue scheduler(loaded, rules, options, listener);
  OnThreads(options.threads, [&](const std::stop_token& stop) { scheduler.TakeRounds(stop); });
}

}  // namespace graft::verify
