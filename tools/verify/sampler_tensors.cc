// Operands that are data: their element types, shapes and elements.
#include <cmath>

#include "tools/verify/sampler.h"

namespace graft::verify {
namespace {

constexpr int64_t kMaxElements = 1024;
constexpr int kMaxRank = 8;

constexpr DType kDTypes[] = {DType::kF32, DType::kI32, DType::kI64, DType::kBool, DType::kF64,
                             DType::kF16, DType::kI8,  DType::kU8,  DType::kBF16, DType::kI16,
                             DType::kU16, DType::kU32, DType::kU64};
constexpr double kDTypeWeights[] = {12, 2.5, 1.5, 1, 1, 1, 0.7, 0.7, 0.3, 0.3, 0.2, 0.2, 0.2};

enum Style : uint8_t {
  kWhole,
  kTies,
  kFractions,
  kWide,
  kPositive,
  kNegative,
  kIndices,
  kCounting,
  kHuge,
  kTiny,
  kFilled,
  kEach,
};

double ElementIn(int style, DType dtype, int64_t i, Random& random) {
  const double unit = 2 * random.Unit() - 1;
  const double least = IsFloat(dtype) ? 0.25 : 1;
  switch (style) {
    case kWhole:
      return random.Below(9) - 4;
    case kTies:
      return (random.Below(5) - 2) * (IsFloat(dtype) ? 0.5 : 1);
    case kFractions:
      return unit * (IsFloat(dtype) ? 2 : 9);
    case kWide:
      return std::round(unit * 80) / 4;
    case kPositive:
      return least * (1 + random.Below(8));
    case kNegative:
      return -least * (1 + random.Below(8));
    case kIndices:
      return random.Below(2);
    case kCounting:
      return static_cast<double>(i);
    case kHuge:
      return std::ldexp(unit, IsFloat(dtype) ? 9 : random.Below(BitWidth(dtype)));
    default:
      return unit * (IsFloat(dtype) ? 0.01 : 2);
  }
}

void SetNearest(Tensor& tensor, int64_t i, double value) {
  const DType dtype = tensor.dtype();
  if (IsFloat(dtype)) return tensor.SetDouble(i, value);
  auto whole = static_cast<int64_t>(std::clamp(std::round(value), -0x1p62, 0x1p62));
  if (dtype == DType::kBool) whole = whole > 0;
  if (IsUnsigned(dtype)) whole = std::abs(whole);
  tensor.SetInt(i, whole);
}

DTypeSet AllowedFor(const OpDef& op, const ArgDef& arg, int version) {
  return arg.type_var < 0 ? kAllTypes : op.type_vars[arg.type_var].In(version);
}

}  // namespace

// Those in `allowed` that can be evaluated; `usual` is the likeliest.
DType Sampler::DrawDType(Key key, DTypeSet allowed, DType usual) {
  allowed &= ~DTypeBit(DType::kUnknown);
  if ((allowed & DTypeBit(usual)) != 0 && !choices_.Maybe(key / "unusual", 0.06)) return usual;
  double weights[std::size(kDTypes)];
  for (size_t i = 0; i < std::size(kDTypes); ++i)
    weights[i] = (allowed & DTypeBit(kDTypes[i])) != 0 ? kDTypeWeights[i] : 0;
  if (std::ranges::max(weights) == 0) return DType::kUnknown;
  return kDTypes[choices_.Pick(key, weights)];
}

DTypeSet Sampler::OperandTypes(const OpDef& op, int position, DTypeSet of_result) const {
  const ArgDef* arg = op.OperandAt(position);
  if (arg == nullptr) return kAllTypes;
  const DTypeSet allowed = AllowedFor(op, *arg, evaluator_.VersionOf(op));
  const bool is_handed_on =
      arg->type_var >= 0 && !op.results.empty() && arg->type_var == op.results[0].type_var;
  return is_handed_on && (allowed & of_result) != 0 ? allowed & of_result : allowed;
}

DType Sampler::OperandDType(Key key, const Node& node, int position, const ArgRequest& request) {
  const OpDef& op = *node.op;
  const ArgDef& arg = *op.OperandAt(position);
  const int version = evaluator_.VersionOf(op);
  if (arg.StoredAsAttribute(version))
    return arg.kind == ArgKind::kInt || arg.kind == ArgKind::kInts ? DType::kI64 : DType::kF32;
  const DTypeSet allowed = OperandTypes(op, position, wanted_types_);
  DType usual = DType::kUnknown;
  for (int i = 0; i < node.operands.size(); ++i) {
    const ArgDef& other = *op.OperandAt(i);
    if (node.operands[i] < 0 || other.StoredAsAttribute(version)) continue;
    const DType dtype = evaluator_.tensor(node.operands[i]).dtype();
    if (arg.type_var >= 0 && other.type_var == arg.type_var) return dtype;
    if (usual == DType::kUnknown && other.kind == ArgKind::kAny && dtype != DType::kBool)
      usual = dtype;
  }
  if (!request.dtypes.empty() && !choices_.Maybe(key / "unhinted", 0.4)) {
    const Datum& hinted = choices_.OneOf(key / "hint", request.dtypes);
    if (hinted.Is(Datum::Kind::kDType) && IsNumeric(hinted.dtype())) return hinted.dtype();
  }
  if (usual == DType::kUnknown && storage_ != DType::kUnknown && !choices_.Maybe(key / "real", 0.1))
    usual = storage_;
  if (usual == DType::kUnknown) usual = DrawDType(Key{} / "dtype", kAllTypes, DType::kUnknown);
  return DrawDType(key / "dtype", allowed, usual);
}

int64_t Sampler::DrawNearbySize(Key key, const Node& node) {
  Shape nearby;
  for (const int operand : node.operands) {
    if (operand < 0) continue;
    const Shape& shape = evaluator_.tensor(operand).shape();
    nearby.insert(nearby.end(), shape.rbegin(), shape.rend());
  }
  if (nearby.empty() || choices_.Maybe(key / "new", 0.4)) return DrawSize(key / "size");
  return choices_.OneOf(key / "nearby", nearby);
}

Shape Sampler::DrawBroadcastShape(Key key, const Shape& anchor, bool widens) {
  const size_t rank = widens ? anchor.size() + choices_.Pick(key / "more", {2, 1})
                             : anchor.size() - choices_.Below(key / "fewer", anchor.size() + 1);
  Shape shape(rank, 1);
  // Weights and biases vary along one axis.
  const bool one_axis = !widens && rank > 0 && choices_.Maybe(key / "one axis", 0.5);
  const size_t chosen = one_axis ? choices_.Below(key / "axis", rank) : 0;
  for (size_t back = 1; back <= rank; ++back) {
    const int64_t other = back <= anchor.size() ? anchor[anchor.size() - back] : 1;
    if (one_axis ? rank - back != chosen : !choices_.Maybe(key / back, 0.55)) continue;
    shape[rank - back] = widens && other == 1 ? DrawSize(key / "size" / back) : other;
  }
  return shape;
}

Shape Sampler::DrawShape(Key key, const Node& node, int position, const ArgRequest& request) {
  enum Way : uint8_t {
    kHint,
    kSame,
    kScalar,
    kNarrow,
    kWiden,
    kVector,
    kAlike,
    kAnyRank,
    kOneOff,
    kAsLast
  };
  const Shape anchor = AnchorShape(node);
  const bool first = std::ranges::none_of(node.operands, [](int operand) { return operand >= 0; });
  const double hint = request.shapes.empty() ? 0 : 14;
  const bool is_list = node.op->OperandAt(position)->variadic;
  const bool follows =
      position > 1 && position <= node.operands.size() && node.operands[position - 1] >= 0;
  const int way = first ? choices_.Pick(key / "first", {hint, 20, 0.2, 1, 0.3, 0.2, 0.5, 0.3, 1.5})
                  : node.op->broadcasts
                      ? choices_.Pick(key / "broadcast", {hint, 3, 2, 4, 1.5, 1, 1.5, 1.5, 0.5})
                      : choices_.Pick(key / "other", {hint, 3, 1, 1, 0.3, 3, 3, 2,
                                                      is_list ? 4 : 0.5, follows ? 8.0 : 0});
  Shape shape = anchor;
  if (way == kAsLast) {
    shape = evaluator_.tensor(node.operands[position - 1]).shape();
  } else if (way == kHint) {
    shape = choices_.OneOf(key / "hint", request.shapes).ToInts().value_or(anchor);
  } else if (way == kScalar) {
    shape.clear();
  } else if (way == kNarrow || way == kWiden) {
    shape = DrawBroadcastShape(key / way, anchor, way == kWiden);
  } else if (way == kOneOff && !shape.empty()) {
    shape[choices_.Below(key / "axis", shape.size())] = DrawSize(key / "size");
  } else if (way != kSame) {
    shape.resize(way == kVector  ? 1
                 : way == kAlike ? anchor.size()
                                 : choices_.Pick(key / "rank", {0, 1, 4, 1, 1}));
    for (size_t i = 0; i < shape.size(); ++i) shape[i] = DrawNearbySize(key / way / i, node);
  }
  if (way == kHint || request.ranks.empty() || choices_.Maybe(key / "any rank", 0.4)) return shape;
  const Datum& rank = choices_.OneOf(key / "rank hint", request.ranks);
  if (!rank.Is(Datum::Kind::kInt) || rank.as_int() < 0 || rank.as_int() > kMaxRank) return shape;
  // A bound is tried from both sides.
  const int64_t near[] = {rank.as_int(), rank.as_int() + 1, rank.as_int() - 1};
  const int64_t wanted = near[choices_.Pick(key / "near", {8, 1, rank.as_int() > 0 ? 1.0 : 0})];
  while (shape.size() > wanted) shape.erase(shape.begin());
  while (shape.size() < wanted) {
    shape.push_back(DrawSize(key / "more" / shape.size()));
    if (IsTooLarge(shape)) shape.back() = 1;
  }
  return shape;
}

bool Sampler::IsTooLarge(const Shape& shape) {
  return ElementCount(shape).value_or(INT64_MAX) > kMaxElements + 4 * EdgeSize().value_or(0);
}

Tensor Sampler::DrawElements(Key key, DType dtype, Shape shape, bool constant,
                             const ArgRequest& request) {
  Tensor tensor = Tensor::Zeros(dtype, std::move(shape));
  const double filled = !constant ? 0.3 : tensor.size() == 1 ? 20 : 2.5;
  const double each = constant && tensor.size() > 1 && tensor.size() <= 8 ? 2 : 0;
  const double huge = IsFloat(dtype) ? 0.5 : 2.5;
  const int style =
      choices_.Pick(key / "style", {2, 2, 3, 3, 2, 0.7, 0.6, 0.6, huge, 0.3, filled, each});
  const Key seed =
      constant ? key / choices_.Below(key / "seed", 32) : key / choices_.trace().salt.hash;
  Random random(seed);
  const double fill = style == kFilled ? DrawReal(key / "fill", request) : 0;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    SetNearest(tensor, i,
               style == kFilled ? fill
               : style == kEach ? DrawReal(key / "each" / i, request)
                                : ElementIn(style, dtype, i, random));
    if (!constant && !std::isfinite(tensor.GetDouble(i))) tensor.SetInt(i, 1);
  }
  return constant && choices_.Maybe(key / "edge", 0.03) ? MoveToEdge(key / "moved", tensor)
                                                        : tensor;
}

