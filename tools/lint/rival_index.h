// Finds the rules that may pre-empt another, without comparing it with each one.
//
// A rule has features: an operator or a literal at some place in its pattern, or the form of an
// expression. One rule pre-empts another only if that has all the features which it insists on. So
// the rules lie in a trie of those, sorted, and a search follows only the features that are there.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "engine/program/program.h"

namespace graft::lint {

class RivalIndex {
 public:
  // Rules are added in the order in which they are tried.
  void Add(const Rule& rule);
  // Returns the first of the added rules that pre-empts `rule`, or null.
  const Rule* FirstToPreEmpt(const Rule& rule) const;

 private:
  std::vector<const Rule*> rules_;
  absl::flat_hash_map<std::pair<uint32_t, uint64_t>, uint32_t> children_;  // By node and feature.
  // For each node of the trie, the places in `rules_` of those that end there.
  std::vector<std::vector<uint32_t>> ending_ = {{}};
};

}  // namespace graft::lint
