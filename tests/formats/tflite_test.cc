// Models are written from text, edited as tables where text cannot say a thing, and read back.
#include "formats/tflite/tflite.h"

#include <filesystem>

#include <gmock/gmock.h>

#include "dsl/graph_text.h"
#include "formats/tflite/metadata.h"
#include "tests/support/folder.h"
#include "tests/support/support.h"

namespace graft::tflite {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::Must;
using ::testing::Not;

constexpr std::string_view kRules = R"(target tfl
  rule cancel (quantized) { Transpose(Transpose(x, perm: [1, 0]), perm: [1, 0]) => x }
  rule sink (quantized) { r @ Relu(t @ Transpose(x, perm: _)) => t(r(x)) }
  rule unbias { n @ FullyConnected(x, w, const b, ..) where all(b == 0) => n(x, w, none) }
  rule fold { n @ Neg(const _) => fold(n) })";

constexpr std::string_view kTwoTransposes = R"(graph (x: f32[2, 3]) {
  a = Transpose(x, [1, 0])
  b = Transpose(a, [1, 0])
  c = Abs(b)
  y = Tanh(c)
  return y
})";

std::string Words(const std::vector<uint32_t>& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
}

class TfliteTest : public ::testing::Test {
 protected:
  // The tables of a file, which stays open.
  Record Tables(std::string_view name) {
    const std::string_view bytes =
        open_.emplace_back(Must(MappedFile::Open(folder_.Path(name))))->bytes();
    std::string unknown;
    return Must(ReadRecord(
        bytes, ModelLayout(TfliteFlavorOf(bytes).value_or(TfliteFlavor::kTflite)), unknown));
  }

  // Writes "in".
  Record Make(std::string_view text, const TfliteOptions& options = {}) {
    Graph graph = testing::GraphFrom(Cat("target tfl\n", text), program_);
    Must(WriteTflite(graph, folder_.Path("in"), options));
    return Tables("in");
  }

  void Store(const Record& root) {
    const auto out = Must(OutputFile::Create(folder_.Path("in")));
    ASSERT_TRUE(WriteRecord(root, "TFL3", *out).ok() && out->Commit().ok());
  }

  absl::StatusOr<Graph> Read(std::string_view name) {
    return ReadTflite(Must(MappedFile::Open(folder_.Path(name))), CatalogOf(program_));
  }
  std::string Show(std::string_view name) { return PrintGraph(Must(Read(name))); }

  // From "in" to "out".
  absl::Status Rewrite() {
    GRAFT_ASSIGN(Graph graph, Read("in"));
    GRAFT_TRY(testing::RewriteWith(*program_, graph).status());
    return WriteTflite(graph, folder_.Path("out"), {.warnings = &warnings_}).status();
  }
  Record Rewritten() {
    EXPECT_EQ(Rewrite(), absl::OkStatus());
    return Tables("out");
  }

  static Record& Main(Record& root) { return root.EditTables(model::kSubgraphs)[0]; }
  static Record& TensorNamed(Record& root, std::string_view name) {
    for (Record& entry : Main(root).EditTables(subgraph::kTensors)) {
      if (entry.bytes(tensor::kName) == name) return entry;
    }
    throw std::runtime_error(Cat("there is no tensor ", name));
  }
  static int IndexOf(Record& root, std::string_view name) {
    const Record* entry = &TensorNamed(root, name);
    return static_cast<int>(entry - Main(root).tables(subgraph::kTensors).data());
  }
  // Each operator of the first subgraph, with its version.
  static std::vector<std::string> Operators(Record root) {
    std::vector<std::string> names;
    for (const Record& entry : Main(root).tables(subgraph::kOperators)) {
      const Record& code = root.tables(model::kOpcodes)[entry.number(operation::kOpcode)];
      const Builtin* builtin =
          FindBuiltin(CodeOf(code, TfliteFlavor::kTflite), TfliteFlavor::kTflite);
      names.push_back(
          Cat(builtin != nullptr ? builtin->name : "?", ' ', code.number(opcode::kVersion)));
    }
    return names;
  }
  static std::string_view MetadataAt(const Record& root, int i) {
    return DataOf(
        root.tables(model::kBuffers)[root.tables(model::kMetadata)[i].number(metadata::kBuffer)]);
  }

