// Rewriting a model.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "graft/model.h"

namespace graft_v1 {

// One rewrite, by a rule or a pass.
struct Rewrite {
  std::string rule;
  std::vector<Node> matched;  // The root first. A pass may name none.
  std::vector<Node> added;
  std::vector<Node> removed;  // Also those that it merely left unused.
};

// A promise that an input of the main graph stays within bounds, which `range` then relies on.
struct Assumption {
  std::string input = {};
  Range range = {};
};

struct ApplyOptions {
  // Which rules run. With neither `pipeline` nor `only`: the `default` pipeline of the rule set's
  // sources, or else all their rules as one phase, or, if it has no files or texts, the built-in
  // `default`. An unknown name is an error that suggests the nearest.
  std::string pipeline = {};           // "none" runs nothing.
  std::vector<std::string> only = {};  // Rules, groups and pipelines, as one phase.
  std::vector<std::string> enable = {};
  std::vector<std::string> disable = {};

  // No rewrite matches the nodes whose names these globs match. Each must match some node.
  std::vector<std::string> skip_nodes = {};
  std::vector<Assumption> assumptions = {};
  // Stop, successfully, after so many.
  std::optional<int64_t> max_rewrites = {};
  // Keep Node::origins up to date. For a model from a Builder that is always done.
  bool track_origins = false;

  // Hears of each rewrite that is kept, in order, on the calling thread. Where a phase or a nested
  // pipeline may yet be taken back, it hears of their rewrites afterwards, and the graph has moved
  // on. It may read the model, and serialize it as text or JSON. If it throws, the run fails.
  std::function<void(const Rewrite&)> on_rewrite = {};
  // Once any thread sets this, the run ends with kCancelled after the attempt or pass in hand.
  const std::atomic<bool>* cancel = nullptr;

  // Promises as the flag `--assume` spells them: "seq >= 1", "total == past + seq", "names" or
  // "declared". For a model from a Builder the last two always hold.
  std::vector<std::string> assume = {};
};

struct Report {
  struct Rule {
    std::string name;
    int64_t rewrites = 0;
    int64_t refusals = 0;  // Nodes, still in the graph, where it matched but could not rewrite.
    std::string first_refusal;
  };

  int64_t nodes_before = 0;  // Subgraphs and functions included.
  int64_t nodes_after = 0;
  int64_t rewrites = 0;
  bool stopped_early = false;  // By max_rewrites.
  std::vector<Rule> rules;     // Those that fired or were refused, in the order of their files.
};

// Runs rules of the model's rule set on it. The same model and options give the same result. After
// any failure the model is valid and computes what it did, but may be partly rewritten.
absl::StatusOr<Report> Apply(Model& model, const ApplyOptions& options = {});

}  // namespace graft_v1
