// Loading only the built-in items that a run can reach.

#include <gmock/gmock.h>

#include "driver/needs.h"
#include "driver/rules.h"
#include "driver/selection.h"
#include "tests/support/folder.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

using Names = std::vector<std::string>;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::shared_ptr<const Program> Abridged(Names dialects, Names names, const std::string& own = "") {
  LoadRequest request = StandardRequest(Names(own.empty() ? 0 : 1, "own.graft"));
  request.read = [&](const std::string& /*path*/) { return own; };
  request.dialects = std::move(dialects);
  request.names = std::move(names);
  Diagnostics diagnostics;
  return Must(Load(request, diagnostics)).program;
}

bool Has(const Program& program, std::string_view name) {
  return std::ranges::count(program.transforms, name, &Transform::name) > 0;
}

bool IsWhole(const Program& program) {
  return program.transforms.size() >= BuiltIns()->transforms.size();
}

std::string Describe(const Plan& plan) {
  const auto place = [](const Transform* one) { return Cat(one->span.Location(), one->doc); };
  std::string text;
  for (const Plan::Phase& phase : plan.phases) {
    Append(text, '{', Join(phase.rules, " ", place), Join(phase.passes, " ", place),
           Join(phase.units, " ", Describe), '}');
  }
  return text;
}

std::string PlanText(const Program& program, const std::string& dialect,
                     const Selection& selection) {
  return Describe(Must(ChoosePlan(program, *program.catalog.FindDialect(dialect), selection)));
}

// If what is kept does not load by itself, all is loaded, which only costs time.
TEST(AbridgedFiles, GiveTheSameDefaultPlans) {
  for (const char* dialect : {"onnx", "tfl", "tf", "loco"}) {
    const auto program = Abridged({dialect}, {"default"});
    EXPECT_FALSE(IsWhole(*program)) << dialect;
    EXPECT_FALSE(Has(*program, "lowerings")) << dialect;
    EXPECT_EQ(PlanText(*program, dialect, {}), PlanText(*BuiltIns(), dialect, {})) << dialect;
  }
}

TEST(AbridgedFiles, HaveOptInMembersOnlyWhereTheyMayBeEnabled) {
  EXPECT_FALSE(Has(*Abridged({"onnx"}, {"default"}), "fuse_layer_norm"));
  for (const char* name : {"fuse_layer_norm", "attention", "simplify"}) {
    const auto program = Abridged({"onnx"}, {"default", name});
    const Selection selection = {.enable = {name}};
    EXPECT_FALSE(IsWhole(*program));
    EXPECT_EQ(PlanText(*program, "onnx", selection), PlanText(*BuiltIns(), "onnx", selection));
  }
}

TEST(AbridgedFiles, HaveWhatTheUserNames) {
  const auto program = Abridged({"onnx"}, {}, "target onnx group mine { batch_norm } // affine");
  EXPECT_TRUE(Has(*program, "merge_batch_norms"));
  EXPECT_FALSE(Has(*program, "affine"));
}

TEST(AbridgedFiles, LeaveOutAllDialectsBesideAUsersOwn) {
  const auto program = Abridged({"mine"}, {}, "target mine dialect mine { op A(x) }");
  EXPECT_EQ(program->catalog.dialects().size(), 1);
  EXPECT_THAT(program->transforms, IsEmpty());
}

TEST(AbridgedFiles, AreWholeIfSomethingIsUnknownOrHosted) {
  EXPECT_TRUE(IsWhole(*Abridged({"onnx"}, {"defualt"})));
  EXPECT_TRUE(IsWhole(*Abridged({"onnx"}, {"circle2circle"})));
  EXPECT_TRUE(IsWhole(*Abridged({"onx"}, {})));
  EXPECT_TRUE(IsWhole(*Abridged({"ms"}, {})));
}

TEST(DialectsNeeded, ByGraphTextAreItsTargetUnlessItNamesOthers) {
  const Folder folder;
  const auto needed = [&](std::string_view text) {
    return DialectsNeeded(folder.Write("a.graph", text), {});
  };
  EXPECT_THAT(needed("// tf\ntarget mine\ngraph () { y = A(0.5) return y }"), ElementsAre("mine"));
  EXPECT_THAT(needed(R"(target onnx graph () { y = "acme".`A`() return y })"), ElementsAre("onnx"));
  EXPECT_THAT(needed(R"(target mine graph () { y = "acme".`A`() return y })"), IsEmpty());
  EXPECT_THAT(needed("target onnx graph () { y = tfl.Abs(1) return y }"), IsEmpty());
}

}  // namespace
}  // namespace graft::testing
