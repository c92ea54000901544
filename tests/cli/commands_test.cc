// The program, run as its users run it.
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "formats/file.h"
#include "tests/support/folder.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using Args = std::vector<std::string>;

std::string Source(std::string_view path) {
  return std::string(Must(MappedFile::Open(SourcePath(path)))->bytes());
}

class Commands : public ::testing::Test {
 protected:
  Commands() {
    folder_.Write("in.graph",
                  "target onnx graph (x: f32[2]) { y = Sin(Exp(Identity(x))) return y }");
    folder_.Write("my.graft",
                  "target onnx\n/// Not sound.\nrule sine { Sin(x) => Cos(x) }\nrule power { "
                  "Exp(x) => Log(x) }");
  }

  // The graph that `apply` writes with these flags.
  std::string Applied(Args flags) {
    flags.insert(flags.end(), {"in.graph", "-o", "out.graph"});
    flags.insert(flags.begin(), "apply");
    const RunResult run = folder_.Run(flags);
    return run.exit == 0 ? folder_.Read("out.graph") : Cat("exit ", run.exit, ": ", run.err);
  }

  Folder folder_;
};

TEST_F(Commands, TheReadmeShowsWhatReallyHappens) {
  const std::string readme = Source("README.md");
  const std::string rules = Source("examples/transposes/my.graft");
  EXPECT_THAT(readme, HasSubstr(rules.substr(0, rules.find("\ntest "))));
  folder_.Write("my.graft", rules);
  ASSERT_EQ(folder_
                .Run({"apply", SourcePath("examples/transposes/model.graph"), "--pipeline", "none",
                      "-o", "model.onnx"})
                .exit,
            0);
  const std::string out =
      folder_.Run({"apply", "model.onnx", "--rules", "my.graft", "-o", "out.onnx"}).out;
  EXPECT_THAT(out, HasSubstr("5 -> 3 nodes"));
  EXPECT_THAT(readme, AllOf(HasSubstr(out.substr(0, out.find(" in "))),
                            HasSubstr(out.substr(out.find(" ms\n")))));
}

TEST_F(Commands, FlagsChooseTheRules) {
  EXPECT_THAT(Applied({}), AllOf(Not(HasSubstr("Identity")), HasSubstr("Sin")));
  EXPECT_THAT(Applied({"--pipeline", "none"}), HasSubstr("Identity"));
  EXPECT_THAT(Applied({"--disable", "no_ops"}), HasSubstr("Identity"));
  EXPECT_THAT(Applied({"--rules", "my.graft"}),
              AllOf(HasSubstr("Identity"), HasSubstr("Cos"), HasSubstr("Log")));
  EXPECT_THAT(Applied({"--rules", ".", "--only", "sine,drop_identity"}),
              AllOf(Not(HasSubstr("Identity")), HasSubstr("Cos"), HasSubstr("Exp")));
  EXPECT_THAT(Applied({"--rules", "my.graft", "--disable", "sine"}),
              AllOf(HasSubstr("Sin"), HasSubstr("Log")));
  EXPECT_THAT(Applied({"--rules", "my.graft", "--pipeline", "default", "--enable", "power"}),
              AllOf(Not(HasSubstr("Identity")), HasSubstr("Sin"), HasSubstr("Log")));
  EXPECT_THAT(Applied({"--rules", "my.graft", "--max-rewrites", "1"}),
              AllOf(HasSubstr("Sin"), HasSubstr("Log")));
}

TEST_F(Commands, AFailedRunSaysWhyAndChangesNothing) {
  folder_.Write("out.graph", "earlier");
  folder_.Write("loop.graft",
                "target onnx rule a { Sin(x) => Cos(x) } rule b { Cos(x) => Sin(x) }");
  EXPECT_THAT(Applied({"--only", "fold_constnats"}),
              AllOf(HasSubstr("exit 2"), HasSubstr("did you mean `fold_constants`?")));
  EXPECT_THAT(Applied({"--pipeline", "no_ops"}),
              AllOf(HasSubstr("exit 2"), HasSubstr("not a pipeline")));
  EXPECT_THAT(Applied({"--rules", "absent.graft"}),
              AllOf(HasSubstr("exit 2"), HasSubstr("absent.graft")));
  EXPECT_THAT(Applied({"--max-rewrites", "-1"}),
              AllOf(HasSubstr("exit 2"), HasSubstr("graft apply --help")));
  EXPECT_THAT(Applied({"--report", "no/such/folder.json"}),
              AllOf(HasSubstr("exit 2"), HasSubstr("folder.json")));
  EXPECT_THAT(Applied({"--rules", "loop.graft"}),
              AllOf(HasSubstr("exit 1"), HasSubstr("loop.graft:1:18: a")));
  EXPECT_EQ(folder_.Read("out.graph"), "earlier");
  EXPECT_THAT(folder_.Names(), ElementsAre("in.graph", "loop.graft", "my.graft", "out.graph"));
}

