// Where in memory each of a phase's rules lies, so that all of a rule can be fetched at once.
//
// A rule is a tree of small objects. Among hundreds of rules it has mostly left the cache by the
// time that it is tried, and the binder and the interpreter would wait for one object after
// another.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/program/program.h"

namespace graft {

class Footprints {
 public:
  // Rules are known by their index in `rules`. A few stay in the cache, and get no footprints.
  explicit Footprints(std::span<const Rule* const> rules);

  // Starts to fetch the rule. That is no effect to the compiler, which would drop a call.
  [[gnu::always_inline]] void Prefetch(uint32_t rule) const {
    if (ends_.empty()) return;
    for (uint32_t i = ends_[rule]; i < ends_[rule + 1]; ++i) __builtin_prefetch(lines_[i]);
  }

 private:
  void Add(const Rule& rule);
  void Add(const Pattern& pattern);
  void Add(const Expr& expr);
  template <typename T>
  void AddMemory(std::span<const T> objects);

  std::vector<const void*> lines_;  // An address in each cache line.
  std::vector<uint32_t> ends_;      // Where each rule's lines begin, and where the last's end.
};

}  // namespace graft
