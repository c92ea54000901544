#include "formats/npy.h"

#include <algorithm>
#include <charconv>

#include "formats/file.h"

namespace graft {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

struct Code {
  std::string_view text;
  DType dtype;
};
constexpr Code kCodes[] = {{"b1", DType::kBool}, {"i1", DType::kI8},   {"i2", DType::kI16},
                           {"i4", DType::kI32},  {"i8", DType::kI64},  {"u1", DType::kU8},
                           {"u2", DType::kU16},  {"u4", DType::kU32},  {"u8", DType::kU64},
                           {"f2", DType::kF16},  {"f4", DType::kF32},  {"f8", DType::kF64},
                           {"c8", DType::kC64},  {"c16", DType::kC128}};

absl::Status Damaged() { return Invalid("the header of this .npy file is damaged"); }

std::string_view SkipAny(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

// The header is a Python dictionary. Returns all that follows the key's colon.
std::string_view After(std::string_view header, std::string_view key) {
  const size_t at = header.find(key);
  if (at == std::string_view::npos) return {};
  return SkipAny(SkipAny(header.substr(at + key.size()), "'\""), ": ");
}

absl::StatusOr<Shape> ParseShape(std::string_view text) {
  if (!text.starts_with('(')) return Damaged();
  Shape shape;
  for (text = SkipAny(text.substr(1), " "); !text.starts_with(')');) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), shape.emplace_back());
    if (error != std::errc()) return Damaged();
    text = SkipAny(text.substr(end - text.begin()), "L, ");
  }
  return shape;
}

std::string ToRowMajor(std::string_view data, const Shape& shape, size_t width) {
  std::string result(data.size(), '\0');
  Shape strides(shape.size(), 1);
  for (size_t axis = shape.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * shape[axis];
  for (size_t from = 0; from < data.size() / width; ++from) {
    size_t to = 0;
    for (size_t axis = 0, rest = from; axis < shape.size(); rest /= shape[axis++])
      to += rest % shape[axis] * strides[axis];
    data.copy(&result[to * width], width, from * width);
  }
  return result;
}

}  // namespace

absl::StatusOr<Tensor> ParseNpy(std::string_view bytes) {
  if (bytes.starts_with("PK"))
    return Invalid("this is an archive such as .npz; save each array with numpy.save");
  if (!bytes.starts_with(kMagic)) return Invalid("this is not a .npy file");
  constexpr size_t kLengthAt = 8;
  if (bytes.size() < kLengthAt + 4) return Damaged();
  const int version = static_cast<unsigned char>(bytes[kMagic.size()]);
  if (version < 1 || version > 3) return Unsupported("graft cannot read .npy version ", version);
  const size_t start = kLengthAt + (version == 1 ? 2 : 4);
  const size_t length = version == 1 ? Elements<uint16_t>{&bytes[kLengthAt]}[0]
                                     : Elements<uint32_t>{&bytes[kLengthAt]}[0];
  if (length > bytes.size() - start) return Damaged();
  const std::string_view header = bytes.substr(start, length);

  std::string_view code = After(header, "descr");
  if (code.size() < 3) return Damaged();
  const bool big_endian = code[1] == '>';
  code = SkipAny(code.substr(1, code.find(code[0], 1) - 1), "<>|=");
  const Code* known = std::ranges::find(kCodes, code, &Code::text);
  if (known == std::end(kCodes))
    return Unsupported("the array must hold booleans or numbers, not strings, objects or records");
  GRAFT_ASSIGN(Shape shape, ParseShape(After(header, "shape")));
  const std::optional<int64_t> count = ElementCount(shape);
  if (!count) return Damaged();

  std::string data(bytes.substr(start + length));
  if (const int64_t wanted = PackedBytes(known->dtype, *count); std::ssize(data) != wanted)
    return Invalid("the array's shape needs ", wanted, " bytes, but the file has ", data.size());
  const size_t width = BitWidth(known->dtype) / 8;
  const size_t word = code[0] == 'c' ? width / 2 : width;
  for (size_t at = 0; big_endian && at < data.size(); at += word)
    std::ranges::reverse(std::span(&data[at], word));
  if (After(header, "fortran_order").starts_with("True") && *count > 0)
    data = ToRowMajor(data, shape, width);
  return Tensor::FromBytes(known->dtype, std::move(shape), std::move(data));
}

absl::StatusOr<Tensor> ReadNpy(const std::string& path) {
  GRAFT_ASSIGN(const auto file, MappedFile::Open(path));
  absl::StatusOr<Tensor> tensor = ParseNpy(file->bytes());
  GRAFT_TRY(InContext(path, tensor.status()));
  return tensor;
}

absl::StatusOr<std::string> EncodeNpy(const Tensor& tensor) {
  if (tensor.dtype() == DType::kBF16) {
    GRAFT_ASSIGN(const Tensor wide, ConvertExactly(tensor, DType::kF32));
    return EncodeNpy(wide);
  }
  const Code* known = std::ranges::find(kCodes, tensor.dtype(), &Code::dtype);
  if (known == std::end(kCodes))
    return Unsupported("a .npy file cannot hold ", DTypeName(tensor.dtype()));
  std::string header = Cat("{'descr': '", BitWidth(tensor.dtype()) == 8 ? '|' : '<', known->text,
                           "', 'fortran_order': False, 'shape': (", Join(tensor.shape()),
                           tensor.rank() == 1 ? "," : "", "), }");
  constexpr size_t kAlignment = 64;
  constexpr size_t kBytesAround = 11;  // The magic, the version, the length and the line's end.
  header.append(kAlignment - (header.size() + kBytesAround) % kAlignment, ' ');
  header += '\n';
  if (header.size() > UINT16_MAX) return Unsupported("a .npy file cannot hold so many axes");
  return Cat(kMagic, '\1', '\0', static_cast<char>(header.size()),
             static_cast<char>(header.size() >> 8), header, tensor.bytes());
}

absl::Status WriteNpy(const Tensor& tensor, const std::string& path) {
  const absl::StatusOr<std::string> bytes = EncodeNpy(tensor);
  return bytes.ok() ? WriteFile(path, *bytes) : InContext(path, bytes.status());
}

}  // namespace graft