  testing::Folder folder_;
  std::shared_ptr<const Program> program_ = testing::ProgramFrom(kRules);
  std::vector<std::shared_ptr<const MappedFile>> open_;
  std::vector<std::string> warnings_;
};

TEST_F(TfliteTest, KeepsOptionsConstantsAndSubgraphs) {
  Make(R"(graph (x: f32[?, 4, 4, 1], i: i32[1]) {
    p = MaxPool2D(x, padding: VALID, stride_h: 2, filter_width: 1, filter_height: 2)
    s = Gather(string[2]("", "two"), i)
    w: f32[?, 2, 4, 1] = Call(p, subgraph: 1)
    return w, s
  }
  function "tfl"."body" (a: f32[?, 2, 4, 1]) { b = LeakyRelu(a, alpha: 0.25) return b })");
  const std::string text = Show("in");
  EXPECT_THAT(text, HasSubstr("p: f32[?, 2, 4, 1] = MaxPool2D(x, padding: VALID, stride_h: 2, "
                              "filter_width: 1, filter_height: 2)"));
  EXPECT_THAT(text, HasSubstr(R"(string[2]("", "two"))"));
  EXPECT_THAT(text, HasSubstr("LeakyRelu(a, alpha: 0.25)"));
  ASSERT_EQ(Rewrite(), absl::OkStatus());
  EXPECT_EQ(folder_.Read("out"), folder_.Read("in"));
}

TEST_F(TfliteTest, OnlyCircleHasItsOwnOperators) {
  constexpr std::string_view kText =
      "graph (x: f32[2], g: f32[2]) { y = RmsNorm(x, g, epsilon: 0.5) return y }";
  Record root = Make(kText, {.flavor = TfliteFlavor::kCircle});
  EXPECT_EQ(root.tables(model::kOpcodes)[0].number(opcode::kByteCode), -6);
  EXPECT_THAT(Show("in"), HasSubstr("= RmsNorm(x, g, epsilon: 0.5)"));
  EXPECT_THROW(Make(kText), std::runtime_error);
}

TEST_F(TfliteTest, OnlyACircleFileTakesItsOwnOperatorsAndOptionsFromARule) {
  program_ = testing::ProgramFrom(R"(target tfl
    rule norm { Mul(x, g) => RmsNorm(x, g, epsilon: 0.5) }
    rule shuffle { n @ FullyConnected(_, _) => n(weights_format: SHUFFLED16x1FLOAT32) })");
  constexpr std::string_view kText = R"(graph (x: f32[1, 2], g: f32[2]) {
    y = FullyConnected(Mul(x, g), f32[16, 2](random))
    return y
  })";
  Make(kText, {.flavor = TfliteFlavor::kCircle});
  Record root = Rewritten();
  EXPECT_THAT(Show("out"), HasSubstr("RmsNorm("));
  EXPECT_THAT(Show("out"), HasSubstr("weights_format: SHUFFLED16x1FLOAT32"));
  EXPECT_EQ(Main(root).tables(subgraph::kOperators)[1].table(operation::kOptions).number(1), 127);

  Make(kText);
  Graph graph = Must(Read("in"));
  const RewriteReport report = Must(testing::RewriteWith(*program_, graph));
  EXPECT_EQ(report.rewrites, 0);
  ASSERT_EQ(report.rules.size(), 2);
  EXPECT_THAT(report.rules[0].first_refusal + report.rules[1].first_refusal,
              ::testing::AllOf(HasSubstr("only Circle has RmsNorm, and this is a TFLite file"),
                               HasSubstr("only Circle has SHUFFLED16x1FLOAT32")));
}