TEST_F(Commands, TheReportCountsRewritesAndRefusals) {
  folder_.Write(
      "cast.graft",
      "target onnx rule narrow { Exp(x) => Cast(x, to: I8) } rule drop { Identity(x) => x }");
  Applied({"--rules", "cast.graft", "--report", "report.json"});
  const auto report = nlohmann::json::parse(folder_.Read("report.json"));
  EXPECT_EQ(report["nodes_before"], 3);
  EXPECT_EQ(report["nodes_after"], 2);
  EXPECT_EQ(report["rewrites"], 1);
  EXPECT_EQ(report["rules"][0]["refusals"], 1);
  EXPECT_THAT(report["rules"][0]["first_refusal"].get<std::string>(),
              HasSubstr("i8[2] instead of f32[2]"));
  for (const char* stage : {"read", "rules", "rewrite", "write"})
    EXPECT_GT(report["seconds"][stage], 0) << stage;
}

TEST_F(Commands, WhatShowPrintsReadsBack) {
  const std::string text = folder_.Run({"show", "in.graph"}).out;
  folder_.Write("as.json", folder_.Run({"show", "in.graph", "--json"}).out);
  folder_.Write("as.txt", text);
  EXPECT_THAT(text, HasSubstr("y = Sin("));
  EXPECT_EQ(folder_.Run({"show", "as.json"}).out, text);
  EXPECT_EQ(folder_.Run({"show", "as.txt"}).out, text);
  EXPECT_THAT(folder_.Run({"show", "in.graph", "--types"}).out, HasSubstr("y: f32[2] = Sin("));
}

TEST_F(Commands, ListShowsTheLibraryAndPrintsAnyHelper) {
  EXPECT_THAT(folder_.Run({"list"}).out, HasSubstr("fn is_float(x) (any)\n    Whether x"));
  const std::string library = folder_.Run({"list", "--helpers", "--json"}).out;
  EXPECT_THAT(library, HasSubstr("Scaled(v, c)"));
  EXPECT_THAT(library, ::testing::Not(HasSubstr("ends_idiom")));
  EXPECT_THAT(folder_.Run({"list", "Squared"}).out,
              HasSubstr("for tfl; private, so copy it to use it\n"
                        "pattern Squared(v) = Square(v) | Mul(v, v) | Pow(v, 2)\n"));
}

TEST_F(Commands, ListAndCheckDescribeRuleFiles) {
  EXPECT_THAT(
      folder_.Run({"list", "--rules", "my.graft"}).out,
      AllOf(HasSubstr("rule sine (onnx)\n    Not sound.\n"), HasSubstr("pipeline default (onnx")));
  EXPECT_THAT(folder_.Run({"list", "--operators", "onnx"}).out, HasSubstr("op Transpose(data"));
  EXPECT_EQ(folder_.Run({"check", "my.graft"}).out, "no errors in 2 rules and 0 tests\n");
  folder_.Write("bad.graft", "target onnx\nrule r { Rleu(x) => x }");
  const RunResult run = folder_.Run({"check", "bad.graft", "--json"});
  EXPECT_EQ(run.exit, 2);
  EXPECT_EQ(nlohmann::json::parse(run.out)["errors"][0]["column"], 10);
}

TEST_F(Commands, EachHasHelpWithExamples) {
  for (const char* command : {"apply", "test", "check", "list", "show"}) {
    const RunResult run = folder_.Run({command, "--help"});
    EXPECT_EQ(run.exit, 0);
    EXPECT_THAT(run.out, HasSubstr(Cat("Examples:\n  graft ", command)));
  }
  EXPECT_EQ(folder_.Run({}).exit, 2);
  EXPECT_EQ(folder_.Run({"aply"}).exit, 2);
}

}  // namespace
}  // namespace graft::testing
