#include "formats/onnx/attributes.h"

#include <algorithm>

#include "formats/onnx/types.h"

namespace graft::onnx {
namespace {

using Kind = Datum::Kind;

// The first IR version had no `type`, so the field that is there decides.
AttributeType TypeImpliedBy(Key key) {
  const uint32_t number = NumberOf(key);
  const bool is_value =
      number >= NumberOf(AttributeProto::kFloat) && number <= NumberOf(AttributeProto::kStrings);
  return is_value ? static_cast<AttributeType>(number - 1) : AttributeType::kUndefined;
}

float FloatAt(std::string_view bytes, size_t i) {
  float value = 0;
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value, i * sizeof value);
  return value;
}

Datum::List DecodeFloats(std::string_view proto, Key key) {
  Datum::List items;
  for (const Field& field : Fields(proto)) {
    if (field.key != key && field.key != Packed(key)) continue;
    if (field.bytes.size() % sizeof(float) != 0) throw protozero::invalid_length_exception();
    for (size_t i = 0; i < field.bytes.size() / sizeof(float); ++i) {
      items.push_back(Datum::Float(FloatAt(field.bytes, i)));
    }
  }
  return items;
}

Datum DecodeInts(std::string_view proto) {
  std::vector<int64_t> numbers;
  for (const Field& field : Fields(proto)) {
    if (field.key == AttributeProto::kInts || field.key == Packed(AttributeProto::kInts)) {
      AppendIntegers(field, numbers);
    }
  }
  return Datum::Ints(numbers);
}

Datum DecodeStrings(std::string_view proto) {
  Datum::List items;
  for (const Field& field : Fields(proto)) {
    if (field.key == AttributeProto::kStrings) items.push_back(Datum::String(Cat(field.bytes)));
  }
  return Datum::Of(std::move(items));
}

Datum DecodeValue(std::string_view proto, AttributeType type) {
  switch (type) {
    case AttributeType::kFloat: {
      const std::optional<Field> field = FindField(proto, AttributeProto::kFloat);
      return Datum::Float(field ? FloatAt(field->bytes, 0) : 0);
    }
    case AttributeType::kInt:
      return Datum::Int(IntegerOf(proto, AttributeProto::kInt));
    case AttributeType::kString:
      return Datum::String(Cat(BytesOf(proto, AttributeProto::kString)));
    case AttributeType::kFloats:
      return Datum::Of(DecodeFloats(proto, AttributeProto::kFloats));
    case AttributeType::kInts:
      return DecodeInts(proto);
    case AttributeType::kStrings:
      return DecodeStrings(proto);
    default:
      return {};
  }
}

// The attribute type that stores `kind`; kUndefined where the value decides.
AttributeType TypeFor(ArgKind kind) {
  switch (kind) {
    case ArgKind::kInt:
    case ArgKind::kBool:
    case ArgKind::kDType:
      return AttributeType::kInt;
    case ArgKind::kFloat:
      return AttributeType::kFloat;
    case ArgKind::kString:
    case ArgKind::kEnum:
      return AttributeType::kString;
    case ArgKind::kInts:
      return AttributeType::kInts;
    case ArgKind::kFloats:
      return AttributeType::kFloats;
    case ArgKind::kStrings:
      return AttributeType::kStrings;
    case ArgKind::kTensor:
      return AttributeType::kTensor;
    case ArgKind::kGraph:
      return AttributeType::kGraph;
    default:
      return AttributeType::kUndefined;
  }
}

// An attribute has one type, so an operand that may be any number is stored as a float.
ArgKind StoredKind(const ArgDef& operand) {
  return operand.kind == ArgKind::kNumber ? ArgKind::kFloat : operand.kind;
}

// A scalar or a vector of I64, F32 or STRING.
std::optional<Tensor> ToFlatTensor(const Attribute& attribute) {
  using enum AttributeType;
  const AttributeType type = attribute.type;
  const bool is_list = attribute.value.Is(Kind::kList);
  const Datum::List items = is_list ? attribute.value.list() : Datum::List{attribute.value};
  Shape shape(is_list ? 1 : 0, static_cast<int64_t>(items.size()));
  if (type == kString || type == kStrings) {
    std::vector<std::string> strings;
    for (const Datum& item : items) strings.emplace_back(item.text());
    return *Tensor::FromStrings(std::move(shape), std::move(strings));
  }
  const bool integers = type == kInt || type == kInts;
  if (!integers && type != kFloat && type != kFloats) return std::nullopt;
  Tensor tensor = Tensor::Zeros(integers ? DType::kI64 : DType::kF32, std::move(shape));
  for (size_t i = 0; i < items.size(); ++i) {
    integers ? tensor.SetInt(i, items[i].as_int()) : tensor.SetDouble(i, items[i].as_double());
  }
  return tensor;
}

void AddScalar(AttributeType type, const Datum& item, Message& out) {
  using enum AttributeType;
  if (type == kFloat || type == kFloats) {
    const Key key = type == kFloat ? AttributeProto::kFloat : AttributeProto::kFloats;
    out.Float(key, static_cast<float>(item.as_double()));
  } else if (type == kInt || type == kInts) {
    const Key key = type == kInt ? AttributeProto::kInt : AttributeProto::kInts;
    out.Integer(key, item.Is(Kind::kDType) ? CodeOf(item.dtype()) : item.as_int());
  } else {
    out.String(type == kString ? AttributeProto::kString : AttributeProto::kStrings, item.text());
  }
}

// Numbers, strings and flat lists of them.
absl::StatusOr<Message> EncodePlain(std::string_view name, ArgKind kind, const Datum& value) {
  AttributeType type = TypeFor(kind);
  if (type == AttributeType::kUndefined) {
    type = AttributeTypeOf(value);
  }
  if (type == AttributeType::kUndefined) {
    return Unsupported("no ONNX attribute can hold `", name, ": ", value.ToString(), '`');
  }
  Message out;
  out.String(AttributeProto::kName, name);
  if (value.Is(Kind::kList)) {
    for (const Datum& item : value.list()) AddScalar(type, item, out);
  } else {
    AddScalar(type, value, out);
  }
  return out.Integer(AttributeProto::kType, static_cast<int64_t>(type));
}

}  // namespace

