// Protobuf messages as sequences of fields, so that a field can be kept without being understood.
//
// Malformed bytes make protozero throw. The format's entry points catch that.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <protozero/pbf_reader.hpp>

#include "engine/ir/tensor.h"
#include "formats/file.h"

namespace graft::protobuf {

// A field's number with its wire type. As in protobuf, a field of another type is an unknown one.
using Key = uint32_t;
constexpr Key Varint(uint32_t number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::varint);
}
constexpr Key Fixed32(uint32_t number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::fixed32);
}
constexpr Key Fixed64(uint32_t number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::fixed64);
}
constexpr Key Bytes(uint32_t number) {
  return protozero::tag_and_type(number, protozero::pbf_wire_type::length_delimited);
}
constexpr uint32_t NumberOf(Key key) { return key >> 3; }
// A list of numbers may be stored either one a field, or packed into one.
constexpr Key Packed(Key key) { return Bytes(NumberOf(key)); }

struct Field {
  Key key = 0;
  int64_t integer = 0;     // The value of a varint.
  std::string_view bytes;  // The value of any other type.
  std::string_view whole;  // The field with its key and length.
};

// for (const Field& field : Fields(message))
class Fields {
 public:
  explicit Fields(std::string_view message) : reader_(message.data(), message.size()) { ++*this; }

  Fields begin() const { return *this; }
  std::default_sentinel_t end() const { return {}; }
  bool operator==(std::default_sentinel_t /*end*/) const { return field_.key == 0; }
  const Field& operator*() const { return field_; }
  Fields& operator++();

 private:
  protozero::pbf_reader reader_;
  Field field_;
};

// Returns the last field that has the key, which is the one that counts.
std::optional<Field> FindField(std::string_view message, Key key);
// Return the bytes or the number of the last field that has the key, or else empty or zero.
std::string_view BytesOf(std::string_view message, Key key);
int64_t IntegerOf(std::string_view message, Key key);

// Appends the number of a varint field, or the numbers of a packed one.
void AppendIntegers(const Field& field, std::vector<int64_t>& out);

// A message being written. Large spans, such as weights, are referred to rather than copied, so
// what is passed to a Borrow method must outlive the message and any that it is added to.
class Message {
 public:
  Message& Integer(Key key, int64_t value);
  Message& Float(Key key, float value);
  Message& String(Key key, std::string_view bytes);
  Message& Nested(Key key, const Message& message);
  Message& Borrow(Key key, std::string_view bytes);
  // Appends whole fields, or bytes that are no fields at all.
  Message& BorrowRaw(std::string_view bytes);
  // These two borrow a tensor's bytes. Deferred ones are computed when the message is written.
  Message& Borrow(Key key, const Tensor& tensor);
  Message& BorrowRaw(const Tensor& tensor);
  Message& Append(const Message& other);
  void Clear();

  int64_t size() const { return static_cast<int64_t>(own_.size()) + borrowed_size_; }
  std::string ToString() const;
  absl::Status WriteTo(OutputFile& file) const;

 private:
  struct Span {
    size_t at;  // Where it goes among the message's own bytes.
    std::string_view bytes;
    std::shared_ptr<const Tensor> deferred;  // If there is one, it has the bytes.
  };

  void Header(Key key, uint64_t value);
  absl::Status ForEachPiece(absl::FunctionRef<absl::Status(std::string_view)> take) const;

  std::string own_;
  std::vector<Span> borrowed_;
  int64_t borrowed_size_ = 0;
};

// The fields that take the place of all those with one number.
struct Edit {
  Key key;
  const Message& fields;
};

// Returns `original`, which it borrows, with `edits` made. They are in order of their numbers, and
// keep the fields in order too, so that an edit that changes nothing gives the same bytes.
Message Patch(std::string_view original, std::initializer_list<Edit> edits);

// Returns `original` with a string field set, unless it reads as `text` already.
Message WithString(std::string_view original, Key key, std::string_view text);

}  // namespace graft::protobuf
