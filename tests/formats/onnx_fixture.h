// Reading, rewriting and writing models in a temporary folder.
#pragma once

#include <gtest/gtest.h>

#include "formats/json/graph_json.h"
#include "formats/onnx/onnx.h"
#include "tests/formats/onnx_models.h"
#include "tests/support/folder.h"
#include "tests/support/support.h"

namespace graft::onnx {

class OnnxFixture : public ::testing::Test {
 protected:
  using Rules = std::shared_ptr<const Program>;

  absl::StatusOr<Graph> Open(std::string_view name, const Rules& rules = testing::BuiltIns()) {
    return ReadOnnx(testing::Must(MappedFile::Open(folder_.Path(name))), CatalogOf(rules));
  }
  // An earlier graph may still map the file, so it is replaced and not overwritten.
  absl::StatusOr<Graph> Read(std::string_view model, const Rules& rules = testing::BuiltIns()) {
    GRAFT_TRY(WriteFile(folder_.Path("model.onnx"), model));
    return Open("model.onnx", rules);
  }
  Graph MustRead(std::string_view model) { return testing::Must(Read(model)); }
  std::string ErrorOf(std::string_view model) { return Cat(Read(model).status().message()); }

  std::string Written(const Graph& graph) {
    testing::Must(WriteOnnx(graph, folder_.Path("out.onnx")));
    return folder_.Read("out.onnx");
  }
  std::string Rewritten(std::string_view model, std::string_view rules) {
    const Rules program = testing::ProgramFrom(Cat("target onnx\n", rules));
    Graph graph = testing::Must(Read(model, program));
    testing::Must(testing::RewriteWith(*program, graph));
    return Written(graph);
  }

  static Graph FromJson(std::string_view text) {
    return testing::Must(ReadGraphJson(text, CatalogOf(testing::BuiltIns())));
  }

  testing::Folder folder_;
};

// A model with most of what a careless reader would lose.
inline std::string OddModel() {
  const std::string unknown = Put(Bytes(99), "from the future");
  const std::string branch =
      Op("Add", {"x", "c"}, {"sum"}) + Put(GraphProto::kName, "b") + Output("sum");
  const std::string sparse =
      Put(SparseTensorProto::kValues, FloatVector("s", {1})) +
      Put(SparseTensorProto::kIndices, Vector("", 1, 7) + Put(TensorProto::kInt64Data, 1)) +
      Put(SparseTensorProto::kDims, 2);
  const std::string graph =
      Op("Squeeze", {"x"}, {"a"}, IntsAttr("axes", {}) + Put(NodeProto::kDocString, "") + unknown) +
      ConstantOp("c", Vector("t", 2) + Put(Packed(TensorProto::kFloatData), RawFloats({1, 2}))) +
      Op("Clip", {"a", "", ""}, {"b"}) +
      Op("Odd", {"", "b", "s"}, {"", "flag"},
         Attr("none", AttributeType::kFloats, "") + Put(NodeProto::kDomain, "local")) +
      Op("If", {"flag"}, {"d"},
         GraphAttr("then_branch", branch) + GraphAttr("else_branch", branch)) +
      Op("F", {"d"}, {"y"}, IntAttr("n", 0) + Put(NodeProto::kDomain, "local")) +
      Put(GraphProto::kName, "odd") + Initializer(FloatVector("w", {3, 4}) + unknown) +
      Initializer(FloatVector("spare", {5})) + Input("x") + Input("w") + Output("y") +
      Info(GraphProto::kValueInfo, "b") + Info(GraphProto::kValueInfo, "stale") +
      Put(GraphProto::kSparseInitializer, sparse) + unknown;
  const std::string reference = Put(
      NodeProto::kAttribute, Put(AttributeProto::kName, "axis") + Put(AttributeProto::kType, 2) +
                                 Put(AttributeProto::kReference, "n"));
  return Model(graph, 12) + LocalFunction({NodeBytes("Softmax", {"p"}, {"q"}, reference)}) +
         unknown;
}

}  // namespace graft::onnx
