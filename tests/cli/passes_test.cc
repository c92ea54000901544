// What `test` blocks cannot see of the passes: stored constants, functions, and taking back.
#include <gmock/gmock.h>

#include "engine/base/text.h"
#include "tests/formats/onnx_models.h"
#include "tests/support/folder.h"

namespace graft::testing {
namespace {

using namespace onnx;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Passes : public ::testing::Test {
 protected:
  // What `apply` prints, and then the model that it wrote. A second run must change nothing.
  std::string Applied(const std::string& pass, std::string_view graph) {
    folder_.Write("in.graph", Cat("target onnx ", graph));
    return AppliedTo("in.graph", pass);
  }
  std::string AppliedToModel(const std::string& pass, std::string_view model) {
    folder_.Write("in.onnx", model);
    return AppliedTo("in.onnx", pass);
  }
  std::string AppliedTo(const std::string& file, const std::string& pass) {
    const RunResult run = folder_.Run({"apply", file, "-o", "out.onnx", "--only", pass});
    EXPECT_EQ(run.exit, 0) << run.err;
    EXPECT_THAT(folder_.Run({"apply", "out.onnx", "-o", "again.onnx", "--only", pass}).out,
                HasSubstr(" 0 rewrites"));
    return run.out + folder_.Run({"show", "out.onnx"}).out;
  }

  Folder folder_;
};

TEST_F(Passes, EqualConstantsMergeWithThoseOfEnclosingGraphs) {
  EXPECT_THAT(Applied("merge_equal_constants", R"(graph (x: f32[16], c: bool[]) {
    w = f32[16](random 1)
    t = Mul(Add(x, w), f32[16](random 1))
    y = If(c,
      then_branch: graph () { a = Add(Sub(t, f32[16](random 1)), f32[16](random 2)) return a },
      else_branch: graph () { b = Div(t, f32[16](random 2)) return b })
    return y
  })"),
              AllOf(HasSubstr(" 2 rewrites"), HasSubstr("Sub(t, w)")));
}

TEST_F(Passes, ConstantsThatDifferOrAreOutputsStayApart) {
  EXPECT_THAT(Applied("merge_equal_constants", R"(graph (x: f32[1], n: i32[1]) {
    zero = f32[1](0)
    y = Sum(x, f32[1](0), f32[1](-0.0), f32[](0))
    m = Add(n, i32[1](0))
    return y, m, zero
  })"),
              HasSubstr(" 0 rewrites"));
}

TEST_F(Passes, ConstantsThatAreWrittenAsAttributesAreLeftAlone) {
  EXPECT_THAT(Applied("merge_equal_constants", R"(graph (x: f32[2]) opset 11 {
    y = Unsqueeze(Unsqueeze(x, axes: [0]), axes: [0])
    return y
  })"),
              HasSubstr(" 0 rewrites"));
}

TEST_F(Passes, NestedCallsAreInlinedAndTheirFunctionsDropped) {
  EXPECT_THAT(
      Applied("inline_functions", R"(graph (x: f32[2]) opset 17, "my" 1 {
    y: f32[2] = "my"."Outer"("my"."Inner"(x))
    return y
  }
  function "my"."Outer" (a) opset 17, "my" 1 { b = Exp("my"."Inner"(a)) return b }
  function "my"."Inner" (a) opset 17 { b = Add(a, f32[](1)) return b })"),
      AllOf(HasSubstr("-> 3 nodes"), HasSubstr("y: f32[2] = Exp("), Not(HasSubstr("\"my\"."))));
}

TEST_F(Passes, FunctionsOfAnotherOpsetAndRecursiveOnesStay) {
  EXPECT_THAT(Applied("inline_functions", R"(graph (x: f32[2, 2, 2]) opset 17, "my" 1 {
    y: f32[2, 2, 2] = "my"."Old"("my"."Endless"(x))
    return y
  }
  function "my"."Old" (a) opset 11 { b = Softmax(a) return b }
  function "my"."Endless" (a) opset 17, "my" 1 { b = "my"."Endless"(a) return b })"),
              HasSubstr(" 0 rewrites"));
}

std::string Reference(std::string_view name, AttributeType type, std::string_view to) {
  return Attr(name, type, Put(AttributeProto::kReference, to));
}

std::string Local() { return Put(NodeProto::kDomain, "local"); }

// To follow a model: a function from p to q. `defaults` are attributes, as a node would have them.
std::string Function(std::string_view name, const std::vector<std::string>& nodes,
                     std::string_view defaults = "") {
  using Proto = FunctionProto;
  std::string bytes = Put(Proto::kName, name) + Put(Proto::kInput, "p") + Put(Proto::kOutput, "q") +
                      Put(Proto::kDomain, "local") + Opset(Proto::kOpsetImport, "", 17) +
                      Opset(Proto::kOpsetImport, "local", 1);
  for (const std::string& node : nodes) bytes += Put(Proto::kNode, node);
  for (const std::string& each : All(defaults, NodeProto::kAttribute))
    bytes += Put(Proto::kAttributeDefault, each);
  return Opset(ModelProto::kOpsetImport, "local", 1) + Put(ModelProto::kFunction, bytes);
}

