// Where a file's bytes go: shared data, and what follows the FlatBuffer.
#include <flatbuffers/flexbuffers.h>

#include "formats/tflite/options.h"
#include "tests/formats/tflite_fixture.h"

namespace graft::tflite {
namespace {

using ::testing::HasSubstr;

// The rule `grow` adds 40,000 bytes to it.
constexpr std::string_view kGrowing = "graph (x: f32[10000]) { y = Tanh(Abs(x)) return y }";
constexpr std::string_view kGrow =
    "target tfl rule grow { Abs(x) => Maximum(x, zeros(shape(x), F32)) }";

class TfliteLayoutTest : public TfliteTest {
 protected:
  // Makes the last operator a custom one.
  static void MakeCustom(Record& root, std::string code, std::string options) {
    Record& entry = root.EditTables(model::kOpcodes).back();
    entry.SetNumber(opcode::kByteCode, kByte, kCustomCode);
    entry.SetNumber(opcode::kCode, kInt, kCustomCode);
    entry.SetBytes(opcode::kCustomCode, kString, std::move(code));
    Main(root)
        .EditTables(subgraph::kOperators)
        .back()
        .SetBytes(operation::kCustomOptions, kBytes, std::move(options));
  }

  static std::string DispatchOptions(int64_t offset, size_t size) {
    flexbuffers::Builder builder;
    builder.ForceMinimumBitWidth(flexbuffers::BIT_WIDTH_64);
    builder.Map([&] {
      builder.UInt("bytecode_size", size);
      builder.UInt("bytecode_offset", offset);
      builder.String("name", "partition");
    });
    builder.Finish();
    return {builder.GetBuffer().begin(), builder.GetBuffer().end()};
  }

