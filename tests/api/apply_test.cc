// Compiling rules, running them, and asking about them.
#include "tests/api/support.h"

namespace graft::api_testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr char kToSin[] = "rule to_sin { Neg(x) => Sin(x) }";
constexpr char kThree[] = R"(graph (x: f32[2]) {
  a = Neg(x)  b = Neg(a)  c = Neg(b)
  return c
})";

TEST(Apply, TellsOfUndeclaredNodes) {
  Model model = Parse(BuiltIn(), R"(graph (x: f32[2]) { y = "my"."B"("my"."A"(x)) return y })");
  const Report report = Apply(model).value();
  ASSERT_EQ(report.undeclared.size(), 1);
  EXPECT_EQ(report.undeclared[0].nodes, 2);
  EXPECT_THAT(report.undeclared[0].operators, ElementsAre("A", "B"));
  EXPECT_THAT(report.undeclared[0].reason, HasSubstr("the domain `my`"));
}

TEST(RuleSet, GivesDiagnosticsAsData) {
  std::vector<Diagnostic> errors;
  const RuleSources bad = {.texts = {{"a.graft", "target onnx\nrule r { Rellu(x) => x }\n"}}};
  EXPECT_THAT(RuleSet::Compile(bad, &errors).status(), IsInvalid("a.graft:2:10"));
  ASSERT_EQ(errors.size(), 1);
  EXPECT_EQ(std::tie(errors[0].file, errors[0].line, errors[0].column),
            std::tuple("a.graft", 2, 10));
  EXPECT_THAT(errors[0].message, HasSubstr("`Relu`"));
  EXPECT_THAT(errors[0].excerpt, HasSubstr("^~~~~"));

  EXPECT_FALSE(RuleSet::Compile({.files = {"/no/such.graft"}}, &errors).ok());
  ASSERT_EQ(errors.size(), 1);
  EXPECT_THAT(errors[0].message, HasSubstr("such.graft"));
}

TEST(RuleSet, TextsImportEachOther) {
  const RuleSources sources = {
      .texts = {{"a.graft", "target onnx import \"b.graft\" rule r { Neg(x) => wave(x) }"},
                {"b.graft", "target onnx fn wave(x) = Sin(x)"}}};
  Model model = Parse(RuleSet::Compile(sources).value(), kThree);
  EXPECT_EQ(Apply(model)->rewrites, 3);
}

TEST(Apply, ReportsAndTells) {
  Model model = Parse(Rules(kToSin), kThree);
  std::vector<Rewrite> heard;
  const auto listen = [&](const Rewrite& rewrite) {
    heard.push_back(rewrite);
    EXPECT_EQ(rewrite.added[0].result().type().ToString(), "f32[2]");
    EXPECT_THAT(Apply(model).status(), IsInvalid("rules are running"));
  };
  const Report report = Apply(model, {.skip_nodes = {"b"}, .on_rewrite = listen}).value();
  EXPECT_THAT(Ops(model), ElementsAre("Sin", "Neg", "Sin"));
  EXPECT_EQ(report.rewrites, 2);
  ASSERT_EQ(report.rules.size(), 1);
  EXPECT_EQ(report.rules[0].name, "to_sin");
  ASSERT_EQ(heard.size(), 2);
  EXPECT_EQ(heard[1].rule, "to_sin");
  EXPECT_THAT(Ops(heard[1].matched), ElementsAre("Neg"));
  EXPECT_EQ(heard[1].removed, heard[1].matched);
  EXPECT_THAT(heard[1].added, ElementsAre(model.graph().nodes()[2]));
}

TEST(Apply, DoesNotTellWhatIsTakenBack) {
  Model model = Parse(Rules(std::string(kToSin) + R"(
    rule to_cos { Neg(x) => Cos(x) }
    pipeline default { phase to_sin keep if fewer Sin  phase to_cos keep if fewer Neg })"),
                      kThree);
  std::vector<std::string> heard;
  ASSERT_TRUE(
      Apply(model, {.on_rewrite = [&](const Rewrite& r) { heard.push_back(r.rule); }}).ok());
  EXPECT_THAT(heard, ElementsAre("to_cos", "to_cos", "to_cos"));
}

