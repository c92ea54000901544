// The numbers are those of TensorFlow's op_version.cc.
#include "formats/tflite/versions.h"

#include <algorithm>
#include <array>

namespace graft::tflite {
namespace {

using enum DType;

constexpr int kResult = -1;

// The version that brought an element type to an operator.
struct TypeStep {
  DType dtype;
  int version;
};

struct TypeSteps {
  std::string_view name;
  std::array<TypeStep, 6> steps;
  int operand = 0;  // The one whose type counts, or kResult.
};

// clang-format off
constexpr auto kTypeSteps = std::to_array<TypeSteps>({
    {"Abs", {{{kI8, 2}, {kU8, 2}, {kI16, 3}, {kI32, 5}}}},
    {"Add", {{{kI8, 2}, {kI64, 4}, {kF16, 6}}}},
    {"ArgMax", {{{kI8, 2}, {kBool, 3}}}},
    {"ArgMin", {{{kI8, 2}, {kBool, 3}}}},
    {"AveragePool2D", {{{kI8, 2}, {kI16, 3}}}},
    {"BatchMatMul", {{{kI8, 2}, {kI16, 3}}}},
    {"BatchToSpaceND", {{{kI8, 2}, {kI16, 4}}}},
    {"BroadcastTo", {{{kI8, 3}, {kI16, 3}}}},
    {"Concatenation", {{{kI8, 2}, {kI16, 3}, {kU32, 4}, {kI4, 5}}}},
    {"DepthToSpace", {{{kI8, 2}}}},
    {"DepthwiseConv2D", {{{kI8, 3}, {kI16, 5}}}},
    {"Dequantize", {{{kI8, 2}, {kI16, 3}, {kF16, 3}, {kI4, 6}, {kI2, 7}, {kU4, 8}}}},
    {"DynamicUpdateSlice", {{{kF16, 3}, {kI16, 4}, {kI4, 5}, {kBF16, 6}}}},
    {"DynamicUpdateSlice", {{{kI64, 2}}}, 2},
    {"EmbeddingLookup", {{{kI4, 4}, {kI2, 5}}}, 1},
    {"Equal", {{{kI8, 2}, {kString, 3}, {kI16, 4}}}},
    {"Exp", {{{kI8, 2}, {kI16, 2}}}},
    {"Fill", {{{kBool, 2}, {kString, 2}, {kI8, 3}, {kI16, 3}, {kF16, 4}}}, 1},
    {"FloorDiv", {{{kF32, 2}, {kI8, 3}, {kI16, 3}}}},
    {"FloorMod", {{{kI8, 2}, {kI16, 2}}}},
    {"Gather", {{{kI8, 2}, {kBool, 3}, {kI16, 4}, {kI4, 7}}}},
    {"Gather", {{{kI16, 6}}}, 1},
    {"GatherNd", {{{kString, 2}, {kI16, 3}, {kBool, 5}}}},
    {"GatherNd", {{{kI16, 4}}}, 1},
    {"Gelu", {{{kI8, 2}, {kU8, 2}}}},
    {"Greater", {{{kI8, 2}}}},
    {"GreaterEqual", {{{kI8, 2}, {kI16, 3}}}},
    {"L2Normalization", {{{kI8, 2}}}},
    {"LeakyRelu", {{{kI16, 2}}}},
    {"Less", {{{kI8, 2}, {kI16, 3}}}},
    {"LessEqual", {{{kI8, 2}}}},
    {"Log", {{{kI8, 2}, {kI16, 2}}}},
    {"LogSoftmax", {{{kI8, 2}}}},
    {"Logistic", {{{kI8, 2}, {kI16, 3}}}},
    {"MaxPool2D", {{{kI8, 2}, {kI16, 3}}}},
    {"Maximum", {{{kI8, 2}, {kI16, 4}}}},
    {"Mean", {{{kI8, 2}, {kI16, 3}}}},
    {"Minimum", {{{kI8, 2}, {kI16, 4}}}},
    {"MirrorPad", {{{kI8, 2}, {kI16, 3}}}},
    {"Mul", {{{kI8, 2}, {kI16, 4}, {kI64, 5}, {kC64, 6}, {kU32, 7}, {kF16, 8}}}},
    {"NotEqual", {{{kI8, 2}, {kString, 3}, {kI16, 4}}}},
    {"Pack", {{{kI8, 2}, {kI16, 3}, {kU32, 4}}}},
    {"Pad", {{{kI8, 2}, {kI16, 3}, {kBool, 5}}}},
    {"PadV2", {{{kI8, 2}, {kI16, 3}, {kBool, 5}}}},
    {"Quantize", {{{kI4, 4}, {kU4, 5}}}},
    {"Quantize", {{{kI16, 2}, {kI4, 4}, {kU4, 5}}}, kResult},
    {"Range", {{{kI64, 2}}}},
    {"ReduceMax", {{{kI8, 2}, {kI16, 3}}}},
    {"ReduceMin", {{{kI8, 2}, {kI16, 3}}}},
    {"ReduceProd", {{{kI8, 2}, {kI16, 2}}}},
    {"Relu", {{{kI8, 2}, {kU8, 2}, {kI16, 3}}}},
    {"Relu6", {{{kI8, 2}, {kI16, 3}}}},
    {"ResizeBilinear", {{{kI8, 2}, {kI16, 4}}}},
    {"ResizeNearestNeighbor", {{{kI8, 2}, {kI16, 4}}}},
    {"ReverseV2", {{{kBool, 2}, {kI8, 3}}}},
    {"Rsqrt", {{{kI8, 2}, {kI16, 3}}}},
    {"SVDF", {{{kI8, 3}}}},
    {"Sign", {{{kI32, 2}}}},
    {"Slice", {{{kI8, 2}, {kString, 3}, {kI16, 4}, {kU32, 6}, {kI4, 7}}}},
    {"Softmax", {{{kI8, 2}, {kI16, 3}}}},
    {"SpaceToBatchND", {{{kI8, 2}, {kI16, 4}}}},
    {"SpaceToDepth", {{{kI8, 2}}}},
    {"SparseToDense", {{{kI64, 2}, {kI8, 3}, {kU8, 3}}}, 2},
    {"Split", {{{kI8, 2}, {kI32, 3}, {kI16, 4}}}, 1},
    {"SplitV", {{{kI8, 2}}}},
    {"Sqrt", {{{kI8, 2}, {kI16, 2}}}},
    {"SquaredDifference", {{{kI8, 2}}}},
    {"Squeeze", {{{kString, 2}}}},
    {"StridedSlice", {{{kI8, 2}, {kBool, 3}, {kString, 5}, {kU32, 7}}}},
    {"Sub", {{{kI8, 2}, {kI64, 4}}}},
    {"Sum", {{{kI8, 2}}}},
    {"Tanh", {{{kI8, 2}, {kI16, 3}}}},
    {"Tile", {{{kString, 2}, {kI8, 3}}}},
    {"TopKV2", {{{kI8, 2}, {kI16, 3}}}},
    {"TopKV2", {{{kI16, 3}}}, 1},
    {"Transpose", {{{kI8, 2}, {kBool, 3}, {kI16, 5}, {kI4, 7}, {kBF16, 8}}}},
    {"TransposeConv", {{{kI8, 2}}}, 1},
    {"Unpack", {{{kI8, 2}, {kU8, 2}, {kBool, 3}, {kI16, 4}, {kF16, 5}, {kBF16, 5}}}},
});
// clang-format on

// Whether a node uses something, and the version that brought it.
using Feature = std::pair<bool, int>;

// Returns the version of the first of `features` that is used, or else 1.
int First(std::initializer_list<Feature> features) {
  const auto* found = std::ranges::find(features, true, &Feature::first);
  return found != features.end() ? found->second : 1;
}

class Needs {
 public:
  Needs(Facts& facts, NodeId node, const StoredTypes& types)
      : facts_(facts), node_(node), op_(facts.graph().op(node)), types_(types) {}

