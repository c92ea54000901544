// `graft verify --conditions`, and the marks on conditions.
#include <absl/strings/str_split.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/support/folder.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

using Json = nlohmann::json;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::SizeIs;

constexpr char kRules[] = R"(target onnx
fn is_small(c) = size(c) <= 4 for cost
rule scale_before_relu {
  Mul(Relu(x), const s)
  where all(s > 0) and (rank(x) ?? 0) <= 3 and dtype(x) != F64 and is_small(s)
  where magnitude(s) < 1e9 for precision
  => Relu(Mul(x, s))
}
rule fuse_hard_swish {
  Mul(x, HardSigmoid(x, alpha: ~0.1666667, beta: 0.5)) where opset() >= 14 => HardSwish(x)
}
pipeline nested { phase inner }
group inner { scale_before_relu }
test "doubles stay" {
  apply nested
  graph (x: f64[2]) { y = Mul(Relu(x), f64[](2)) return y }
  expect unchanged
}
)";

std::vector<Json> VerdictsOn(std::string_view rules, int exit, std::vector<std::string> args = {}) {
  const Folder folder;
  args.insert(args.begin(), {"verify", folder.Write("my.graft", rules), "--conditions", "--json",
                             "--instances", "300"});
  const RunResult run = folder.Run(args);
  EXPECT_EQ(run.exit, exit) << run.err;
  std::vector<Json> verdicts;
  for (const auto line : absl::StrSplit(run.out, '\n', absl::SkipEmpty()))
    verdicts.push_back(Json::parse(std::string(line)));
  return verdicts;
}

std::vector<std::string> KindsOf(const std::vector<Json>& verdicts) {
  std::vector<std::string> kinds;
  kinds.reserve(verdicts.size());
  for (const Json& verdict : verdicts) kinds.push_back(verdict["verdict"]);
  return kinds;
}

TEST(Conditions, EachGetsItsExplanation) {
  const std::vector<Json> verdicts = VerdictsOn(kRules, 1);
  ASSERT_THAT(KindsOf(verdicts),
              ElementsAre("needed", "unexplained", "held", "marked", "marked", "spares"));
  EXPECT_EQ(verdicts[1]["condition"], "(rank(x) ?? 0) <= 3");
  EXPECT_EQ(verdicts[1]["line"], 5);
  EXPECT_EQ(verdicts[2]["test"], "doubles stay");
  EXPECT_EQ(verdicts[3]["mark"], "cost");
  EXPECT_EQ(verdicts[4]["mark"], "precision");
  EXPECT_THAT(verdicts[5]["refusal"].get<std::string>(), HasSubstr("there is no HardSwish"));
  EXPECT_EQ(KindsOf(VerdictsOn(kRules, 0, {"--quick", "--allow-unchecked"})), KindsOf(verdicts));
}

TEST(Conditions, ThePrintedTestsHoldThemWhenPasted) {
  const std::vector<Json> first = VerdictsOn(kRules, 1);
  const std::string pasted = Cat(kRules, first.at(0)["counterexample"]["test"].get<std::string>(),
                                 first.at(1)["example"].get<std::string>());
  EXPECT_THAT(KindsOf(VerdictsOn(pasted, 0, {"--quick"})),
              ElementsAre("held", "held", "held", "marked", "marked", "spares"));
}

TEST(Conditions, AMarkDoesNotHideACounterexample) {
  const std::vector<Json> verdicts = VerdictsOn(
      "target onnx rule r { Mul(Relu(x), const s) where all(s > 0) for cost => Relu(Mul(x, s)) }",
      0);
  EXPECT_THAT(KindsOf(verdicts), ElementsAre("needed"));
  EXPECT_EQ(verdicts.at(0)["mark"], "cost");
}

TEST(Conditions, ATestThatFailsAnywayHoldsNothing) {
  const char* rules = R"(target onnx
    rule r { Neg(Neg(x)) where rank(x) < 2 => x }
    test "wrong" { graph (x: f32[2, 2]) { y = Abs(Neg(Neg(x))) return y } expect { y = Exp(x) return y } })";
  EXPECT_THAT(KindsOf(VerdictsOn(rules, 1)), ElementsAre("unexplained"));
}

TEST(Conditions, OneThatEndsARunIsHeld) {
  const char* rules = R"(target onnx
    rule grow { Abs(x) where not provably(x is Neg(_)) => Abs(Neg(x)) }
    test "t" { graph (x: f32[2]) { y = Abs(x) return y } expect { y = Abs(Neg(x)) return y } })";
  EXPECT_THAT(KindsOf(VerdictsOn(rules, 0, {"--quick"})), ElementsAre("held"));
}

TEST(Conditions, OneTargetSuffices) {
  const char* rules = R"(target onnx, tfl
    rule r { Neg(Neg(x)) where rank(x) < 2 => x }
    test "t" { target tfl graph (x: f32[2, 2]) { y = Abs(Neg(Neg(x))) return y } expect unchanged })";
  const std::vector<Json> verdicts = VerdictsOn(rules, 0, {"--jobs", "3"});
  ASSERT_THAT(verdicts, SizeIs(1));
  EXPECT_EQ(verdicts[0]["target"], "tfl");
}

TEST(Conditions, SavesACounterexample) {
  const Folder folder;
  folder.Write("my.graft", kRules);
  folder.Run(
      {"verify", "my.graft", "--conditions", "--quick", "--instances", "100", "--save", "out"});
  EXPECT_THAT(folder.Names(), Contains("out/condition_1/scale_before_relu.onnx/model.onnx"));
  EXPECT_THAT(folder.Run({"verify", "my.graft", "--quick"}).err, HasSubstr("needs --conditions"));
}

TEST(Marks, AreFormattedCheckedAndNamedByWhy) {
  const Folder folder;
  folder.Write("my.graft",
               "target onnx\nrule r { Neg(Neg(x)) where size(x) > 9   for   cost => x }\n");
  folder.Write("m.graph", "target onnx graph (x: f32[2]) { y = Abs(Neg(Neg(x))) return y }");
  EXPECT_THAT(folder.Run({"why", "r", "m.graph", "--rules", "my.graft"}).out,
              HasSubstr("this condition is there for cost alone"));
  EXPECT_EQ(folder.Run({"fmt", "--check", "my.graft"}).exit, 1);
  EXPECT_EQ(folder.Run({"check", "--strict", "my.graft"}).exit, 0);
  folder.Write("bad.graft",
               "target onnx\nrule r { Neg(Neg(x)) where size(x) > 9 for speed => x }\n");
  EXPECT_THAT(folder.Run({"check", "bad.graft"}).err,
              HasSubstr("expected `cost`, `precision` or `runtime`"));
}

TEST(Marks, ReserveNoName) {
  const Folder folder;
  folder.Write("my.graft", R"(target onnx
    rule r { Neg(Neg(cost)) where all([runtime > 0 for runtime in shape(cost)]) => cost })");
  EXPECT_EQ(folder.Run({"check", "--strict", "my.graft"}).exit, 0);
}

}  // namespace
}  // namespace graft::testing
