// The tools for those who write rules: fmt, check's warnings, test --update, list and completion.
#include <cstdlib>
#include <random>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "driver/rules.h"
#include "dsl/syntax/formatter.h"
#include "formats/file.h"
#include "tests/support/folder.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

std::string TextOf(const std::string& path) {
  return std::string(Must(MappedFile::Open(path))->bytes());
}

std::string Formatted(std::string_view text, const std::string& path = "a.graft") {
  Diagnostics diagnostics;
  return Must(FormatSource({path, text}, diagnostics));
}

std::string WithoutSpace(std::string text) {
  std::erase_if(text, absl::ascii_isspace);
  return text;
}

TEST(Fmt, SetsSpacesAndKeepsLineBreaksAndComments) {
  const std::string before = TextOf(SourcePath("tests/cli/rule_files/unformatted.graft"));
  const std::string after = TextOf(SourcePath("tests/cli/rule_files/formatted.graft"));
  EXPECT_EQ(Formatted(before), after);
  EXPECT_EQ(Formatted(after), after);
  EXPECT_EQ(Formatted("\xef\xbb\xbf" + absl::StrReplaceAll(before, {{"\n", "\r\n"}})), after);
  EXPECT_EQ(Formatted(" \n"), "");
  EXPECT_EQ(Formatted("target onnx\ngraph(x){\nreturn x}", "a.graph"),
            "target onnx\ngraph (x) {\n  return x }\n");
}

TEST(Fmt, KeepsEveryTokenOfTheBuiltInRulesAndSettlesAtOnce) {
  std::mt19937 random(1);
  for (const std::string& path : Must(RuleFilesIn(std::vector{SourcePath("rules")}))) {
    const std::string original = TextOf(path);
    std::string shaken;  // Indented anyhow, and broken after some commas.
    for (const auto line : absl::StrSplit(original, '\n')) {
      std::string text(absl::StripLeadingAsciiWhitespace(line));
      const size_t comma = text.find(", ", random() % 60);
      if (comma != std::string::npos && text.find_first_of("/\"`") > comma) text[comma + 1] = '\n';
      Append(shaken, std::string(random() % 20, ' '), text, '\n');
    }
    for (const std::string& text : {original, shaken}) {
      const std::string once = Formatted(text);
      EXPECT_EQ(WithoutSpace(once), WithoutSpace(original)) << path;
      EXPECT_EQ(Formatted(once), once) << path;
    }
  }
}

TEST(Fmt, WritesOnlyWhatParsesAndOnlyWithoutCheck) {
  const Folder folder;
  const std::string messy = "target onnx\nrule r{Neg(x)=>x}";
  const std::string joined = "fn f() = 1 .min\n";
  folder.Write("a.graft", messy);
  RunResult run = folder.Run({"fmt", "--check", "a.graft"});
  EXPECT_EQ(run.exit, 1);
  EXPECT_EQ(run.out, "a.graft:2: not formatted\n");
  EXPECT_EQ(folder.Read("a.graft"), messy);

  folder.Write("0.graft", "rule  {");
  folder.Write("1.graft", joined);
  run = folder.Run({"fmt", "."});
  EXPECT_EQ(run.exit, 2);
  EXPECT_THAT(run.err, AllOf(HasSubstr("0.graft:1:7: error"), HasSubstr("1.graft: formatting")));
  EXPECT_EQ(folder.Read("0.graft"), "rule  {");
  EXPECT_EQ(folder.Read("1.graft"), joined);
  EXPECT_EQ(folder.Read("a.graft"), "target onnx\nrule r { Neg(x) => x }\n");
  EXPECT_EQ(folder.Run({"fmt", "--check", "a.graft"}).exit, 0);
}