TEST_F(TfliteTest, NewNodesGetTheirVersionsAndQuantization) {
  Make(R"(graph (x: i8[2, 3] quantized(scale: [0.5], zero_point: [1], axis: 0), f: f32[1, 2]) {
    t: i8[3, 2] quantized(scale: [0.5], zero_point: [1], axis: 0) = Transpose(x, [1, 0])
    y: i8[3, 2] quantized(scale: [0.25], zero_point: [-128], axis: 0) = Relu(t)
    z = FullyConnected(f, f32[2, 2](random), f32[2](0))
    return y, z
  })");
  Record root = Rewritten();
  EXPECT_THAT(Operators(root), ElementsAre("Relu 2", "Transpose 2", "FullyConnected 6"));
  EXPECT_THAT(Show("out"), HasSubstr("i8[2, 3] quantized(scale: [0.25], zero_point: [-128]"));
}

TEST_F(TfliteTest, ANewTensorFollowsTheExampleOfAnOpenDimension) {
  Record root = Make("graph (x: f32[?, 3]) { y = Relu(Transpose(x, [1, 0])) return y }");
  TensorNamed(root, "x").SetNumbers<int>(tensor::kShape, 'I', {7, 3});
  Store(root);
  root = Rewritten();
  EXPECT_THAT(TensorNamed(root, "relu_1").numbers(tensor::kShape), ElementsAre(7, 3));
  EXPECT_THAT(TensorNamed(root, "relu_1").numbers(tensor::kSignature), ElementsAre(-1, 3));
}

TEST_F(TfliteTest, AnOutputThatBecomesAnInputIsCopied) {
  const auto operators = [this](std::string_view dims) {
    Make(Cat("graph (x: f32", dims, ") { y = Transpose(Transpose(x, [1, 0]), [1, 0]) return y }"));
    return Operators(Rewritten());
  };
  EXPECT_THAT(operators("[?, ?]"), ElementsAre("Shape 1", "Reshape 1"));
  EXPECT_THAT(operators("[?, 3]"), ElementsAre("Reshape 1"));
  EXPECT_THAT(Show("out"), HasSubstr("y: f32[?, 3] = Reshape(x, i32[2](-1, 3))"));
}

TEST_F(TfliteTest, RenumbersWhatRefersToTensorsAndOperators) {
  Record root = Make(kTwoTransposes);
  Record alias;
  alias.SetNumber(signature::kTensor, 'i', IndexOf(root, "c"));
  root.EditTables(model::kSignatures)
      .emplace_back()
      .EditTables(signature::kOutputs)
      .push_back(alias);
  AddMetadata(root, "OfflineMemoryAllocation", Words({0, 1, 0}));
  AddMetadata(root, "ONE_op_table", Words({3, 0, 1, 10, 2, 2, 12, 13, 3, 1, 14}));
  AddMetadata(root, "model_control_dependencies", "\1\1\1\4\6");
  AddMetadata(root, "notes", "kept");
  Store(root);

  root = Rewritten();
  EXPECT_EQ(Main(root).tables(subgraph::kTensors).size(), 3);
  EXPECT_EQ(
      root.tables(model::kSignatures)[0].tables(signature::kOutputs)[0].number(signature::kTensor),
      IndexOf(root, "c"));
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("OfflineMemoryAllocation")));
  EXPECT_EQ(MetadataAt(root, 0), Words({2, 0, 2, 12, 13, 1, 1, 14}));
  EXPECT_EQ(MetadataAt(root, 1), std::string_view("\1\1\1\0\2", 5));
  EXPECT_EQ(MetadataAt(root, 2), "kept");
}

TEST_F(TfliteTest, SparseAndVariableTensorsAreNoConstants) {
  Record root = Make(R"(graph () {
    s = f32[2](1, 2)
    v = f32[2](3, 4)
    p = f32[2](5, 6)
    return Neg(s), Neg(v), Neg(p)
  })");
  TensorNamed(root, "s").SetTable(tensor::kSparsity, {});
  TensorNamed(root, "v").SetNumber(tensor::kIsVariable, 'b', 1);
  const int64_t folded = TensorNamed(root, "p").number(tensor::kBuffer);
  Store(root);
  root = Rewritten();
  EXPECT_THAT(Operators(root), ElementsAre("Neg 1", "Neg 1"));
  EXPECT_TRUE(TensorNamed(root, "s").has(tensor::kSparsity));
  EXPECT_EQ(DataOf(root.tables(model::kBuffers)[folded]), "");
}

