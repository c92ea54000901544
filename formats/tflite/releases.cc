// The numbers are those of TensorFlow's runtime_version.cc.
#include "formats/tflite/releases.h"

#include <algorithm>
#include <charconv>
#include <string>

#include <absl/strings/str_split.h>

namespace graft::tflite {
namespace {

struct History {
  std::string_view name;
  const char* releases;  // The first that had each version of the operator, from 1 on.
};

// clang-format off
constexpr auto kHistories = std::to_array<History>({
    {"Abs", "1.13 2.4 2.5 2.6 2.12"}, {"Add", "1.5 1.14 2.4 2.6 2.13 2.23"}, {"AddN", "1.14"},
    {"ArgMax", "1.9 1.14 2.9"}, {"ArgMin", "1.9 1.14 2.9"}, {"AssignVariable", "2.6"},
    {"Atan2", "2.10"}, {"AveragePool2D", "1.5 1.14 2.3"}, {"BatchMatMul", "2.3 2.3 2.4 2.5"},
    {"BatchToSpaceND", "1.6 1.14 2.3 2.12"}, {"BidirectionalSequenceLSTM", "1.14 1.14 1.14"},
    {"BidirectionalSequenceRNN", "1.14 1.14 2.3"}, {"Bitcast", "2.13"}, {"BitwiseXor", "2.13"},
    {"BroadcastArgs", "2.6"}, {"BroadcastTo", "2.5 2.5 2.5"}, {"Bucketize", "2.8"},
    {"CallOnce", "2.5"}, {"Cast", "1.5 2.7 2.8 2.9 2.12 2.15 2.17 2.21"}, {"Ceil", "1.14"},
    {"ComplexAbs", "2.5"}, {"Concatenation", "1.5 1.14 2.3 2.14 2.21"},
    {"Conv2D", "1.5 1.14 1.14 2.3 2.4 2.9 2.11 2.15"}, {"Conv3D", "2.5"},
    {"Conv3DTranspose", "2.6"}, {"Cos", "1.14"}, {"Cumsum", "2.4"}, {"Densify", "2.2"},
    {"DepthToSpace", "2.1 2.5"}, {"DepthwiseConv2D", "1.5 1.12 1.14 2.2 2.3 2.3 2.11"},
    {"Dequantize", "1.13.1 1.14 1.15 2.2 2.7 2.18 2.21 2.22"}, {"Dilate", "2.15"},
    {"Div", "1.6 2.3"}, {"DynamicUpdateSlice", "2.9 2.17 2.19 2.20 2.21 2.22"}, {"Elu", "1.14"},
    {"EmbeddingLookup", "1.13 1.14 1.14 2.18 2.21"}, {"EmbeddingLookupSparse", "1.5"},
    {"Equal", "1.14 1.14 2.3 2.13 2.21"}, {"Exp", "1.7 2.12"}, {"ExpandDims", "1.10"},
    {"FakeQuant", "1.5 1.10"}, {"Fill", "1.13 2.3 2.5 2.12"}, {"Floor", "1.9"},
    {"FloorDiv", "1.14 1.14 2.13"}, {"FloorMod", "1.13 2.13"},
    {"FullyConnected", "1.5 1.10 1.14 1.14 2.0 2.1 2.3 2.3 2.3 2.11 2.15 2.17 2.18 2.21"},
    {"Gather", "1.6 1.14 1.15 2.4 2.5 2.13 2.15"}, {"GatherNd", "1.14 2.3 2.5 2.13 2.16"},
    {"Gelu", "2.9 2.9"}, {"Greater", "1.14 1.14"}, {"GreaterEqual", "1.14 1.14 2.13"},
    {"HardSwish", "1.15"}, {"Hashtable", "2.5"}, {"HashtableFind", "2.5"},
    {"HashtableImport", "2.5"}, {"HashtableLookup", "1.5"}, {"HashtableSize", "2.5"},
    {"If", "1.15"}, {"Imag", "2.5"}, {"L2Normalization", "1.5 1.14"}, {"L2Pool2D", "1.5"},
    {"LSHProjection", "1.5"}, {"LSTM", "1.7 1.10 1.14 2.3"}, {"LeakyRelu", "1.13.1 2.3"},
    {"Less", "1.14 1.14 2.13"}, {"LessEqual", "1.14 1.14"}, {"LocalResponseNormalization", "1.5"},
    {"Log", "1.14 2.15"}, {"LogSoftmax", "1.14 1.14"}, {"LogicalAnd", "1.11"},
    {"LogicalNot", "1.11"}, {"LogicalOr", "1.11"}, {"Logistic", "1.14 1.14 2.3"},
    {"MatrixDiag", "1.14"}, {"MatrixSetDiag", "1.14"}, {"MaxPool2D", "1.5 1.14 2.3"},
    {"Maximum", "1.14 1.14 2.3 2.3"}, {"Mean", "1.6 1.14 2.4"}, {"Minimum", "1.14 1.14 2.3 2.3"},
    {"MirrorPad", "1.13.1 2.3 2.12"}, {"Mul", "1.5 1.14 1.15 2.3 2.6 2.11 2.13 2.23"},
    {"Multinomial", "2.8"}, {"Neg", "1.9"}, {"NonMaxSuppressionV4", "2.1"},
    {"NonMaxSuppressionV5", "2.1"}, {"NotEqual", "1.14 1.14 2.3 2.21"}, {"OneHot", "1.11"},
    {"PRelu", "1.8"}, {"Pack", "1.11 1.14 2.3 2.13"}, {"Pad", "1.5 1.14 2.4 2.6 2.20"},
    {"PadV2", "1.9 1.14 2.4 2.6 2.20"}, {"Pow", "1.10"},
    {"Quantize", "1.14 1.15 2.7 2.21 2.21 2.21"}, {"RNN", "1.5 1.14 2.3"},
    {"RandomStandardNormal", "2.8"}, {"RandomUniform", "2.8"}, {"Range", "1.13 2.14"},
    {"Rank", "1.14"}, {"ReadVariable", "2.6"}, {"Real", "2.5"}, {"ReduceAll", "2.6"},
    {"ReduceAny", "1.11"}, {"ReduceMax", "1.11 1.14 2.5"}, {"ReduceMin", "1.11 1.14 2.5"},
    {"ReduceProd", "1.11 2.6"}, {"ReduceWindow", "2.15"}, {"Relu", "1.5 2.1 2.5"},
    {"Relu0To1", "2.10"}, {"Relu6", "1.5 1.14 2.5"}, {"ReluN1To1", "1.5"}, {"Reshape", "1.5"},
    {"ResizeBilinear", "1.7 1.14 2.2 2.5"}, {"ResizeNearestNeighbor", "1.13.1 1.14 2.3 2.4"},
    {"ReverseSequence", "1.14"}, {"ReverseV2", "1.14 2.2 2.5"}, {"Rfft2d", "2.5"},
    {"RightShift", "2.13"}, {"Round", "1.14"}, {"Rsqrt", "1.10 2.5 2.15"},
    {"SVDF", "1.5 1.14 2.2 2.3"}, {"ScatterNd", "2.1"}, {"SegmentSum", "2.2"},
    {"Select", "1.14 1.14 2.12 2.12"}, {"SelectV2", "2.2 2.12"}, {"Shape", "1.10"},
    {"Sign", "2.11 2.12"}, {"Sin", "1.9"}, {"SkipGram", "1.5"},
    {"Slice", "1.14 1.14 1.14 2.4 2.5 2.14 2.21"}, {"Softmax", "1.5 1.14 2.3"},
    {"SpaceToBatchND", "1.6 1.14 2.3 2.12"}, {"SpaceToDepth", "1.5 1.14"},
    {"SparseToDense", "1.9 1.14 1.15"}, {"Split", "1.5 1.14 1.14 2.3"}, {"SplitV", "1.13.1 2.3"},
    {"Sqrt", "1.10 2.21"}, {"Square", "1.12"}, {"SquaredDifference", "1.13.1 2.5"},
    {"Squeeze", "1.6 2.5"}, {"StablehloAdd", "2.16"}, {"StablehloAnd", "2.17"},
    {"StablehloCase", "2.17"}, {"StablehloCbrt", "2.17"}, {"StablehloComposite", "2.17"},
    {"StablehloGather", "2.16"}, {"StablehloMaximum", "2.16"}, {"StablehloMinimum", "2.16"},
    {"StablehloMultiply", "2.16"}, {"StablehloPad", "2.16"}, {"StablehloReduceWindow", "2.16"},
    {"StablehloRngBitGenerator", "2.15"}, {"StablehloScatter", "2.15"},
    {"StablehloShiftLeft", "2.17"}, {"StridedSlice", "1.6 1.14 2.1 2.2 2.5 2.6 2.14 2.14"},
    {"Sub", "1.6 1.14 2.3 2.4 2.4"}, {"Sum", "1.10 1.15"}, {"Tanh", "1.14 1.14 2.3"},
    {"Tile", "1.10.1 2.2 2.8"}, {"TopKV2", "1.7 1.14 2.13"},
    {"Transpose", "1.6 1.14 1.15 2.3 2.4 2.12 2.14.4 2.22"},
    {"TransposeConv", "1.9 2.2 2.3 2.13 2.15"},
    {"UnidirectionalSequenceLSTM", "1.13.1 1.14 2.3 2.12"},
    {"UnidirectionalSequenceRNN", "1.14 1.14 2.3"}, {"Unique", "1.14"},
    {"Unpack", "1.11 1.14 2.2 2.3 2.22"}, {"UnsortedSegmentMax", "2.10"},
    {"UnsortedSegmentMin", "2.11"}, {"UnsortedSegmentProd", "2.10"}, {"UnsortedSegmentSum", "2.10"},
    {"VarHandle", "2.6"}, {"Where", "1.14 2.8"}, {"While", "1.15"}, {"ZerosLike", "1.12"},
});
// clang-format on

// `entry` is an OperatorCode table.
Release FirstReleaseWith(const Record& entry, TfliteFlavor flavor) {
  const Builtin* builtin = FindBuiltin(CodeOf(entry, flavor), flavor);
  if (builtin == nullptr) return {};
  const auto* history = std::ranges::find(kHistories, builtin->name, &History::name);
  if (history == kHistories.end()) return {};
  const std::vector<std::string> releases = absl::StrSplit(history->releases, ' ');
  // A version that the table lacks came no earlier than the last that it has.
  return ParseRelease(releases[std::clamp<int64_t>(VersionOf(entry), 1, std::ssize(releases)) - 1]);
}

}  // namespace

Release ParseRelease(std::string_view text) {
  Release release = {};
  const char* end = text.data() + text.size();
  const char* at = text.data();
  for (int& number : release) {
    at = std::from_chars(at, end, number).ptr;
    if (at == end || *at != '.') break;
    ++at;
  }
  return release;
}

Release ReleaseNeeded(const Record& root, TfliteFlavor flavor) {
  const std::vector<Record>& codes = root.tables(model::kOpcodes);
  std::vector<bool> used(codes.size());
  for (const Record& graph : root.tables(model::kSubgraphs)) {
    for (const Record& entry : graph.tables(subgraph::kOperators))
      used[entry.number(operation::kOpcode)] = true;
  }
  Release needed = {};
  for (size_t i = 0; i < codes.size(); ++i) {
    if (used[i]) needed = std::max(needed, FirstReleaseWith(codes[i], flavor));
  }
  return needed;
}

}  // namespace graft::tflite
