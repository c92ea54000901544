// Random rules and graphs over a small dialect, for property tests. A seed gives the same text
// on every machine.
#pragma once

#include <random>
#include <string>
#include <vector>

namespace graft::testing {

class RandomPrograms {
 public:
  explicit RandomPrograms(int seed) : bits_(seed) {}

  // `target toy`, the dialect, and `count` rules that use every form of pattern. Each rule's
  // pattern binds the value `x` below its root, and is followed by `tail`.
  std::string Rules(int count, const std::string& tail);
  // A `.graph` file for that dialect, with shared values, constants and several outputs.
  std::string Graph(int nodes);

  int Below(int limit) { return static_cast<int>(bits_() % limit); }

 private:
  std::string Pick(const std::vector<std::string>& choices) {
    return choices[Below(choices.size())];
  }
  std::string Node(int depth, bool binds_x);
  std::string Operand(int depth, bool binds_x);

  std::mt19937 bits_;
};

}  // namespace graft::testing
