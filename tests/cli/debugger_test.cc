// Looking into a run: `apply --check`, `--trace`, `--report` and `--shuffle`, `bisect` and `step`.
#include <cstdio>
#include <set>

#include <absl/strings/str_split.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "engine/base/text.h"
#include "formats/npy.h"
#include "tests/support/folder.h"

namespace graft::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using Args = std::vector<std::string>;
using Json = nlohmann::json;

// The first phase is taken back, so that rewrites as they are made and as they stand differ.
constexpr std::string_view kRules = R"(target onnx
rule swap { Neg(Sin(x)) => Sin(Neg(x)) }
rule drop { Identity(x) => x }
rule twice { Neg(Neg(x)) let r = rank(x) where r == 1 => x }
rule wrong { Abs(x) => Relu(x) }
rule narrow { Exp(x) => Cast(x, to: I8) }
pipeline default { phase swap keep if fewer Neg  phase drop, twice, narrow, wrong? }
)";

constexpr std::string_view kGraph = R"(graph (x: f32[n]) {
  s = Sin(x) t = Neg(s) a = Identity(t) b = Abs(a) @ "block_one/abs"
  c = Neg(b) d = Neg(c) e = Exp(d) y = Identity(e) return y })";

class Debugger : public ::testing::Test {
 protected:
  Debugger() {
    folder_.Write("my.graft", kRules);
    Given(kGraph);
  }

  void Given(std::string_view graph) { folder_.Write("in.graph", Cat("target onnx ", graph)); }

  RunResult Run(const char* command, Args flags) {
    flags.insert(flags.begin(), {command, "in.graph", "--rules", "my.graft"});
    return folder_.Run(flags);
  }

  RunResult Apply(Args flags) {
    flags.insert(flags.end(), {"-o", "out.graph"});
    return Run("apply", flags);
  }

  // The program inherits the standard input.
  RunResult Step(std::string_view commands, const Args& flags = {}) {
    EXPECT_NE(std::freopen(folder_.Write("commands", commands).c_str(), "r", stdin), nullptr);
    return Run("step", flags);
  }

  static std::vector<Json> Lines(const std::string& text) {
    std::vector<Json> lines;
    for (const auto line : absl::StrSplit(text, '\n', absl::SkipEmpty()))
      lines.push_back(Json::parse(line.begin(), line.end()));
    return lines;
  }

  Folder folder_;
};

TEST_F(Debugger, CheckWritesOnlyIfNothingDiffers) {
  const RunResult wrong = Apply({"--check", "--enable", "wrong", "--report", "report.json"});
  EXPECT_EQ(wrong.exit, 1);
  EXPECT_THAT(wrong.out, AllOf(HasSubstr("was not written"), HasSubstr("the output `y` has")));
  EXPECT_THAT(folder_.Names(), ElementsAre("in.graph", "my.graft", "report.json"));
  EXPECT_EQ(Json::parse(folder_.Read("report.json"))["check"]["verdict"], "different");

  const RunResult right = Apply({"--check"});
  EXPECT_EQ(right.exit, 0);
  EXPECT_THAT(right.out, HasSubstr("the results agree on 3 sets of inputs"));
  EXPECT_THAT(folder_.Read("out.graph"), Not(HasSubstr("Identity")));
}

TEST_F(Debugger, CheckSaysWhatItCouldNotEvaluate) {
  Given(R"(graph (x: f32[2]) { y = "my"."Op"(Identity(x)) return y })");
  const RunResult run = Apply({"--check"});
  EXPECT_EQ(run.exit, 1);
  EXPECT_THAT(run.out, AllOf(HasSubstr("NOT known to agree"), HasSubstr("not evaluated: Op `y`")));
  EXPECT_THAT(Run("bisect", {}).err, HasSubstr("cannot tell"));
}

TEST_F(Debugger, CheckGivesAScalarToATfliteInputWithoutAShape) {
  folder_.Write("in.graph", "target tfl graph (x: f32) { y = Abs(x) return y }");
  folder_.Write("my.graft", "target tfl rule wrong { Abs(x) => Exp(x) }");
  ASSERT_EQ(Run("apply", {"--pipeline", "none", "-o", "in.tflite"}).exit, 0);
  EXPECT_EQ(folder_.Run({"bisect", "in.tflite", "--rules", "my.graft"}).exit, 1);
}

