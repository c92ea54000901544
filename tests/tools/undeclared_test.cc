// The causes that are given for undeclared nodes.
#include "tools/describe/undeclared.h"

#include <gmock/gmock.h>

#include "driver/model.h"
#include "tests/formats/onnx_models.h"
#include "tests/support/support.h"

namespace graft::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::string OnlyReason(const Graph& graph) {
  const std::vector<UndeclaredGroup> groups = UndeclaredNodes(graph);
  return groups.size() == 1 ? groups[0].reason : Cat(groups.size(), " reasons");
}

std::string ReasonIn(std::string model) {
  return OnlyReason(Must(ParseModel(std::move(model), BuiltIns())).graph);
}

TEST(Undeclared, NamesWhatAnOnnxNodeHasAgainstItsDeclaration) {
  using onnx::ModelXy, onnx::Op;
  const auto domain = [](std::string_view name) {
    return onnx::Put(onnx::NodeProto::kDomain, name);
  };
  EXPECT_THAT(ReasonIn(ModelXy(Op("Relu", {"x"}, {"y"}, onnx::IntAttr("flavour", 1)))),
              HasSubstr("the attribute `flavour`"));
  EXPECT_THAT(ReasonIn(ModelXy(Op("Softmax", {"x"}, {"y"}, onnx::IntsAttr("axis", {0, 1})))),
              HasSubstr("`axis` is not of the kind"));
  EXPECT_THAT(ReasonIn(ModelXy(Op("Relu", {"x", "x"}, {"y"}))), HasSubstr("at most 1 operand"));
  EXPECT_THAT(ReasonIn(ModelXy(Op("Rellu", {"x"}, {"y"}))), HasSubstr("has no such operator"));
  EXPECT_THAT(ReasonIn(ModelXy(Op("Gelu", {"x"}, {"y"}))), HasSubstr("not declared for opset 17"));
  EXPECT_THAT(ReasonIn(ModelXy(Op("Relu", {"x"}, {"y"}), 99)), HasSubstr("has opset 99"));
  EXPECT_THAT(ReasonIn(ModelXy(Op("Relu", {"x"}, {"y"}, domain("com.example")))),
              HasSubstr("the domain `com.example`"));
  EXPECT_THAT(ReasonIn(ModelXy(Op("F", {"x"}, {"y"}, domain("local"))) +
                       onnx::LocalFunction({onnx::NodeBytes("Relu", {"p"}, {"q"})})),
              HasSubstr("calls a function"));
}

TEST(Undeclared, NamesTheCausesOfOtherFormats) {
  const auto reason = [](std::string_view target, std::string_view node) {
    return OnlyReason(
        GraphFrom(Cat("target ", target, " graph (x: f32[2], i: i32[2]) { ", node, " return y }")));
  };
  EXPECT_THAT(reason("tfl", R"(y = "tfl.custom"."Mine"(x))"), HasSubstr("this custom operator"));
  EXPECT_THAT(reason("tfl", R"(y = "tfl"."Add"(x, i))"), HasSubstr("mixes F32 and I32"));
  EXPECT_THAT(reason("tfl", R"(w = "tfl.tensor"."sparse"() y = "tfl"."Add"(x, w))"),
              HasSubstr("one of its tensors is sparse"));
  EXPECT_THAT(reason("tf", R"(y = ""."Relu"(x, i, `^controls`: 1))"), HasSubstr("control inputs"));
  EXPECT_THAT(reason("tf", R"(y = ""."Relu"(x, T: STRING))"), HasSubstr("works on STRING"));
}

TEST(Undeclared, CountsNodesInSubgraphsByCause) {
  EXPECT_THAT(UndeclaredNodes(GraphFrom("graph (x: f32[2]) { y = Relu(x) return y }")), IsEmpty());
  const std::vector<UndeclaredGroup> groups = UndeclaredNodes(GraphFrom(R"(graph (x: f32[2]) {
    a = "one"."A"(x)
    y = "two"."B"(a, body: graph () { c = "two"."C"("two"."B"(x)) return c })
    return y })"));
  ASSERT_EQ(groups.size(), 2);
  EXPECT_EQ(groups[0].nodes, 3);
  EXPECT_THAT(groups[0].operators, ElementsAre("B", "C"));
  EXPECT_EQ(groups[1].nodes, 1);
}

}  // namespace
}  // namespace graft::testing
