#include "formats/json/graph_json.h"

#include <cmath>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/formats/onnx_fixture.h"

namespace graft {
namespace {

using ::testing::HasSubstr;

// Everything that the format can hold, in the order in which it is written.
constexpr std::string_view kEverything = R"({"version": 1, "dialect": "onnx",
"graph": {"name": "main", "versions": [["", 17]], "properties": [["key", {"base64": "/w=="}]],
  "inputs": [
    {"id": 0, "name": {"base64": "/v8="}, "type": {"dtype": "I8", "shape": ["n", null, 3],
      "quantization": {"scales": [0.5], "zero_points": [1], "axis": 0}}},
    {"id": 1, "name": "w", "default": {"dtype": "F16", "shape": [2], "values": [-0.0, {"float": "inf"}]}},
    {"id": 2, "type": {"dtype": "OTHER", "opaque": "IgA="}}],
  "constants": [
    {"id": 3, "tensor": {"dtype": "STRING", "shape": [1], "values": ["é"]}},
    {"id": 4, "tensor": {"dtype": "F32", "shape": [], "data": "AQDAfw=="}},
    {"id": 5, "tensor": {"dtype": "U64", "shape": [], "data": "//////////8="}}],
  "nodes": [
    {"op": "Cast", "name": "cast", "operands": [1], "outputs": [{"id": 6}], "params": [["to", {"dtype": "F32"}]]},
    {"op": "Odd", "domain": "mine", "operands": [null, 6], "outputs": [null, {"id": 7, "name": "y"}],
     "params": [["f", {"float": "nan"}], ["b", true], ["l", [[1], [2.0]]], ["e", {"enum": "NCHW"}],
       ["o", {"opaque": "AAE="}], ["t", {"tensor": {"dtype": "I4", "shape": [2], "data": "IQ=="}}],
       ["g", {"graph": {"name": "", "outputs": [{"name": "z", "value": 3}]}}]]}],
  "outputs": [{"name": "y", "value": 7, "type": {"shape": []}}, {"name": "h", "value": 4, "hidden": true}]},
"functions": [{"name": "F", "domain": "local", "inputs": [{"id": 8}], "outputs": [{"name": "q", "value": 8}]}]})";

class GraphJson : public onnx::OnnxFixture {
 protected:
  std::string ErrorIn(std::string_view text) {
    return Cat(ReadGraphJson(text, CatalogOf(testing::BuiltIns())).status().message());
  }
  // For a graph with the input 0 and this node.
  std::string ErrorInNode(std::string_view node) {
    return ErrorIn(Cat(R"({"version": 1, "dialect": "onnx", "graph": {"inputs": [{"id": 0}],
                           "nodes": [)",
                       node, "]}}"));
  }
};

TEST_F(GraphJson, ReadsBackAllThatAGraphHolds) {
  const Graph graph = FromJson(kEverything);
  EXPECT_EQ(graph.name(ValueId(0)), "\xfe\xff");
  EXPECT_TRUE(std::signbit(graph.input_default(ValueId(1))->GetDouble(0)));
  EXPECT_EQ(nlohmann::json::parse(WriteGraphJson(graph)), nlohmann::json::parse(kEverything));
}

TEST_F(GraphJson, RefusesAMisspeltKeyButNoOtherUnknownOne) {
  const auto error_with = [this](std::string_view key) {
    return ErrorInNode(
        Cat(R"({"op": "Softmax", "operands": [0], "outputs": [{"id": 1}], ")", key, R"(": []})"));
  };
  for (const char* key : {"param", "parmas", "Params", "paramss", "prarms", "nmae"})
    EXPECT_THAT(error_with(key), HasSubstr(Cat("unknown key `", key, "`; did you mean")));
  for (const char* key : {"comment", "note", "parents", "id", "output_names"})
    EXPECT_EQ(error_with(key), "");
}

TEST_F(GraphJson, MayStartWithAByteOrderMark) {
  const std::string text = Cat("\xEF\xBB\xBF\r\n", kEverything);
  EXPECT_TRUE(LooksLikeGraphJson(text));
  EXPECT_EQ(FromJson(text).node_count(), 2);
  EXPECT_FALSE(LooksLikeGraphJson("target onnx"));
}

TEST_F(GraphJson, ErrorsSayWhatIsWrongAndWhere) {
  EXPECT_THAT(ErrorIn("{\n\"version\": }"), HasSubstr("line 2"));
  EXPECT_THAT(ErrorIn(R"({"version": 2})"), HasSubstr("version 2"));
  EXPECT_THAT(ErrorIn(R"({"version": 1, "dialect": "npu"})"), HasSubstr("`npu`"));
  EXPECT_EQ(ErrorInNode(R"({"op": "Relu", "operands": [1], "outputs": [{"id": 1}]})"),
            "graph.nodes[0]: the value 1 is not defined before this use");
  EXPECT_EQ(ErrorInNode(R"({"op": "Relu", "operands": [0], "outputs": [{"id": 0}]})"),
            "graph.nodes[0].outputs[0]: the value 0 is defined twice");
  EXPECT_THAT(ErrorInNode(R"({"op": "Add", "operands": [0]})"), HasSubstr("needs `B`"));
  EXPECT_THAT(ErrorInNode(R"({"op": "Rulu"})"), HasSubstr("no operator `Rulu`"));
  EXPECT_THAT(ErrorInNode(R"({"op": "Softmax", "params": [["axis", "x"]]})"),
              HasSubstr("takes int"));
  EXPECT_THAT(ErrorInNode(R"({"op": "Constant", "params": [["value",
                {"tensor": {"dtype": "F32", "shape": [4000000000], "values": [1]}}]]})"),
              HasSubstr("do not fit 1 value"));
}

TEST_F(GraphJson, ASubgraphsValuesAreItsOwn) {
  EXPECT_THAT(
      ErrorInNode(
          R"({"op": "A", "domain": "", "params": [["g", {"graph": {"inputs": [{"id": 1}]}}]]},
                             {"op": "B", "domain": "", "operands": [1]})"),
      HasSubstr("not defined"));
}

TEST_F(GraphJson, DeepNestingIsAnError) {
  constexpr int kDepth = 20'000;
  const std::string lists = std::string(kDepth, '[') + std::string(kDepth, ']');
  EXPECT_THAT(ErrorInNode(Cat(R"({"op": "A", "domain": "", "params": [["p", )", lists, "]]}")),
              HasSubstr("nested"));
  std::string graphs;
  for (int i = 0; i < kDepth; ++i) graphs += R"({"params": [["g", {"graph": {"nodes": [)";
  for (int i = 0; i < kDepth; ++i) graphs += "]}}]]}";
  EXPECT_THAT(ErrorInNode(graphs), HasSubstr("nested over 100"));
}

}  // namespace
}  // namespace graft