TEST_F(Debugger, CheckTakesTheUsersInputsAndTolerance) {
  Given("graph (x: f32[n]) { y = Cos(x) return y }");
  folder_.Write("my.graft", "target onnx rule clamp (once) { Cos(x) => Cos(Min(x, 100)) }");
  Tensor large = Tensor::Zeros(DType::kF64, {2});
  large.SetDouble(1, 102);
  ASSERT_TRUE(WriteNpy(large, folder_.Path("x.npy")).ok());
  ASSERT_TRUE(WriteNpy(large.Reshaped({1, 2}), folder_.Path("row.npy")).ok());
  EXPECT_EQ(Apply({"--check"}).exit, 0);
  EXPECT_EQ(Apply({"--check", "--input", "x=x.npy"}).exit, 1);
  EXPECT_EQ(Apply({"--check", "--input", "x=x.npy", "--tolerance", "2"}).exit, 0);
  EXPECT_EQ(Apply({"--check", "--assume", "x in 200..300"}).exit, 1);
  EXPECT_THAT(Apply({"--check", "--input", "x=row.npy"}).err, HasSubstr("but the input is f32[n]"));
  EXPECT_THAT(Apply({"--check", "--dim", "m=2"}).err, HasSubstr("they have n"));
  EXPECT_THAT(Apply({"--check", "--tolerance", "much"}).err, HasSubstr("give a number"));
  EXPECT_THAT(Apply({"--input", "x=x.npy"}).err, HasSubstr("are for --check"));
}

TEST_F(Debugger, TheTraceTellsAllThatHappened) {
  ASSERT_EQ(Apply({}).exit, 0);
  const std::string plain = folder_.Read("out.graph");
  ASSERT_EQ(Apply({"--trace", "run.jsonl"}).exit, 0);
  EXPECT_EQ(folder_.Read("out.graph"), plain);
  const std::vector<Json> lines = Lines(folder_.Read("run.jsonl"));
  std::vector<std::string> events;
  for (const Json& line : lines) {
    if (line["event"] != "refusal") events.push_back(line.value("rule", line["event"]));
  }
  ASSERT_THAT(events, ElementsAre("begin", "phase", "swap", "take_back", "phase", "drop", "twice",
                                  "drop", "end"));
  EXPECT_EQ(lines[0]["version"], 1);
  EXPECT_EQ(lines[3]["kept"], 0);
  EXPECT_EQ(lines[6]["number"], 2);
  EXPECT_EQ(lines[6]["bindings"], Json({{"x", "b"}, {"r", "1"}}));
  EXPECT_EQ(lines[6]["removed"][1]["text"], "d = Neg(c)");
  EXPECT_EQ(lines[7]["node"], Json({{"op", "Exp"}, {"name", "e"}}));
  EXPECT_EQ(lines.back()["rewrites"], 3);
  EXPECT_THAT(Apply({"--trace", "./in.graph"}).err, HasSubstr("would replace the model"));
}

TEST_F(Debugger, RulesThatNeverStopCanBeTracedAndSteppedThrough) {
  folder_.Write("my.graft", "target onnx rule a { Abs(x) => Cos(x) } rule b { Cos(x) => Abs(x) }");
  EXPECT_EQ(Apply({"--trace", "run.jsonl"}).exit, 1);
  const std::string trace = folder_.Read("run.jsonl");
  EXPECT_THAT(trace.substr(trace.rfind(R"({"event")")), HasSubstr("undo each other"));
  const RunResult run = Step("goto 2\ncontinue\n");
  EXPECT_EQ(run.exit, 1);
  EXPECT_THAT(run.out, AllOf(HasSubstr(": b at Cos"), HasSubstr("the run fails here")));
}