TEST(Apply, StopsWhenTold) {
  const RuleSet rules = Rules(kToSin);
  Model model = Parse(rules, kThree);
  std::atomic<bool> cancel = false;
  const ApplyOptions options = {.on_rewrite = [&](const Rewrite&) { cancel = true; },
                                .cancel = &cancel};
  EXPECT_TRUE(absl::IsCancelled(Apply(model, options).status()));
  EXPECT_THAT(Ops(model), ElementsAre("Sin", "Neg", "Neg"));
  EXPECT_TRUE(Apply(model, {.max_rewrites = 1})->stopped_early);
  EXPECT_THAT(Ops(model), ElementsAre("Sin", "Sin", "Neg"));
  const auto fail = [](const Rewrite&) { throw std::runtime_error("disk full"); };
  EXPECT_THAT(Apply(model, {.on_rewrite = fail}).status(),
              Fails(absl::StatusCode::kInternal, "disk full"));
}

TEST(Apply, UsesAssumptions) {
  Model model = Parse(Rules("rule r { Abs(x) where range(x).min >= 0 => x }"),
                      "graph (x: f32[2]) { y = Neg(Abs(x)) return y }");
  EXPECT_EQ(Apply(model)->rewrites, 0);
  EXPECT_THAT(Apply(model, {.assumptions = {{"x", {1, 0}}}}).status(), IsInvalid("bounds of `x`"));
  EXPECT_EQ(Apply(model, {.assumptions = {{"x", {0, 1}}}, .track_origins = true})->rewrites, 1);
  EXPECT_THAT(Ops(model.graph().nodes()[0].origins()), ElementsAre("Neg"));
}

TEST(Apply, NamesMistakesAndRunaways) {
  Model model = Parse(Rules(std::string(kToSin) + " rule to_neg { Sin(x) => Neg(x) }"), kThree);
  EXPECT_THAT(Apply(model, {.only = {"to_sine"}}).status(), IsInvalid("`to_sin`"));
  EXPECT_THAT(Apply(model, {.max_rewrites = -1}).status(), IsInvalid("negative"));
  EXPECT_THAT(Apply(model).status(), Fails(absl::StatusCode::kAborted, "to_neg"));
  EXPECT_EQ(model.graph().nodes().size(), 3);
  EXPECT_THAT(model.graph().nodes()[0].origins(), IsEmpty());
}

TEST(Query, FindsMatchesWithTheirBindings) {
  Model model = Parse(BuiltIn(), R"(graph (x: f32[2, 3]) {
    t = Transpose(x)  y = Relu(t)
    return y, t
  })");
  const char* pattern = "Relu(Transpose(v, perm: p)) where rank(v) == 2";
  std::string why;
  EXPECT_THAT(FindMatches(model, pattern, {}, &why).value(), IsEmpty());
  EXPECT_THAT(why, HasSubstr("shared"));
  const std::vector<Match> matches = FindMatches(model, pattern, {.shared = true}).value();
  ASSERT_EQ(matches.size(), 1);
  EXPECT_THAT(Ops(matches[0].nodes), ElementsAre("Relu", "Transpose"));
  EXPECT_EQ(matches[0].bindings.at(0).value.As<Value>(), model.graph().inputs()[0]);
  EXPECT_THAT(*matches[0].bindings.at(1).value.As<std::vector<int64_t>>(), ElementsAre(1, 0));
  EXPECT_THAT(FindMatches(model, "Rellu(x)").status(), IsInvalid("pattern:1:1"));
}

TEST(Query, ExplainsAndLeavesTheModelAlone) {
  const RuleSet rules = Rules("rule r { Neg(x) where x is Neg(_) => Sin(x) }");
  const std::string bytes = Parse(rules, kThree).Serialize(Format::kOnnx).value();
  Model model = Model::Parse(rules, bytes).value();
  const Explanation all = Why(model, "r").value();
  ASSERT_EQ(all.fired.size(), 1);
  EXPECT_EQ(all.fired[0].root.name, "b");

  const Node first = model.graph().nodes()[0];
  const Explanation why = Why(model, "r", {.at = first, .picture_radius = 1}).value();
  const Explanation::Miss& miss = why.misses.at(0);
  EXPECT_EQ(miss.roots.at(0).name, "a");
  EXPECT_EQ(miss.source.file, "my.graft");
  EXPECT_THAT(miss.source.text, HasSubstr("Neg(_)"));
  EXPECT_THAT(why.text, HasSubstr(miss.message));
  EXPECT_THAT(why.picture, HasSubstr("digraph"));
  EXPECT_EQ(model.Serialize(Format::kOnnx).value(), bytes);

  Model other = Parse(rules, kThree);
  EXPECT_THAT(Why(other, "r", {.at = first}).status(), IsInvalid("not in this model"));
}

}  // namespace
}  // namespace graft::api_testing