  int Version() const {
    if (Is("Cast")) return ForCast();
    if (Is("Conv2D")) return ForConv2D();
    if (Is("FullyConnected")) return ForFullyConnected();
    return std::max({ForTypes(), ForRanks(), ForLayers(), ForArithmetic(), ForOptions()});
  }

 private:
  template <typename... Names>
  bool Is(Names... names) const {
    return ((op_.name == names) || ...);
  }
  bool Has(int operand) const { return static_cast<bool>(facts_.graph().operand(node_, operand)); }
  const Type& TypeOf(int operand) const {
    static const Type kAbsent;
    if (operand == kResult) return types_.result;
    return operand < types_.inputs.size() ? types_.inputs[operand] : kAbsent;
  }
  DType DTypeOf(int operand) const { return TypeOf(operand).dtype; }
  int RankOf(int operand) const { return TypeOf(operand).has_rank() ? TypeOf(operand).rank() : 0; }
  // Whether the operator has the parameter, and the node gives it another value than its default.
  bool Sets(std::string_view param) const {
    const int index = op_.FindArg(param);
    return index >= 0 && !facts_.HasDefault(node_, index);
  }
  bool IsPerAxis(int operand) const {
    const Type& type = TypeOf(operand);
    return type.quantization && type.quantization->scales.size() > 1;
  }
  // Hybrid kernels take floats, with quantized weights.
  bool IsHybrid(int weights = 1) const { return DTypeOf(0) == kF32 && DTypeOf(weights) == kI8; }
  bool IsAsymmetric() const { return Sets("asymmetric_quantize_inputs"); }
  bool HasBiasType() const { return DTypeOf(kResult) == kI16 && Sets("quantized_bias_type"); }

