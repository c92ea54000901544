// The proof for every size on its own. In `graft prove` the search refutes most wrong rules first.
#include "tools/prove/sizes/every_size.h"

#include <gmock/gmock.h>

#include "tests/support/support.h"

namespace graft::testing {
namespace {

// Returns the rules of a file that are proved to keep results, and fire.
std::vector<std::string> ProvedIn(std::string_view file, prove::sizes::Extent extent) {
  const auto program = ProgramFrom(SourceText(Cat("tests/verify/", file, ".graft")));
  const auto pulse = [] {};
  std::vector<std::string> names;
  for (const Rule& rule : program->rules) {
    if (rule.built_in || rule.target == nullptr) continue;
    const verify::RuleSummary summary(rule);
    prove::sizes::EverySize prover(summary, {CatalogOf(program), rule.target}, pulse);
    const auto result = prover.Prove(extent, 200'000, {});
    if (result.is_proved && result.fired > 0) names.push_back(rule.name);
  }
  return names;
}

TEST(EverySize, ProvesNoWrongRule) {
  using ::testing::Contains;
  using ::testing::Not;
  constexpr prove::sizes::Extent kFloats = {5, DType::kF32};
  EXPECT_THAT(ProvedIn("moves", {3, DType::kF32}), ::testing::SizeIs(7));
  for (const char* name : {"wrong_moves", "wrong_onnx", "wrong_tfl"})
    EXPECT_THAT(ProvedIn(name, kFloats), ::testing::IsEmpty()) << name;
  // That rule is wrong only for booleans.
  EXPECT_THAT(ProvedIn("hidden_faults", kFloats), ::testing::ElementsAre("for_a_false_fill"));
  EXPECT_THAT(ProvedIn("hidden_faults", {5, DType::kBool}), Not(Contains("for_a_false_fill")));
}

}  // namespace
}  // namespace graft::testing
