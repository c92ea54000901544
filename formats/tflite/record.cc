#include "formats/tflite/record.h"

#include <algorithm>

#include <flatbuffers/flatbuffers.h>

namespace graft::tflite {
namespace {

namespace fb = flatbuffers;

constexpr int64_t kDataAlignment = 16;

fb::voffset_t FieldOffset(size_t slot) { return fb::FieldIndexToOffset(slot); }

// Calls `visit` with a zero of the signed type that is `width` bytes wide.
template <typename Visit>
auto WithWidth(int width, Visit visit) {
  if (width == 1) return visit(int8_t{0});
  if (width == 2) return visit(int16_t{0});
  return width == 4 ? visit(int32_t{0}) : visit(int64_t{0});
}

class Reader {
 public:
  Reader(std::string_view file, std::string& unknown)
      : file_(file),
        verifier_(start(), std::min<size_t>(file.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1), 64,
                  std::min<size_t>(file.size() / 4, INT32_MAX)),
        allowance_(kSharing * std::ssize(file)),
        unknown_(unknown) {}

  // The table that the offset at `at` points to.
  absl::Status ReadTable(const uint8_t* at, const Layout& layout, Record& record) {
    const auto* table = reinterpret_cast<const fb::Table*>(Follow(at));
    if (table == nullptr || !table->VerifyTableStart(verifier_)) return Damaged(layout);
    const size_t slots = fb::ReadScalar<fb::voffset_t>(table->GetVTable()) / sizeof(fb::voffset_t);
    auto child = layout.children.begin();
    for (size_t slot = 0; slot + 2 < slots; ++slot) {
      const char code = slot < layout.fields.size() ? layout.fields[slot] : '\0';
      const std::vector<Layout>* choices = code != 0 && WidthOf(code) == 0 ? &*child++ : nullptr;
      const uint8_t* field = table->GetAddressOf(FieldOffset(slot));
      if (field == nullptr) continue;
      if (code == 0) {
        NoteUnknown(Cat("field ", slot, " of ", layout.name));
      } else if (choices != nullptr) {
        GRAFT_TRY(ReadChildren(field, layout, slot, *choices, record));
      } else if (!ReadPlain(field, record.Edit(slot, code))) {
        return Damaged(layout);
      }
    }
    verifier_.EndTable();
    return ResolvePosition(layout, record) ? absl::OkStatus() : Damaged(layout);
  }

  const uint8_t* start() const { return reinterpret_cast<const uint8_t*>(file_.data()); }

 private:
  // Tables may share vectors, which a damaged file could do to describe far more than it holds.
  static constexpr int64_t kSharing = 64;

  static absl::Status Damaged(const Layout& layout) {
    return Invalid("the file is truncated or damaged, in a table of kind ", layout.name);
  }

  void NoteUnknown(std::string what) {
    if (unknown_.empty()) unknown_ = std::move(what);
  }

  const uint8_t* Follow(const uint8_t* at) const {
    const fb::uoffset_t offset = verifier_.VerifyOffset(at - start());
    return offset == 0 ? nullptr : at + offset;
  }

  bool ReadVector(const uint8_t* at, size_t width, std::string_view& bytes) {
    const uint8_t* vector = Follow(at);
    if (vector == nullptr || !verifier_.VerifyVectorOrString(vector, width)) return false;
    bytes = file_.substr(vector - start() + sizeof(fb::uoffset_t),
                         fb::ReadScalar<fb::uoffset_t>(vector) * width);
    return (allowance_ -= std::ssize(bytes)) >= 0;
  }

  bool ReadPlain(const uint8_t* at, Record::Field& field) {
    const int width = WidthOf(field.code);
    if (!IsNumber(field.code)) return ReadVector(at, width, field.bytes);
    if (!verifier_.Verify(at - start(), width)) return false;
    field.number = WithWidth(width, [at](auto number) -> int64_t {
      std::memcpy(&number, at, sizeof number);
      return number;
    });
    return true;
  }

