// FlatBuffer tables as a tree that can be edited. Reading checks every offset once, so that the
// rest of the format's code need not; vectors stay where they lie in the file.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/base/status.h"
#include "engine/ir/tensor.h"
#include "formats/file.h"

namespace graft::tflite {

// The type of a table's field.
enum FieldType : uint8_t {
  kNoField,
  // Numbers.
  kByte,
  kInt,
  kLong,
  kFloat,
  kOutsidePosition,  // The position of data outside the FlatBuffer. The next field is their size.
  // Vectors.
  kBytes,
  kShorts,
  kInts,
  kLongs,
  kFloats,
  kString,
  kBulkData,  // Bytes that are aligned to 16, and never copied.
  // Tables.
  kTable,
  kTables,
  kStrings,  // Each of its tables stands for one string, which it has in slot 0.
  kUnion,    // The field before it is its tag.
};

// The fields of one kind of table.
struct Layout {
  struct Field {
    std::string_view name;
    FieldType type;
    std::vector<Layout> tables;  // The layout of the field's tables. A union has one for each tag.
  };

  std::string_view name;      // Empty for a member of a union that is not known.
  std::vector<Field> fields;  // By slot.
};

// Returns the bytes of a number, or of one element of a vector, and 0 for tables.
int WidthOf(FieldType type);
inline bool IsNumber(FieldType type) { return type >= kByte && type <= kOutsidePosition; }

// Calls `visit` with a zero of the signed type that is `width` bytes wide.
template <typename Visit>
auto WithWidth(int width, Visit visit) {
  if (width == 1) return visit(int8_t{0});
  if (width == 2) return visit(int16_t{0});
  return width == 4 ? visit(int32_t{0}) : visit(int64_t{0});
}

class Record {
 public:
  struct Field {
    FieldType type = kNoField;
    int64_t number = 0;  // Sign-extended; the bits of a float.
    std::string_view bytes;
    std::shared_ptr<const std::string> owner;  // Holds `bytes`, unless they outlive the record.
    std::vector<Record> tables;
    // Stands in for the `bytes` of bulk data that are computed when they are written.
    std::shared_ptr<const Tensor> deferred;

    int64_t byte_size() const { return deferred ? deferred->byte_size() : std::ssize(bytes); }
    const void* address() const { return deferred ? deferred->address() : bytes.data(); }
  };

  const std::vector<Field>& fields() const { return fields_; }
  const Field& operator[](int slot) const;
  Field& Edit(int slot, FieldType type);
  void Clear(int slot) { Edit(slot, kNoField) = {}; }

  // An absent field is 0 or empty.
  bool has(int slot) const { return (*this)[slot].type != kNoField; }
  int64_t number(int slot) const { return (*this)[slot].number; }
  std::string_view bytes(int slot) const { return (*this)[slot].bytes; }
  const std::vector<Record>& tables(int slot) const { return (*this)[slot].tables; }
  const Record& table(int slot) const;
  template <typename T = int32_t>
  std::vector<T> numbers(int slot) const {
    std::vector<T> items(bytes(slot).size() / sizeof(T));
    if (!items.empty()) std::memcpy(items.data(), bytes(slot).data(), items.size() * sizeof(T));
    return items;
  }

  void SetNumber(int slot, FieldType type, int64_t number) { Edit(slot, type).number = number; }
  void SetBytes(int slot, FieldType type, std::string bytes);
  template <typename T>
  void SetNumbers(int slot, FieldType type, const std::vector<T>& items) {
    SetBytes(slot, type, {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T)});
  }
  void SetTable(int slot, Record table) {
    std::vector<Record>& tables = Edit(slot, kTable).tables;
    tables.clear();
    tables.push_back(std::move(table));
  }
  std::vector<Record>& EditTables(int slot) { return Edit(slot, kTables).tables; }

 private:
  std::vector<Field> fields_;
};

// Some bytes of a file.
struct Extent {
  int64_t start = 0;
  int64_t size = 0;

  int64_t end() const { return start + size; }
};

// How much of a file its root table accounts for.
struct Coverage {
  // The first field that the layout does not describe. It cannot be copied, so it is left out.
  std::string unknown;
  // The FlatBuffer, and then all that its positions point to.
  std::vector<Extent> extents;
};

// Returns the root table of `file`, which must outlive it.
absl::StatusOr<Record> ReadRecord(std::string_view file, const Layout& layout, Coverage& coverage);

// Bytes after the FlatBuffer that no field points to. They are written at `position`, or further on
// with the same alignment if what comes before them has grown past it.
struct Appendix {
  std::string_view bytes;
  int64_t position;
};

// Returns the position at which WriteRecord puts each of `appendices`.
absl::StatusOr<std::vector<int64_t>> PlaceAppendices(const Record& root,
                                                     std::span<const Appendix> appendices);

// Writes a whole file. Bulk data goes from where it lies straight to `out`, after all the tables.
// Fields that share their bytes in memory share them in the file.
absl::Status WriteRecord(const Record& root, std::string_view identifier,
                         std::span<const Appendix> appendices, OutputFile& out);

}  // namespace graft::tflite
