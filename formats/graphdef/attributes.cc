#include "formats/graphdef/attributes.h"

#include <algorithm>

#include "formats/graphdef/tensors.h"

namespace graft::graphdef {
namespace {

using Kind = Datum::Kind;

Datum FromInteger(uint32_t number, int64_t integer) {
  if (number == NumberOf(AttrValue::kInt)) return Datum::Int(integer);
  if (number == NumberOf(AttrValue::kBool)) return Datum::Bool(integer != 0);
  const DType dtype = DecodeDataType(integer).dtype;
  return dtype == DType::kOther ? Datum() : Datum::Of(dtype);
}

// Appends the values of a field, or `none` for each that no Datum stands for.
void AppendItems(const Field& field, Datum::List& items) {
  const auto is = [&field](Key key) { return field.key == key || field.key == Packed(key); };
  if (field.key == AttrValue::kString) {
    items.push_back(Datum::String(std::string(field.bytes)));
  } else if (is(AttrValue::kFloat) && field.bytes.size() % sizeof(float) == 0) {
    const Elements<float> floats = {field.bytes.data()};
    for (size_t i = 0; i < field.bytes.size() / sizeof(float); ++i)
      items.push_back(Datum::Float(floats[static_cast<int64_t>(i)]));
  } else if (is(AttrValue::kInt) || is(AttrValue::kBool) || is(AttrValue::kType)) {
    std::vector<int64_t> integers;
    AppendIntegers(field, integers);
    for (const int64_t integer : integers)
      items.push_back(FromInteger(NumberOf(field.key), integer));
  } else {
    items.emplace_back();
  }
}

// `none` unless all the items are understood, and of one kind.
Datum DecodeList(std::string_view message) {
  Datum::List items;
  for (const Field& field : Fields(message)) AppendItems(field, items);
  const auto fits = [&](const Datum& item) { return !item.is_none() && item.Is(items[0].kind()); };
  return std::ranges::all_of(items, fits) ? Datum::Of(std::move(items)) : Datum();
}

absl::Status EncodeItem(const Datum& item, Message& out) {
  if (item.Is(Kind::kString) || item.Is(Kind::kEnum)) {
    out.String(AttrValue::kString, item.text());
  } else if (item.Is(Kind::kInt) || item.Is(Kind::kBool)) {
    out.Integer(item.Is(Kind::kInt) ? AttrValue::kInt : AttrValue::kBool, item.as_int());
  } else if (item.Is(Kind::kFloat)) {
    out.Float(AttrValue::kFloat, static_cast<float>(item.as_double()));
  } else if (item.Is(Kind::kDType)) {
    GRAFT_ASSIGN(const int64_t number, EncodeDataType({item.dtype()}));
    out.Integer(AttrValue::kType, number);
  } else if (item.Is(Kind::kTensor)) {
    GRAFT_ASSIGN(const Message tensor, EncodeTensor(item.tensor()));
    out.Nested(AttrValue::kTensor, tensor);
  } else {
    return Unsupported("an attribute cannot hold ", item.ToString());
  }
  return absl::OkStatus();
}

}  // namespace

Attributes AttributesOf(std::string_view node) {
  Attributes all;
  for (const Field& field : Fields(node)) {
    if (field.key != NodeDef::kAttr) continue;
    all.emplace_back(BytesOf(field.bytes, AttrEntry::kKey),
                     BytesOf(field.bytes, AttrEntry::kValue));
  }
  constexpr auto kName = &Attributes::value_type::first;
  std::ranges::reverse(all);
  std::ranges::stable_sort(all, {}, kName);
  all.erase(std::ranges::unique(all, {}, kName).begin(), all.end());
  return all;
}

std::string_view FindAttribute(const Attributes& attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &Attributes::value_type::first);
  return found == attributes.end() ? std::string_view() : found->second;
}

void AddAttribute(Message& node, std::string_view name, const Message& value) {
  node.Nested(NodeDef::kAttr,
              Message().String(AttrEntry::kKey, name).Nested(AttrEntry::kValue, value));
}

Datum DecodeAttribute(std::string_view value) {
  Datum::List items;
  for (const Field& field : Fields(value)) {
    if (field.key == AttrValue::kList) {
      items.push_back(DecodeList(field.bytes));
    } else {
      AppendItems(field, items);
    }
  }
  return items.size() == 1 && !items[0].is_none() ? items[0] : Datum::Opaque(std::string(value));
}

absl::StatusOr<Message> EncodeAttribute(const Datum& datum) {
  Message out;
  if (datum.Is(Kind::kOpaque)) return out.BorrowRaw(datum.text());
  if (!datum.Is(Kind::kList)) {
    GRAFT_TRY(EncodeItem(datum, out));
    return out;
  }
  for (const Datum& item : datum.list()) GRAFT_TRY(EncodeItem(item, out));
  return Message().Nested(AttrValue::kList, out);
}

int ResultCountParam(const OpDef& op) {
  if (!op.declared() || !op.results.back().variadic) return -1;
  const int index = std::max(op.FindArg("num_split"), op.FindArg("num"));
  return index < op.num_operands ? -1 : index - op.num_operands;
}

}  // namespace graft::graphdef