TEST_F(Passes, AReferenceTakesTheCallsValueOrTheDefaultOrIsDropped) {
  using enum AttributeType;
  const std::string model =
      ModelXy(Op("F", {"x"}, {"t"}, Local() + IntAttr("type", 11) + IntsAttr("over", {0})) +
              Op("F", {"t"}, {"y"}, Local() + IntAttr("keep", 0))) +
      Function("F",
               {NodeBytes("Cast", {"p"}, {"a"}, Reference("to", kInt, "type")),
                NodeBytes("Constant", {}, {"c"}, Reference("value", kTensor, "gain")),
                NodeBytes("CastLike", {"c", "a"}, {"d"}), NodeBytes("Mul", {"a", "d"}, {"b"}),
                NodeBytes("ReduceMax", {"b"}, {"r"},
                          Reference("axes", kInts, "over") + Reference("keepdims", kInt, "keep")),
                NodeBytes("Sub", {"b", "r"}, {"q"})},
               IntAttr("type", 1) +
                   Attr("gain", kTensor, Put(AttributeProto::kTensor, FloatVector("", {7}))));
  EXPECT_THAT(AppliedToModel("inline_functions", model),
              AllOf(HasSubstr("Cast(x, to: F64)"), HasSubstr("Cast(t, to: F32)"),
                    HasSubstr("CastLike(f32[1](7), "), HasSubstr("r = ReduceMax(b, axes: [0])"),
                    HasSubstr(", keepdims: 0)"), Not(HasSubstr("\"local\"."))));
}

TEST_F(Passes, AReferenceThatIsPassedOnFallsBackOnTheInnerDefault) {
  using enum AttributeType;
  const std::string model =
      ModelXy(Op("Outer", {"x"}, {"t"}, Local() + IntAttr("m", -1)) +
              Op("Outer", {"t"}, {"y"}, Local())) +
      Function("Outer", {NodeBytes("Inner", {"p"}, {"q"}, Local() + Reference("n", kInt, "m"))}) +
      Function("Inner", {NodeBytes("Softmax", {"p"}, {"q"}, Reference("axis", kInt, "n"))},
               IntAttr("n", 0));
  EXPECT_THAT(AppliedToModel("inline_functions", model),
              AllOf(HasSubstr("Softmax(x, axis: -1)"), HasSubstr("Softmax(t, axis: 0)"),
                    Not(HasSubstr("\"local\"."))));
}

TEST_F(Passes, ACallStaysIfItsAttributeHasAnotherTypeOrIsMissed) {
  const std::string model =
      ModelXy(Op("F", {"x"}, {"t"}, Local() + IntsAttr("type", {1})) +
              Op("F", {"t"}, {"y"}, Local())) +
      Function("F",
               {NodeBytes("Cast", {"p"}, {"q"}, Reference("to", AttributeType::kInt, "type"))});
  EXPECT_THAT(AppliedToModel("inline_functions", model), HasSubstr(" 0 rewrites"));
}

TEST_F(Passes, ConstantNodesBecomeInitializersUnlessTheyAreOutputs) {
  AppliedToModel("extract_constant_to_initializer",
                 ModelXy(ConstantOp("c", FloatVector("", {1, 2})) +
                         ConstantOp("out", FloatVector("", {3, 4})) + Op("Add", {"x", "c"}, {"y"}) +
                         Output("out")));
  const std::string graph = GraphOf(folder_.Read("out.onnx"));
  EXPECT_THAT(OpTypes(graph), ElementsAre("Constant", "Add"));
  EXPECT_THAT(All(graph, GraphProto::kInitializer, TensorProto::kName), ElementsAre("c"));
}

TEST_F(Passes, SubgraphsThatEachGrowALittleCannotBlowTheFileUp) {
  const auto written_bytes = [&](int count) {
    std::string terms;
    for (int i = 0; i < count; ++i) Append(terms, ", Expand(Neg(f32[1](", i, ")), shape: [10000])");
    EXPECT_THAT(Applied("fold_constant_subgraphs",
                        Cat("graph (x: f32[1]) { y = Sum(x", terms, ") return y }")),
                Not(HasSubstr("Neg(")));
    return folder_.Read("out.onnx").size();
  };
  EXPECT_GT(written_bytes(6), 240'000);
  EXPECT_LT(written_bytes(100), 20'000);
}

TEST_F(Passes, InliningThatIsTakenBackLeavesNoTrace) {
  folder_.Write("in.graph", R"(target onnx graph (x: f32[2], n: i64[]) {
    y = If(bool[](true),
      then_branch: graph () {
        t = Loop(n, bool[](true), x, body: graph (i: i64[], go: bool[], sum: f32[2]) {
          next = Add(sum, f32[2](1, 2))
          return go, next
        })
        return t
      },
      else_branch: graph () { t = Neg(x) return t })
    return y
  })");
  folder_.Write("my.graft", R"(target onnx
    pipeline default { phase inline_known_branches keep if fewer Transpose }
    pipeline again { phase default phase inline_known_branches })");
  const auto written = [&](const std::string& pipeline) {
    const RunResult run = folder_.Run(
        {"apply", "in.graph", "-o", "out.onnx", "--rules", "my.graft", "--pipeline", pipeline});
    EXPECT_EQ(run.exit, 0) << run.err;
    return folder_.Read("out.onnx");
  };
  EXPECT_EQ(written("default"), written("none"));
  written("again");
  EXPECT_THAT(folder_.Run({"show", "out.onnx"}).out,
              AllOf(HasSubstr("Loop("), Not(HasSubstr("If("))));
}

}  // namespace
}  // namespace graft::testing