// A 2 x 4 matrix in blocks of 1 x 2, of which each row stores the one that `columns` names.
Record BlockSparsity(const std::vector<int>& columns) {
  Record sparsity;
  sparsity.SetNumbers(0, 'I', std::vector{0, 1, 2});
  sparsity.SetNumbers(1, 'I', std::vector{1});
  std::vector<Record>& levels = sparsity.EditTables(2);
  levels.resize(3);
  levels[0].SetNumber(1, 'i', 2);
  levels[1].SetNumber(0, 'b', 1);
  for (const auto& [tag, items] : {std::pair{2, std::vector{0, 1, 2}}, std::pair{4, columns}}) {
    Record vector;
    vector.SetNumbers(0, 'I', items);
    levels[1].SetNumber(tag, 'b', 1);
    levels[1].SetTable(tag + 1, std::move(vector));
  }
  levels[2].SetNumber(1, 'i', 2);
  return sparsity;
}

TEST_F(TfliteTest, ASparseTensorIsDecodedUnlessItsIndicesAreOutOfRange) {
  program_ = testing::ProgramFrom("target tfl rule dense { Densify(x) => decoded(x) }");
  const auto densified = [this](const std::vector<int>& columns) {
    Record root =
        Make("graph () { s = f32[4](1, 2, 3, 4) y: f32[2, 4] = Neg(Densify(s)) return y }");
    TensorNamed(root, "s").SetNumbers(tensor::kShape, 'I', std::vector{2, 4});
    TensorNamed(root, "s").SetTable(tensor::kSparsity, BlockSparsity(columns));
    Store(root);
    Rewritten();
    return Show("out");
  };
  const std::string dense = densified({1, 0});
  EXPECT_THAT(dense, HasSubstr("f32[2, 4](0, 0, 1, 2, 3, 4, 0, 0)"));
  EXPECT_THAT(dense, Not(HasSubstr("sparse")));
  EXPECT_THAT(densified({2, 0}), HasSubstr("Densify("));
  EXPECT_THAT(densified({1}), HasSubstr("Densify("));
}

TEST_F(TfliteTest, AnIntegerLstmCannotBeWrittenWithoutItsIntermediateTensors) {
  const auto write = [this](std::string_view type) {
    Graph graph = testing::GraphFrom(Cat("target tfl graph (x: ", type, "[1, 2, 2]) { y: ", type,
                                         "[1, 2, 2] = UnidirectionalSequenceLSTM(x, "
                                         "fused_activation_function: TANH) return y }"),
                                     program_);
    return WriteTflite(graph, folder_.Path("out"), {}).status();
  };
  EXPECT_THAT(std::string(write("i8").message()), HasSubstr("its intermediate tensors"));
  EXPECT_EQ(write("f32"), absl::OkStatus());
}

TEST_F(TfliteTest, AnUnknownOperatorPassesThrough) {
  Record root = Make(kTwoTransposes);
  root.EditTables(model::kOpcodes).back().SetNumber(opcode::kCode, 'i', 900);
  Store(root);
  EXPECT_THAT(Operators(Rewritten()), ElementsAre("Abs 1", "? 1"));
}

TEST_F(TfliteTest, AnUnknownFieldPassesWholeOrStopsTheWriting) {
  const auto rewrite = [this](std::string_view text) {
    Record root = Make(text);
    TensorNamed(root, "x").SetNumber(20, 'i', 1);
    Store(root);
    return Rewrite();
  };
  ASSERT_EQ(rewrite("graph (x: f32[2]) { y = Abs(x) return y }"), absl::OkStatus());
  EXPECT_EQ(folder_.Read("out"), folder_.Read("in"));
  EXPECT_THAT(std::string(rewrite(kTwoTransposes).message()), HasSubstr("field 20 of Tensor"));
}