// Shapes, paddings and indices, which a dialect may declare without a kind.
bool Sampler::IsIndexOperand(const Node& node, int position) const {
  const OpDef& op = *node.op;
  const ArgDef& arg = *op.OperandAt(position);
  const DTypeSet others = ~(DTypeBit(DType::kI16) | DTypeBit(DType::kI32) | DTypeBit(DType::kI64));
  return (AllowedFor(op, arg, evaluator_.VersionOf(op)) & others) == 0;
}

std::optional<Tensor> Sampler::DrawTensor(Key key, const Node& node, int position, bool constant,
                                          const ArgRequest& request) {
  const DType dtype = OperandDType(key, node, position, request);
  if (dtype == DType::kUnknown) return std::nullopt;
  enum Way : uint8_t { kElements, kList, kTable, kHint };
  const double index = IsIndexOperand(node, position) ? 1 : 0;
  const double hint = constant && !request.values.empty() ? 0.3 : 0;
  const int way = choices_.Pick(key / "way", {1, index, index, hint});
  if (way == kElements) {
    Shape shape = DrawShape(key / "shape", node, position, request);
    if (IsTooLarge(shape)) return std::nullopt;
    return DrawElements(key, dtype, std::move(shape), constant, request);
  }
  Datum datum;
  if (way == kHint) {
    datum = choices_.OneOf(key / "value", request.values);
  } else if (way == kList) {
    datum = Datum::Ints(DrawInts(key / "list", node, position, request));
  } else {
    Datum::List rows(AnchorShape(node).size());
    for (size_t i = 0; i < rows.size(); ++i) {
      const bool is_zero = !choices_.Maybe(key / "row" / i, 0.6);
      rows[i] = Datum::Ints(
          is_zero ? Shape{0, 0}
                  : Shape{DrawAmount(key / "before" / i), DrawAmount(key / "after" / i)});
    }
    datum = Datum::Of(std::move(rows));
  }
  absl::StatusOr<Tensor> tensor = ToTensor(datum);
  if (tensor.ok()) tensor = ConvertExactly(*tensor, dtype);
  return tensor.ok() ? std::optional(*std::move(tensor)) : std::nullopt;
}