TEST_F(Debugger, TheReportHasEachRulesWorkAndEachNodesOrigins) {
  Given(R"(graph (x: f32[2]) {
    t = Neg(Sin(x)) a = Exp(t) @ "first" b = Exp(t) @ "second" y = Add(a, b) return y })");
  const Json report = Json::parse(Apply({"--enable", "merge_common_subexpressions", "--json"}).out);
  std::map<std::string, Json> rules;
  for (const Json& rule : report["rules"]) rules[rule["name"]] = rule;
  EXPECT_EQ(rules["swap"]["attempts"], 1);
  EXPECT_EQ(rules["swap"]["taken_back"], 1);
  EXPECT_EQ(rules["swap"]["rewrites"], 0);
  EXPECT_GT(rules["swap"]["seconds"], 0);
  EXPECT_EQ(rules["narrow"]["matches"], 2);
  EXPECT_EQ(report["origins"][2]["output"], "a");
  EXPECT_EQ(report["origins"][2]["from"], Json({"first", "second"}));
  EXPECT_EQ(report["origins"][3]["from"], Json({"y"}));
}

TEST_F(Debugger, ShufflingExposesRulesThatDependOnTheOrder) {
  Given("graph (x: f32[2]) { y = Exp(Sin(Abs(x))) return y }");
  folder_.Write("my.graft", "target onnx rule a { Sin(Abs(x)) => x } rule b { Exp(Sin(x)) => x }");
  std::set<std::string> results;
  for (int seed = 0; seed < 8; ++seed) {
    Apply({"--shuffle", Cat(seed)});
    const std::string result = *results.insert(folder_.Read("out.graph")).first;
    Step("continue\nwrite stepped.graph\n", {"--shuffle", Cat(seed)});
    EXPECT_EQ(folder_.Read("stepped.graph"), result);
  }
  EXPECT_EQ(results.size(), 2);
}

TEST_F(Debugger, BisectNamesAWrongRuleAmongTheBuiltInOnes) {
  std::string graph = "graph (x: f32[8]) { v0 = Sin(x)\n";
  for (int i = 1; i <= 100; ++i) {
    Append(graph, 'v', i, " = ", i == 70 ? "Abs" : "Neg", "(Identity(Sin(Neg(Neg(v", i - 1,
           ")))))\n");
  }
  Given(graph + "return v100 }");
  folder_.Write("my.graft", R"(target onnx rule wrong { Abs(x) => Relu(x) }
                               pipeline default { phase simplify, wrong })");
  const RunResult run = Run("bisect", {"--json", "--picture", "fault.dot"});
  EXPECT_EQ(run.exit, 1);
  const Json found = Json::parse(run.out);
  ASSERT_EQ(found["suspects"].size(), 1);
  EXPECT_EQ(found["suspects"][0]["rule"], "wrong");
  EXPECT_EQ(found["suspects"][0]["node"]["name"], "v70");
  EXPECT_GT(found["rewrites"], 100);
  EXPECT_LE(found["runs"], 10);
  EXPECT_THAT(folder_.Read("fault.dot"), AllOf(HasSubstr("Abs"), HasSubstr("Relu")));
  EXPECT_EQ(Run("bisect", {"--disable", "wrong"}).exit, 0);
}

TEST_F(Debugger, BisectAsksACommand) {
  EXPECT_THAT(Run("bisect", {"--enable", "wrong", "--", "grep", "-q", "Abs", "{}"}).out,
              AllOf(HasSubstr("rewrite 2 of 4 is at fault: wrong at Abs `block_one/abs`"),
                    HasSubstr("my.graft:5:6"), HasSubstr("the command exits with 1")));
  const char* unsure = "grep -q Abs $0 && exit; grep -q 'Neg(c)' $0 && exit 125; exit 3";
  EXPECT_THAT(Run("bisect", {"--enable", "wrong", "--", "sh", "-c", unsure, "{}"}).out,
              AllOf(HasSubstr("one of rewrites 2 to 3"), HasSubstr("3: twice at Neg `d`")));
  EXPECT_EQ(Run("bisect", {"--", "grep", "-q", "Abs", "{}"}).exit, 0);
  EXPECT_THAT(Run("bisect", {"--", "false", "{}"}).err, HasSubstr("before any rewrite"));
  EXPECT_THAT(Run("bisect", {"--", "true"}).err, HasSubstr("needs {}"));
  EXPECT_THAT(Run("bisect", {"--", "./absent", "{}"}).err, HasSubstr("cannot run `./absent`"));
}

