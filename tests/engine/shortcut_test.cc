// A shortcut does exactly what the binder and the builder would.
#include "engine/run/shortcut.h"

#include <random>

#include <gmock/gmock.h>

#include "dsl/graph/graph_text.h"
#include "engine/run/observer.h"
#include "tests/support/random_programs.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

// Trees over the operators of RandomPrograms, with all that makes a shortcut hand over.
class TreeRules {
 public:
  explicit TreeRules(int seed) : random_(seed) {}

  std::string Next() {
    bound_ = {"x"};
    binds_k_ = false;
    const std::string pattern = Call(3, true);
    return Cat(pattern, " => ", Replacement(random_() % 3));
  }

 private:
  std::string Pick(const std::vector<std::string>& texts) {
    return texts[random_() % texts.size()];
  }

  std::string Operand(int depth, bool binds_x) {
    if (depth > 0 && random_() % 2 == 0) {
      const std::string prefix = Pick({"", "shared "});
      return prefix + Call(depth, binds_x);
    }
    const std::string name = binds_x ? "x" : Pick({"x", "y", "z", "_"});
    if (name != "_") bound_.push_back(name);
    return name;
  }

  std::string Call(int depth, bool binds_x) {
    const std::string op = Pick({"Flip", "Step", "Step", "Sum", "Diff", "Join", "Fork"});
    std::string args = Operand(depth - 1, binds_x);
    if (op == "Sum" || op == "Diff") args += ", " + Operand(depth - 1, false);
    if (op == "Diff" || op == "Join") args += Pick({"", ", .."});
    if (op == "Step") args += Pick({"", ", k: 0", ", k: 1", ", k: k", ", k: k", ", k: _"});
    binds_k_ |= args.ends_with("k: k");
    return Cat(op, '(', args, ')');
  }

  std::string Replacement(int size) {
    if (size == 0) return Pick(bound_);
    const std::string inner = Replacement(size - 1);
    return Pick({Cat("Flip(", inner, ')'), Cat("Step(", inner, binds_k_ ? ", k: k)" : ", k: 2)"),
                 Cat("Sum(x, ", inner, ')'), Cat("Join(", inner, ", x, tag: [2])")});
  }

  std::mt19937 random_;
  std::vector<std::string> bound_;
  bool binds_k_ = false;
};

TEST(Shortcuts, RewriteExactlyAsTheGeneralPathDoes) {
  int64_t by_shortcut = 0;
  for (int seed = 0; seed < 60; ++seed) {
    RandomPrograms random(seed);
    TreeRules trees(seed);
    std::string text = random.Rules(0, "");
    for (int i = 0; i < 12; ++i) Append(text, "rule r", i, " { ", trees.Next(), " }\n");
    const auto program = ProgramFrom(text);
    const std::string graph_text = random.Graph(150);

    Graph quick = GraphFrom(graph_text, program);
    const RewriteReport report = Must(RewriteWith(*program, quick, {.max_rewrites = 100}));
    Observer observer;  // With one, no shortcut is taken.
    Graph general = GraphFrom(graph_text, program);
    Must(RewriteWith(*program, general, {.max_rewrites = 100, .observers = {&observer}}));
    ASSERT_EQ(PrintGraph(quick), PrintGraph(general)) << text;

    for (const RewriteReport::RuleCount& count : report.rules) {
      const Rule* rule = count.rule->As<Rule>();
      if (Shortcuts({&rule, 1}).Of(0) != nullptr) by_shortcut += count.rewrites;
    }
  }
  EXPECT_GT(by_shortcut, 1000);
}

}  // namespace
}  // namespace graft::testing
