// Models are written from text, edited as tables where text cannot say a thing, and read back.
#pragma once

#include <gmock/gmock.h>

#include "dsl/graph/graph_text.h"
#include "formats/tflite/metadata.h"
#include "formats/tflite/tflite.h"
#include "tests/support/folder.h"
#include "tests/support/support.h"

namespace graft::tflite {

using testing::Must;

inline constexpr std::string_view kRules = R"(target tfl
  rule cancel (quantized) { Transpose(Transpose(x, perm: [1, 0]), perm: [1, 0]) => x }
  rule sink (quantized) { r @ Relu(t @ Transpose(x, perm: _)) => t(r(x)) }
  rule unbias { n @ FullyConnected(x, w, const b, ..) where all(b == 0) => n(x, w, none) }
  rule fold { n @ Neg(const _) => fold(n) })";

inline constexpr std::string_view kTwoTransposes = R"(graph (x: f32[2, 3]) {
  a = Transpose(x, [1, 0])
  b = Transpose(a, [1, 0])
  c = Abs(b)
  y = Tanh(c)
  return y
})";

inline std::string Words(const std::vector<uint32_t>& words) {
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
}

class TfliteTest : public ::testing::Test {
 protected:
  // The tables of a file, which stays open.
  Record Tables(std::string_view name) {
    const std::string_view bytes =
        open_.emplace_back(Must(MappedFile::Open(folder_.Path(name))))->bytes();
    Coverage coverage;
    return Must(ReadRecord(
        bytes, ModelLayout(TfliteFlavorOf(bytes).value_or(TfliteFlavor::kTflite)), coverage));
  }

  // Writes "in".
  Record Make(std::string_view text, const TfliteOptions& options = {}) {
    Graph graph = testing::GraphFrom(Cat("target tfl\n", text), program_);
    Must(WriteTflite(graph, folder_.Path("in"), options));
    return Tables("in");
  }

  void Store(const Record& root, std::span<const Appendix> appendices = {},
             TfliteFlavor flavor = TfliteFlavor::kTflite) {
    const auto out = Must(OutputFile::Create(folder_.Path("in")));
    ASSERT_TRUE(WriteRecord(root, IdentifierOf(flavor), appendices, *out).ok() &&
                out->Commit().ok());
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
  static Record& OperatorAt(Record& root, int i) {
    return Main(root).EditTables(subgraph::kOperators)[i];
  }
  // The tensor in place `i` of the inputs or outputs of an operator of the first subgraph.
  static const Record& TensorOf(Record& root, int position, int slot, int i) {
    return Main(root).tables(subgraph::kTensors)[OperatorAt(root, position).numbers(slot)[i]];
  }
  static std::string_view DataIn(const Record& root, const Record& entry) {
    return DataOf(root.tables(model::kBuffers)[entry.number(tensor::kBuffer)]);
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

}  // namespace graft::tflite
