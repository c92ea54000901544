// Parameters, and the operands that stand for one.
#include <cmath>

#include <absl/strings/ascii.h>

#include "tools/verify/sampler.h"

namespace graft::verify {
namespace {

using Kind = Datum::Kind;

bool IsSmallWhole(double number) { return number == std::floor(number) && std::abs(number) < 1e15; }

}  // namespace

int64_t Sampler::DrawInt(Key key, const Node& node, const ArgRequest& request) {
  enum Way : uint8_t { kSmall, kSize, kSpelled };
  const int way =
      choices_.Pick(key, {8, 1.5, summary_.numbers.empty() && request.values.empty() ? 0.3 : 1.0});
  if (way == kSize) return DrawNearbySize(key / "size", node);
  if (way == kSpelled) {
    const double number = DrawReal(key / "spelled", request);
    if (IsSmallWhole(number)) return static_cast<int64_t>(number);
  }
  constexpr int64_t kSmallInts[] = {0, 1, 2, 3, 4, -1, -2, 5};
  return kSmallInts[choices_.Pick(key / "small", {4, 5, 4, 2.5, 0.7, 0.7, 0.2, 0.3})];
}

double Sampler::DrawReal(Key key, const ArgRequest& request) {
  constexpr double kReals[] = {0,    1, 2,  -1,  0.5, 3,  -2,  0.25,
                               -0.5, 6, -3, 1.5, 0.1, 10, -10, 0.001};
  enum Way : uint8_t { kPlain, kSpelled, kHinted, kOwn, kDeclared };
  const Landmarks& landmarks = summary_.landmarks;
  const int way =
      choices_.Pick(key, {3, summary_.numbers.empty() ? 0 : 1.0, request.values.empty() ? 0 : 2.0,
                          landmarks.own.empty() ? 0 : 0.3, landmarks.declared.empty() ? 0 : 0.3});
  if (way == kPlain) return choices_.OneOf(key / "plain", kReals);
  double number = 0;
  if (way == kSpelled) {
    number = choices_.OneOf(key / "spelled", summary_.numbers);
  } else if (way != kHinted) {
    number = static_cast<double>(
        choices_.OneOf(key / way, way == kOwn ? landmarks.own : landmarks.declared));
  } else if (const Datum& hint = choices_.OneOf(key / "hint", request.values); hint.is_number()) {
    number = hint.as_double();
  }
  // A bound is tried from both sides.
  const double step = std::max(1.0, std::abs(number) / 2);
  const double least = number == std::floor(number) ? 1 : std::abs(number) / 64;
  const double near[] = {number,  number + step,  number - step,
                         -number, number + least, number - least};
  return std::isinf(number) ? near[3 * choices_.Below(key / "sign", 2)]
                            : near[choices_.Pick(key / "near", {5, 1, 1, 0.5, 0.7, 0.7})];
}

Datum Sampler::DrawItem(Key key, const Node& node, int index, const ArgRequest& request) {
  const ArgDef& arg = node.op->args[index];
  if (arg.kind == ArgKind::kFloats) return Datum::Float(DrawReal(key, request));
  if (const std::optional<int64_t> rank = evaluator_.AxisRank(node, index))
    return Datum::Int(choices_.Below(key / "axis", std::max<int64_t>(*rank, 1)));
  if (choices_.Maybe(key / "far", 0.1))
    return Datum::Int(choices_.Maybe(key / "back", 0.4) ? -99 : 99);
  if (choices_.Maybe(key / "negative", 0.12)) return Datum::Int(-1 - choices_.Below(key / "by", 3));
  return Datum::Int(DrawInt(key, node, request));
}

// A string with punctuation, such as an equation, gets letters swapped or repeated. A name stays.
std::string Sampler::VaryFormula(Key key, std::string text) {
  std::vector<size_t> letters;
  for (size_t i = 0; i < text.size(); ++i) {
    if (absl::ascii_isalpha(text[i])) letters.push_back(i);
  }
  if (letters.empty() || text.find_first_of(",>") == std::string::npos) return text;
  for (int edits = choices_.Pick(key, {2, 3, 2, 1}); edits > 0; --edits) {
    char& first = text[choices_.OneOf(key / edits / "first", letters)];
    char& second = text[choices_.OneOf(key / edits / "second", letters)];
    if (choices_.Maybe(key / edits / "repeated", 0.2))
      first = second;
    else
      std::swap(first, second);
  }
  return text;
}

Datum Sampler::DrawScalar(Key key, const Node& node, int index, const ArgRequest& request) {
  const ArgDef& arg = node.op->args[index];
  switch (arg.kind) {
    case ArgKind::kInt:
      return arg.axis_rank != nullptr ? DrawItem(key, node, index, request)
                                      : Datum::Int(DrawInt(key, node, request));
    case ArgKind::kFloat: {
      // A bound or a fill may be infinite, but those are of the kind `number`.
      const double number = DrawReal(key, request);
      return Datum::Float(std::isinf(number) ? std::copysign(100, number) : number);
    }
    case ArgKind::kNumber: {
      const double number = DrawReal(key, request);
      return IsSmallWhole(number) ? Datum::Int(static_cast<int64_t>(number)) : Datum::Float(number);
    }
    case ArgKind::kBool:
      return Datum::Bool(choices_.Maybe(key, 0.6));
    case ArgKind::kEnum:
      return Datum::Enum(choices_.OneOf(key, arg.enumeration->values));
    case ArgKind::kString: {
      const std::vector<std::string>& strings = knowledge_.Strings(*node.op, index);
      if (strings.empty()) return arg.optional ? Datum() : Datum::String(kNoSuchString);
      return Datum::String(VaryFormula(key / "varied", choices_.OneOf(key, strings)));
    }
    case ArgKind::kDType: {
      const bool same =
          !node.operands.empty() && node.operands[0] >= 0 && choices_.Maybe(key / "same", 0.15);
      return Datum::Of(same ? evaluator_.tensor(node.operands[0]).dtype()
                            : DrawDType(key, kAllTypes, DType::kUnknown));
    }
    default:
      return {};
  }
}

Datum Sampler::DrawArg(Key key, const Node& node, int index, const ArgRequest& request) {
  const ArgDef& arg = node.op->args[index];
  if (!arg.versions.Has(evaluator_.VersionOf(*node.op))) return {};
  enum Way : uint8_t { kLeftOut, kDefault, kDrawn, kHinted };
  const int way = choices_.Pick(
      key / "way", {arg.optional && !request.present ? std::ldexp(4, caution_) : 0,
                    arg.default_value != nullptr ? 0.6 : 0, 5, request.values.empty() ? 0 : 3.0});
  if (way == kLeftOut) return {};
  if (way == kHinted) return choices_.OneOf(key / "hint", request.values);
  if (way == kDefault) {
    const Datum usual = evaluator_.Arg(node, index);
    return usual.is_unknown() || usual.is_none() ? Datum() : usual;
  }
  if (arg.kind == ArgKind::kInts) return Datum::Ints(DrawInts(key / "list", node, index, request));
  if (arg.kind == ArgKind::kFloats) {
    constexpr double kFactors[] = {1, 2, 0.5, 3, 1.5};
    Datum::List items(DrawLength(key / "length", node));
    for (size_t i = 0; i < items.size(); ++i)
      items[i] = Datum::Float(kFactors[choices_.Pick(key / i, {5, 3, 1, 1, 1})]);
    return Datum::Of(std::move(items));
  }
  if (arg.kind == ArgKind::kTensor) {
    const DType dtype = DrawDType(key / "dtype", kAllTypes, DType::kUnknown);
    const Shape shape = choices_.Maybe(key / "shaped", 0.5) ? BaseShape() : Shape{1};
    return Datum::Of(DrawElements(key, dtype, shape, true, request));
  }
  if (arg.kind == ArgKind::kAny && index < node.op->num_operands) {
    std::optional<Tensor> tensor = DrawTensor(key, node, index, true, request);
    return tensor ? Datum::Of(*std::move(tensor)) : Datum();
  }
  return DrawScalar(key / "scalar", node, index, request);
}

bool Sampler::SetArg(Key key, Node& node, int index, Datum datum, const ArgRequest& request) {
  const OpDef& op = *node.op;
  const ArgDef& arg = op.args[index];
  const int version = evaluator_.VersionOf(op);
  if (datum.is_none() || !arg.versions.Has(version)) return true;
  if (const std::optional<Shape> list = datum.ToInts()) lists_.push_back(*list);
  if (arg.axis_rank != nullptr) {
    const int64_t rank = evaluator_.AxisRank(node, index).value_or(0);
    const auto spelled = [&](const Datum& axis, size_t i) {
      const bool counts = axis.Is(Kind::kInt) && axis.as_int() >= 0 && axis.as_int() < rank;
      return counts && choices_.Maybe(key / "from the end" / i, 0.25)
                 ? Datum::Int(axis.as_int() - rank)
                 : axis;
    };
    Datum::List axes = datum.Is(Kind::kList) ? datum.list() : Datum::List{datum};
    for (size_t i = 0; i < axes.size(); ++i) axes[i] = spelled(axes[i], i);
    datum = datum.Is(Kind::kList) ? Datum::Of(std::move(axes)) : axes[0];
  }
  if (index >= op.num_operands) {
    absl::StatusOr<Datum> param = CoerceArg(arg, datum);
    if (!param.ok()) return false;
    node.params[index - op.num_operands] = *std::move(param);
    return true;
  }

  absl::StatusOr<Tensor> tensor = ToTensor(arg.vector ? Datum::Of(Datum::List{datum}) : datum);
  if (tensor.ok()) tensor = ConvertExactly(*tensor, OperandDType(key, node, index, {}));
  if (!tensor.ok()) return false;
  // What is computed is hidden from the rule, though inference may see through an identity.
  enum Role : uint8_t { kConstant, kInput, kComputed };
  const double hidden = request.constant || arg.StoredAsAttribute(version) ? 0 : 0.06;
  const OpDef* identity = op.dialect->identity;
  const int role = choices_.Pick(key / "role", {1, hidden, identity != nullptr ? hidden : 0});
  int value = role == kInput ? evaluator_.AddLeaf({ValueKind::kInput, *tensor, tensor->type()})
                             : evaluator_.AddLeaf({ValueKind::kConstant, *tensor});
  if (role == kComputed) {
    if (!evaluator_.AddNode({identity, {value}, std::vector<Datum>(identity->num_params())}).ok())
      return false;
    value = evaluator_.sample().nodes.back().first_output;
  }
  OperandOf(node, index) = value;
  return true;
}

}  // namespace graft::verify
