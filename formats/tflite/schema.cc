#include "formats/tflite/schema.h"

#include <algorithm>
#include <array>

namespace graft::tflite {
namespace {

// clang-format off
constexpr auto kBuiltins = std::to_array<Builtin>({
    {0, "Add", 11, "by"}, {1, "AveragePool2D", 5, "biiiib"}, {2, "Concatenation", 10, "ib"},
    {3, "Conv2D", 1, "biibjjb"}, {4, "DepthwiseConv2D", 2, "biiibjj"}, {5, "DepthToSpace", 94, "i"},
    {6, "Dequantize", 38}, {7, "EmbeddingLookup"}, {8, "Floor"},
    {9, "FullyConnected", 8, "bbbbb", "bbbbbB"},
    {10, "HashtableLookup"}, {11, "L2Normalization", 12, "b"}, {12, "L2Pool2D", 5, "biiiib"},
    {13, "LocalResponseNormalization", 13, "ifff"}, {14, "Logistic"}, {15, "LSHProjection", 4, "b"},
    {16, "LSTM", 14, "bffbb"}, {17, "MaxPool2D", 5, "biiiib"}, {18, "Mul", 21, "b"}, {19, "Relu"},
    {20, "ReluN1To1"}, {21, "Relu6"}, {22, "Reshape", 17, "I"}, {23, "ResizeBilinear", 15, "--bb"},
    {24, "RNN", 7, "bb"}, {25, "Softmax", 9, "f"}, {26, "SpaceToDepth", 19, "i"},
    {27, "SVDF", 6, "ibb"}, {28, "Tanh"}, {29, "ConcatEmbeddings", 3, "iII"},
    {30, "SkipGram", 18, "iib"}, {31, "Call", 16, "i"}, {33, "EmbeddingLookupSparse", 20, "b"},
    {34, "Pad", 22}, {35, "UnidirectionalSequenceRNN", 31, "bbb"}, {36, "Gather", 23, "ii"},
    {37, "BatchToSpaceND", 24}, {38, "SpaceToBatchND", 25}, {39, "Transpose", 26},
    {40, "Mean", 27, "b"}, {41, "Sub", 28, "by"}, {42, "Div", 29, "b"}, {43, "Squeeze", 30, "I"},
    {44, "UnidirectionalSequenceLSTM", 71, "bffbbb"}, {45, "StridedSlice", 32, "iiiiib"},
    {46, "BidirectionalSequenceRNN", 70, "bbbb"}, {47, "Exp", 33}, {48, "TopKV2", 34},
    {49, "Split", 35, "i"}, {50, "LogSoftmax", 36}, {52, "BidirectionalSequenceLSTM", 69, "bffbyb"},
    {53, "Cast", 37, "bb"}, {54, "PRelu"}, {55, "Maximum", 39}, {56, "ArgMax", 40, "b"},
    {57, "Minimum", 39}, {58, "Less", 41}, {59, "Neg", 42}, {60, "PadV2", 43}, {61, "Greater", 44},
    {62, "GreaterEqual", 45}, {63, "LessEqual", 46}, {64, "Select", 47}, {65, "Slice", 48},
    {66, "Sin"}, {67, "TransposeConv", 49, "biibb"}, {68, "SparseToDense", 50, "b"},
    {69, "Tile", 51}, {70, "ExpandDims", 52}, {71, "Equal", 53}, {72, "NotEqual", 54}, {73, "Log"},
    {74, "Sum", 27, "b"}, {75, "Sqrt"}, {76, "Rsqrt"}, {77, "Shape", 55, "b"}, {78, "Pow", 56},
    {79, "ArgMin", 57, "b"}, {80, "FakeQuant", 58, "ffib"}, {81, "ReduceProd", 27, "b"},
    {82, "ReduceMax", 27, "b"}, {83, "Pack", 59, "ii"}, {84, "LogicalOr", 60},
    {85, "OneHot", 61, "i"}, {86, "LogicalAnd", 62}, {87, "LogicalNot", 63},
    {88, "Unpack", 64, "ii"}, {89, "ReduceMin", 27, "b"}, {90, "FloorDiv", 65},
    {91, "ReduceAny", 27, "b"}, {92, "Square", 66}, {93, "ZerosLike", 67}, {94, "Fill", 68},
    {95, "FloorMod", 72}, {96, "Range", 73}, {97, "ResizeNearestNeighbor", 74, "bb"},
    {98, "LeakyRelu", 75, "f"}, {99, "SquaredDifference", 76}, {100, "MirrorPad", 77, "b"},
    {101, "Abs", 78}, {102, "SplitV", 79, "i"}, {103, "Unique", 80, "b"}, {104, "Ceil"},
    {105, "ReverseV2", 81}, {106, "AddN", 82}, {107, "GatherNd", 83}, {108, "Cos", 84},
    {109, "Where", 85}, {110, "Rank", 86}, {111, "Elu"}, {112, "ReverseSequence", 87, "ii"},
    {113, "MatrixDiag", 88}, {114, "Quantize", 89}, {115, "MatrixSetDiag", 90}, {116, "Round"},
    {117, "HardSwish", 91}, {118, "If", 92, "ii"}, {119, "While", 93, "ii"},
    {120, "NonMaxSuppressionV4", 95}, {121, "NonMaxSuppressionV5", 96}, {122, "ScatterNd", 97},
    {123, "SelectV2", 98}, {124, "Densify", 99}, {125, "SegmentSum", 100},
    {126, "BatchMatMul", 101, "bbb"}, {128, "Cumsum", 102, "bb"}, {129, "CallOnce", 103, "i"},
    {130, "BroadcastTo", 104}, {131, "Rfft2d", 105}, {132, "Conv3D", 106, "biiibjjj"},
    {133, "Imag"}, {134, "Real"}, {135, "ComplexAbs"}, {136, "Hashtable", 107, "ibb"},
    {137, "HashtableFind", 108}, {138, "HashtableImport", 109}, {139, "HashtableSize", 110},
    {140, "ReduceAll", 27, "b"}, {141, "Conv3DTranspose", 106, "biiibjjj"},
    {142, "VarHandle", 111, "ss"}, {143, "ReadVariable", 112}, {144, "AssignVariable", 113},
    {145, "BroadcastArgs"}, {146, "RandomStandardNormal", 114, "ll"}, {147, "Bucketize", 115, "F"},
    {148, "RandomUniform", 114, "ll"}, {149, "Multinomial", 114, "ll"}, {150, "Gelu", 116, "b"},
    {151, "DynamicUpdateSlice", 117}, {152, "Relu0To1"}, {153, "UnsortedSegmentProd", 118},
    {154, "UnsortedSegmentMax", 119}, {155, "UnsortedSegmentSum", 121}, {156, "Atan2", 122},
    {157, "UnsortedSegmentMin", 120}, {158, "Sign", 123}, {159, "Bitcast", 124},
    {160, "BitwiseXor", 125}, {161, "RightShift", 126}, {162, "StablehloLogistic"},
    {163, "StablehloAdd"}, {164, "StablehloDivide"}, {165, "StablehloMultiply"},
    {166, "StablehloMaximum"}, {167, "StablehloReshape"}, {168, "StablehloClamp"},
    {169, "StablehloConcatenate", -1, "l"}, {170, "StablehloBroadcastInDim", -2, "L"},
    {171, "StablehloConvolution", -4, "LLLLBllLllLllLllI"}, {172, "StablehloSlice", -3, "LLL"},
    {173, "StablehloCustomCall", -5, "sbsiIB"}, {174, "StablehloReduce", -6, "Li"},
    {175, "StablehloAbs"}, {176, "StablehloAnd"}, {177, "StablehloCosine"},
    {178, "StablehloExponential"}, {179, "StablehloFloor"}, {180, "StablehloLog"},
    {181, "StablehloMinimum"}, {182, "StablehloNegate"}, {183, "StablehloOr"},
    {184, "StablehloPower"}, {185, "StablehloRemainder"}, {186, "StablehloRsqrt"},
    {187, "StablehloSelect"}, {188, "StablehloSubtract"}, {189, "StablehloTanh"},
    {190, "StablehloScatter", -7, "bLLLlbi"}, {191, "StablehloCompare", -8, "ii"},
    {192, "StablehloConvert"}, {193, "StablehloDynamicSlice", -9, "L"},
    {194, "StablehloDynamicUpdateSlice"}, {195, "StablehloPad", -10, "LLL"},
    {196, "StablehloIota", -11, "l"}, {197, "StablehloDotGeneral", -12, "LLLLI"},
    {198, "StablehloReduceWindow", -13, "LLLLLi"}, {199, "StablehloSort", -14, "lbi"},
    {200, "StablehloWhile", -15, "ii"}, {201, "StablehloGather", -16, "LLLlLb"},
    {202, "StablehloTranspose", -17, "L"}, {203, "Dilate", -18},
    {204, "StablehloRngBitGenerator", -19, "b"}, {205, "ReduceWindow", -20, "i"},
    {206, "StablehloComposite", -21, "siBbi"}, {207, "StablehloShiftLeft", -22},
    {208, "StablehloCbrt"}, {209, "StablehloCase", -23, "I"}, {-2, "InstanceNorm", 254, "fb"},
    {-3, "BCQFullyConnected", 253, "ib"}, {-4, "BCQGather", 252, "ii"}, {-5, "GRU", 251, "bbb"},
    {-6, "RmsNorm", 250, "f"}, {-7, "RoPE", 249, "i"}, {-8, "RunModel", 248, "ss"},
    {-9, "Attention", 247},
});
// clang-format on

// By their codes. Circle shares them up to BF16.
constexpr std::array kTypes = {
    DType::kF32,  DType::kF16,   DType::kI32,   DType::kU8,       DType::kI64,   DType::kString,
    DType::kBool, DType::kI16,   DType::kC64,   DType::kI8,       DType::kF64,   DType::kC128,
    DType::kU64,  DType::kOther, DType::kOther, DType::kU32,      DType::kU16,   DType::kI4,
    DType::kBF16, DType::kI2,    DType::kU4,    DType::kF8E4M3FN, DType::kF8E5M2};
constexpr int kLastSharedType = 18;
constexpr int kCircleU4 = -1;

bool Has(TfliteFlavor flavor, const Builtin& builtin) {
  return flavor == TfliteFlavor::kCircle || builtin.code >= 0;
}

// By tag; `sign` picks the union.
std::vector<Layout> OptionLayouts(TfliteFlavor flavor, int sign) {
  std::vector<Layout> layouts(UINT8_MAX + 1);
  for (const Builtin& builtin : kBuiltins) {
    const int tag = builtin.tag * sign;
    if (tag > 0 && Has(flavor, builtin))
      layouts[tag] = {"options", builtin.all_fields.empty() ? builtin.fields : builtin.all_fields};
  }
  return layouts;
}

// The members of QuantizationDetails, by tag.
std::vector<Layout> DetailLayouts(bool circle) {
  const Layout custom = {"CustomQuantization", "D"};
  if (circle) return {{}, custom, {"MXQuantization", "i"}, {"BlockwiseQuantization", "iii"}};
  return {{}, custom, {"BlockwiseQuantization", "iiiI"}, {"MultiAxisQuantization", "iiiI"}};
}

Layout TensorLayout(bool circle) {
  const std::vector<Layout> indices = {
      {}, {"Int32Vector", "I"}, {"Uint16Vector", "H"}, {"Uint8Vector", "B"}};
  const Layout dimension = {"DimensionMetadata", "bibUbU", {indices, indices}};
  const Layout quantization = {"QuantizationParameters", "FFFLbUi", {DetailLayouts(circle)}};
  const Layout sparsity = {"SparsityParameters", "IIV", {{dimension}}};
  const Layout variant = {"VariantSubType", "Ibb"};
  return {
      "Tensor", circle ? "IbisTbTIbVb" : "IbisTbTIbVi", {{quantization}, {sparsity}, {variant}}};
}

Layout MakeModelLayout(TfliteFlavor flavor) {
  const bool circle = flavor == TfliteFlavor::kCircle;
  const Layout operation = {
      "Operator", "iIIbUBbBIplbUi", {OptionLayouts(flavor, 1), OptionLayouts(flavor, -1)}};
  const Layout subgraph = {
      "SubGraph", circle ? "VIIVsbi" : "VIIVsi", {{TensorLayout(circle)}, {operation}}};
  const Layout alias = {"TensorMap", "si"};
  const Layout signature = {"SignatureDef", "VVssi", {{alias}, {alias}}};
  const std::vector<Layout> lists = {
      {"OperatorCode", "bsji"},   subgraph,  {"Buffer", "Dpl"},
      {"Metadata", "si"},         signature, {"ExternalBufferGroup", "s"},
      {"ExternalBuffer", "iills"}};
  Layout model = {"Model", circle ? "iVVsVIVV" : "iVVsVIVVVV"};
  for (const Layout& list : lists) model.children.emplace_back(1, list);
  return model;
}

template <typename Key>
const Builtin* FindBy(Key Builtin::* member, Key key, TfliteFlavor flavor) {
  const auto* found = std::ranges::find(kBuiltins, key, member);
  return found != kBuiltins.end() && Has(flavor, *found) ? found : nullptr;
}

}  // namespace

const Layout& ModelLayout(TfliteFlavor flavor) {
  static const std::array kLayouts = {MakeModelLayout(TfliteFlavor::kTflite),
                                      MakeModelLayout(TfliteFlavor::kCircle)};
  return kLayouts[static_cast<int>(flavor)];
}

std::string_view IdentifierOf(TfliteFlavor flavor) {
  return flavor == TfliteFlavor::kCircle ? "CIR0" : "TFL3";
}

const Builtin* FindBuiltin(int code, TfliteFlavor flavor) {
  return FindBy(&Builtin::code, code, flavor);
}

const Builtin* FindBuiltin(std::string_view name, TfliteFlavor flavor) {
  return FindBy(&Builtin::name, name, flavor);
}

int CodeOf(const Record& entry, TfliteFlavor flavor) {
  const auto byte = static_cast<int>(entry.number(opcode::kByteCode));
  const auto full = static_cast<int>(entry.number(opcode::kCode));
  // Circle's own codes are negative, so the larger would be an old file's absent field.
  if (flavor == TfliteFlavor::kCircle) return byte == INT8_MAX ? full : byte;
  return std::max(byte, full);
}

int VersionOf(const Record& entry) {
  return entry.has(opcode::kVersion) ? static_cast<int>(entry.number(opcode::kVersion)) : 1;
}

DType DTypeOf(int64_t code, TfliteFlavor flavor) {
  const bool circle = flavor == TfliteFlavor::kCircle;
  if (circle && code == kCircleU4) return DType::kU4;
  const bool known = code >= 0 && code < (circle ? kLastSharedType + 1 : std::ssize(kTypes));
  return known ? kTypes[code] : DType::kOther;
}

absl::StatusOr<int> CodeOf(DType dtype, TfliteFlavor flavor) {
  for (int code = kCircleU4; dtype != DType::kOther && code < std::ssize(kTypes); ++code) {
    if (DTypeOf(code, flavor) == dtype) return code;
  }
  if (dtype == DType::kUnknown) return Invalid("the element type is not known");
  return Invalid("the format has no element type ", DTypeName(dtype));
}

std::string_view DataOf(const Record& entry) {
  return entry.bytes(entry.bytes(buffer::kPosition).empty() ? buffer::kData : buffer::kPosition);
}

std::string_view CustomOptionsOf(const Record& entry) {
  const std::string_view large = entry.bytes(operation::kLargeCustomOptions);
  return large.empty() ? entry.bytes(operation::kCustomOptions) : large;
}

bool NamesTensors(const Record& table, TfliteFlavor flavor) {
  const int64_t tag = table.number(quantization::kDetailsTag);
  return tag == 3 || (tag == 2 && flavor == TfliteFlavor::kTflite);  // See DetailLayouts.
}

}  // namespace graft::tflite
