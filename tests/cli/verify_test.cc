// `graft verify`, as a user runs it. scripts/verify_rules.py runs it on the built-in rules.
#include <absl/strings/str_split.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "formats/file.h"
#include "formats/npy.h"
#include "tests/support/folder.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

using Json = nlohmann::json;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::SizeIs;

constexpr char kWrongRule[] = R"(target onnx
rule scale_before_relu {
  Mul(Relu(x), const s) => Relu(Mul(x, s))
})";

std::vector<Json> Verdicts(const RunResult& run) {
  std::vector<Json> verdicts;
  for (const auto line : absl::StrSplit(run.out, '\n', absl::SkipEmpty()))
    verdicts.push_back(Json::parse(std::string(line)));
  return verdicts;
}

// The verdicts on the rules of a file with this text.
std::vector<Json> VerdictsOn(std::string_view rules, int exit, std::vector<std::string> args = {}) {
  const Folder folder;
  args.insert(args.begin(), {"verify", folder.Write("my.graft", rules), "--json"});
  const RunResult run = folder.Run(args);
  EXPECT_EQ(run.exit, exit) << run.err;
  return Verdicts(run);
}

TEST(Verify, RefutesWeakenedRulesWithTestsThatFailWhenPasted) {
  for (const auto& [path, count] : {std::pair("tests/verify/wrong_onnx.graft", 10),
                                    std::pair("tests/verify/wrong_tfl.graft", 5)}) {
    std::string rules = SourceText(path);
    const std::vector<Json> verdicts = VerdictsOn(rules, 1);
    ASSERT_THAT(verdicts, SizeIs(count));
    for (const Json& verdict : verdicts) {
      ASSERT_EQ(verdict["verdict"], "refuted") << verdict;
      rules += verdict["counterexample"]["test"].get<std::string>();
    }
    const Folder folder;
    const RunResult run = folder.Run({"test", folder.Write("pasted.graft", rules)});
    EXPECT_THAT(run.out, HasSubstr(Cat("0 passed, ", count, " failed"))) << run.err;
  }
}

TEST(Verify, RefutesRulesThatAreWrongOnlyAtAnEdge) {
  const std::vector<Json> verdicts = VerdictsOn(SourceText("tests/verify/edges.graft"), 1);
  ASSERT_THAT(verdicts, SizeIs(20));
  for (const Json& verdict : verdicts) EXPECT_EQ(verdict["verdict"], "refuted") << verdict;
}

TEST(Verify, TakesNeitherRoundingNorOverflowForAFault) {
  const std::vector<Json> verdicts = VerdictsOn(SourceText("tests/verify/sound.graft"), 0);
  ASSERT_THAT(verdicts, SizeIs(13));
  for (const Json& verdict : verdicts) EXPECT_EQ(verdict["verdict"], "passed") << verdict;
}

TEST(Verify, ShrinksACounterexampleToOneElement) {
  const Folder folder;
  folder.Write("my.graft", kWrongRule);
  const RunResult run = folder.Run({"verify", "my.graft"});
  EXPECT_EQ(run.exit, 1);
  EXPECT_THAT(run.out, HasSubstr("my.graft:2:6: refuted: scale_before_relu (onnx): `v1` has "));
  EXPECT_THAT(run.out, HasSubstr("graph (x0: f32[] = f32[]("));
  EXPECT_THAT(run.out, HasSubstr("v1 = Mul(v0, f32[](-1))"));
  EXPECT_THAT(run.out, HasSubstr("0 passed, 1 refuted, 0 untested"));
}

TEST(Verify, StartsFromATestWhereChanceWouldNotFindTheGraphAndCutsItDown) {
  const std::string rule = R"(target onnx
    rule drop_neg { Neg(x) where size(x) == 7 * 11 => x })";
  EXPECT_EQ(VerdictsOn(rule, 1).at(0)["verdict"], "untested");
  const Json verdict = VerdictsOn(rule + R"(
    test "t" {
      graph (x: f32[7, 11]) { y = Tanh(Neg(Sin(x))) return y }
      expect { y = Tanh(Sin(x)) return y }
    })",
                                  1)
                           .at(0);
  EXPECT_THAT(verdict["counterexample"]["test"].get<std::string>(),
              HasSubstr("{\n    v0 = Neg(x0)\n    return v0\n"));
}

TEST(Verify, SavesACounterexampleAsModelsWithTheirTensors) {
  const Folder folder;
  folder.Write("my.graft", kWrongRule);
  EXPECT_EQ(folder.Run({"verify", "my.graft", "--save", "out"}).exit, 1);
  const std::string saved = "out/scale_before_relu.onnx/";
  EXPECT_THAT(folder.Names(), ElementsAre("my.graft", saved + "input_0.npy", saved + "model.onnx",
                                          saved + "output_0.npy", saved + "rewritten.onnx",
                                          saved + "rewritten_output_0.npy", saved + "test.graft"));
  EXPECT_FALSE(Must(ReadNpy(folder.Path(saved + "output_0.npy"))) ==
               Must(ReadNpy(folder.Path(saved + "rewritten_output_0.npy"))));
  EXPECT_THAT(folder.Run({"show", saved + "model.onnx"}).out, HasSubstr("Relu(x0)"));
}

