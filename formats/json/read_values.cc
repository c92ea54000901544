#include <cmath>
#include <limits>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <nlohmann/json.hpp>

#include "formats/json/values.h"

namespace graft::json {
namespace {

constexpr int kMaxListDepth = 32;

[[noreturn]] void Expected(std::string_view what, const In& value) {
  throw Malformed(
      "expected ", what, ", not ",
      value.is_structured() || value.is_string() ? Cat("this ", value.type_name()) : value.dump());
}

// Returns whether so many insertions, deletions, changes or swaps of neighbours turn `a` into `b`.
// Case does not count.
bool IsWithin(size_t edits, std::string_view a, std::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return i < a.size() && j < b.size() && absl::ascii_tolower(a[i]) == absl::ascii_tolower(b[j]);
  };
  if (a.size() > b.size() + edits || b.size() > a.size() + edits) return false;
  while (same(0, 0)) {
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  if (a.empty() || b.empty()) return true;
  const auto after = [&](size_t i, size_t j) {
    return IsWithin(edits - 1, a.substr(i), b.substr(j));
  };
  return edits > 0 &&
         (after(1, 1) || after(1, 0) || after(0, 1) || (same(0, 1) && same(1, 0) && after(2, 2)));
}

// No object has two documented keys that are this close, so a hit is an unknown key.
void RefuseMisspelling(const In& object, std::string_view missing) {
  const size_t edits = missing.size() < 6 ? 1 : 2;
  for (auto member = object.begin(); member != object.end(); ++member) {
    if (IsWithin(edits, member.key(), missing))
      throw Malformed("unknown key `", member.key(), "`; did you mean `", missing, "`?");
  }
}

const std::string& ReadString(const In& value) {
  if (!value.is_string()) Expected("a string", value);
  return value.get_ref<const std::string&>();
}

std::string ReadBase64(const In& value) {
  std::string bytes;
  if (!absl::Base64Unescape(ReadString(value), &bytes)) Expected("base64", value);
  return bytes;
}

double ReadFloat(const In& value) {
  if (value.is_number()) return value.get<double>();
  const In& name = value.is_object() ? Optional(value, "float") : value;
  if (name == "nan") return std::numeric_limits<double>::quiet_NaN();
  if (name != "inf" && name != "-inf") Expected("a number", value);
  return (name == "inf" ? 1 : -1) * std::numeric_limits<double>::infinity();
}

DType ReadDType(const In& value) {
  const std::optional<DType> dtype = DTypeNamed(ReadString(value));
  if (!dtype) throw Malformed("there is no element type `", ReadString(value), '`');
  return *dtype;
}

std::vector<int64_t> ReadIntegers(const In& value) {
  std::vector<int64_t> numbers;
  for (const In& item : Items(value)) numbers.push_back(ReadInteger(item));
  return numbers;
}

std::optional<Dims> ReadDims(const In& value) {
  if (value.is_null()) return std::nullopt;
  Dims dims;
  for (const In& item : Items(value)) {
    dims.push_back(item.is_number() ? Dim(ReadInteger(item)) : Dim::Symbol(ReadText(item)));
    if (item == "?") dims.back() = Dim();  // Some exporters give every open dimension this name.
  }
  return dims;
}

std::optional<Quantization> ReadQuantization(const In& value) {
  if (value.is_null()) return std::nullopt;
  Quantization quantization{.zero_points = ReadIntegers(Required(value, "zero_points"))};
  for (const In& scale : Items(Required(value, "scales"))) {
    quantization.scales.push_back(ReadFloat(scale));
  }
  if (const In& axis = Optional(value, "axis"); !axis.is_null()) {
    quantization.axis = ReadInteger(axis);
  }
  return quantization;
}

Tensor ReadElements(DType dtype, Shape shape, const In& values) {
  if (!IsNumeric(dtype)) throw Malformed("a tensor of ", DTypeName(dtype), " needs `data`");
  if (ElementCount(shape) != static_cast<int64_t>(values.size())) {
    throw Malformed("the dimensions [", Join(shape), "] do not fit ",
                    Plural(values.size(), "value"));
  }
  Tensor tensor = Tensor::Zeros(dtype, std::move(shape));
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (IsFloat(dtype)) {
      tensor.SetDouble(i, ReadFloat(values[i]));
    } else if (const int64_t number = ReadInteger(values[i]); Fits(dtype, number)) {
      tensor.SetInt(i, number);
    } else {
      throw Malformed(number, " overflows ", DTypeName(dtype));
    }
  }
  return tensor;
}

// An object's one key tells what it stands for.
Datum ReadTagged(const In& value) {
  if (value.size() != 1) Expected("a parameter's value", value);
  const std::string& tag = value.begin().key();
  if (tag == "float") return Datum::Float(ReadFloat(value));
  if (tag == "base64") return Datum::String(ReadText(value));
  if (tag == "enum") return Datum::Enum(ReadText(value.front()));
  if (tag == "dtype") return Datum::Of(ReadDType(value.front()));
  if (tag == "tensor") return Datum::Of(ReadTensor(value.front()));
  if (tag == "opaque") return Datum::Opaque(ReadBase64(value.front()));
  throw Malformed("a parameter cannot hold a `", tag, "` here");
}

}  // namespace

