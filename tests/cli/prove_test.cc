// `graft prove`, as a user runs it. scripts/prove_rules.py runs it on the built-in rules.
#include <absl/strings/str_split.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/support/folder.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

using Json = nlohmann::json;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::SizeIs;

std::map<std::string, Json> ProofsOf(std::string_view rules, int exit,
                                     std::vector<std::string> args = {}) {
  const Folder folder;
  args.insert(args.begin(),
              {"prove", folder.Write("my.graft", rules), "--json", "--instances", "100"});
  const RunResult run = folder.Run(args);
  EXPECT_EQ(run.exit, exit) << run.err;
  std::map<std::string, Json> proofs;
  for (const auto line : absl::StrSplit(run.out, '\n', absl::SkipEmpty())) {
    const Json proof = Json::parse(std::string(line));
    proofs[proof["rule"]] = proof;
  }
  return proofs;
}

TEST(Prove, ProvesNoWrongRuleAndItsCounterexamplesFailAsTests) {
  std::string rules = SourceText("tests/verify/hidden_faults.graft");
  std::map<std::string, Json> proofs = ProofsOf(rules, 1);
  ASSERT_THAT(proofs, SizeIs(13));
  int refuted = 0;
  for (const auto& [name, proof] : proofs) {
    EXPECT_NE(proof["verdict"], "proved") << name;
    if (proof["verdict"] != "refuted") continue;
    rules += proof["counterexample"]["test"].get<std::string>();
    ++refuted;
  }
  for (const char* name : {"at_one_constant", "at_one_input", "at_one_parameter"})
    EXPECT_EQ(proofs[name]["verdict"], "refuted") << name;
  const Folder folder;
  EXPECT_THAT(folder.Run({"test", folder.Write("my.graft", rules)}).out,
              HasSubstr(Cat("0 passed, ", refuted, " failed")));
}

TEST(Prove, SaysEverySizeOnlyWhereSmallCasesStandForLargeOnes) {
  std::map<std::string, Json> proofs = ProofsOf(R"(target onnx
rule elementwise { Mul(Relu(x), const s) where dtype(x) == F32 and all(s > 0) => Relu(Mul(x, s)) }
rule transposes { Transpose(Relu(x), perm: p) => Relu(Transpose(x, perm: p)) }
rule products { MatMul(Neg(a), b) => Neg(MatMul(a, b)) }
rule by_size { Neg(x) => if size(x) * size(x) == 3 * size(x) + 9700 then x else Mul(x, -1) }
rule by_rank { Neg(x) => if rank(x) * rank(x) == 3 * rank(x) + 9700 then x else Mul(x, -1) }
)",
                                                1);
  EXPECT_THAT(proofs["elementwise"]["bound"],
              HasSubstr("every size at every rank (all element types"));
  EXPECT_THAT(proofs["transposes"]["bound"], HasSubstr("every size at each rank up to 5"));
  EXPECT_THAT(proofs["products"]["bound"], HasSubstr("every shape of rank up to"));
  EXPECT_EQ(proofs["elementwise"]["every_size"], true);
  EXPECT_EQ(proofs["products"]["every_size"], false);
  EXPECT_NE(proofs["by_size"]["verdict"], "proved");
  EXPECT_NE(proofs["by_rank"]["verdict"], "proved");
}

TEST(Prove, ProvesMovesForEverySizeAndInteger) {
  const std::map<std::string, Json> proofs = ProofsOf(SourceText("tests/verify/moves.graft"), 0);
  EXPECT_THAT(proofs, SizeIs(7));
  for (const auto& [name, proof] : proofs) {
    EXPECT_THAT(proof["bound"], HasSubstr("every size and integer at each rank up to 5")) << name;
    EXPECT_EQ(proof["every_size"], true) << name;
  }
}

TEST(Prove, ClaimsEverySizeForNoMoveThatIsWrongAtOne) {
  std::map<std::string, Json> proofs = ProofsOf(SourceText("tests/verify/wrong_moves.graft"), 1);
  EXPECT_THAT(proofs, SizeIs(16));
  for (const auto& [name, proof] : proofs) EXPECT_FALSE(proof.value("every_size", false)) << name;
  for (const char* name : {"at_one_size", "at_one_pad", "at_one_permutation", "with_three_parts",
                           "in_one_mode", "from_the_end", "where_a_reduction_moves"})
    EXPECT_EQ(proofs[name]["verdict"], "refuted") << name;
}

TEST(Prove, TheBoundReachesPastEachLiteral) {
  std::map<std::string, Json> proofs = ProofsOf(R"(target onnx
rule right { Slice(x, starts: [0], ends: [300], axes: [0]) where shape(x)[0] <= 300 => x }
rule off_by_one {
  ReduceSum(Slice(x, starts: [0], ends: [300], axes: [0]), axes: [0])
  where shape(x)[0] <= 301
  => ReduceSum(x, axes: [0])
}
rule unguarded { Slice(x, starts: [0], ends: [700], axes: [0]) => x }
)",
                                                1);
  EXPECT_THAT(proofs["right"]["bound"], HasSubstr("sizes 300 to 301"));
  EXPECT_THAT(proofs["right"]["bases"], Not(SizeIs(0)));
  EXPECT_EQ(proofs["off_by_one"]["verdict"], "refuted");
  EXPECT_EQ(proofs["unguarded"]["verdict"], "refuted");
}

TEST(Prove, AnOpenRuleNamesItsObstacleAndFailsUnlessAllowed) {
  constexpr char kRules[] = R"(target onnx
rule hyperbolic { Sinh(x) where dtype(x) == F64 => Div(Sub(Exp(x), Exp(Neg(x))), 2) }
rule rough (approximate) { Tanh(x) => x })";
  std::map<std::string, Json> proofs = ProofsOf(kRules, 1);
  EXPECT_EQ(proofs["hyperbolic"]["verdict"], "open");
  EXPECT_THAT(proofs["hyperbolic"]["place"], HasSubstr("Sinh("));
  EXPECT_THAT(proofs["rough"]["reason"], HasSubstr("`approximate`"));
  EXPECT_EQ(ProofsOf(kRules, 0, {"--allow-unchecked", "--jobs", "1"}).size(), 2);
}

TEST(Prove, WithoutZ3WhatNeedsItIsOpen) {
  const Folder folder;
  folder.Write("libz3.so.4", "This is no library.");
  folder.Write("my.graft", R"(target onnx
rule by_form { Neg(Neg(x)) where dtype(x) == F32 => x }
rule by_order { Abs(x) where dtype(x) == F32 => Add(Relu(x), Relu(Neg(x))) })");
  const RunResult run = folder.Shell("LD_LIBRARY_PATH=. graft prove my.graft --instances 50");
  EXPECT_THAT(run.out, HasSubstr("proved: by_form"));
  EXPECT_THAT(run.out, HasSubstr("open: by_order (onnx): it needs Z3"));
}

}  // namespace
}  // namespace graft::testing
