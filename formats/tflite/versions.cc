#include "formats/tflite/versions.h"

#include <algorithm>
#include <array>

namespace graft::tflite {
namespace {

// The version that brought each element type of an operator's data, and ranks above 4. Those that
// a row leaves out were there from the first.
struct Steps {
  std::string_view name;
  int8_t i8, i16, i32, i64, u8, u32, boolean, string, high_rank;
};

// clang-format off
constexpr auto kSteps = std::to_array<Steps>({
    {"Abs", 2, 3, 5}, {"Add", 2, 3, 1, 4}, {"ArgMax", 2, 1, 1, 1, 1, 1, 3},
    {"ArgMin", 2, 1, 1, 1, 1, 1, 3}, {"AveragePool2D", 2, 3}, {"BatchMatMul", 2, 3},
    {"BatchToSpaceND", 2, 4}, {"BroadcastTo", 3, 3}, {"Concatenation", 2, 3, 1, 1, 1, 4},
    {"Conv2D", 3, 4}, {"DepthToSpace", 2}, {"DepthwiseConv2D", 3, 5}, {"Dequantize", 2, 3},
    {"Div", 1, 1, 1, 1, 1, 1, 1, 1, 2}, {"Equal", 2, 4, 1, 1, 1, 1, 1, 3}, {"Exp", 2, 2},
    {"FloorDiv", 3, 3}, {"FloorMod", 2, 2}, {"FullyConnected", 4, 7},
    {"Gather", 2, 4, 1, 1, 1, 1, 3}, {"GatherNd", 1, 3, 1, 1, 1, 1, 5, 2},
    {"Gelu", 2, 1, 1, 1, 2}, {"Greater", 2}, {"GreaterEqual", 2, 3}, {"L2Normalization", 2},
    {"LeakyRelu", 1, 2}, {"Less", 2, 3}, {"LessEqual", 2}, {"Log", 2, 2}, {"LogSoftmax", 2},
    {"Logistic", 2, 3}, {"MaxPool2D", 2, 3}, {"Maximum", 2, 4, 1, 1, 1, 1, 1, 1, 3},
    {"Mean", 2, 3}, {"Minimum", 2, 4, 1, 1, 1, 1, 1, 1, 3}, {"MirrorPad", 2, 3},
    {"Mul", 2, 4, 1, 5, 1, 7}, {"NotEqual", 2, 1, 1, 1, 1, 1, 1, 3}, {"Pack", 2, 3, 1, 1, 1, 4},
    {"Pad", 2, 3, 1, 1, 1, 1, 1, 1, 4}, {"PadV2", 2, 3, 1, 1, 1, 1, 1, 1, 4},
    {"Range", 1, 1, 1, 2}, {"ReduceMax", 2, 3}, {"ReduceMin", 2, 3}, {"ReduceProd", 2, 2},
    {"Relu", 2, 3, 1, 1, 2}, {"Relu6", 2, 3}, {"ResizeBilinear", 2, 4},
    {"ResizeNearestNeighbor", 2, 4}, {"ReverseV2", 3, 1, 1, 1, 1, 1, 2}, {"Rsqrt", 2, 3},
    {"Select", 2, 1, 1, 1, 1, 4, 1, 1, 3}, {"Sign", 1, 1, 2}, {"Slice", 2, 4, 1, 1, 1, 6, 1, 3, 5},
    {"Softmax", 2, 3}, {"SpaceToBatchND", 2, 4}, {"SpaceToDepth", 2}, {"Split", 2, 4, 3},
    {"SplitV", 2}, {"SquaredDifference", 2}, {"Squeeze", 1, 1, 1, 1, 1, 1, 1, 2},
    {"StridedSlice", 2, 2, 1, 1, 1, 7, 3, 5, 4}, {"Sub", 2, 5, 1, 4, 1, 1, 1, 1, 3}, {"Sum", 2},
    {"Tanh", 2, 3}, {"Tile", 1, 1, 1, 1, 1, 1, 3, 2}, {"TopKV2", 2, 3},
    {"Transpose", 2, 5, 1, 1, 1, 1, 3, 1, 4}, {"TransposeConv", 2},
    {"Unpack", 2, 4, 1, 1, 2, 1, 3},
});
// clang-format on

class Needs {
 public:
  Needs(Facts& facts, NodeId node) : facts_(facts), node_(node), op_(facts.graph().op(node)) {}

  int Version() const { return std::max({1, ForData(), ForWeights(), ForOptions(), ForCast()}); }

 private:
  bool Is(std::string_view name) const { return op_.name == name; }
  bool Has(int operand) const { return static_cast<bool>(facts_.graph().operand(node_, operand)); }
  Type TypeOf(int operand) const {
    return Has(operand) ? facts_.TypeOf(facts_.graph().operand(node_, operand)) : Type();
  }
  // Whether the operator has the parameter, and the node gives it another value than its default.
  bool Sets(std::string_view param) const {
    const int index = op_.FindArg(param);
    return index >= 0 && !facts_.HasDefault(node_, index);
  }
  bool IsPerAxis(int operand) const {
    const Type type = TypeOf(operand);
    return type.quantization && type.quantization->scales.size() > 1;
  }
  int Rank() const {
    const auto rank = [this](int i) { return TypeOf(i).has_rank() ? TypeOf(i).rank() : 0; };
    return std::max(rank(0), rank(1));
  }

