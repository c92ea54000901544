// One broken item hides no other error, and causes none.
#include <gmock/gmock.h>

#include "driver/rules.h"
#include "dsl/sema/library.h"
#include "dsl/syntax/item_bounds.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

struct Partial {
  Loaded loaded;
  std::vector<Diagnostic> errors;
};

// Loads `text` with one small built-in dialect, `toy`, which keeps thousands of loads quick.
Partial LoadPartly(const std::string& text) {
  LoadRequest request = StandardRequest({"main.graft"});
  request.built_in = {
      {"<built-in>/dialects/toy.graft", "dialect toy { op Neg(x) op Relu(x) op Plus(a, b) }"}};
  request.tests = LoadRequest::Tests::kOwn;
  request.read = [&text](const std::string& path) -> absl::StatusOr<std::string> {
    if (path != "main.graft") return Invalid("no such file");
    return text;
  };
  Diagnostics diagnostics;
  Loaded loaded = Must(LoadDespiteErrors(request, diagnostics));
  return {std::move(loaded), diagnostics.Sorted()};
}

std::string Printed(const std::vector<Diagnostic>& errors) {
  return Join(errors, "", [](const Diagnostic& error) { return error.ToString(); });
}

// Each line that ends in `//!` has one error, and no other line has any.
void ExpectMarkedErrors(const std::string& text) {
  std::vector<int> wanted;
  const SourceFile file = {"", text};
  for (size_t at = text.find("//!"); at != std::string::npos; at = text.find("//!", at + 1))
    wanted.push_back(Span{&file, static_cast<uint32_t>(at)}.line());
  const std::vector<Diagnostic> errors = LoadPartly(text).errors;
  std::vector<int> found(errors.size());
  std::ranges::transform(errors, found.begin(), &Diagnostic::line);
  EXPECT_EQ(found, wanted) << text << '\n' << Printed(errors);
}

TEST(Recovery, GoesOnAtTheNextItemHoweverItIsIndented) {
  for (const char* broken : {"rule a { Neg(x) => + }",
                             "rule a { Neg(x) => x",
                             "rule a { Neg(x",
                             "rule a { Neg(x) where",
                             "rule",
                             "rule {",
                             "fn f(x) = x +",
                             "fn f(x) =",
                             "pattern P(x) =",
                             "ops S = Neg |",
                             "pass",
                             "extern fn f(x int) -> bool",
                             "extrn fn f(x: int) -> bool",
                             "group g { a,",
                             "test \"open {",
                             "test \"t\" { target toy graph (x) { y = Neg(x)",
                             "import \"a.graft",
                             "import",
                             "}",
                             "backend b { allow",
                             "pipeline p { phase",
                             "dialect d { op A(x; 7) }",
                             "dialect d { op A(x",
                             "dialect d {",
                             "dialect d",
                             "dialect",
                             "dialekt d { op A(x) ops S = A }"}) {
    for (const char* indent : {"", "    "}) {
      for (const char* next :
           {"rule b { Rellu(x) => x }", "fn g(x) = y", "pattern Q(x) = Rellu(x)",
            "test \"u\" { graph (x) { return z } expect unchanged }", "dialect e { op b(x) }"})
        ExpectMarkedErrors(Cat("target toy\n", broken, " //!\n\n", indent, next, " //!\n"));
    }
  }
}

TEST(Recovery, FindsItemsOnOneLineAndNoneInCommentsOrStrings) {
  EXPECT_EQ(LoadPartly("target toy rule a { + } rule b { Rellu(x) => x }").errors.size(), 2);
  ExpectMarkedErrors(R"(target toy
    rule a { Neg(x) => + //!
      // rule b { Rellu(x) => x }
      "rule c { Rellu(x) => x }" }
    rool d { Neg(x) => x } //!
    rule { Neg(x) => x } //!
    fn f(rule, test) = rule and (test))");
}

TEST(Recovery, GoesOnAtTheNextMemberOfADialect) {
  for (const char* broken :
       {"op A(x; 7)", "op A(x", "op A(x) { means", "op A(x) { types T = F32 shape + }",
        "op A(x; k: string = \"open)", "opp A(x)", "op A(x) shape [1] }", "op A(x) { shape [1]"}) {
    ExpectMarkedErrors(Cat("target d\ndialect d {\n  op First(x) { means A(x) }\n  ", broken,
                           R"( //!
  op B(x: flaot) //!
  op C(x; k: int)
  ops S = A | C
}
rule uses_a { First(n @ A(x, k: k)) where k == 1 => A(n) }
rule uses_c { C(x, kk: 1) => x } //!
test "a" { graph (x: f32[1]) { y = A(x) return y } expect unchanged }
test "c" { graph (x: f32[1]) { y = C(z, k: 1) return y } expect unchanged } //!
)"));
  }
}