TEST(Check, WarnsOfTheMarkedLinesAndNoOthers) {
  const std::string path = SourcePath("tests/cli/rule_files/warnings.graft");
  std::vector<std::string> marked;
  int number = 0;
  const std::string text = TextOf(path);
  for (const auto line : absl::StrSplit(text, '\n')) {
    ++number;
    if (const size_t mark = line.find("//! "); mark != std::string::npos)
      marked.push_back(Cat(number, ' ', line.substr(mark + 4)));
  }
  const RunResult run = Folder().Run({"check", path, "--json"});
  ASSERT_EQ(run.exit, 0) << run.err;
  std::vector<std::string> warned;
  const auto report = nlohmann::json::parse(run.out);
  for (const auto& warning : report["warnings"])
    warned.push_back(Cat(warning["line"].get<int>(), ' ', warning["lint"].get<std::string>()));
  EXPECT_THAT(warned, ::testing::UnorderedElementsAreArray(marked)) << run.err;
  EXPECT_THAT(run.err, HasSubstr(": warning: `other` is never used"));
  EXPECT_EQ(Folder().Run({"check", path, "--strict"}).exit, 1);
}

TEST(Check, KnowsPhasesTargetsAndOtherFiles) {
  const Folder folder;
  const auto warnings = [&](std::string_view text) {
    folder.Write("a.graft", text);
    const RunResult run = folder.Run({"check", "."});
    EXPECT_EQ(run.exit, 0) << run.err;
    return run.err;
  };
  const std::string rules = "target onnx rule a { Neg(x) => x } rule b { Neg(Abs(x)) => x }\n";
  EXPECT_THAT(warnings(rules + "pipeline default { phase b, a }"),
              HasSubstr("`a` (./a.graft:1:18)"));
  EXPECT_EQ(warnings(rules + "pipeline default { phase b phase a, b }"), "");
  EXPECT_EQ(warnings("target onnx, tfl rule a { Gelu(x) where opset() < 5 => x }"), "");

  const std::string lender = "target onnx fn lent(x) = x rule a { Neg(x) => x }";
  EXPECT_THAT(warnings(lender), HasSubstr("uses `lent`"));
  folder.Write("b.graft", "import \"a.graft\" target onnx rule b { Abs(x) => lent(x) }");
  EXPECT_EQ(warnings(lender), "");
}

TEST(Update, RewritesExpectationsButNeverAcceptsOtherResults) {
  const std::string head = R"(target onnx, tfl
rule cancel { Neg(Neg(x)) => x }
rule wrong { Sin(x) => Cos(x) }
test "wrong" { graph (x: f32[2]) { y = Sin(x) return y } expect unchanged }
test "right" { graph (x: f32[2]) { y = Abs(Neg(Neg(x))) return y } expect { return Abs(x) } }
test "fires" {
  graph (x: f32[9]) {
    w = f32[9](random)
    y = Add(Neg(Neg(x)), w)
    return y
  }
)";
  const std::string before = head + R"(  expect unchanged  // After.
}
test "stays" {
  graph (x: f32[2]) { y = Abs(x) return y }
  expect {
    y = Neg(x)  // Within.
    return y
  }
}
)";
  const std::string after = head + R"(  expect {
    y = Add(x, w)
    return y
  }  // After.
}
test "stays" {
  graph (x: f32[2]) { y = Abs(x) return y }
  // Within.
  expect unchanged
}
)";
  const Folder folder;
  for (const char* line_end : {"\n", "\r\n"}) {
    folder.Write("a.graft", "\xef\xbb\xbf" + absl::StrReplaceAll(before, {{"\n", line_end}}));
    const RunResult run = folder.Run({"test", "a.graft", "--update"});
    EXPECT_EQ(run.exit, 1);
    EXPECT_THAT(run.out, AllOf(HasSubstr("updated: \"fires\""), HasSubstr("the results changed"),
                               HasSubstr("6 passed, 2 failed")));
    EXPECT_EQ(folder.Read("a.graft"),
              "\xef\xbb\xbf" + absl::StrReplaceAll(after, {{"\n", line_end}}));
  }
  EXPECT_EQ(folder.Run({"test", "--update"}).exit, 2);
  EXPECT_EQ(folder.Run({"test", "absent.graft", "--update"}).exit, 2);
}