  int ForTypes() const {
    int version = 1;
    for (const TypeSteps& row : kTypeSteps) {
      if (row.name != op_.name) continue;
      const auto* step = std::ranges::find(row.steps, DTypeOf(row.operand), &TypeStep::dtype);
      if (step != row.steps.end()) version = std::max(version, step->version);
    }
    return version;
  }

  int ForRanks() const {
    const int rank = RankOf(0);
    const bool broadcasts_5d = std::max(rank, RankOf(1)) > 4 && TypeOf(0).shape != TypeOf(1).shape;
    return First({{Is("Div") && broadcasts_5d, 2},
                  {Is("Maximum", "Minimum", "Sub") && broadcasts_5d, 3},
                  {Is("BatchToSpaceND", "SpaceToBatchND") && rank != 4, 3},
                  {Is("Pad", "PadV2", "StridedSlice") && rank > 4, 4},
                  {Is("Select") && std::max({rank, RankOf(1), RankOf(2)}) == 5, 3},
                  {Is("Slice") && rank > 4, 5},
                  {Is("Transpose") && rank > 5, 6},
                  {Is("Transpose") && rank > 4, 4}});
  }

  int ForConv2D() const {
    const bool is_grouped = RankOf(0) == 4 && RankOf(1) == 4 &&
                            ProvablyUnequal(TypeOf(0).shape->back(), TypeOf(1).shape->back());
    return First({{HasBiasType(), 8},
                  {is_grouped, 6},
                  {DTypeOf(1) == kI4, 7},
                  {DTypeOf(0) == kI16, 4},
                  {DTypeOf(0) == kI8, 3},
                  {IsHybrid() && IsPerAxis(1), 5},
                  {IsHybrid(), 2}});
  }

  // Version 6 is for a node with two inputs, and the writer gives it three.
  int ForFullyConnected() const {
    const DType input = DTypeOf(0);
    return First({{DTypeOf(1) == kI2, 14},
                  {input == kI16 && DTypeOf(1) == kI4, 13},
                  {IsHybrid() && IsPerAxis(1), 12},
                  {HasBiasType(), 11},
                  {input == kI16, 7},
                  {Sets("keep_num_dims"), 5},
                  {input == kI8 && DTypeOf(1) == kI4, 10},
                  {input == kI8, 4},
                  {IsHybrid() && IsAsymmetric(), 9},
                  {IsHybrid(), 3},
                  {Sets("weights_format"), 2}});
  }

