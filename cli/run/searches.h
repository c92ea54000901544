// What `verify` and `prove` share: their flags, and how they print a counterexample.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/common/flags.h"
#include "cli/common/output.h"
#include "graft/verify.h"

namespace graft::cli {

// `Options` is VerifyOptions or ProveOptions.
template <typename Options>
void AddSearchFlags(Flags& flags, std::vector<std::string>& files, Options& options) {
  flags.Add("FILE", files, "", "Rule files or folders; without any, the built-in rules");
  flags.Add("--only", options.only, "NAME,...", "Take just these rules, groups and pipelines")
      .CommaSeparated();
  flags.Add("--target", options.targets, "DIALECT,...", "Take the rules for just these targets")
      .CommaSeparated();
  flags.Add("--instances", options.instances, "N", "Try so many graphs for each rule (2000)");
  flags.Add("--seed", options.seed, "N", "Search other graphs (0)");
  flags.Add("--jobs", options.threads, "N", "Use so many threads (one for each core)");
  flags.Add("--save", options.save, "DIR", "Write each counterexample as a model with its inputs");
  flags.Add("--samples", options.samples, "N",
            "With --save, also write so many of each rule's instances that passed");
}

// Returns the text with one space for each run of spaces and line breaks.
std::string OneLine(std::string_view text);

// Returns the difference, and below it the test, the rewritten graph and both results.
std::string CounterexampleAsText(const Counterexample& evidence);
Json CounterexampleAsJson(const Counterexample& evidence);

}  // namespace graft::cli
