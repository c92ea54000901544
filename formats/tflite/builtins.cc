#include "formats/tflite/builtins.h"

#include <algorithm>

namespace graft::tflite {
namespace {

using enum Option::Role;

// clang-format off
// The tables of options, named as in the schema, with their fields in the order of their slots.
constexpr Option kAdd[] = {
    {"fused_activation_function", kByte}, {"pot_scale_int16", kByte, kOneIfAbsent}};
constexpr Option kPool2D[] = {
    {"padding", kByte}, {"stride_w", kInt}, {"stride_h", kInt}, {"filter_width", kInt},
    {"filter_height", kInt}, {"fused_activation_function", kByte}};
constexpr Option kConcatenation[] = {{"axis", kInt}, {"fused_activation_function", kByte}};
constexpr Option kConv2D[] = {
    {"padding", kByte}, {"stride_w", kInt}, {"stride_h", kInt},
    {"fused_activation_function", kByte}, {"dilation_w_factor", kInt, kOneIfAbsent},
    {"dilation_h_factor", kInt, kOneIfAbsent}, {"quantized_bias_type", kByte}};
constexpr Option kDepthwiseConv2D[] = {
    {"padding", kByte}, {"stride_w", kInt}, {"stride_h", kInt}, {"depth_multiplier", kInt},
    {"fused_activation_function", kByte}, {"dilation_w_factor", kInt, kOneIfAbsent},
    {"dilation_h_factor", kInt, kOneIfAbsent}};
constexpr Option kDepthToSpace[] = {{"block_size", kInt}};
constexpr Option kFullyConnected[] = {
    {"fused_activation_function", kByte}, {"weights_format", kByte}, {"keep_num_dims", kByte},
    {"asymmetric_quantize_inputs", kByte}, {"quantized_bias_type", kByte},
    {"quant_spec", kBytes, kUndeclared}};
constexpr Option kL2Norm[] = {{"fused_activation_function", kByte}};
constexpr Option kLocalResponseNormalization[] = {
    {"radius", kInt}, {"bias", kFloat}, {"alpha", kFloat}, {"beta", kFloat}};
constexpr Option kLSHProjection[] = {{"type", kByte}};
constexpr Option kLSTM[] = {
    {"fused_activation_function", kByte}, {"cell_clip", kFloat}, {"proj_clip", kFloat},
    {"kernel_type", kByte}, {"asymmetric_quantize_inputs", kByte}};
constexpr Option kMul[] = {{"fused_activation_function", kByte}};
constexpr Option kReshape[] = {{"new_shape", kInts}};
constexpr Option kResizeBilinear[] = {
    {"new_height", kInt, kDeprecated}, {"new_width", kInt, kDeprecated}, {"align_corners", kByte},
    {"half_pixel_centers", kByte}};
constexpr Option kRNN[] = {
    {"fused_activation_function", kByte}, {"asymmetric_quantize_inputs", kByte}};
constexpr Option kSoftmax[] = {{"beta", kFloat}};
constexpr Option kSpaceToDepth[] = {{"block_size", kInt}};
constexpr Option kSVDF[] = {
    {"rank", kInt}, {"fused_activation_function", kByte}, {"asymmetric_quantize_inputs", kByte}};
constexpr Option kConcatEmbeddings[] = {
    {"num_channels", kInt}, {"num_columns_per_channel", kInts},
    {"embedding_dim_per_channel", kInts}};
constexpr Option kSkipGram[] = {
    {"ngram_size", kInt}, {"max_skip_size", kInt}, {"include_all_ngrams", kByte}};
constexpr Option kCall[] = {{"subgraph", kInt}};
constexpr Option kEmbeddingLookupSparse[] = {{"combiner", kByte}};
constexpr Option kSequenceRNN[] = {
    {"time_major", kByte}, {"fused_activation_function", kByte},
    {"asymmetric_quantize_inputs", kByte}};
constexpr Option kGather[] = {{"axis", kInt}, {"batch_dims", kInt}};
constexpr Option kReducer[] = {{"keep_dims", kByte}};
constexpr Option kSub[] = {
    {"fused_activation_function", kByte}, {"pot_scale_int16", kByte, kOneIfAbsent}};
constexpr Option kDiv[] = {{"fused_activation_function", kByte}};
constexpr Option kSqueeze[] = {{"squeeze_dims", kInts}};
constexpr Option kUnidirectionalSequenceLSTM[] = {
    {"fused_activation_function", kByte}, {"cell_clip", kFloat}, {"proj_clip", kFloat},
    {"time_major", kByte}, {"asymmetric_quantize_inputs", kByte},
    {"diagonal_recurrent_tensors", kByte}};
constexpr Option kStridedSlice[] = {
    {"begin_mask", kInt}, {"end_mask", kInt}, {"ellipsis_mask", kInt}, {"new_axis_mask", kInt},
    {"shrink_axis_mask", kInt}, {"offset", kByte}};
constexpr Option kBidirectionalSequenceRNN[] = {
    {"time_major", kByte}, {"fused_activation_function", kByte}, {"merge_outputs", kByte},
    {"asymmetric_quantize_inputs", kByte}};
constexpr Option kSplit[] = {{"num_splits", kInt}};
constexpr Option kBidirectionalSequenceLSTM[] = {
    {"fused_activation_function", kByte}, {"cell_clip", kFloat}, {"proj_clip", kFloat},
    {"merge_outputs", kByte}, {"time_major", kByte, kOneIfAbsent},
    {"asymmetric_quantize_inputs", kByte}};
constexpr Option kCast[] = {{"in_data_type", kByte}, {"out_data_type", kByte}};
constexpr Option kArgMax[] = {{"output_type", kByte}};
constexpr Option kTransposeConv[] = {
    {"padding", kByte}, {"stride_w", kInt}, {"stride_h", kInt},
    {"fused_activation_function", kByte}, {"quantized_bias_type", kByte}};
constexpr Option kSparseToDense[] = {{"validate_indices", kByte}};
constexpr Option kShape[] = {{"out_type", kByte}};
constexpr Option kArgMin[] = {{"output_type", kByte}};
constexpr Option kFakeQuant[] = {
    {"min", kFloat}, {"max", kFloat}, {"num_bits", kInt}, {"narrow_range", kByte}};
constexpr Option kPack[] = {{"values_count", kInt}, {"axis", kInt}};
constexpr Option kOneHot[] = {{"axis", kInt}};
constexpr Option kUnpack[] = {{"num", kInt}, {"axis", kInt}};
constexpr Option kResizeNearestNeighbor[] = {
    {"align_corners", kByte}, {"half_pixel_centers", kByte}};
constexpr Option kLeakyRelu[] = {{"alpha", kFloat}};
constexpr Option kMirrorPad[] = {{"mode", kByte}};
constexpr Option kSplitV[] = {{"num_splits", kInt}};
constexpr Option kUnique[] = {{"idx_out_type", kByte}};
constexpr Option kReverseSequence[] = {{"seq_dim", kInt}, {"batch_dim", kInt}};
constexpr Option kIf[] = {{"then_subgraph_index", kInt}, {"else_subgraph_index", kInt}};
constexpr Option kWhile[] = {{"cond_subgraph_index", kInt}, {"body_subgraph_index", kInt}};
constexpr Option kBatchMatMul[] = {
    {"adj_x", kByte}, {"adj_y", kByte}, {"asymmetric_quantize_inputs", kByte}};
constexpr Option kCumsum[] = {{"exclusive", kByte}, {"reverse", kByte}};
constexpr Option kCallOnce[] = {{"init_subgraph_index", kInt}};
constexpr Option kConv3D[] = {
    {"padding", kByte}, {"stride_d", kInt}, {"stride_w", kInt}, {"stride_h", kInt},
    {"fused_activation_function", kByte}, {"dilation_d_factor", kInt, kOneIfAbsent},
    {"dilation_w_factor", kInt, kOneIfAbsent}, {"dilation_h_factor", kInt, kOneIfAbsent}};
constexpr Option kHashtable[] = {{"table_id", kInt}, {"key_dtype", kByte}, {"value_dtype", kByte}};
constexpr Option kVarHandle[] = {{"container", kString}, {"shared_name", kString}};
constexpr Option kRandom[] = {{"seed", kLong}, {"seed2", kLong}};
constexpr Option kBucketize[] = {{"boundaries", kFloats}};
constexpr Option kGelu[] = {{"approximate", kByte}};
constexpr Option kStablehloConcatenate[] = {{"dimension", kLong}};
constexpr Option kStablehloBroadcastInDim[] = {{"broadcast_dimensions", kLongs}};
constexpr Option kStablehloConvolution[] = {
    {"window_strides", kLongs}, {"padding", kLongs}, {"lhs_dilation", kLongs},
    {"rhs_dilation", kLongs}, {"window_reversal", kBytes}, {"input_batch_dimension", kLong},
    {"input_feature_dimension", kLong}, {"input_spatial_dimensions", kLongs},
    {"kernel_input_feature_dimension", kLong}, {"kernel_output_feature_dimension", kLong},
    {"kernel_spatial_dimensions", kLongs}, {"output_batch_dimension", kLong},
    {"output_feature_dimension", kLong}, {"output_spatial_dimensions", kLongs},
    {"feature_group_count", kLong}, {"batch_group_count", kLong}, {"precision_config", kInts}};
constexpr Option kStablehloSlice[] = {
    {"start_indices", kLongs}, {"limit_indices", kLongs}, {"strides", kLongs}};
constexpr Option kStablehloCustomCall[] = {
    {"call_target_name", kString}, {"has_side_effect", kByte}, {"backend_config", kString},
    {"api_version", kInt}, {"called_computations", kInts}, {"custom_attributes", kBytes}};
constexpr Option kStablehloReduce[] = {{"dimensions", kLongs}, {"body_subgraph_index", kInt}};
constexpr Option kStablehloScatter[] = {
    {"indices_are_sorted", kByte}, {"update_window_dims", kLongs}, {"inserted_window_dims", kLongs},
    {"scatter_dims_to_operand_dims", kLongs}, {"index_vector_dim", kLong},
    {"unique_indices", kByte}, {"update_computation_subgraph_index", kInt}};
constexpr Option kStablehloCompare[] = {{"comparison_direction", kInt}, {"compare_type", kInt}};
constexpr Option kStablehloDynamicSlice[] = {{"slice_sizes", kLongs}};
constexpr Option kStablehloPad[] = {
    {"edge_padding_low", kLongs}, {"edge_padding_high", kLongs}, {"interior_padding", kLongs}};
constexpr Option kStablehloIota[] = {{"iota_dimension", kLong}};
constexpr Option kStablehloDotGeneral[] = {
    {"lhs_batching_dimensions", kLongs}, {"rhs_batching_dimensions", kLongs},
    {"lhs_contracting_dimensions", kLongs}, {"rhs_contracting_dimensions", kLongs},
    {"precision_config", kInts}};
constexpr Option kStablehloReduceWindow[] = {
    {"window_dimensions", kLongs}, {"window_strides", kLongs}, {"base_dilations", kLongs},
    {"window_dilations", kLongs}, {"padding", kLongs}, {"body_subgraph_index", kInt}};
constexpr Option kStablehloSort[] = {
    {"dimension", kLong}, {"is_stable", kByte}, {"comparator_subgraph_index", kInt}};
constexpr Option kStablehloWhile[] = {{"cond_subgraph_index", kInt}, {"body_subgraph_index", kInt}};
constexpr Option kStablehloGather[] = {
    {"offset_dims", kLongs}, {"collapsed_slice_dims", kLongs}, {"start_index_map", kLongs},
    {"index_vector_dim", kLong}, {"slice_sizes", kLongs}, {"indices_are_sorted", kByte}};
constexpr Option kStablehloTranspose[] = {{"permutation", kLongs}};
constexpr Option kStablehloRngBitGenerator[] = {{"algorithm", kByte}};
constexpr Option kReduceWindow[] = {{"reduce_function", kInt}};
constexpr Option kStableHLOComposite[] = {
    {"name", kString}, {"decomposition_subgraph_index", kInt}, {"composite_attributes", kBytes},
    {"composite_attributes_format", kByte}, {"version", kInt}};
constexpr Option kStablehloCase[] = {{"branch_subgraph_indices", kInts}};
constexpr Option kInstanceNorm[] = {{"epsilon", kFloat}, {"fused_activation_function", kByte}};
constexpr Option kBCQFullyConnected[] = {
    {"weights_hidden_size", kInt}, {"fused_activation_function", kByte}};
constexpr Option kBCQGather[] = {{"input_hidden_size", kInt}, {"axis", kInt}};
constexpr Option kGRU[] = {
    {"fused_activation_function", kByte}, {"return_sequences", kByte}, {"time_major", kByte}};
constexpr Option kRmsNorm[] = {{"epsilon", kFloat}};
constexpr Option kRoPE[] = {{"mode", kInt}};
constexpr Option kRunModel[] = {{"location", kString}, {"signature", kString}};

constexpr Builtin kBuiltins[] = {
    {0, "Add", 11, kAdd}, {1, "AveragePool2D", 5, kPool2D},
    {2, "Concatenation", 10, kConcatenation}, {3, "Conv2D", 1, kConv2D},
    {4, "DepthwiseConv2D", 2, kDepthwiseConv2D}, {5, "DepthToSpace", 94, kDepthToSpace},
    {6, "Dequantize", 38}, {7, "EmbeddingLookup"}, {8, "Floor"},
    {9, "FullyConnected", 8, kFullyConnected}, {10, "HashtableLookup"},
    {11, "L2Normalization", 12, kL2Norm}, {12, "L2Pool2D", 5, kPool2D},
    {13, "LocalResponseNormalization", 13, kLocalResponseNormalization}, {14, "Logistic"},
    {15, "LSHProjection", 4, kLSHProjection}, {16, "LSTM", 14, kLSTM},
    {17, "MaxPool2D", 5, kPool2D}, {18, "Mul", 21, kMul}, {19, "Relu"}, {20, "ReluN1To1"},
    {21, "Relu6"}, {22, "Reshape", 17, kReshape}, {23, "ResizeBilinear", 15, kResizeBilinear},
    {24, "RNN", 7, kRNN}, {25, "Softmax", 9, kSoftmax}, {26, "SpaceToDepth", 19, kSpaceToDepth},
    {27, "SVDF", 6, kSVDF}, {28, "Tanh"}, {29, "ConcatEmbeddings", 3, kConcatEmbeddings},
    {30, "SkipGram", 18, kSkipGram}, {31, "Call", 16, kCall},
    {33, "EmbeddingLookupSparse", 20, kEmbeddingLookupSparse}, {34, "Pad", 22},
    {35, "UnidirectionalSequenceRNN", 31, kSequenceRNN}, {36, "Gather", 23, kGather},
    {37, "BatchToSpaceND", 24}, {38, "SpaceToBatchND", 25}, {39, "Transpose", 26},
    {40, "Mean", 27, kReducer}, {41, "Sub", 28, kSub}, {42, "Div", 29, kDiv},
    {43, "Squeeze", 30, kSqueeze},
    {44, "UnidirectionalSequenceLSTM", 71, kUnidirectionalSequenceLSTM},
    {45, "StridedSlice", 32, kStridedSlice},
    {46, "BidirectionalSequenceRNN", 70, kBidirectionalSequenceRNN}, {47, "Exp", 33},
    {48, "TopKV2", 34}, {49, "Split", 35, kSplit}, {50, "LogSoftmax", 36},
    {52, "BidirectionalSequenceLSTM", 69, kBidirectionalSequenceLSTM}, {53, "Cast", 37, kCast},
    {54, "PRelu"}, {55, "Maximum", 39}, {56, "ArgMax", 40, kArgMax}, {57, "Minimum", 39},
    {58, "Less", 41}, {59, "Neg", 42}, {60, "PadV2", 43}, {61, "Greater", 44},
    {62, "GreaterEqual", 45}, {63, "LessEqual", 46}, {64, "Select", 47}, {65, "Slice", 48},
    {66, "Sin"}, {67, "TransposeConv", 49, kTransposeConv},
    {68, "SparseToDense", 50, kSparseToDense}, {69, "Tile", 51}, {70, "ExpandDims", 52},
    {71, "Equal", 53}, {72, "NotEqual", 54}, {73, "Log"}, {74, "Sum", 27, kReducer}, {75, "Sqrt"},
    {76, "Rsqrt"}, {77, "Shape", 55, kShape}, {78, "Pow", 56}, {79, "ArgMin", 57, kArgMin},
    {80, "FakeQuant", 58, kFakeQuant}, {81, "ReduceProd", 27, kReducer},
    {82, "ReduceMax", 27, kReducer}, {83, "Pack", 59, kPack}, {84, "LogicalOr", 60},
    {85, "OneHot", 61, kOneHot}, {86, "LogicalAnd", 62}, {87, "LogicalNot", 63},
    {88, "Unpack", 64, kUnpack}, {89, "ReduceMin", 27, kReducer}, {90, "FloorDiv", 65},
    {91, "ReduceAny", 27, kReducer}, {92, "Square", 66}, {93, "ZerosLike", 67}, {94, "Fill", 68},
    {95, "FloorMod", 72}, {96, "Range", 73},
    {97, "ResizeNearestNeighbor", 74, kResizeNearestNeighbor}, {98, "LeakyRelu", 75, kLeakyRelu},
    {99, "SquaredDifference", 76}, {100, "MirrorPad", 77, kMirrorPad}, {101, "Abs", 78},
    {102, "SplitV", 79, kSplitV}, {103, "Unique", 80, kUnique}, {104, "Ceil"},
    {105, "ReverseV2", 81}, {106, "AddN", 82}, {107, "GatherNd", 83}, {108, "Cos", 84},
    {109, "Where", 85}, {110, "Rank", 86}, {111, "Elu"},
    {112, "ReverseSequence", 87, kReverseSequence}, {113, "MatrixDiag", 88}, {114, "Quantize", 89},
    {115, "MatrixSetDiag", 90}, {116, "Round"}, {117, "HardSwish", 91}, {118, "If", 92, kIf},
    {119, "While", 93, kWhile}, {120, "NonMaxSuppressionV4", 95}, {121, "NonMaxSuppressionV5", 96},
    {122, "ScatterNd", 97}, {123, "SelectV2", 98}, {124, "Densify", 99}, {125, "SegmentSum", 100},
    {126, "BatchMatMul", 101, kBatchMatMul}, {128, "Cumsum", 102, kCumsum},
    {129, "CallOnce", 103, kCallOnce}, {130, "BroadcastTo", 104}, {131, "Rfft2d", 105},
    {132, "Conv3D", 106, kConv3D}, {133, "Imag"}, {134, "Real"}, {135, "ComplexAbs"},
    {136, "Hashtable", 107, kHashtable}, {137, "HashtableFind", 108}, {138, "HashtableImport", 109},
    {139, "HashtableSize", 110}, {140, "ReduceAll", 27, kReducer},
    {141, "Conv3DTranspose", 106, kConv3D}, {142, "VarHandle", 111, kVarHandle},
    {143, "ReadVariable", 112}, {144, "AssignVariable", 113}, {145, "BroadcastArgs"},
    {146, "RandomStandardNormal", 114, kRandom}, {147, "Bucketize", 115, kBucketize},
    {148, "RandomUniform", 114, kRandom}, {149, "Multinomial", 114, kRandom},
    {150, "Gelu", 116, kGelu}, {151, "DynamicUpdateSlice", 117}, {152, "Relu0To1"},
    {153, "UnsortedSegmentProd", 118}, {154, "UnsortedSegmentMax", 119},
    {155, "UnsortedSegmentSum", 121}, {156, "Atan2", 122}, {157, "UnsortedSegmentMin", 120},
    {158, "Sign", 123}, {159, "Bitcast", 124}, {160, "BitwiseXor", 125}, {161, "RightShift", 126},
    {162, "StablehloLogistic"}, {163, "StablehloAdd"}, {164, "StablehloDivide"},
    {165, "StablehloMultiply"}, {166, "StablehloMaximum"}, {167, "StablehloReshape"},
    {168, "StablehloClamp"}, {169, "StablehloConcatenate", -1, kStablehloConcatenate},
    {170, "StablehloBroadcastInDim", -2, kStablehloBroadcastInDim},
    {171, "StablehloConvolution", -4, kStablehloConvolution},
    {172, "StablehloSlice", -3, kStablehloSlice},
    {173, "StablehloCustomCall", -5, kStablehloCustomCall},
    {174, "StablehloReduce", -6, kStablehloReduce}, {175, "StablehloAbs"}, {176, "StablehloAnd"},
    {177, "StablehloCosine"}, {178, "StablehloExponential"}, {179, "StablehloFloor"},
    {180, "StablehloLog"}, {181, "StablehloMinimum"}, {182, "StablehloNegate"},
    {183, "StablehloOr"}, {184, "StablehloPower"}, {185, "StablehloRemainder"},
    {186, "StablehloRsqrt"}, {187, "StablehloSelect"}, {188, "StablehloSubtract"},
    {189, "StablehloTanh"}, {190, "StablehloScatter", -7, kStablehloScatter},
    {191, "StablehloCompare", -8, kStablehloCompare}, {192, "StablehloConvert"},
    {193, "StablehloDynamicSlice", -9, kStablehloDynamicSlice},
    {194, "StablehloDynamicUpdateSlice"}, {195, "StablehloPad", -10, kStablehloPad},
    {196, "StablehloIota", -11, kStablehloIota},
    {197, "StablehloDotGeneral", -12, kStablehloDotGeneral},
    {198, "StablehloReduceWindow", -13, kStablehloReduceWindow},
    {199, "StablehloSort", -14, kStablehloSort}, {200, "StablehloWhile", -15, kStablehloWhile},
    {201, "StablehloGather", -16, kStablehloGather},
    {202, "StablehloTranspose", -17, kStablehloTranspose}, {203, "Dilate", -18},
    {204, "StablehloRngBitGenerator", -19, kStablehloRngBitGenerator},
    {205, "ReduceWindow", -20, kReduceWindow},
    {206, "StablehloComposite", -21, kStableHLOComposite}, {207, "StablehloShiftLeft", -22},
    {208, "StablehloCbrt"}, {209, "StablehloCase", -23, kStablehloCase},
    // Only Circle has these.
    {-2, "InstanceNorm", 254, kInstanceNorm}, {-3, "BCQFullyConnected", 253, kBCQFullyConnected},
    {-4, "BCQGather", 252, kBCQGather}, {-5, "GRU", 251, kGRU}, {-6, "RmsNorm", 250, kRmsNorm},
    {-7, "RoPE", 249, kRoPE}, {-8, "RunModel", 248, kRunModel}, {-9, "Attention", 247},
};
// clang-format on

template <typename Key>
const Builtin* FindBy(Key Builtin::* member, Key key, TfliteFlavor flavor) {
  const std::span<const Builtin> builtins = BuiltinsOf(flavor);
  const auto found = std::ranges::find(builtins, key, member);
  return found != builtins.end() ? &*found : nullptr;
}

}  // namespace

std::span<const Builtin> BuiltinsOf(TfliteFlavor flavor) {
  constexpr auto kShared =
      std::ranges::count_if(kBuiltins, [](const Builtin& builtin) { return builtin.code >= 0; });
  return {kBuiltins, flavor == TfliteFlavor::kCircle ? std::size(kBuiltins) : kShared};
}

const Builtin* FindBuiltin(int code, TfliteFlavor flavor) {
  return FindBy(&Builtin::code, code, flavor);
}

const Builtin* FindBuiltin(std::string_view name, TfliteFlavor flavor) {
  return FindBy(&Builtin::name, name, flavor);
}

}  // namespace graft::tflite
