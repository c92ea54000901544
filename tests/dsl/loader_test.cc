// What takes several files, or text that no one would keep in a file. The rest is in tests/rules/.
#include <gmock/gmock.h>

#include "tests/support/support.h"

namespace graft::testing {
namespace {

using ::testing::HasSubstr;

std::string ErrorOf(const std::map<std::string, std::string>& files) {
  return std::string(LoadTexts(files).status().message());
}

std::string Repeated(std::string_view text, int times) {
  std::string out;
  for (int i = 0; i < times; ++i) out += text;
  return out;
}

TEST(Imports, AreRelativeAndBringNamesInAnyNumberOfSteps) {
  EXPECT_EQ(
      ErrorOf(
          {{"main.graft",
            R"(target onnx import "lib/a.graft" import "b.graft" rule r { Twice(x) where two() == 2 => x })"},
           {"lib/a.graft", R"(import "../b.graft" fn two() = 2)"},
           {"b.graft", "target onnx pattern Twice(v) = Neg(Neg(v))"}}),
      "");
}

TEST(CompiledRules, KeepTheirSourceAndTheirOwnNamesInTheOrderOfTheText) {
  const std::string source =
      "rule r { n @ Concat(Twice(x), rest..., axis: a) let [p, _] = [a, [i for i in [1]]] => x }";
  const auto program = ProgramFrom("target onnx pattern Twice(v) = own @ Neg(Neg(v)) " + source);
  const Rule& rule = *std::ranges::find(program->rules, false, &Rule::built_in);
  EXPECT_EQ(rule.source.text(), source);
  EXPECT_EQ(Join(rule.variables, " ", [](const RuleVariable& v) { return v.name(); }),
            "n x rest a p");
  EXPECT_EQ(rule.variables[1].slot, rule.replacements[0].expr->Get<VariableExpr>().slot);
}

TEST(CompiledRules, ListEachMemberOnceAndOpenPipelinesOnlyIfAsked) {
  const auto program = ProgramFrom(
      "target onnx rule a { Neg(x) => x } rule b { Abs(x) => x } pipeline p { phase a, b? } "
      "group g { a, p }");
  const Group& group = *std::ranges::find(program->groups, false, &Group::built_in);
  const auto name = [](const Transform* transform) { return transform->name; };
  EXPECT_EQ(Join(WithMembers(group), " ", name), "g a p b");
  EXPECT_EQ(Join(WithMembers(group, /*into_pipelines=*/false), " ", name), "g a p");
}

TEST(Imports, DoNotReachBack) {
  EXPECT_THAT(ErrorOf({{"main.graft", R"(target onnx import "a.graft" fn two() = 2)"},
                       {"a.graft", "target onnx fn four() = 2 * two()"}}),
              HasSubstr("a.graft:1:29: error: unknown function `two`"));
}

TEST(Imports, ReportCyclesAndDuplicatesWhereTheyClose) {
  EXPECT_THAT(
      ErrorOf({{"main.graft", R"(import "a.graft")"}, {"a.graft", "\nimport \"main.graft\""}}),
      HasSubstr("a.graft:2:1: error: this import makes a cycle"));
  EXPECT_THAT(
      ErrorOf({{"main.graft", "import \"a.graft\"\nfn f() = 1"}, {"a.graft", "fn f() = 2"}}),
      HasSubstr("main.graft:2:4: error: `f` is already defined, at a.graft:1:4"));
}

TEST(Loader, CountsLinesAndCharactersAsEditorsDo) {
  EXPECT_THAT(
      ErrorOf({{"main.graft", "\xef\xbb\xbftarget onnx\r\n\r\nfn f() = [\"größe\",\tnope]\r\n"}}),
      HasSubstr("main.graft:3:20: error: unknown name `nope`\n 3 | fn f() = [\"größe\", nope]\n   "
                "|                    ^~~~"));
}

TEST(Loader, RefusesWhatWouldExhaustTheStackOrTheMemory) {
  std::string doubling = "target onnx pattern P0(v) = Neg(v)\n";
  std::string calls = "target onnx fn f0(v) = v\n";
  for (int i = 0; i < 1000; ++i) {
    if (i < 40) Append(doubling, "pattern P", i + 1, "(v) = Add(P", i, "(v), P", i, "(v))\n");
    Append(calls, "fn f", i + 1, "(v) = f", i, "(v)\n");
  }
  const std::pair<std::string, const char*> cases[] = {
      {"fn f() = " + Repeated("[", 50'000), "nested too deep"},
      {"fn f() = " + Repeated("not ", 50'000), "nested too deep"},
      {"target onnx fn f(v) = v" + Repeated("[0]", 50'000), "nested too deep"},
      {"target onnx fn f() = 1" + Repeated(" + 1", 50'000), "too many terms"},
      {"target onnx rule r { " + Repeated("shared ", 50'000), "nested too deep"},
      {doubling, "too large"},
      {calls, "nested too deep"},
      {"// Rules.\rtarget onnx\rrule r { Relu(x) => x }\r", "carriage return alone"},
      {std::string("t\0a\0r\0", 6), "UTF-16"}};
  for (const auto& [text, message] : cases)
    EXPECT_THAT(ErrorOf({{"main.graft", text}}), HasSubstr(message));
}

}  // namespace
}  // namespace graft::testing