TEST_F(Debugger, StepWalksBothWays) {
  const RunResult run = Step(R"(# A comment.
break twice
continue
print x
print c
next 2
reverse
back
list
)");
  EXPECT_EQ(run.exit, 0);
  EXPECT_EQ(run.out, R"(in.graph: 8 nodes, 3 rewrites, and 1 taken back (--taken-back shows them)
(graft) break twice
breakpoint on `twice`: 1 rewrite
(graft) continue
rewrite 2 of 3: twice at Neg `d`
  with x = b, r = 1
  - c = Neg(b)
  - d = Neg(c)
  ~ what used d now uses b
(graft) print x
x = b
b: f32[n] within 0..1
  b = Abs(t)
  used by Neg `c`
(graft) print c
before this rewrite removed it:
c: f32[n] within -1..0
  c = Neg(b)
  used by Neg `d`
(graft) next 2
rewrite 3 of 3: drop at Identity `y`
  with x = e
  - y = Identity(e)
  ~ e is now called y
the run ends after 3 rewrites
(graft) reverse
rewrite 2 of 3: twice at Neg `d`
  with x = b, r = 1
  - c = Neg(b)
  - d = Neg(c)
  ~ what used d now uses b
(graft) back
rewrite 1 of 3: drop at Identity `a`
  with x = t
  - a = Identity(t)
  ~ what used a now uses t
(graft) list
> 1: drop at Identity `a`
  2: twice at Neg `d`
  3: drop at Identity `y`
)");
  EXPECT_THAT(Step("break at block*\n").out, HasSubstr("at `block*`: 0 rewrites"));
  EXPECT_THAT(Step("why twice at d\n").out, HasSubstr("`twice` would fire"));
  EXPECT_THAT(Step("goto 2\nwhy twice\n").out, HasSubstr("comes from Sin `s`, not from Neg"));
}

TEST_F(Debugger, StepShowsWhatIsTakenBackAndStopsAtNodes) {
  const std::vector<Json> replies =
      Lines(Step("next\nshow\nnext\nshow\nbreak at block_*\nc\nprint abs\n",
                 {"--taken-back", "--enable", "wrong", "--json", "--picture", "now.dot"})
                .out);
  ASSERT_EQ(replies.size(), 7);
  EXPECT_EQ(replies[0]["rewrites"][0]["taken_back"], "not_cheaper");
  EXPECT_THAT(replies[1]["text"].get<std::string>(), HasSubstr("Neg(x)"));
  EXPECT_THAT(replies[3]["text"].get<std::string>(), HasSubstr("Sin(x)"));
  EXPECT_EQ(replies[5]["rewrites"][0]["rule"], "wrong");
  EXPECT_THAT(replies[6]["text"].get<std::string>(), HasSubstr("b = Relu(t)"));
  EXPECT_THAT(folder_.Read("now.dot"), HasSubstr("rewrite 2: wrong"));
}

TEST_F(Debugger, StepNamesARootWithAFusedActivation) {
  folder_.Write("in.graph", R"(target tfl graph (x: f32[2]) {
    y = Add(Neg(x), x, fused_activation_function: RELU) return y })");
  folder_.Write("my.graft", "target tfl rule r { sum @ Add(Neg(a), b) => Sub(b, a) }");
  EXPECT_THAT(Step("next\n").out, HasSubstr("with sum = Add `y`, a = x, b = x"));
}

TEST_F(Debugger, StepGoesOnAfterAMistake) {
  const RunResult run = Step("contine\nbreak twise\ngoto 9\nprint\nback x\nnext\nquit\nnext\n");
  EXPECT_EQ(run.exit, 2);
  EXPECT_THAT(run.err, AllOf(HasSubstr("did you mean `continue`?"),
                             HasSubstr("did you mean `twice`?"), HasSubstr("only 3 rewrites"),
                             HasSubstr("`print NAME`"), HasSubstr("`x` is not a count")));
  EXPECT_THAT(run.out, AllOf(HasSubstr("rewrite 1 of 3"), Not(HasSubstr("rewrite 2"))));
}

}  // namespace
}  // namespace graft::testing