  int ForData() const {
    const auto* steps = std::ranges::find(kSteps, op_.name, &Steps::name);
    if (steps == kSteps.end()) return 1;
    const DType dtype = TypeOf(Is("Split") || Is("Select") || Is("TransposeConv") ? 1 : 0).dtype;
    const std::array<std::pair<DType, int>, 8> versions = {{{DType::kI8, steps->i8},
                                                            {DType::kI16, steps->i16},
                                                            {DType::kI32, steps->i32},
                                                            {DType::kI64, steps->i64},
                                                            {DType::kU8, steps->u8},
                                                            {DType::kU32, steps->u32},
                                                            {DType::kBool, steps->boolean},
                                                            {DType::kString, steps->string}}};
    int version = Rank() > 4 ? steps->high_rank : 1;
    for (const auto& [type, first] : versions)
      version = std::max(version, type == dtype ? first : 1);
    return version;
  }

  // Hybrid kernels take floats, with quantized weights.
  int ForWeights() const {
    const DType weights = TypeOf(1).dtype;
    const bool hybrid = TypeOf(0).dtype == DType::kF32 && IsInteger(weights);
    if (Is("Conv2D") || Is("DepthwiseConv2D")) {
      if (weights == DType::kI4) return 7;
      const int per_axis = Is("Conv2D") ? 5 : 6;
      const int per_tensor = Is("Conv2D") ? 2 : 4;
      if (hybrid) return IsPerAxis(1) ? per_axis : per_tensor;
    }
    if (Is("FullyConnected") && weights == DType::kI4) return 10;
    if (Is("FullyConnected") && hybrid) {
      if (IsPerAxis(1)) return 12;
      return Sets("asymmetric_quantize_inputs") ? 9 : 3;
    }
    return Is("BatchMatMul") && hybrid && Sets("asymmetric_quantize_inputs") ? 4 : 1;
  }

  bool IsGrouped() const {
    const Type input = TypeOf(0);
    const Type filter = TypeOf(1);
    return input.has_rank() && filter.has_rank() && input.rank() == 4 && filter.rank() == 4 &&
           ProvablyUnequal(input.shape->back(), filter.shape->back());
  }

  int ForOptions() const {
    const DType dtype = TypeOf(0).dtype;
    const bool plain_i16 = dtype == DType::kI16 && !TypeOf(0).quantization;
    const bool i16_bias = dtype == DType::kI16 && Sets("quantized_bias_type");
    const auto features = std::to_array<std::pair<bool, int>>({
        {Is("Abs") && plain_i16, 4},
        {Is("Add") && plain_i16, 5},
        {Is("BroadcastTo"), 2},
        {Is("Conv2D") && IsGrouped(), 6},
        {Is("Conv2D") && i16_bias, 8},
        {Is("DepthwiseConv2D") && (Sets("dilation_w_factor") || Sets("dilation_h_factor")), 2},
        {Is("Dequantize") && dtype == DType::kF16, 3},
        {Is("Dequantize") && IsPerAxis(0), 5},
        {Is("FloorDiv") && dtype == DType::kF32, 2},
        {Sets("weights_format") || Sets("kernel_type"), 2},
        {Sets("keep_num_dims"), 5},
        {Is("FullyConnected") && !Has(2), 6},
        {Is("FullyConnected") && i16_bias, 11},
        {Is("Gather") && Sets("batch_dims"), 5},
        {Is("Gather") && TypeOf(1).dtype == DType::kI16, 6},
        {Is("Mul") && plain_i16, 7},
        {Sets("half_pixel_centers") || (Is("ResizeNearestNeighbor") && Sets("align_corners")), 3},
        {(Is("BatchToSpaceND") || Is("SpaceToBatchND")) && Rank() == 3, 3},
        {Sets("ellipsis_mask") || Sets("new_axis_mask"), 6},
        {Is("StridedSlice") && Sets("offset"), 8},
        {Is("Transpose") && Rank() > 5, 6},
        {Is("TransposeConv") && Has(3), 3},
        {Is("TransposeConv") && Sets("fused_activation_function"), 4},
    });
    int version = 1;
    for (const auto& [used, first] : features) version = std::max(version, used ? first : 1);
    return version;
  }

  int ForCast() const {
    if (!Is("Cast")) return 1;
    const DTypeSet used =
        DTypeBit(TypeOf(0).dtype) | DTypeBit(facts_.TypeOf(facts_.graph().output(node_, 0)).dtype);
    // Each version from 2 on brought the next of these.
    constexpr std::array kBrought = {
        DTypeBit(DType::kU32), DTypeBit(DType::kI8),
        DTypeBit(DType::kU16), DTypeBit(DType::kF64) | DTypeBit(DType::kF16),
        DTypeBit(DType::kI4),  DTypeBit(DType::kBF16)};
    int version = 1;
    for (int i = 0; i < kBrought.size(); ++i) version = (used & kBrought[i]) != 0 ? i + 2 : version;
    return version;
  }

  Facts& facts_;
  NodeId node_;
  const OpDef& op_;
};

}  // namespace

int VersionNeeded(Facts& facts, NodeId node) { return Needs(facts, node).Version(); }

}  // namespace graft::tflite