TEST(Verify, GivesTheSameOutputOnAnyNumberOfThreads) {
  const std::string rules = Cat(kWrongRule, "\nrule cancel { Neg(Neg(x)) => x }");
  const Folder folder;
  folder.Write("my.graft", rules);
  const auto output = [&](const char* jobs, const char* seed) {
    return folder
        .Run(
            {"verify", "my.graft", "--json", "--instances", "4500", "--jobs", jobs, "--seed", seed})
        .out;
  };
  const std::string first = output("1", "0");
  EXPECT_THAT(first, HasSubstr(R"("verdict":"passed","instances":4500)"));
  EXPECT_EQ(output("3", "0"), first);
  EXPECT_NE(output("3", "1"), first);
}

TEST(Verify, SaysWhatItDidNotTest) {
  const std::vector<Json> verdicts = VerdictsOn(R"(target onnx
    rule never { Relu(x) where rank(x) > 99 => x }
    rule unknown { Abs(Det(x)) => Det(x) }
    rule rough (approximate) { Tanh(x) => x }
    rule partly { Abs(y @ (Relu | Det)(_)) => y })",
                                                1, {"--instances", "50"});
  ASSERT_THAT(verdicts, SizeIs(4));
  EXPECT_EQ(verdicts[0]["reason"], "no graph was found that satisfies `rank(x) > 99`");
  EXPECT_EQ(verdicts[1]["reason"], "graft cannot evaluate onnx.Det");
  EXPECT_EQ(verdicts[2]["reason"], "it is `approximate`, so it may change results");
  EXPECT_EQ(verdicts[3]["verdict"], "passed");
  EXPECT_EQ(verdicts[3]["unreached"], Json::array({"Det"}));
}

TEST(Verify, SearchesAnApproximateRuleThatIsNamed) {
  const char* rule = "target onnx rule rough (approximate) { Tanh(x) => x }";
  EXPECT_EQ(VerdictsOn(rule, 1, {"--only", "rough"}).at(0)["verdict"], "refuted");
}

TEST(Approximate, RulesRunInABuiltInPipelineThatIsAskedFor) {
  const Folder folder;
  folder.Write("m.graph", R"(target onnx
    graph (q: f32[2, 2, 3, 4], kt: f32[2, 2, 4, 5], v: f32[2, 2, 5, 4], shown: bool[3, 5]) opset 23 {
      y = MatMul(Softmax(Where(shown, MatMul(q, kt), f32[](-inf))), v)
      return y
    })");
  const auto fires = [&](std::vector<std::string> args) {
    args.insert(args.begin(), {"apply", "m.graph", "-o", "out.graph"});
    const RunResult run = folder.Run(args);
    EXPECT_EQ(run.exit, 0) << run.err;
    return run.out.find("fill_scores_by_adding") != std::string::npos;
  };
  EXPECT_FALSE(fires({}));
  EXPECT_TRUE(fires({"--enable", "attention"}));
  EXPECT_TRUE(fires({"--backend", "onnxruntime"}));
  EXPECT_FALSE(fires({"--enable", "attention", "--disable", "prepare_attention"}));
}

TEST(Verify, WorksOnAUsersDialectByItsMeanings) {
  const std::vector<Json> verdicts = VerdictsOn(R"(target npu
    dialect npu {
      op Clamp(x; floor: float = 0.0) { means onnx.Max(x, floor) }
      op Opaque(x)
    }
    rule outer { Clamp(Clamp(x, floor: a), floor: b) => Clamp(x, floor: b) }
    rule higher { Clamp(Clamp(x, floor: a), floor: b) => Clamp(x, floor: max(a, b)) }
    rule opaque { Opaque(Opaque(x)) => x })",
                                                1, {"--instances", "300"});
  ASSERT_THAT(verdicts, SizeIs(3));
  EXPECT_EQ(verdicts[0]["verdict"], "refuted");
  EXPECT_EQ(verdicts[1]["verdict"], "passed");
  EXPECT_EQ(verdicts[2]["reason"], "graft cannot evaluate npu.Opaque");
}

TEST(Verify, NamesWhatIsWrongWithItsFlags) {
  const Folder folder;
  folder.Write("my.graft", kWrongRule);
  const auto error = [&](std::vector<std::string> args) {
    args.insert(args.begin(), {"verify", "my.graft"});
    const RunResult run = folder.Run(args);
    EXPECT_EQ(run.exit, 2);
    return run.err;
  };
  EXPECT_THAT(error({"--only", "scale_befor_relu"}), HasSubstr("did you mean `scale_before_relu`"));
  EXPECT_THAT(error({"--only", "remove_dead_nodes"}), HasSubstr("passes cannot be verified"));
  EXPECT_THAT(error({"--target", "onxx"}), HasSubstr("did you mean `onnx`"));
  EXPECT_THAT(error({"--instances", "0"}), HasSubstr("at least 1"));
  EXPECT_THAT(error({"--samples", "1"}), HasSubstr("needs --save"));
  EXPECT_THAT(error({"--save", "my.graft"}), HasSubstr("my.graft/scale_before_relu.onnx"));
}

}  // namespace
}  // namespace graft::testing
