// The limit on growth goes by what a file holds, where that is less than the elements take.
#include <gmock/gmock.h>

#include "driver/model.h"
#include "formats/graphdef/attributes.h"
#include "formats/graphdef/tensors.h"
#include "tests/formats/onnx_models.h"
#include "tests/support/support.h"

namespace graft {
namespace {

constexpr int64_t kCount = 100'000;

// `file` negates one constant, and must not be made to store the result in full.
void ExpectNoFold(std::string file) {
  LoadedModel model = testing::Must(ParseModel(std::move(file), testing::BuiltIns()));
  const RewriteReport report =
      testing::Must(testing::RewriteWith(*testing::BuiltIns(), model.graph));
  EXPECT_EQ(report.rewrites, 0);
  ASSERT_FALSE(report.rules.empty());
  EXPECT_THAT(report.rules[0].first_refusal, ::testing::HasSubstr("would grow the file"));
}

}  // namespace

namespace onnx {

TEST(EncodedSizes, OfAListOfSmallIntegers) {
  constexpr int kInt64Code = 7;
  const std::string weight = Vector("w", kCount, kInt64Code) +
                             Put(Packed(TensorProto::kInt64Data), std::string(kCount, 1));
  const std::string node =
      Put(NodeProto::kInput, "w") + Put(NodeProto::kOutput, "y") + Put(NodeProto::kOpType, "Neg");
  const std::string graph = Put(GraphProto::kNode, node) + Put(GraphProto::kInitializer, weight) +
                            Put(GraphProto::kOutput, Put(ValueInfoProto::kName, "y"));
  ExpectNoFold(Put(ModelProto::kIrVersion, 8) + Put(ModelProto::kGraph, graph) +
               Opset(ModelProto::kOpsetImport, "", 17));
}

}  // namespace onnx

namespace graphdef {

TEST(EncodedSizes, OfAConstantWhoseRepeatsAreLeftOut) {
  constexpr int kInt32 = 3;
  const Message type = Message().Integer(AttrValue::kType, kInt32);
  Message tensor;
  tensor.Integer(TensorProto::kDType, kInt32)
      .Nested(TensorProto::kShape, EncodeShape(Dims{kCount}))
      .Integer(TensorProto::kInts, 1);
  Message weight;
  weight.String(NodeDef::kName, "w").String(NodeDef::kOp, "Const");
  AddAttribute(weight, "dtype", type);
  AddAttribute(weight, "value", Message().Nested(AttrValue::kTensor, tensor));
  Message node;
  node.String(NodeDef::kName, "y").String(NodeDef::kOp, "Neg").String(NodeDef::kInput, "w");
  AddAttribute(node, "T", type);
  ExpectNoFold(Message().Nested(GraphDef::kNode, weight).Nested(GraphDef::kNode, node).ToString());
}

}  // namespace graphdef
}  // namespace graft