TEST(Recovery, KeepsADialectWhoseHeadOrEnumIsBroken) {
  ExpectMarkedErrors(R"(target d
    dialect d (newest 3) { //!
      enum Mode { UP DOWN } //!
      types T = F32 | //!
      op A(x: T; mode: Mode = UP fused)
      op B(x; k: int)
    }
    backend chip { opset 2 allow A }
    rule a { A(x, mode: DOWN) => A(x, mode: UP) }
    rule b { B(x, kk: 1) => x } //!)");
}

TEST(Recovery, SaysNothingOfTheUsesOfWhatIsBroken) {
  ExpectMarkedErrors(R"(target toy
    pattern Scaled(x, c, n, axes) = n @ Plus(x, const c //!
    extern fn fits(v value) -> bool //!
    fn twice(c) = c * //!
    rule a { Scaled(x, c, n, [1]) where fits(x) and c * 2 == twice(c) n => x }
    rule b { Scaled(Rellu(x), c, n, _) => x } //!
    rule c { Plus{x} => x } //!
    rule d { Neg(x) => fits } //!
    group all { a, b, c })");
}

TEST(Recovery, StillFindsSlipsWhereAnImportOrTheTargetIsLost) {
  const char* rest = R"(
    rule a { Imported(x, other.Op(y)) where imported(x) == VALUE => x }
    rule b { Neg(x) => y } //!
    group all { a, imported_rule }
    test "t" { graph (x) { y = other.Op(x) return y } expect unchanged })";
  for (const char* start : {"target toy import \"none.graft\" //!\nrule r { Rellu(x) => x } //!",
                            "target toy imprt \"none.graft\" //!", "target unheard_of //!",
                            "target //!", "rule first { Neg(x) => x } //!"})
    ExpectMarkedErrors(Cat(start, rest));
  for (const char* line : {"target tyo", "taget toy", "target toy,"})
    ExpectMarkedErrors(Cat(line, " //!\nrule r { Rellu(x) => x } //!"));
}

TEST(Recovery, GivesToolsWhatNoErrorTouches) {
  const Partial partial = LoadPartly(R"(target toy
    fn bad(x) = nope
    rule sound { Neg(Neg(x)) => x }
    rule broken { Neg(x) => + }
    rule misspelt { Rellu(x) => x }
    rule uses_bad { Relu(x) where bad(x) => x }
    group with_sound { sound }
    group with_misspelt { sound, misspelt }
    group with_broken { sound, broken }
    test "runs" { apply sound graph (x) { return x } expect unchanged }
    test "needs all" { graph (x) { return x } expect unchanged })");
  const Program& program = *partial.loaded.program;
  EXPECT_EQ(Join(program.transforms, " ", [](const Transform& each) { return each.name; }),
            "sound with_sound");
  EXPECT_EQ(partial.loaded.faulty.size(), 4);
  EXPECT_THAT(partial.loaded.tests, ElementsAre(::testing::Field(&TestCase::name, "runs")));
  const Unit& unit = program.parsed->units.back();
  EXPECT_EQ(unit.tree->root.Find(Tag::kBroken)->text(), "rule broken { Neg(x) => + }");
  ASSERT_EQ(partial.errors.size(), 3);
  const Diagnostic& slip = partial.errors[2];
  EXPECT_EQ(unit.file->text.substr(slip.begin, slip.end - slip.begin), "Rellu");
  EXPECT_EQ(slip.suggestion, "Relu");
}

constexpr char kEveryKind[] = R"(target d
dialect d (domain: "d", newest: 2) {
  enum Act { NONE, RELU => Relu }
  types Real = F32 | F16
  op Relu(x: Real) -> Real { shape shape(x) }
  op Conv(x: T, w: T; act: Act = NONE fused, k: int = 1) -> (y: T, z?) {
    types T = F32
    means Relu(x)
  }
  ops Both = Relu | Conv
}
fn small(k) = k < 3
pattern Twice(x) = Relu(Relu(x))
ops Mine = Both
rule first (priority: 1) {
  n @ Conv(Twice(x), w, k: k, act: RELU)
  where small(k)
  => n(x)
}
group all { first }
pipeline mine { phase all }
backend chip { opset 2 allow Mine lower all }
test "a test" {
  apply mine
  graph (x: f32[2]) { y = Conv(x, x, k: 2) return y }
  expect unchanged
}
)";

TEST(Recovery, NoMissingTokenHidesALaterErrorOrCausesACascade) {
  const std::string whole = kEveryKind;
  ASSERT_EQ(Printed(LoadPartly(whole).errors), "");
  for (const LooseToken& token : LooseTokens(whole)) {
    std::string text = whole + "  fn last() = nope";
    text.replace(token.text.data() - whole.data(), token.text.size(), " ");
    const std::vector<Diagnostic> errors = LoadPartly(text).errors;
    EXPECT_THAT(Printed(errors), HasSubstr("unknown name `nope`")) << text;
    // Where a declaration loses its name, each use of that name is a true error.
    const auto is_syntax = [](const Diagnostic& error) {
      return error.message.starts_with("expected");
    };
    EXPECT_LE(token.is_word() ? std::ranges::count_if(errors, is_syntax) : std::ssize(errors) - 1,
              1)
        << "without `" << token.text << "`:\n"
        << Printed(errors);
  }
}

TEST(Recovery, AFileThatIsCutShortHasAtMostOneSyntaxError) {
  const std::string_view whole = kEveryKind;
  for (size_t size = 0; size < whole.size(); ++size) {
    const SourceFile file = {"main.graft", whole.substr(0, size)};
    Diagnostics diagnostics;
    ParseRules(file, diagnostics);
    EXPECT_LE(diagnostics.Sorted().size(), 1) << Printed(diagnostics.Sorted());
    EXPECT_GE(LoadPartly(std::string(file.text)).errors.size(), diagnostics.Sorted().size());
  }
}

}  // namespace
}  // namespace graft::testing