  // Rewrites a model that ends in a DISPATCH_OP, and returns the new offset of its bytecode.
  int64_t RewriteWithBytecode(std::string_view text) {
    constexpr std::string_view kCode("\0\0bytecode\0", 11);
    Record root = Make(text);
    MakeCustom(root, "DISPATCH_OP", DispatchOptions(4096, kCode.size()));
    Store(root, {{{kCode, 4096}}});
    root = Rewritten();
    const Extent code =
        ReadBytecodeExtent(CustomOptionsOf(Main(root).tables(subgraph::kOperators).back())).value();
    EXPECT_EQ(folder_.Read("out").substr(code.start, code.size), kCode);
    return code.start;
  }
};

TEST_F(TfliteLayoutTest, BytecodeStaysWhereItIs) {
  EXPECT_EQ(RewriteWithBytecode(kTwoTransposes), 4096);
  EXPECT_EQ(RewriteWithBytecode(kGrowing), 4096);
  EXPECT_EQ(folder_.Read("out"), folder_.Read("in"));
}

TEST_F(TfliteLayoutTest, BytecodeMakesWayAndKeepsItsAlignment) {
  program_ = testing::ProgramFrom(kGrow);
  const int64_t offset = RewriteWithBytecode(kGrowing);
  EXPECT_GT(offset, 40000);
  EXPECT_EQ(offset % 4096, 0);
}

TEST_F(TfliteLayoutTest, ADispatchIsNotWrittenWithoutItsBytecode) {
  Record root = Make(kTwoTransposes);
  MakeCustom(root, "DISPATCH_OP", DispatchOptions(4096, 10));
  Store(root);
  EXPECT_THAT(std::string(Rewrite().message()), HasSubstr("beyond the end of the file"));

  Graph graph = Must(Read("in"));
  graph.set_format_state(nullptr);
  EXPECT_THAT(std::string(WriteTflite(graph, folder_.Path("out")).status().message()),
              HasSubstr("holds its bytecode"));
}

TEST_F(TfliteLayoutTest, UnexplainedBytesStayWhereTheyAre) {
  Make(kTwoTransposes);
  const std::string plain = folder_.Read("in");
  open_.clear();
  folder_.Write("in", plain + "a signature");
  EXPECT_EQ(Operators(Rewritten()).size(), 2);
  EXPECT_EQ(folder_.Read("out").substr(plain.size()), "a signature");
}

TEST_F(TfliteLayoutTest, UnexplainedBytesMoveOnlyIfNothingMayPointAtThem) {
  program_ = testing::ProgramFrom(kGrow);
  Record root = Make(kGrowing);
  const Appendix blob[] = {{"blob", 2048}};
  Store(root, blob);
  ASSERT_EQ(Rewrite(), absl::OkStatus());
  EXPECT_TRUE(folder_.Read("out").ends_with("blob"));

  AddMetadata(root, "vendor", "2048");
  Store(root, blob);
  EXPECT_THAT(std::string(Rewrite().message()), HasSubstr("the metadata vendor may point at"));
  MakeCustom(root, "npu", "2048");
  Store(root, blob);
  EXPECT_THAT(std::string(Rewrite().message()), HasSubstr("the custom operator npu may point at"));
}

TEST_F(TfliteLayoutTest, SixteenBytesFollowTheLastBuffer) {
  for (const int64_t inside : {0, 100}) {
    const Record root =
        Make("graph (x: f32[4]) { y = Add(x, f32[4](7)) return y }", {.max_inside_bytes = inside});
    for (const Record& entry : root.tables(model::kBuffers)) {
      if (DataOf(entry).empty()) continue;
      EXPECT_GE(open_.back()->bytes().end() - DataOf(entry).end(), 16);
    }
  }
}

TEST_F(TfliteLayoutTest, BuffersThatShareTheirDataAreWrittenOnce) {
  for (const int64_t inside : {0, 100000}) {
    Record root = Make("graph (x: f32[4096]) { y = Add(x, f32[4096](random)) return y }",
                       {.max_inside_bytes = inside});
    std::vector<Record>& buffers = root.EditTables(model::kBuffers);
    const Record weights = buffers[1];
    buffers.insert(buffers.end(), 200, weights);
    Store(root);
    root = Rewritten();
    EXPECT_LT(folder_.Read("out").size(), 2 * 16384);
    EXPECT_EQ(DataOf(root.tables(model::kBuffers).back()), DataOf(weights));
  }
}

TEST_F(TfliteLayoutTest, BuffersThatOverlapStillDo) {
  Record root = Make("graph (x: f32[4096]) { y = Add(x, f32[4096](random)) return y }",
                     {.max_inside_bytes = 0});
  Record part = root.tables(model::kBuffers)[1];
  Record::Field& position = part.Edit(buffer::kPosition, kOutsidePosition);
  position.number += 32;
  position.bytes = position.bytes.substr(32, 8000);
  part.SetNumber(buffer::kSize, kLong, 8000);
  AddBuffer(root, part);
  Store(root);
  root = Rewritten();
  const std::vector<Record>& buffers = root.tables(model::kBuffers);
  EXPECT_EQ(DataOf(buffers.back()), DataOf(part));
  EXPECT_EQ(buffers.back().number(buffer::kPosition), buffers[1].number(buffer::kPosition) + 32);
}

TEST_F(TfliteLayoutTest, SubgraphsShareOldAndNewConstants) {
  program_ = testing::ProgramFrom(R"(target tfl
    rule negate { n @ Neg(const _) => fold(n) }
    rule flatten { n @ Reshape(const _, _) => fold(n) })");
  constexpr std::string_view kBody = R"((x: f32[4]) {
    y = Add(Mul(x, Neg(f32[4](1, 2, 3, 4))), Reshape(f32[2, 2](5, 6, 7, 8), [4]))
    return y
  })";
  Make(Cat("graph ", kBody, R"( function "tfl"."subgraph_1" )", kBody));
  const Graph graph = Must(Read("in"));
  const auto first_data = [&graph](int region) {
    return graph.constant(graph.region(RegionId(region)).constants[0])->bytes().data();
  };
  EXPECT_EQ(static_cast<const void*>(first_data(0)), static_cast<const void*>(first_data(1)));

  const Record root = Rewritten();
  size_t bytes = 0;
  for (const Record& entry : root.tables(model::kBuffers)) bytes += DataOf(entry).size();
  EXPECT_EQ(bytes, 2 * 16);
}

}  // namespace
}  // namespace graft::tflite