const In& Optional(const In& object, const char* key) {
  static const In kNull;
  if (!object.is_object()) Expected("an object", object);
  const auto found = object.find(key);
  if (found != object.end()) return *found;
  RefuseMisspelling(object, key);
  return kNull;
}

const In& Required(const In& object, const char* key) {
  const In& member = Optional(object, key);
  if (member.is_null()) throw Malformed('`', key, "` is missing");
  return member;
}

const In& Items(const In& value) {
  if (!value.is_array() && !value.is_null()) Expected("an array", value);
  return value;  // NOLINT(bugprone-return-const-ref-from-parameter): a part of the document.
}

int64_t ReadInteger(const In& value) {
  const bool too_large = value.is_number_unsigned() && value.get<uint64_t>() > INT64_MAX;
  if (!value.is_number_integer() || too_large) Expected("a 64-bit integer", value);
  return value.get<int64_t>();
}

std::string ReadText(const In& value) {
  if (value.is_null()) return "";
  return value.is_object() ? ReadBase64(Required(value, "base64")) : ReadString(value);
}

Type ReadType(const In& value) {
  if (value.is_null()) return {};
  Type type{.shape = ReadDims(Optional(value, "shape")),
            .elements = ReadDims(Optional(value, "elements")),
            .quantization = ReadQuantization(Optional(value, "quantization"))};
  if (const In& dtype = Optional(value, "dtype"); !dtype.is_null()) type.dtype = ReadDType(dtype);
  if (const In& bytes = Optional(value, "opaque"); !bytes.is_null())
    type.opaque = ReadBase64(bytes);
  const auto is_negative = [](const Dim& dim) { return dim.is_number() && dim.number() < 0; };
  if (type.shape && std::ranges::any_of(*type.shape, is_negative)) {
    throw Malformed("a dimension is negative; an unknown one is null");
  }
  return type;
}

Tensor ReadTensor(const In& value) {
  const DType dtype = ReadDType(Required(value, "dtype"));
  Shape shape = ReadIntegers(Required(value, "shape"));
  if (const In& data = Optional(value, "data"); !data.is_null()) {
    return OrThrow(Tensor::FromBytes(dtype, std::move(shape), ReadBase64(data)));
  }
  const In& values = Items(Required(value, "values"));
  if (dtype != DType::kString) return ReadElements(dtype, std::move(shape), values);
  std::vector<std::string> strings;
  for (const In& item : values) strings.push_back(ReadText(item));
  return OrThrow(Tensor::FromStrings(std::move(shape), std::move(strings)));
}

Datum ReadDatum(const In& value, int depth) {
  if (value.is_boolean()) return Datum::Bool(value.get<bool>());
  if (value.is_number_float()) return Datum::Float(value.get<double>());
  if (value.is_number()) return Datum::Int(ReadInteger(value));
  if (value.is_string()) return Datum::String(ReadString(value));
  if (value.is_object()) return ReadTagged(value);
  if (value.is_null()) Expected("a parameter's value", value);
  if (depth == kMaxListDepth) throw Malformed("lists are nested over ", kMaxListDepth, " deep");
  Datum::List items;
  for (const In& item : value) items.push_back(ReadDatum(item, depth + 1));
  return Datum::Of(std::move(items));
}

}  // namespace graft::json