bool Sampler::DrawOperand(Key key, Node& node, int position, const ArgRequest& request) {
  const std::vector<Sample::Value>& values = evaluator_.sample().values;
  std::vector<int> earlier;
  for (int i = 0; i < values.size(); ++i) {
    if (values[i].kind == (request.constant ? ValueKind::kConstant : ValueKind::kInput))
      earlier.push_back(i);
  }
  enum Role : uint8_t { kInput, kConstant, kEarlier };
  const double constant = IsIndexOperand(node, position) ? 5 : position == 0 ? 0.08 : 0.5;
  const int role = choices_.Pick(
      key / "role",
      {request.constant ? 0.0 : 1, request.constant ? 1 : constant, earlier.empty() ? 0 : 0.04});
  if (role == kEarlier) {
    OperandOf(node, position) = choices_.OneOf(key / "earlier", earlier);
    return true;
  }
  const std::optional<Tensor> tensor = DrawTensor(key, node, position, role == kConstant, request);
  if (!tensor) return false;
  const ValueKind kind = role == kInput ? ValueKind::kInput : ValueKind::kConstant;
  const int value = AddData(key, node, position, kind, *tensor);
  OperandOf(node, position) = value;
  return true;
}

bool Sampler::SetLiteral(Key key, Node& node, int position, const Datum& literal) {
  const DType dtype = OperandDType(key, node, position, {});
  const absl::StatusOr<Tensor> wide = ToTensor(literal);
  const absl::StatusOr<Tensor> one = wide.ok() ? ConvertExactly(*wide, dtype) : wide;
  if (!one.ok() || !IsNumeric(dtype)) return false;
  const bool shaped = choices_.Maybe(key / "shaped", node.op->broadcasts ? 0.3 : 0.6);
  const Shape shape = shaped ? DrawShape(key / "shape", node, position, {}) : Shape();
  if (IsTooLarge(shape)) return false;
  Tensor tensor = Tensor::Zeros(dtype, shape);
  const int64_t width = PackedBytes(dtype, 1);
  for (int64_t i = 0; i < tensor.size(); ++i)
    std::ranges::copy(one->bytes().substr(0, width), tensor.mutable_data<char>() + i * width);
  OperandOf(node, position) = evaluator_.AddLeaf({ValueKind::kConstant, std::move(tensor)});
  return true;
}

}  // namespace graft::verify
