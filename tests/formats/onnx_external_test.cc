// External data: where it may be read from, and where it is written.
#include <filesystem>
#include <thread>

#include <gmock/gmock.h>

#include "driver/model.h"
#include "formats/onnx/writer.h"
#include "tests/formats/onnx_fixture.h"

namespace graft::onnx {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

class OnnxExternal : public OnnxFixture {
 protected:
  static std::string ModelUsing(std::string_view location, std::string_view offset = "4") {
    return ModelXy(Op("Add", {"x", "w"}, {"y"}) +
                   Initializer(ExternalVector("w", 2, location, offset)));
  }
  // A model whose weights, 1 and 2, follow something else in `location`.
  Graph ReadUsing(const std::string& location) {
    folder_.Write(location, RawFloats({9, 1, 2}));
    return MustRead(ModelUsing(location));
  }
  std::string WeightsOf(const std::string& name) {
    const Graph graph = Open(name).value();
    return Cat(graph.constant(graph.region(Graph::kMain).constants.at(0))->bytes());
  }
};

TEST_F(OnnxExternal, IsWrittenBesideTheOutput) {
  const Graph graph = ReadUsing("weights.bin");
  const std::vector<ExternalFile> files = kOnnxFormat.external_files(graph);
  ASSERT_EQ(files.size(), 1);
  EXPECT_EQ(files[0].bytes, 12);
  fs::create_directory(folder_.Path("sub"));
  const int64_t size = WriteOnnx(graph, folder_.Path("sub/out.onnx")).value();
  EXPECT_EQ(folder_.Read("sub/out.onnx.data"), RawFloats({1, 2}));
  EXPECT_EQ(size, folder_.Read("sub/out.onnx").size() + 8);
  EXPECT_EQ(WeightsOf("sub/out.onnx"), RawFloats({1, 2}));
}

TEST_F(OnnxExternal, CanReplaceTheModelAndDataThatAreMapped) {
  const Graph graph = ReadUsing("model.onnx.data");
  ASSERT_TRUE(WriteOnnx(graph, folder_.Path("model.onnx")).ok());
  EXPECT_EQ(folder_.Read("model.onnx.data"), RawFloats({1, 2}));
  EXPECT_EQ(WeightsOf("model.onnx"),
            graph.constant(graph.region(Graph::kMain).constants[0])->bytes());
}

TEST_F(OnnxExternal, KeepsItsModeWhenTheModelIsReplaced) {
  constexpr fs::perms kPrivate = fs::perms::owner_read | fs::perms::owner_write;
  for (const char* location : {"weights.bin", "model.onnx.data"}) {
    fs::permissions(folder_.Write(location, ""), kPrivate);
    ASSERT_TRUE(WriteOnnx(ReadUsing(location), folder_.Path("model.onnx")).ok());
    EXPECT_EQ(fs::status(folder_.Path("model.onnx.data")).permissions(), kPrivate);
  }
}

TEST_F(OnnxExternal, StaysWithItsModelWhenSeveralRunsReplaceBoth) {
  ReadUsing("model.onnx.data");
  const auto rewrite = [this] {
    for (int i = 0; i < 20; ++i) {
      const auto model = ReadModel(folder_.Path("model.onnx"), testing::BuiltIns());
      ASSERT_TRUE(model.ok()) << model.status();
      EXPECT_TRUE(WriteOnnx(model->graph, folder_.Path("model.onnx")).ok());
    }
  };
  std::vector<std::jthread> runs(3);
  for (std::jthread& run : runs) run = std::jthread(rewrite);
  runs.clear();
  EXPECT_EQ(WeightsOf("model.onnx"), RawFloats({1, 2}));
  EXPECT_EQ(folder_.Names(), (std::vector<std::string>{"model.onnx", "model.onnx.data"}));
}

TEST_F(OnnxExternal, HoldsNoConstantThatShapeInferenceReads) {
  folder_.Write("weights.bin", RawFloats({1, 2, 3, 4}));
  const Rules rules =
      testing::ProgramFrom("target onnx rule r { Mul(x, const w) => Resize(x, scales: w) }");
  Graph graph =
      testing::Must(Read(ModelXy(Op("Add", {"x", "b"}, {"t"}) + Op("Mul", {"t", "w"}, {"y"}) +
                                 Initializer(ExternalVector("b", 2, "weights.bin")) +
                                 Initializer(ExternalVector("w", 1, "weights.bin", "0"))),
                         rules));
  ASSERT_EQ(testing::Must(testing::RewriteWith(*rules, graph)).rewrites, 1);
  EXPECT_THAT(Written(graph), HasSubstr(FloatVector("w", {1})));
  EXPECT_EQ(folder_.Read("out.onnx.data"), RawFloats({1, 2}));
}

TEST_F(OnnxExternal, SparesTheInputsData) {
  const Graph graph = ReadUsing("out.onnx.data");
  EXPECT_FALSE(WriteOnnx(graph, folder_.Path("out.onnx.data")).ok());
  ASSERT_TRUE(WriteOnnx(graph, folder_.Path("out.onnx")).ok());
  EXPECT_EQ(folder_.Read("out.onnx.data"), RawFloats({9, 1, 2}));
  EXPECT_EQ(WeightsOf("out.onnx"), RawFloats({1, 2}));
}

TEST_F(OnnxExternal, ComesInsideAnAttributeThatIsKeptAsBytes) {
  folder_.Write("weights.bin", RawFloats({1, 2}));
  const std::string tensors =
      Attr("list", AttributeType{9},
           Put(AttributeProto::kTensors, ExternalVector("w", 2, "weights.bin")));
  const std::string model = Written(MustRead(ModelXy(Op("Custom", {"x"}, {"y"}, tensors))));
  EXPECT_THAT(model, HasSubstr(FloatVector("w", {1, 2})));
}

TEST_F(OnnxExternal, MustBeWholeAndInTheModelsFolder) {
  folder_.Write("weights.bin", RawFloats({1, 2}));
  EXPECT_THAT(ErrorOf(ModelUsing("absent.bin")), HasSubstr("absent.bin"));
  EXPECT_THAT(ErrorOf(ModelUsing("weights.bin")), HasSubstr("which has only 8"));
  EXPECT_THAT(ErrorOf(ModelUsing("weights.bin", "-4")), HasSubstr("not a size"));
  EXPECT_THAT(ErrorOf(ModelUsing(folder_.Path("weights.bin"), "0")), HasSubstr("outside"));

  fs::create_directory(folder_.Path("sub"));
  fs::create_symlink(folder_.Path("weights.bin"), folder_.Path("sub/link.bin"));
  for (const char* location : {"../weights.bin", "link.bin"}) {
    folder_.Write("sub/model.onnx", ModelUsing(location, "0"));
    EXPECT_THAT(Open("sub/model.onnx").status().ToString(), HasSubstr("outside"));
  }
}

TEST_F(OnnxExternal, SpillingMovesOnlyLargeTensors) {
  const std::vector<float> large(256, 1);
  const Graph graph = MustRead(Model(ConstantOp("c", FloatVector("", large)) +
                                     Initializer(FloatVector("large", large)) +
                                     Initializer(FloatVector("small", {1, 2}))));
  DataFile data(folder_.Path("out.bin"));
  const TensorEncoder tensors(TensorEncoder::Placement::kSpill, &data);
  ModelWriter writer(graph, tensors);
  folder_.Write("out.onnx", writer.WriteModel()->ToString());
  folder_.Write("out.bin", data.content().ToString());
  EXPECT_EQ(folder_.Read("out.bin"), RawFloats(large) + RawFloats(large));
  EXPECT_LT(folder_.Read("out.onnx").size(), 1024);
  EXPECT_EQ(WeightsOf("out.onnx"), RawFloats(large));
}

}  // namespace
}  // namespace graft::onnx