  absl::Status ReadChildren(const uint8_t* at, const Layout& parent, int slot,
                            const std::vector<Layout>& choices, Record& record) {
    const char code = parent.fields[slot];
    const uint8_t tag = code == 'U' ? static_cast<uint8_t>(record.number(slot - 1)) : 0;
    if (tag >= choices.size() || choices[tag].name.empty()) {
      if (tag != 0) NoteUnknown(Cat("member ", int{tag}, " of a union in ", parent.name));
      return absl::OkStatus();
    }
    std::vector<Record>& tables = record.Edit(slot, code).tables;
    if (code != 'V') return ReadTable(at, choices[tag], tables.emplace_back());
    std::string_view offsets;
    if (!ReadVector(at, sizeof(fb::uoffset_t), offsets)) return Damaged(parent);
    for (size_t i = 0; i < offsets.size(); i += sizeof(fb::uoffset_t)) {
      GRAFT_TRY(ReadTable(reinterpret_cast<const uint8_t*>(&offsets[i]), choices[0],
                          tables.emplace_back()));
    }
    return absl::OkStatus();
  }

  // Positions 0 and 1 stand for no data.
  bool ResolvePosition(const Layout& layout, Record& record) {
    const auto slot = static_cast<int>(layout.fields.find('p'));
    if (slot < 0) return true;
    const uint64_t position = record.number(slot);
    const uint64_t size = record.number(slot + 1);
    if (position <= 1) return true;
    if (position > file_.size() || size > file_.size() - position) return false;
    record.Edit(slot, 'p').bytes = file_.substr(position, size);
    return (allowance_ -= static_cast<int64_t>(size)) >= 0;
  }

  std::string_view file_;
  fb::Verifier verifier_;
  int64_t allowance_;
  std::string& unknown_;
};

class Writer {
 public:
  absl::Status Write(const Record& root, std::string_view identifier, OutputFile& out) {
    builder_.ForceDefaults(true);
    builder_.Finish(AddTable(root), std::string(identifier).c_str());
    // Offsets reach only the first 2 GiB, so what positions point to goes last.
    std::ranges::stable_partition(bulk_, &Bulk::is_vector);
    GRAFT_TRY(PlaceBulk());
    GRAFT_TRY(
        out.Write({reinterpret_cast<char*>(builder_.GetBufferPointer()), builder_.GetSize()}));
    for (const Bulk& bulk : bulk_) {
      std::string gap(bulk.position - out.size(), '\0');
      const auto size = static_cast<fb::uoffset_t>(bulk.bytes.size());
      if (bulk.is_vector) std::memcpy(&gap[gap.size() - sizeof size], &size, sizeof size);
      GRAFT_TRY(out.Write(gap));
      GRAFT_TRY(out.Write(bulk.bytes));
    }
    return absl::OkStatus();
  }

 private:
  struct Bulk {
    std::string_view bytes;
    bool is_vector;
    fb::uoffset_t field;  // Its distance from the end of the tables.
    int64_t position = 0;
  };

  static bool IsBulk(const Record::Field& field) {
    return (field.code == 'D' || field.code == 'p') && !field.bytes.empty();
  }

  absl::Status PlaceBulk() {
    int64_t end = builder_.GetSize();
    for (Bulk& bulk : bulk_) {
      end += bulk.is_vector ? sizeof(fb::uoffset_t) : 0;
      bulk.position = (end + kDataAlignment - 1) / kDataAlignment * kDataAlignment;
      end = bulk.position + std::ssize(bulk.bytes);
      const int64_t field = builder_.GetSize() - bulk.field;
      uint8_t* at = builder_.GetBufferPointer() + field;
      if (!bulk.is_vector) {
        fb::WriteScalar<int64_t>(at, bulk.position);
      } else if (end < FLATBUFFERS_MAX_BUFFER_SIZE) {
        fb::WriteScalar<fb::uoffset_t>(at, bulk.position - sizeof(fb::uoffset_t) - field);
      } else {
        return Unsupported("the model's tables take more than 2 GiB");
      }
    }
    return absl::OkStatus();
  }