  int ForLayers() const {
    if (Is("DepthwiseConv2D")) {
      return First({{DTypeOf(1) == kI4, 7},
                    {IsHybrid() && IsPerAxis(1), 6},
                    {IsHybrid(), 4},
                    {Sets("dilation_w_factor") || Sets("dilation_h_factor"), 2}});
    }
    if (Is("TransposeConv"))
      return First({{HasBiasType(), 5}, {Sets("fused_activation_function"), 4}, {Has(3), 3}});
    if (Is("LSTM")) {
      return First({{Sets("kernel_type"), 2},
                    {DTypeOf(0) == kI16, 5},
                    {IsHybrid(2), IsAsymmetric() ? 4 : 3}});
    }
    if (Is("UnidirectionalSequenceLSTM")) {
      return First({{DTypeOf(0) == kI16, 5},
                    {Sets("diagonal_recurrent_tensors"), 4},
                    {IsHybrid(2), IsAsymmetric() ? 3 : 2}});
    }
    if (Is("BidirectionalSequenceLSTM", "BidirectionalSequenceRNN", "RNN",
           "UnidirectionalSequenceRNN"))
      return First({{IsHybrid(), IsAsymmetric() ? 3 : 2}});
    return First({{Is("SVDF") && IsHybrid(), IsAsymmetric() ? 4 : 2},
                  {Is("BatchMatMul") && IsHybrid() && IsAsymmetric(), 4},
                  {Is("EmbeddingLookup") && IsPerAxis(1), 4}});
  }

  // Whether a quantized Mul scales its integer product up.
  bool ScalesUp() const {
    const auto scale = [this](int operand) {
      const std::optional<Quantization>& given = TypeOf(operand).quantization;
      return given ? static_cast<float>(given->scales[0]) : 0.0F;
    };
    return scale(kResult) != 0 && scale(0) * scale(1) / scale(kResult) >= 1;
  }

  int ForArithmetic() const {
    const bool is_i16 = DTypeOf(0) == kI16;
    const bool is_plain_i16 = is_i16 && !TypeOf(0).quantization;
    return First({{Is("Abs") && is_plain_i16, 4},
                  {Is("Add") && is_plain_i16, 5},
                  {Is("Add") && is_i16 && Sets("pot_scale_int16"), 3},
                  {Is("Sub") && is_i16 && Sets("pot_scale_int16"), 5},
                  {Is("Mul") && is_plain_i16, 7},
                  {Is("Mul") && ScalesUp(), 3},
                  {Is("Dequantize") && DTypeOf(0) == kI8 && IsPerAxis(0), 5},
                  {Is("Quantize") && IsPerAxis(kResult), 3}});
  }

  int ForOptions() const {
    return First({{Is("BroadcastTo"), 2},
                  {Is("FakeQuant") && Sets("narrow_range"), 2},
                  {Is("Gather") && Sets("batch_dims"), 5},
                  {Sets("half_pixel_centers"), 3},
                  {Is("ResizeNearestNeighbor") && Sets("align_corners"), 3},
                  {Is("StridedSlice") && Sets("offset"), 8},
                  {Sets("ellipsis_mask") || Sets("new_axis_mask"), 6},
                  {Is("Where") && DTypeOf(0) != kBool, 2}});
  }

  int ForCast() const {
    const auto uses = [this](DType dtype) {
      return DTypeOf(0) == dtype || DTypeOf(kResult) == dtype;
    };
    return First({{uses(kI2) || uses(kU4), 8},
                  {uses(kBF16), 7},
                  {DTypeOf(0) == kI4 && DTypeOf(kResult) == kF32, 6},
                  {uses(kF64) || uses(kF16), 5},
                  {uses(kU16), 4},
                  {uses(kI8), 3},
                  {uses(kU32), 2}});
  }

  Facts& facts_;
  NodeId node_;
  const OpDef& op_;
  const StoredTypes& types_;
};

}  // namespace

int VersionNeeded(Facts& facts, NodeId node, const StoredTypes& types) {
  return Needs(facts, node, types).Version();
}

}  // namespace graft::tflite
