// Checking a run's results, and testing, linting and verifying rules.
#include <unistd.h>

#include <fstream>
#include <stdexcept>

#include "tests/api/support.h"

namespace graft::api_testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Outcome = ResultCheck::Outcome;

constexpr char kWrong[] = "rule wrong { Abs(x) => x }\n";
constexpr char kRight[] = "rule right { Neg(Neg(x)) where is_wanted(x) => x }\n";
constexpr char kGraph[] = "graph (x: f32[n]) { a = Abs(x) y = Exp(a) return y }";

RuleSources Sources(const std::string& text) {
  RuleSources sources = {
      .texts = {{"my.graft", "target onnx\nextern fn is_wanted(v: value) -> bool\n" + text}}};
  sources.hooks.AddFunction("is_wanted", [](Value) { return true; });
  return sources;
}

TEST(ResultCheck, AModelWhoseResultsDifferCannotBeSaved) {
  Model model = Parse(Rules(kWrong), kGraph);
  const ResultCheck check =
      *Apply(model, {.check = CheckOptions{.sizes = {"n=7"}, .allow_unchecked = true}})->check;
  EXPECT_EQ(check.outcome, Outcome::kDifferent);
  EXPECT_FALSE(check.accepted);
  EXPECT_EQ(check.trials.back().sizes.at("n"), 7);
  EXPECT_THAT(model.Serialize(Format::kOnnx).status(), IsInvalid("not accepted"));
  EXPECT_TRUE(Apply(model, {.check = CheckOptions()})->check->accepted);
  EXPECT_THAT(model.Serialize(Format::kText).status(), IsInvalid("not accepted"));
}

TEST(ResultCheck, UsesTheArraysThatItIsGiven) {
  const auto check = [](const char* name, double element) {
    Model model = Parse(Rules(kWrong), kGraph);
    const Tensor array = *Tensor::FromDoubles(DType::kF32, {1}, {element});
    return Apply(model, {.check = CheckOptions{.inputs = {{name, array}}}});
  };
  EXPECT_EQ(check("x", 1)->check->outcome, Outcome::kEqual);
  EXPECT_EQ(check("x", -1)->check->outcome, Outcome::kDifferent);
  EXPECT_THAT(check("z", 1).status(), IsInvalid("no input `z`"));
}

TEST(ResultCheck, WhatCannotBeEvaluatedMustBeAllowed) {
  for (const bool allow : {false, true}) {
    Model model = Parse(BuiltIn(), R"(graph (x: f32[2]) {
      y: f32[2] = "my"."Custom"(Identity(x))
      return y
    })");
    const ResultCheck check =
        *Apply(model, {.check = CheckOptions{.allow_unchecked = allow}})->check;
    EXPECT_EQ(check.outcome, Outcome::kNotEvaluated);
    EXPECT_EQ(check.accepted, allow);
    EXPECT_EQ(model.Serialize(Format::kOnnx).ok(), allow);
  }
}

TEST(ResultCheck, ComparesWithTheModelAsTheRunFoundIt) {
  Model model = Parse(Rules(std::string(kWrong) + "rule negs { Neg(Neg(x)) => x }"),
                      "graph (x: f32[2]) { y = Exp(Neg(Neg(Abs(x)))) return y }");
  ASSERT_EQ(Apply(model, {.only = {"wrong"}})->rewrites, 1);
  const Report report = Apply(model, {.forbid = {"Exp"}, .check = CheckOptions()}).value();
  EXPECT_EQ(report.rewrites, 1);
  EXPECT_TRUE(report.check->accepted);
  EXPECT_EQ(report.forbidden.at(0).ToString(), "Exp `y`");
}

TEST(Apply, AListenerToProgressThatThrowsFailsTheCall) {
  Model model = Parse(Rules(kWrong), kGraph);
  const auto fail = [](std::string_view) { throw std::runtime_error("oops"); };
  EXPECT_THAT(Apply(model, {.on_progress = fail}).status(),
              Fails(absl::StatusCode::kInternal, "on_progress threw: oops"));
}

constexpr char kTests[] = R"(
test "good" { graph (x: f32[2]) { y = Exp(Neg(Neg(x))) return y } expect { y = Exp(x) return y } }
test "stale" { graph (x: f32[2]) { y = Sin(Neg(Neg(x))) return y } expect unchanged }
)";