  fb::Offset<void> AddChild(const Record::Field& field) {
    if (field.code == 's') return builder_.CreateString(std::string(field.bytes)).Union();
    if (field.code == 'T' || field.code == 'U') return AddTable(field.tables[0]);
    if (field.code == 'V') {
      std::vector<fb::Offset<void>> tables;
      for (const Record& table : field.tables) tables.push_back(AddTable(table));
      return builder_.CreateVector(tables).Union();
    }
    // Kernels read custom options in place, as whatever they are.
    if (field.code == 'B') builder_.ForceVectorAlignment(field.bytes.size(), 1, kDataAlignment);
    return WithWidth(WidthOf(field.code), [&]<typename T>(T) {
      T* items = nullptr;
      const auto vector =
          builder_.CreateUninitializedVector(field.bytes.size() / sizeof(T), &items);
      std::ranges::copy(field.bytes, reinterpret_cast<char*>(items));
      return vector.Union();
    });
  }

  fb::Offset<void> AddTable(const Record& record) {
    const std::vector<Record::Field>& fields = record.fields();
    std::vector<fb::Offset<void>> children(fields.size());
    for (size_t slot = 0; slot < fields.size(); ++slot) {
      const Record::Field& field = fields[slot];
      if (field.code != 0 && !IsNumber(field.code) && !IsBulk(field))
        children[slot] = AddChild(field);
    }
    const fb::uoffset_t start = builder_.StartTable();
    for (size_t slot = 0; slot < fields.size(); ++slot) {
      const Record::Field& field = fields[slot];
      if (IsNumber(field.code)) {
        WithWidth(WidthOf(field.code), [&]<typename T>(T zero) {
          builder_.AddElement<T>(FieldOffset(slot), static_cast<T>(field.number), zero);
        });
      } else if (IsBulk(field)) {
        builder_.AddElement<fb::uoffset_t>(FieldOffset(slot), 0, 0);
      } else {
        builder_.AddOffset(FieldOffset(slot), children[slot]);
      }
      if (IsBulk(field)) bulk_.push_back({field.bytes, field.code == 'D', builder_.GetSize()});
    }
    return {builder_.EndTable(start)};
  }

  fb::FlatBufferBuilder builder_;
  std::vector<Bulk> bulk_;
};

}  // namespace

int WidthOf(char code) {
  const auto among = [code](std::string_view codes) {
    return codes.find(code) != std::string_view::npos;
  };
  if (among("byBDs")) return 1;
  if (among("ijf-IF")) return 4;
  if (among("lpL")) return 8;
  return code == 'H' ? 2 : 0;
}

const Record::Field& Record::operator[](int slot) const {
  static const Field kAbsent;
  return slot < fields_.size() ? fields_[slot] : kAbsent;
}

Record::Field& Record::Edit(int slot, char code) {
  if (slot >= fields_.size()) fields_.resize(slot + 1);
  fields_[slot].code = code;
  return fields_[slot];
}

const Record& Record::table(int slot) const {
  static const Record kEmpty;
  return tables(slot).empty() ? kEmpty : tables(slot)[0];
}

void Record::SetBytes(int slot, char code, std::string bytes) {
  Field& field = Edit(slot, code);
  field.owner = std::make_shared<const std::string>(std::move(bytes));
  field.bytes = *field.owner;
}

absl::StatusOr<Record> ReadRecord(std::string_view file, const Layout& layout,
                                  std::string& unknown) {
  Reader reader(file, unknown);
  Record root;
  GRAFT_TRY(reader.ReadTable(reader.start(), layout, root));
  return root;
}

absl::Status WriteRecord(const Record& root, std::string_view identifier, OutputFile& out) {
  return Writer().Write(root, identifier, out);
}

}  // namespace graft::tflite
