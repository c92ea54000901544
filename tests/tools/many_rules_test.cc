// What keeps `check` and `test` linear in the number of rules.
#include <gmock/gmock.h>

#include "engine/base/line_index.h"
#include "tests/support/support.h"
#include "tools/lint/lints.h"
#include "tools/lint/rival_index.h"
#include "tools/test/run_test.h"

namespace graft::testing {
namespace {

// Returns how many pairs there are of which one pre-empts the other.
int ExpectIndexAgrees(const Program& program, bool built_in) {
  int pairs = 0;
  for (const Rule& first : program.rules) {
    if (first.built_in != built_in) continue;
    lint::RivalIndex index;
    index.Add(first);
    for (const Rule& second : program.rules) {
      if (second.built_in != built_in || second.target != first.target) continue;
      if (!lint::PreEmpts(first, second)) continue;
      ++pairs;
      EXPECT_EQ(index.FirstToPreEmpt(second), &first) << first.name << ", " << second.name;
    }
  }
  return pairs;
}

TEST(RivalIndex, MissesNoRuleThatPreEmpts) {
  const char* patterns[] = {"Add(x, _)",
                            "Add(x, 1)",
                            "Add(1, x)",
                            "Add(Relu(x), 1 | 2)",
                            "Add(const _, n @ Relu(x))",
                            "(Add | Mul)(x, _)",
                            "Add(Relu(x) | Tanh(x), _)",
                            "Add(Tanh(x), 2)",
                            "Add{x, Relu(_), 1}",
                            "Relu(Tanh*(x))",
                            "Relu(Tanh+(x))",
                            "Transpose(x, perm: [1, 0])",
                            "Transpose(x, perm: [1, _])",
                            "Transpose(x, perm: [1, 0] | [0, 1])",
                            "(Softmax | LogSoftmax)(x, axis: 1)",
                            "LogSoftmax(x, axis: 1)"};
  const char* endings[] = {"=> x", "where rank(x) == 2 => x", "let r = rank(x) => Pow(x, r)",
                           "where is_float(x) and rank(x) == 2 => Pow(x, rank(x))"};
  std::string text = "target onnx\n";
  int count = 0;
  for (const char* pattern : patterns) {
    for (const char* ending : endings)
      Append(text, "rule r", count++, " { ", pattern, ' ', ending, " }\n");
  }
  EXPECT_GT(ExpectIndexAgrees(*ProgramFrom(text), false), 3 * count);
  EXPECT_GT(ExpectIndexAgrees(*BuiltIns(), true), 0);
}

TEST(RivalIndex, GivesTheFirstOfSeveral) {
  const auto program = ProgramFrom(R"(target onnx
    rule other { Relu(Sin(x)) => x }
    rule first { Relu(Tanh(x)) => x }
    rule general { Relu(x) => x }
    rule late { Relu(Tanh(Cos(x))) => x })");
  lint::RivalIndex index;
  std::vector<std::string> winners;
  for (const Rule& rule : program->rules) {
    if (rule.built_in) continue;
    const Rule* winner = index.FirstToPreEmpt(rule);
    winners.push_back(winner != nullptr ? winner->name : "");
    index.Add(rule);
  }
  EXPECT_THAT(winners, ::testing::ElementsAre("", "", "", "first"));
}

TEST(TestRunner, SharesPlansOnlyAmongTestsThatApplyTheSame) {
  std::string text =
      "target onnx rule a { Relu(Relu(x)) => Relu(x) } rule b { Abs(Abs(x)) => Abs(x) }";
  const char* applies[] = {"", "apply a", "", "apply b", "apply a", "apply b", ""};
  for (const char* apply : applies) {
    Append(text, "\ntest \"t\" { ", apply,
           " graph (x: f32[2]) { y = Abs(Abs(Relu(Relu(x)))) return y } expect unchanged }");
  }
  const Loaded loaded = Must(LoadTexts({{"main.graft", text}}));
  EXPECT_EQ(loaded.tests[0].apply.data(), loaded.tests[2].apply.data());
  EXPECT_EQ(loaded.tests[1].apply.data(), loaded.tests[4].apply.data());
  TestRunner runner;
  std::vector<std::string> fired;
  for (const TestCase& test : loaded.tests) {
    fired.push_back(Join(runner.Run(test).report.rules, "",
                         [](const RewriteReport::RuleCount& count) { return count.rule->name; }));
  }
  EXPECT_THAT(fired, ::testing::ElementsAre("ab", "a", "ab", "b", "a", "b", "ab"));
}

TEST(LineIndex, AgreesWithSpans) {
  const SourceFile file = {"a", "\none\r\n\ntwo\n"};
  LineIndex lines;
  for (uint32_t at = 0; at <= file.text.size(); ++at) {
    const Span span = {&file, at, at};
    EXPECT_EQ(lines.LineOf(span), span.line());
  }
}

}  // namespace
}  // namespace graft::testing