TEST_F(TfliteTest, LargeWeightsFollowTheFlatBuffer) {
  Make("graph (x: f32[3]) { y = Add(x, Neg(f32[3](1, 2, 3))) z = Mul(y, f32[1](4)) return z }",
       {.max_inside_bytes = 8});
  const Record root = Rewritten();
  EXPECT_TRUE(HasMetadata(root, "buffer_location"));
  const Record& outside = root.tables(model::kBuffers)[2];
  EXPECT_EQ(outside.number(buffer::kSize), 4);
  EXPECT_EQ(outside.number(buffer::kPosition) % 16, 0);
  EXPECT_THAT(Show("out"), HasSubstr("Mul(y, f32[1](4))"));
}

TEST_F(TfliteTest, AnAppendedArchiveMovesWithTheModel) {
  // One member, of which only the mark and the positions matter here.
  const auto archive = [](uint32_t at) {
    return Cat("PK\3\4", "PK\1\2", std::string(38, '\0'), Words({at}), "PK\5\6",
               Words({0, 0, 46, at + 4}), std::string(2, '\0'));
  };
  Make(kTwoTransposes);
  const std::string plain = folder_.Read("in");
  folder_.Write("zipped", plain + archive(plain.size()));
  std::filesystem::rename(folder_.Path("zipped"), folder_.Path("in"));
  ASSERT_EQ(Rewrite(), absl::OkStatus());
  const std::string out = folder_.Read("out");
  const size_t at = out.find("PK\3\4");
  ASSERT_LT(at, plain.size());
  EXPECT_EQ(out.substr(at), archive(at));
}

TEST_F(TfliteTest, ACustomOperatorIsDeclaredByItsCode) {
  program_ = testing::ProgramFrom(R"(target npu
    dialect npu (domain: "tfl.custom:npu-scale") { op Scale(x; gain: float, taps: ints, fast: bool = false) }
    rule hurry { n @ Scale(x, gain: _, taps: [1, 2]) => n(fast: true) })");
  Make("graph (x: f32[2]) { y: f32[2] = npu.Scale(x, gain: 0.5, taps: [1, 2]) return y }");
  EXPECT_EQ(Rewritten().tables(model::kOpcodes)[0].bytes(opcode::kCustomCode), "npu-scale");
  EXPECT_THAT(Show("out"), HasSubstr("npu.Scale(x, gain: 0.5, taps: [1, 2], fast: true)"));
  program_ = testing::BuiltIns();
  EXPECT_THAT(Show("out"), HasSubstr(R"("tfl.custom"."npu-scale"(x, custom_options: opaque)"));
}

TEST_F(TfliteTest, TensorFlowsOperatorsAreDeclaredAsCustomOnes) {
  Make(
      R"(graph (x: f32[2, 2]) { y = tfl_custom.MatMul(x, x, transpose_b: true, T: F32) return y })");
  EXPECT_EQ(Tables("in").tables(model::kOpcodes)[0].bytes(opcode::kCustomCode), "MatMul");
  EXPECT_THAT(Show("in"),
              HasSubstr("tfl_custom.MatMul(x, x, transpose_a: false, transpose_b: true, T: F32)"));
}

TEST_F(TfliteTest, DamageIsAnErrorOrHarmless) {
  Make(kTwoTransposes);
  const std::string whole = folder_.Read("in");
  open_.clear();
  for (size_t size = 8; size < whole.size(); size += 8) {
    folder_.Write("in", whole.substr(0, size));
    EXPECT_THAT(Rewrite(), Not(absl::OkStatus())) << size;
  }
  for (size_t at = 0; at < whole.size(); ++at) {
    std::string flipped = whole;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << at % 8));
    folder_.Write("in", flipped);
    EXPECT_TRUE(!Rewrite().ok() || Read("out").ok()) << at;
  }
}

}  // namespace
}  // namespace graft::tflite
