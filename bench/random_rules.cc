#include "bench/random_rules.h"

#include <random>
#include <vector>

#include "engine/base/text.h"

namespace graft::bench {
namespace {

constexpr int kOperators = 32;
constexpr int kParamValues = 64;

int ArityOf(int op) { return 1 + op % 2; }

class Generator {
 public:
  explicit Generator(RuleKind kind) : kind_(kind) {}

  std::string Rules(int count) {
    std::string text = "target toy\ndialect toy {\n";
    for (int op = 0; op < kOperators; ++op)
      Append(text, "  op Op", op, ArityOf(op) == 1 ? "(a; k: int)\n" : "(a, b; k: int)\n");
    text += "}\nfn is_computed(v) = not is_const(v)\n";
    for (int i = 0; i < count; ++i) {
      const Tree& tree = patterns_.emplace_back(DrawTree(3 + Below(3)));
      int leaves = 0;
      const bool names_param = kind_ == RuleKind::kConditions || kind_ == RuleKind::kArithmetic;
      Append(text, "rule r", i, " { ", PatternOf(tree, leaves, names_param), ClausesOf(tree),
             i % 2 == 0                       ? " => x0 }\n"
             : kind_ == RuleKind::kArithmetic ? " => Op0(x0, k: n) }\n"
                                              : " => Op0(x0, k: 0) }\n");
    }
    return text;
  }

  // A chain, so that no node is dead, with further operands from its last few values.
  std::string Graph(int nodes) {
    graph_ = "target toy\ngraph (v0: f32[1]) {\n";
    while (count_ < nodes) {
      bool continues = true;
      const bool plants = Below(9) == 0;
      chain_.push_back(Plant(plants ? patterns_[Below(patterns_.size())] : DrawTree(1), continues));
    }
    return Cat(graph_, "  return v", chain_.back(), "\n}\n");
  }

 private:
  struct Tree {
    int op = -1;  // None for a leaf.
    int param = 0;
    std::vector<Tree> operands;
  };

  int Below(size_t limit) { return static_cast<int>(random_() % limit); }

  Tree DrawTree(int size) {
    if (size == 0) return {};
    const int bound = 1 + Below(kOperators);  // Some operators are much more common than others.
    Tree tree = {Below(bound), Below(kParamValues)};
    const int second = ArityOf(tree.op) == 2 ? Below(size) : 0;
    tree.operands.push_back(DrawTree(size - 1 - second));
    if (ArityOf(tree.op) == 2) tree.operands.push_back(DrawTree(second));
    return tree;
  }

  std::string PatternOf(const Tree& tree, int& leaves, bool names_param) {
    if (tree.op < 0) return Cat('x', leaves++);
    std::string text = Cat("Op", tree.op, '(');
    for (const Tree& operand : tree.operands) Append(text, PatternOf(operand, leaves, false), ", ");
    const bool is_tested = kind_ != RuleKind::kStructure && tree.param % 2 == 0;
    return Cat(text, "k: ", names_param ? "k" : is_tested ? Cat(tree.param) : "_", ')');
  }

  // They hold wherever the tree is planted.
  std::string ClausesOf(const Tree& tree) const {
    switch (kind_) {
      case RuleKind::kLiterals:
      case RuleKind::kStructure:
        break;
      case RuleKind::kConditions:
        return Cat(" where k == ", tree.param);
      case RuleKind::kArithmetic:
        return Cat(" where (3 * k + 1) % 7 == ", (3 * tree.param + 1) % 7, " let n = (k + 5) % 4");
      case RuleKind::kFacts:
        return " where is_computed(x0) and all([is_computed(v) for v in [x0, x0]])";
    }
    return "";
  }

  // The first leaf `continues` the chain.
  int Plant(const Tree& tree, bool& continues) {
    if (tree.op < 0) {
      const int back = std::exchange(continues, false) ? 0 : Below(std::min(chain_.size(), 16UL));
      return chain_[chain_.size() - 1 - back];
    }
    std::string operands;
    for (const Tree& operand : tree.operands)
      Append(operands, 'v', Plant(operand, continues), ", ");
    Append(graph_, "  v", ++count_, " = Op", tree.op, '(', operands, "k: ", tree.param, ")\n");
    return count_;
  }

  RuleKind kind_;
  std::mt19937 random_{1};
  std::vector<Tree> patterns_;
  std::string graph_;
  std::vector<int> chain_ = {0};
  int count_ = 0;
};

}  // namespace

Workload RandomWorkload(RuleKind kind, int rules, int nodes) {
  Generator generator(kind);
  return {generator.Rules(rules), generator.Graph(nodes)};
}

}  // namespace graft::bench
