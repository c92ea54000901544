#include <cmath>

#include <absl/strings/escaping.h>
#include <nlohmann/json.hpp>

#include "formats/json/values.h"

namespace graft::json {
namespace {

// Larger tensors are written as bytes, which is shorter and faster.
constexpr int64_t kMaxListedElements = 64;

std::string Base64(std::string_view bytes) {
  return absl::Base64Escape({bytes.data(), bytes.size()});
}

bool IsUtf8(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return true;
  try {
    Out(text).dump();
    return true;
  } catch (const Out::type_error&) {
    return false;
  }
}

// JSON has no numbers for these three.
Out WriteFloat(double value) {
  if (std::isfinite(value)) return value;
  return {{"float", std::isnan(value) ? "nan" : value > 0 ? "inf" : "-inf"}};
}

// An expression over symbols is only ever inferred, and is written as unknown.
Out WriteDims(const Dims& dims) {
  Out out = Out::array();
  for (const Dim& dim : dims) {
    out.push_back(dim.is_number() ? Out(dim.number())
                  : dim.symbol()  ? WriteText(*dim.symbol())
                                  : Out());
  }
  return out;
}

// Null unless a short list holds the elements bit for bit.
Out ListElements(const Tensor& tensor) {
  const DType dtype = tensor.dtype();
  if (!IsNumeric(dtype) || tensor.size() > kMaxListedElements) return {};
  Out out = Out::array();
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (IsFloat(dtype) ? std::isnan(tensor.GetDouble(i)) : !Fits(dtype, tensor.GetInt(i)))
      return {};
    out.push_back(IsFloat(dtype) ? WriteFloat(tensor.GetDouble(i)) : Out(tensor.GetInt(i)));
  }
  return out;
}

}  // namespace

Out WriteText(std::string_view text) {
  return IsUtf8(text) ? Out(text) : Out{{"base64", Base64(text)}};
}

Out WriteType(const Type& type) {
  Out out = Out::object();
  if (type.dtype != DType::kUnknown) out["dtype"] = DTypeName(type.dtype);
  if (type.shape) out["shape"] = WriteDims(*type.shape);
  if (type.elements) out["elements"] = WriteDims(*type.elements);
  if (type.quantization) {
    Out scales = Out::array();
    for (const double scale : type.quantization->scales) scales.push_back(WriteFloat(scale));
    out["quantization"] = {{"scales", std::move(scales)},
                           {"zero_points", type.quantization->zero_points},
                           {"axis", type.quantization->axis}};
  }
  if (!type.opaque.empty()) out["opaque"] = Base64(type.opaque);
  return out;
}

Out WriteTensor(const Tensor& tensor) {
  Out out = {{"dtype", DTypeName(tensor.dtype())}, {"shape", tensor.shape()}};
  if (tensor.dtype() == DType::kString) {
    Out& values = out["values"] = Out::array();
    for (const std::string& text : tensor.strings()) values.push_back(WriteText(text));
  } else if (Out values = ListElements(tensor); !values.is_null()) {
    out["values"] = std::move(values);
  } else {
    out["data"] = Base64(tensor.bytes());
  }
  return out;
}

Out WriteDatum(const Datum& datum) {
  switch (datum.kind()) {
    case Datum::Kind::kBool:
      return datum.is_true();
    case Datum::Kind::kInt:
      return datum.as_int();
    case Datum::Kind::kFloat:
      return WriteFloat(datum.as_double());
    case Datum::Kind::kString:
      return WriteText(datum.text());
    case Datum::Kind::kEnum:
      return {{"enum", WriteText(datum.text())}};
    case Datum::Kind::kDType:
      return {{"dtype", DTypeName(datum.dtype())}};
    case Datum::Kind::kTensor:
      return {{"tensor", WriteTensor(datum.tensor())}};
    case Datum::Kind::kOpaque:
      return {{"opaque", Base64(datum.text())}};
    case Datum::Kind::kList: {
      Out items = Out::array();
      for (const Datum& item : datum.list()) items.push_back(WriteDatum(item));
      return items;
    }
    default:  // No parameter holds another kind.
      return {};
  }
}

}  // namespace graft::json
