// Custom operators that a dialect declares, and their FlexBuffer options.
#include <flatbuffers/flexbuffers.h>

#include "formats/tflite/options.h"
#include "formats/tflite/source.h"

namespace graft::tflite {
namespace {

using Kind = Datum::Kind;

// For a custom code that cannot be an operator's name: the domain is this and the code.
const std::string& OwnDomainPrefix() {
  static const std::string kPrefix = Cat(kTfliteCustomDomain, ':');
  return kPrefix;
}

Datum ReadScalar(const flexbuffers::Reference& value) {
  if (value.IsBool()) return Datum::Bool(value.AsBool());
  if (value.IsInt() || (value.IsUInt() && value.AsInt64() >= 0)) return Datum::Int(value.AsInt64());
  if (value.IsFloat()) return Datum::Float(value.AsDouble());
  if (value.IsString()) return Datum::String(value.AsString().str());
  return Datum::Unknown("the value is of no kind of parameter");
}

template <typename Vector>
Datum ReadItems(const Vector& vector) {
  Datum::List items;
  for (size_t i = 0; i < vector.size(); ++i) items.push_back(ReadScalar(vector[i]));
  return Datum::Of(std::move(items));
}

Datum ReadValue(const flexbuffers::Reference& value, const ArgDef& arg) {
  if (value.IsTypedVector()) return ReadItems(value.AsTypedVector());
  if (value.IsFixedTypedVector()) return ReadItems(value.AsFixedTypedVector());
  if (value.IsUntypedVector()) return ReadItems(value.AsVector());
  if (value.IsString() && arg.kind == ArgKind::kEnum) return Datum::Enum(value.AsString().str());
  if ((value.IsInt() || value.IsUInt()) && arg.kind == ArgKind::kDType) {
    const DType dtype = DTypeOf(value.AsInt64(), TfliteFlavor::kTflite);
    if (dtype != DType::kOther) return Datum::Of(dtype);
  }
  return ReadScalar(value);
}

bool WriteValue(const Datum& datum, flexbuffers::Builder& builder) {
  if (datum.Is(Kind::kList)) {
    // Kernels read lists of numbers as typed vectors.
    const bool typed =
        !datum.list().empty() && std::ranges::all_of(datum.list(), [&](const Datum& item) {
          return item.is_number() && item.kind() == datum.list()[0].kind();
        });
    const size_t start = builder.StartVector();
    for (const Datum& item : datum.list()) {
      if (!WriteValue(item, builder)) return false;
    }
    builder.EndVector(start, typed, /*fixed=*/false);
  } else if (datum.Is(Kind::kBool)) {
    builder.Bool(datum.is_true());
  } else if (datum.Is(Kind::kInt)) {
    builder.Int(datum.as_int());
  } else if (datum.Is(Kind::kFloat)) {
    builder.Double(datum.as_double());
  } else if (datum.Is(Kind::kString) || datum.Is(Kind::kEnum)) {
    builder.String(std::string(datum.text()));
  } else if (datum.Is(Kind::kDType)) {
    const absl::StatusOr<int> code = CodeOf(datum.dtype(), TfliteFlavor::kTflite);
    if (!code.ok()) return false;
    builder.Int(*code);
  } else {
    return false;
  }
  return true;
}

// Returns the map that `bytes` hold, if they do. It lies in `copy`, which is aligned.
std::optional<flexbuffers::Map> ReadMap(std::string_view bytes, std::vector<uint8_t>& copy) {
  copy.assign(bytes.begin(), bytes.end());
  copy.push_back(0);          // The verifier of FlatBuffers 2 passes a key that has no end.
  std::vector<uint8_t> seen;  // Keeps the check linear where values are shared.
  if (!flexbuffers::VerifyBuffer(copy.data(), bytes.size(), &seen)) return std::nullopt;
  const flexbuffers::Reference root = flexbuffers::GetRoot(copy.data(), bytes.size());
  if (!root.IsMap() || root.AsMap().Keys().size() != root.AsMap().size()) return std::nullopt;
  return root.AsMap();
}

// A map's own look-up trusts the width that the file states for its keys.
flexbuffers::Reference ValueOf(const flexbuffers::Map& map, std::string_view key) {
  for (size_t i = 0; i < map.size(); ++i) {
    if (map.Keys()[i].AsKey() == key) return map.Values()[i];
  }
  return {};
}

constexpr std::string_view kBytecodeOffset = "bytecode_offset";

}  // namespace

const OpDef* FindCustomOp(const Catalog& catalog, std::string_view custom_code) {
  const Dialect* own = catalog.FindDomain(Cat(OwnDomainPrefix(), custom_code));
  if (own != nullptr && own->ops.size() == 1) return own->ops[0];
  for (const std::string_view domain : {kTfliteCustomDomain, kTensorFlowDomain}) {
    const Dialect* shared = catalog.FindDomain(domain);
    if (const OpDef* op = shared != nullptr ? shared->FindOp(custom_code) : nullptr) return op;
  }
  return nullptr;
}

std::optional<std::string_view> CustomCodeOf(const OpDef& op) {
  if (op.declared() && !op.dialect->domain) return std::nullopt;
  const std::string_view domain = op.declared() ? *op.dialect->domain : op.domain;
  if (domain == kTfliteCustomDomain || domain == kTensorFlowDomain) return op.name;
  if (!op.declared() || op.dialect->ops.size() != 1 || !domain.starts_with(OwnDomainPrefix()))
    return std::nullopt;
  return domain.substr(OwnDomainPrefix().size());
}

std::optional<std::vector<Datum>> ReadCustomOptions(std::string_view bytes, const OpDef& op) {
  std::vector<Datum> params(op.num_params());
  if (bytes.empty()) return params;
  std::vector<uint8_t> copy;
  const std::optional<flexbuffers::Map> found = ReadMap(bytes, copy);
  if (!found) return std::nullopt;
  const flexbuffers::Map& map = *found;
  for (size_t i = 0; i < map.size(); ++i) {
    const int index = op.FindArg(map.Keys()[i].AsKey());
    if (index < op.num_operands) return std::nullopt;
    const ArgDef& arg = op.args[index];
    absl::StatusOr<Datum> datum = CoerceArg(arg, ReadValue(map.Values()[i], arg));
    if (!datum.ok()) return std::nullopt;
    params[index - op.num_operands] = *std::move(datum);
  }
  return params;
}

absl::StatusOr<std::string> WriteCustomOptions(std::span<const Datum> params, const OpDef& op) {
  flexbuffers::Builder builder;
  const size_t start = builder.StartMap();
  for (int i = 0; i < op.num_params(); ++i) {
    if (params[i].is_none()) continue;
    builder.Key(op.param(i).name);
    if (!WriteValue(params[i], builder))
      return Invalid("a FlexBuffer cannot hold `", op.param(i).name, '`');
  }
  builder.EndMap(start);
  builder.Finish();
  return std::string(builder.GetBuffer().begin(), builder.GetBuffer().end());
}

std::optional<Extent> ReadBytecodeExtent(std::string_view options) {
  std::vector<uint8_t> copy;
  const std::optional<flexbuffers::Map> map = ReadMap(options, copy);
  if (!map) return std::nullopt;
  const auto number = [&map](std::string_view key) {
    const flexbuffers::Reference value = ValueOf(*map, key);
    return value.IsIntOrUint() ? value.AsInt64() : 0;
  };
  const Extent extent = {number(kBytecodeOffset), number("bytecode_size")};
  // As in the tables, positions 0 and 1 stand for no data.
  return extent.start > 1 && extent.size > 0 ? std::optional(extent) : std::nullopt;
}

absl::StatusOr<std::string> WithBytecodeOffset(std::string_view options, int64_t offset) {
  std::vector<uint8_t> copy;
  const std::optional<flexbuffers::Map> map = ReadMap(options, copy);
  if (!map || !ValueOf(*map, kBytecodeOffset).MutateUInt(offset))
    return Unsupported("the options of a DISPATCH_OP cannot hold its bytecode's offset, ", offset);
  return std::string(copy.begin(), copy.begin() + std::ssize(options));
}

}  // namespace graft::tflite