TEST(List, PrintsAnOperatorOrARuleInFull) {
  const Folder folder;
  folder.Write("my.graft", R"(dialect npu {
  types Small = I8 | U8 since 2
  enum Mode { FAST, EXACT }
  /// Halves.
  op Relu(x: Small; mode: Mode = FAST) -> Small
}
target npu
/// Twice is once.
rule twice { Relu(Relu(x)) => Relu(x) })");
  EXPECT_EQ(folder.Run({"list", "npu.Relu", "--rules", "my.graft"}).out, R"(dialect npu {
  /// Halves.
  op Relu(x: Small; mode: Mode = FAST) -> Small
  types Small = I8 | U8 since 2
  enum Mode { FAST, EXACT }
}
// Matched by twice
)");
  EXPECT_EQ(
      folder.Run({"list", "twice", "--rules", "my.graft"}).out,
      "// my.graft:9:6, for npu\n/// Twice is once.\nrule twice { Relu(Relu(x)) => Relu(x) }\n");
  EXPECT_THAT(folder.Run({"list", "Relu"}).out,
              AllOf(HasSubstr("dialect onnx {"), HasSubstr("dialect tfl {")));
  const auto json = nlohmann::json::parse(folder.Run({"list", "onnx.Conv", "--json"}).out);
  EXPECT_EQ(json[0]["operands"][1]["name"], "W");
  const RunResult run = folder.Run({"list", "Tranpose"});
  EXPECT_EQ(run.exit, 2);
  EXPECT_THAT(run.err, HasSubstr("did you mean `Transpose`?"));
}

TEST(Completion, OffersWhatTheWordCanBe) {
  const Folder folder;
  folder.Write("my.graft", "target onnx rule zebra { Neg(x) => x }");
  folder.Write("m.graph", "target onnx graph (x) { y = Neg(x) @ \"first\" z = Abs(y) return z }");
  const auto offered = [&](const char* line) {
    return folder.Run({"completion", "--line", line}).out;
  };
  EXPECT_EQ(offered("graft ext"), "extract\n");
  EXPECT_EQ(offered("graft fmt --c"), "--check\n");
  EXPECT_EQ(offered("graft apply --rules my.graft --only=layout,zeb"), "--only=layout,zebra\n");
  EXPECT_THAT(offered("graft apply --pipeline "),
              AllOf(HasSubstr("default\n"), HasSubstr("none\n"), Not(HasSubstr("fold_constants"))));
  EXPECT_EQ(offered("graft why --json merge_transposes m.graph --at "), "first\nz\n");
  EXPECT_EQ(offered("graft list MaxUnp"), "MaxUnpool\n");
  for (const char* for_the_shell :
       {"graft apply ", "graft apply m -o ", "graft show no --at ", "graft no "})
    EXPECT_EQ(offered(for_the_shell), "") << for_the_shell;
  EXPECT_EQ(folder.Run({"completion", "csh"}).exit, 2);
}

TEST(Completion, BashQuotesWhatItInserts) {
  const Folder folder;
  folder.Write("graft.bash", folder.Run({"completion", "bash"}).out);
  folder.Write("try.bash", R"sh(cd "$(dirname "$0")"
. ./graft.bash
graft() { printf '%s\n' 'a::$(b) c' 'a::d,e'; }
COMP_LINE='graft show m --at a::' COMP_POINT=21
_graft graft ''
printf '%s\n' "${COMPREPLY[@]}" >out)sh");
  // NOLINTNEXTLINE(bugprone-command-processor): the shell is what is tested.
  ASSERT_EQ(std::system(Cat("bash '", folder.Path("try.bash"), "'").c_str()), 0);
  EXPECT_EQ(folder.Read("out"), "\\$\\(b\\)\\ c\nd,e\n");
}

TEST(Editors, TheGrammarKnowsEveryKeyword) {
  const std::string patterns =
      nlohmann::json::parse(TextOf(SourcePath("editors/graft.tmLanguage.json")))["repository"]
          .dump();
  const std::set<std::string> known =
      absl::StrSplit(absl::StrReplaceAll(patterns, {{"\\b", " "}}), absl::ByAnyChar(" |()?:\\+"));
  int count = 0;
  for (const char* part : {"tokens", "expressions", "items", "graphs"}) {
    const std::string grammar = TextOf(SourcePath(Cat("dsl/syntax/grammar_", part, ".h")));
    for (size_t at = 0; (at = grammar.find("Word<\"", at)) != std::string::npos; ++count) {
      at += 6;
      EXPECT_THAT(known, ::testing::Contains(grammar.substr(at, grammar.find('"', at) - at)));
    }
  }
  EXPECT_GT(count, 40);
}

}  // namespace
}  // namespace graft::testing
