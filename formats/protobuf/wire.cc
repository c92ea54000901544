#include "formats/protobuf/wire.h"

#include <algorithm>

#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

#include "engine/ir/pieces.h"

namespace graft::protobuf {
namespace {

// Below this, copying costs less than keeping track.
constexpr size_t kMinBorrowedBytes = 1024;

}  // namespace

Fields& Fields::operator++() {
  const char* start = reader_.data().data();
  field_ = {};
  if (!reader_.next()) return *this;
  field_.key = reader_.tag_and_type();
  if (reader_.wire_type() == protozero::pbf_wire_type::varint) {
    field_.integer = reader_.get_int64();
  } else if (reader_.wire_type() == protozero::pbf_wire_type::length_delimited) {
    const protozero::data_view view = reader_.get_view();
    field_.bytes = {view.data(), view.size()};
  } else {
    const char* payload = reader_.data().data();
    reader_.skip();
    field_.bytes = {payload, reader_.data().data()};
  }
  field_.whole = {start, reader_.data().data()};
  return *this;
}

std::optional<Field> FindField(std::string_view message, Key key) {
  std::optional<Field> found;
  for (const Field& field : Fields(message)) {
    if (field.key == key) found = field;
  }
  return found;
}

std::string_view BytesOf(std::string_view message, Key key) {
  return FindField(message, key).value_or(Field()).bytes;
}

int64_t IntegerOf(std::string_view message, Key key) {
  return FindField(message, key).value_or(Field()).integer;
}

void AppendIntegers(const Field& field, std::vector<int64_t>& out) {
  if (field.key != Packed(field.key)) return out.push_back(field.integer);
  const char* end = field.bytes.data() + field.bytes.size();
  for (const char* at = field.bytes.data(); at != end;) {
    out.push_back(static_cast<int64_t>(protozero::decode_varint(&at, end)));
  }
}

void Message::Header(Key key, uint64_t value) {
  protozero::add_varint_to_buffer(&own_, key);
  protozero::add_varint_to_buffer(&own_, value);
}

Message& Message::Integer(Key key, int64_t value) {
  Header(key, value);
  return *this;
}

Message& Message::Float(Key key, float value) {
  protozero::add_varint_to_buffer(&own_, key);
  own_.append(reinterpret_cast<const char*>(&value), sizeof value);
  return *this;
}

Message& Message::String(Key key, std::string_view bytes) {
  Header(key, bytes.size());
  own_ += bytes;
  return *this;
}

Message& Message::Nested(Key key, const Message& message) {
  Header(key, message.size());
  return Append(message);
}

Message& Message::Borrow(Key key, std::string_view bytes) {
  Header(key, bytes.size());
  return BorrowRaw(bytes);
}

Message& Message::BorrowRaw(std::string_view bytes) {
  if (bytes.size() < kMinBorrowedBytes) {
    own_ += bytes;
  } else {
    borrowed_.push_back({own_.size(), bytes});
    borrowed_size_ += static_cast<int64_t>(bytes.size());
  }
  return *this;
}

Message& Message::Borrow(Key key, const Tensor& tensor) {
  Header(key, tensor.byte_size());
  return BorrowRaw(tensor);
}

Message& Message::BorrowRaw(const Tensor& tensor) {
  if (!tensor.is_deferred()) return BorrowRaw(tensor.bytes());
  borrowed_.push_back({own_.size(), {}, std::make_shared<const Tensor>(tensor)});
  borrowed_size_ += tensor.byte_size();
  return *this;
}

Message& Message::Append(const Message& other) {
  for (const Span& span : other.borrowed_) borrowed_.emplace_back(span).at += own_.size();
  borrowed_size_ += other.borrowed_size_;
  own_ += other.own_;
  return *this;
}

void Message::Clear() {
  own_.clear();
  borrowed_.clear();
  borrowed_size_ = 0;
}

absl::Status Message::ForEachPiece(absl::FunctionRef<absl::Status(std::string_view)> take) const {
  const std::string_view own = own_;
  size_t done = 0;
  for (const Span& span : borrowed_) {
    GRAFT_TRY(take(own.substr(done, span.at - done)));
    GRAFT_TRY(span.deferred != nullptr ? Stream(*span.deferred, take) : take(span.bytes));
    done = span.at;
  }
  return take(own.substr(done));
}

std::string Message::ToString() const {
  std::string whole;
  whole.reserve(size());
  ForEachPiece([&whole](std::string_view piece) {
    whole += piece;
    return absl::OkStatus();
  }).IgnoreError();
  return whole;
}

absl::Status Message::WriteTo(OutputFile& file) const {
  return ForEachPiece([&file](std::string_view piece) { return file.Write(piece); });
}

Message Patch(std::string_view original, std::initializer_list<Edit> edits) {
  Message out;
  const Edit* next = edits.begin();
  for (const Field& field : Fields(original)) {
    const uint32_t number = NumberOf(field.key);
    for (; next != edits.end() && NumberOf(next->key) <= number; ++next) out.Append(next->fields);
    const auto replaces = [number](const Edit& edit) { return NumberOf(edit.key) == number; };
    if (std::ranges::none_of(edits, replaces)) out.BorrowRaw(field.whole);
  }
  for (; next != edits.end(); ++next) out.Append(next->fields);
  return out;
}

Message WithString(std::string_view original, Key key, std::string_view text) {
  if (BytesOf(original, key) == text) return Message().BorrowRaw(original);
  return Patch(original, {{key, Message().String(key, text)}});
}

}  // namespace graft::protobuf
