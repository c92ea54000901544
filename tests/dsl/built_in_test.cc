// What users' files see of the built-in ones, and which of those a run loads.
#include <set>

#include <gmock/gmock.h>

#include "driver/rules.h"
#include "dsl/sema/built_in_helpers.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

std::string ErrorOf(const std::string& text) {
  return std::string(LoadTexts({{"main.graft", text}}).status().message());
}

TEST(BuiltInHelpers, OfTheLibraryAreVisibleAndMayUsePrivateOnes) {
  EXPECT_EQ(ErrorOf(R"(target onnx, tfl, tf
    rule r {
      n @ Scaled(Reshaping(x, ..), c)
      where is_float(x) and padded_windows_reach_data(4, [1, 1], 3, 1, 4)
      => reshaped_like(Mul(x, factor_of(n, c)), n)
    })"),
            "");
}

TEST(BuiltInHelpers, ThatArePrivateSayWhereToCopyThemFrom) {
  const std::pair<const char*, const char*> cases[] = {
      {"target onnx fn f(v) = ends_idiom(v)", "rules/onnx/idioms.graft:"},
      {"target tfl fn f(v) = ends_idiom(v)", "rules/tf_tfl/idioms.graft:"},
      {"target tfl rule r { Squared(x) => x }", "rules/tfl/normalization.graft:"},
      {"target tfl rule r { Clamp(x) => x }", "rules/tfl/activations.graft:"},
      {"target tf pass p = convert_outputs(to_nhwc)", "rules/common/nchw_to_nhwc.graft:"},
      {"dialect d { op A(x) { means tf_channels_last(x) } }", "rules/dialects/tf_tfl.graft:"}};
  for (const auto& [text, file] : cases) {
    EXPECT_THAT(ErrorOf(text),
                AllOf(HasSubstr("` is private to the built-in rules; copy"), HasSubstr(file)));
  }
}

TEST(BuiltInHelpers, ThatArePrivateLeaveTheirNamesFree) {
  EXPECT_EQ(ErrorOf("target onnx fn ends_idiom() = 1 fn f() = ends_idiom()"), "");
  EXPECT_THAT(ErrorOf("target onnx rule r { Clamp(x) => x }"),
              HasSubstr("unknown onnx operator `Clamp`"));
}

TEST(BuiltInHelpers, OfTheLibraryAreDocumented) {
  const LoadRequest request = StandardRequest({});
  int count = 0;
  for (const BuiltInHelper& helper : BuiltInHelpers(request.built_in)) {
    if (helper.is_private) continue;
    EXPECT_NE(helper.doc, "") << helper.name;
    ++count;
  }
  EXPECT_GT(count, 0);
}

// If the files that are chosen do not load by themselves, all are loaded, which only costs time.
TEST(BuiltInFiles, OfOtherDialectsAreLeftOut) {
  for (const char* wanted : {"onnx", "tfl", "tf", "loco"}) {
    const Loaded loaded = Must(LoadRules({}, {wanted}));
    std::set<std::string> declared;
    for (const Dialect& dialect : loaded.program->catalog.dialects()) declared.insert(dialect.name);
    EXPECT_EQ(declared, (std::set<std::string>{wanted, "onnx", "ms", "tfl_custom"}));
  }
}

}  // namespace
}  // namespace graft::testing