TEST(RuleFiles, RunTestsReportsEachTestAndEachFileThatDoesNotLoad) {
  RuleSources sources = Sources(std::string(kRight) + kTests);
  sources.texts.push_back({"broken.graft", "target onnx\nrule r { Abz(x) => x }"});
  const TestReport report = RunTests(sources).value();
  EXPECT_FALSE(report.passed);
  const std::vector<TestOutcome>& tests = report.files.at(0).tests;
  ASSERT_EQ(tests.size(), 2);
  EXPECT_TRUE(tests[0].passed);
  EXPECT_FALSE(tests[1].passed);
  EXPECT_EQ(tests[1].source.line, 6);
  EXPECT_EQ(report.files.at(1).errors.at(0).line, 2);
}

TEST(RuleFiles, UpdateExpectationsUsesTheHostsHooks) {
  RuleSources sources = Sources(std::string(kRight) + kTests);
  EXPECT_THAT(UpdateExpectations(sources).status(), IsInvalid("files"));
  sources.files = {::testing::TempDir() + "update" + std::to_string(getpid()) + ".graft"};
  std::ofstream(sources.files[0]) << std::exchange(sources.texts, {})[0].text;
  EXPECT_EQ(UpdateExpectations(sources)->at(0).name, "stale");
  EXPECT_TRUE(RunTests(sources)->passed);
  EXPECT_EQ(RuleSet::Compile(sources)->files(), sources.files);
  std::remove(sources.files[0].c_str());
}

TEST(RuleFiles, CheckRulesWarns) {
  const LintReport report =
      CheckRules(Sources(std::string(kRight) + "fn idle(x) = x + 1\n" + kTests)).value();
  EXPECT_TRUE(report.loads);
  EXPECT_EQ(report.rules, 1);
  EXPECT_EQ(report.tests, 2);
  EXPECT_EQ(report.warnings.at(0).lint, "unused-name");
  EXPECT_FALSE(CheckRules(Sources("rule {"))->loads);
}

TEST(Verify, RefutesAWrongRuleAndPassesARightOne) {
  const RuleSources sources = Sources(std::string(kRight) + kWrong);
  std::vector<std::string> heard;
  const auto listen = [&heard](const Verdict& verdict) { heard.push_back(verdict.rule); };
  const VerifyReport report = Verify(sources, {.instances = 20, .on_verdict = listen}).value();
  EXPECT_FALSE(report.passed);
  EXPECT_THAT(heard, ElementsAre("right", "wrong"));
  EXPECT_EQ(report.verdicts.at(0).kind, Verdict::Kind::kPassed);
  EXPECT_THAT(report.verdicts.at(1).counterexample->test, HasSubstr("apply wrong"));
  EXPECT_TRUE(Verify(sources, {.only = {"right"}, .instances = 20})->passed);
  EXPECT_THAT(Verify(sources, {.instances = 0}).status(), IsInvalid("at least 1"));
  const auto fail = [](const Verdict&) { throw std::runtime_error("oops"); };
  EXPECT_THAT(Verify(sources, {.instances = 20, .on_verdict = fail}).status(),
              Fails(absl::StatusCode::kInternal, "on_verdict threw: oops"));
}

TEST(Prove, ProvesARightRuleRefutesAWrongOneAndCanBeCancelled) {
  const RuleSources sources = Sources(std::string(kRight) + kWrong);
  const ProveReport report = Prove(sources, {.instances = 20}).value();
  EXPECT_FALSE(report.passed);
  EXPECT_EQ(report.proofs.at(0).kind, Proof::Kind::kProved);
  EXPECT_THAT(report.proofs.at(0).bound.at(0), HasSubstr("every size"));
  EXPECT_THAT(report.proofs.at(1).counterexample->test, HasSubstr("apply wrong"));
  EXPECT_THAT(Prove(sources, {.effort = 0}).status(), IsInvalid("--effort"));
  const std::atomic<bool> cancel = true;
  EXPECT_TRUE(absl::IsCancelled(Prove(sources, {.instances = 20, .cancel = &cancel}).status()));
}

TEST(Verify, AnUntestedRuleMustBeAllowed) {
  const RuleSources sources = Sources("rule rough (approximate) { Abs(x) => x }");
  EXPECT_FALSE(Verify(sources)->passed);
  EXPECT_TRUE(Verify(sources, {.allow_unchecked = true})->passed);
}

}  // namespace
}  // namespace graft::api_testing