AttributeType AttributeTypeOf(const Datum& value) {
  return value.Is(Kind::kEnum) ? AttributeType::kString : TypeFor(ArgKindOf(value));
}

Attribute DecodeAttribute(std::string_view proto) {
  Attribute attribute{.proto = proto};
  AttributeType implied = AttributeType::kUndefined;
  for (const Field& field : Fields(proto)) {
    if (field.key == AttributeProto::kName) attribute.name = field.bytes;
    if (field.key == AttributeProto::kType) attribute.type = AttributeType{field.integer};
    if (field.key == AttributeProto::kReference) attribute.reference = !field.bytes.empty();
    if (implied == AttributeType::kUndefined) implied = TypeImpliedBy(field.key);
  }
  if (attribute.type == AttributeType::kUndefined) attribute.type = implied;
  if (!attribute.reference) attribute.value = DecodeValue(proto, attribute.type);
  return attribute;
}

std::optional<Datum> AsParam(const Attribute& attribute, const ArgDef& arg) {
  Datum value = attribute.value;
  const AttributeType wanted = TypeFor(arg.kind);
  if (wanted != AttributeType::kUndefined && wanted != attribute.type) return std::nullopt;
  if (value.Is(Kind::kOpaque)) {
    // A subgraph must be a region, for those who look at the node's results.
    const bool fits =
        arg.kind == ArgKind::kOpaque || (attribute.reference && arg.kind != ArgKind::kGraph);
    return fits ? std::optional(value) : std::nullopt;
  }
  if (value.Is(Kind::kTensor) || value.Is(Kind::kRegion)) {
    return wanted == attribute.type ? std::optional(value) : std::nullopt;
  }
  if (arg.kind == ArgKind::kOpaque) return Datum::Opaque(Cat(attribute.proto));
  if (arg.kind == ArgKind::kEnum) value = Datum::Enum(Cat(value.text()));
  if (arg.kind == ArgKind::kBool && (value.as_int() & ~1) == 0) value = Datum::Bool(value.as_int());
  if (arg.kind == ArgKind::kDType) {
    const std::optional<DType> dtype = DTypeOfCode(value.as_int());
    if (!dtype) return std::nullopt;
    value = *dtype == DType::kUnknown ? Datum() : Datum::Of(*dtype);
  }
  absl::StatusOr<Datum> coerced = CoerceArg(arg, value);
  return coerced.ok() ? std::optional(*std::move(coerced)) : std::nullopt;
}

std::optional<Tensor> AsOperand(const Attribute& attribute, const ArgDef& arg) {
  const AttributeType wanted = TypeFor(StoredKind(arg));
  if (attribute.reference || (wanted != AttributeType::kUndefined && wanted != attribute.type)) {
    return std::nullopt;
  }
  std::optional<Tensor> tensor = ToFlatTensor(attribute);
  return tensor && arg.vector && tensor->rank() == 0 ? tensor->Reshaped({1}) : tensor;
}

std::optional<Tensor> AsConstant(const Attribute& attribute) {
  using enum AttributeType;
  static constexpr std::pair<std::string_view, AttributeType> kForms[] = {
      {"value_int", kInt},       {"value_ints", kInts},     {"value_float", kFloat},
      {"value_floats", kFloats}, {"value_string", kString}, {"value_strings", kStrings}};
  if (attribute.name == "value" && attribute.value.Is(Kind::kTensor)) {
    return attribute.value.tensor();
  }
  if (attribute.reference) return std::nullopt;
  const bool known = std::ranges::count(kForms, std::pair(attribute.name, attribute.type)) > 0;
  return known ? ToFlatTensor(attribute) : std::nullopt;
}

absl::StatusOr<Message> EncodeAttribute(std::string_view name, ArgKind kind, const Datum& value,
                                        const TensorEncoder& tensors) {
  if (value.Is(Kind::kOpaque)) return WithString(value.text(), AttributeProto::kName, name);
  if (!value.Is(Kind::kTensor)) return EncodePlain(name, kind, value);
  return EncodeAttribute(name, AttributeType::kTensor, AttributeProto::kTensor,
                         tensors.Encode(value.tensor(), {}));
}

Message EncodeAttribute(std::string_view name, AttributeType type, Key key, const Message& value) {
  return Message()
      .String(AttributeProto::kName, name)
      .Nested(key, value)
      .Integer(AttributeProto::kType, static_cast<int64_t>(type));
}

absl::StatusOr<Message> EncodeOperand(const ArgDef& arg, const Tensor& tensor) {
  GRAFT_ASSIGN(const Datum value, CoerceArg(arg, Datum::Of(tensor)));
  return EncodePlain(arg.attribute_name, StoredKind(arg), value);
}

}  // namespace graft::onnx
